"""The memory that one call may touch: its arguments, the stack above SP, and the constants.

Kernels and whole entries are both run on this. They differ in what their words are.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

from kummergen.verify.isa.domain import MachineDomain, join
from kummergen.verify.isa.image import ExecutionError, Image, Section, TableEntry
from kummergen.verify.isa.pointers import AddressPart, Distance, Pointers

Value = Any  # an int, a part of an address, or whatever else the memory's words are

HOME = 0x7FFFFFF1  # stands for the caller's return address; no code is there
STACK_ROOM = 0x7000
NEAR = 256  # a fixed address this close to a region is blamed on that region


@dataclass(frozen=True, eq=False)
class Opaque:
    """A word that equals only itself. A secret one may depend on the contents of an argument."""

    name: str
    is_secret: bool = False


SECRET = Opaque("a secret", is_secret=True)
UNKNOWN = Opaque("an unknown value")


class Piece(NamedTuple):
    """One byte of a wider word, or of an element."""

    word: Value
    number: int


def pieces(word: Value, count: int) -> list[Piece]:
    """A word's bytes. Proofs make millions, so this goes round Piece's slow constructor."""
    return list(map(tuple.__new__, repeat(Piece), zip(repeat(word), range(count))))


@dataclass(eq=False)
class Region:
    """An argument or the stack. Without an `address` it may be anywhere that is so aligned."""

    name: str
    size: int
    is_writable: bool = True
    alignment: int = 1
    address: int | None = None
    cells: dict[int, Value] = field(default_factory=dict)


Spot = tuple[Region | Section | None, int]  # an offset into one of those, or an address in flash


class SymbolicMemory(MachineDomain[Value]):
    """The memory and control of a run on symbols. The stack's offsets count from the caller's SP,
    so the callee's own are negative."""

    def __init__(
        self, image: Image, constants: Sequence[range] | None, stack_top: int | None = None
    ) -> None:
        """`constants` are the flash that may be read, or None for compiled C, which reads any."""
        self.image, self.abi, self.constants = image, image.isa.abi, constants
        super().__init__(self.abi.word_bits)
        self.is_assembly = constants is not None
        # Then no address in flash is a number, so what is shown holds for every other link too.
        self.is_relocatable = self.is_assembly and image.has_relocations
        self.word_bytes = self.abi.word_bytes
        self.pointers = Pointers(self.bits)
        self._pointer_words = self.abi.pointer_words
        self.stack = Region("the stack", 0, alignment=self.word_bytes, address=stack_top)
        self.arguments: list[Region] = []
        self.floor = self.lowest = 0  # of the stack: now, and ever
        self.left: dict[int, Value] = {}  # the last byte stored at each offset, live or not
        words = image.return_bytes // self.word_bytes
        self.home = tuple(Opaque("the return address") for _ in range(words))
        self.has_returned = False
        # What each other return address stands for; None if its call is the last of a section.
        self.returns: dict[tuple[Value, ...], int | None] = {}
        self._last_span = range(0)  # the constant that was read last
        self._tables: dict[range, dict[int, tuple[int, TableEntry | None]]] = {}
        self._constant_words: dict[tuple[Value, ...], Value] = {}  # by what loaded each
        self._callees: set[tuple[object, int]] = set()  # the places that tables have named
        self.has_jumped_by_symbol = False  # so the last instruction may leave its section

    @abstractmethod
    def is_secret(self, value: Value) -> bool: ...

    @abstractmethod
    def word_of(self, cells: Sequence[Value]) -> Value:
        """The word that starts with these bytes, and has zeros above them."""

    @abstractmethod
    def unwritten(self, region: Region, offset: int) -> Value:
        """What is read from a byte that was never stored, or that has been below SP since."""

    @abstractmethod
    def check_argument(self, region: Region, start: int, size: int, writes: bool) -> None:
        """Raises ExecutionError unless the routine may make this access now."""

    def describe(self, values: Sequence[Value]) -> str:
        return SECRET.name if any(map(self.is_secret, values)) else UNKNOWN.name

    def cells_of(self, word: Value) -> Sequence[Value]:
        if self.word_bytes == 1:
            return (word,)
        if isinstance(word, int):
            return word.to_bytes(self.word_bytes, "little")
        return pieces(word, self.word_bytes)

    def pointer(self, region: Region | Section | None, offset: int = 0) -> tuple[Value, ...]:
        """An address in words, the low one first."""
        if region is None:
            return self.abi.words(offset)
        if isinstance(region, Section) or region.address is None:
            return self.pointers.address(region, offset, self._pointer_words)
        return self.abi.words(region.address + offset)

    def constant(self, address: int) -> Spot:
        if not self.is_relocatable:
            return None, address
        section = self.image.section(address)
        return section, address - section.start

    def resolve(self, address: Sequence[Value]) -> Spot:
        low, top = address[0], address[-1]
        if type(top) is AddressPart and type(top.base) in (Region, Section):
            found: Any = self.pointers.resolve(address)
            if found:
                return found  # type: ignore[no-any-return]
        if not (isinstance(low, int) and isinstance(top, int)):
            raise ExecutionError(f"uses an address that depends on {self.describe(address)}")
        number = low if len(address) == 1 else low + (top << self.bits)
        for region in (self.stack, *self.arguments):
            base, reach = region.address, STACK_ROOM if region is self.stack else NEAR
            if base is not None and -reach <= number - base < region.size + NEAR:
                return region, number - base
        return None, number

    def check(self, spot: Spot, size: int, alignment: int, writes: bool) -> None:
        region, start = spot
        verb = "writes" if writes else "reads"
        if not isinstance(region, Region):
            self._check_flash(region, start, size, alignment, writes)
            return
        if region is not self.stack:
            self.check_argument(region, start, size, writes)
        elif start < self.floor:
            raise ExecutionError(f"{verb} below SP, where an interrupt may write")
        elif start + size > region.size:
            raise ExecutionError(f"{verb} the caller's frame")
        # An arbitrary address is as bad as the lowest that its region's alignment allows.
        if ((region.address or region.alignment) + start) % alignment:
            raise ExecutionError(f"{verb} at an address that may not be aligned")

    def _check_flash(
        self, section: Section | None, offset: int, size: int, alignment: int, writes: bool
    ) -> None:
        start = offset + (section.start if section else 0)
        if writes or not self.image.isa.loads_read_flash:
            verb = "writes" if writes else "reads"
            raise ExecutionError(f"{verb} {start:#x}, outside its arguments and its frame")
        self._check_constant(start, size)
        if section:
            self._check_section(section, offset, size)
        elif self.is_relocatable:
            raise ExecutionError(f"reads the fixed address {start:#x}, which depends on the link")
        self._check_flash_alignment(section, offset, alignment)

    def _check_flash_alignment(self, section: Section | None, offset: int, alignment: int) -> None:
        if ((section.alignment if section else 0) + offset) % alignment:
            raise ExecutionError("reads at an address that may not be aligned")

    def _check_section(self, section: Section, offset: int, size: int) -> None:
        if not 0 <= offset <= section.size - size:
            name = self.image.locate(section.start).partition("+")[0]
            raise ExecutionError(f"reads byte {offset} of {name}, which is in no constant")

    def _check_constant(self, start: int, size: int, is_load: bool = False) -> TableEntry | None:
        """Only a load may read bytes that depend on the link, and only one whole entry."""
        if self.constants is None:
            return None
        if start not in (span := self._last_span) or start + size > span.stop:
            spans = [s for s in self.constants if start in s and start + size <= s.stop]
            if not spans:
                raise ExecutionError(f"reads {self.image.locate(start)}, which is in no constant")
            span = self._last_span = spans[0]
        if not self.is_relocatable:
            return None
        if span not in self._tables:
            self._tables[span] = self._table_entries(span)
        if not (entries := self._tables[span]) or entries.keys().isdisjoint(
            range(start, start + size)
        ):
            return None
        first, entry = entries.get(start, (None, None))
        if entry is None or (first, entry.size, True) != (start, size, is_load):
            raise ExecutionError(f"reads {self.image.locate(start)}, which depends on the link")
        return entry

    def _table_entries(self, span: range) -> dict[int, tuple[int, TableEntry | None]]:
        """For each byte of a constant that depends on the link, its entry and where that starts."""
        image, found = self.image, dict[int, tuple[int, TableEntry | None]]()
        for address in span if image.relocations(span.start, len(span)) else ():
            if image.relocations(address, 1):
                entry = image.isa.table_entry(image, address)
                if entry is None or address in found:
                    return dict.fromkeys(span, (span.start, None))
                found |= dict.fromkeys(range(address, address + entry.size), (address, entry))
        return found

    def _constant_word(self, start: int, size: int) -> Value:
        """What a load from a constant gives: a number, or an entry of a table."""
        if (entry := self._check_constant(start, size, is_load=True)) is None:
            return self.image.read(start, size)
        own, target = self.image.section(start), entry.section
        self._callees.add((target, entry.offset % (1 << self.bits * (entry.word + 1))))
        base = Distance(own, target) if entry.is_relative else target
        return self.pointers.part(base, entry.offset, entry.word)

    def read(self, spot: Spot, size: int, alignment: int = 1) -> Sequence[Value]:
        self.check(spot, size, alignment, writes=False)
        region, start = spot
        if not isinstance(region, Region):
            start += region.start if region else 0
            return self.image.read(start, size).to_bytes(size, "little")
        cells, offsets = region.cells, range(start, start + size)
        try:
            return [cells[start]] if size == 1 else list(map(cells.__getitem__, offsets))
        except KeyError:
            pass
        return [cells[at] if at in cells else self.unwritten(region, at) for at in offsets]

    def write(self, spot: Spot, cells: Sequence[Value], alignment: int = 1) -> None:
        self.check(spot, len(cells), alignment, writes=True)
        region, start = spot
        assert isinstance(region, Region)
        stored = {start: cells[0]} if len(cells) == 1 else dict(enumerate(cells, start))
        region.cells.update(stored)
        if region is self.stack:
            self.left.update(stored)

    def push(self, cells: Sequence[Value]) -> None:
        """Lowers SP, and stores the bytes from the top down."""
        offset, live, left = self.floor, self.stack.cells, self.left
        self.set_floor(offset - len(cells))
        for cell in cells:
            offset -= 1
            live[offset] = left[offset] = cell

    def pop(self) -> Value:
        """Reads the lowest byte of the stack, and raises SP."""
        if self.floor < 0 and self.floor in self.stack.cells:
            self.floor += 1
            return self.stack.cells.pop(self.floor - 1)
        (cell,) = self.read((self.stack, self.floor), 1)
        self.set_floor(self.floor + 1)
        return cell

    def move_floor(self, stack_pointer: Sequence[Value]) -> None:
        try:
            region, offset = self.resolve(stack_pointer)
        except ExecutionError:
            raise ExecutionError(f"sets SP to {self.describe(stack_pointer)}") from None
        self.set_floor(offset + self.abi.empty_stack if region is self.stack else 1)

    def set_floor(self, floor: int) -> None:
        if not -STACK_ROOM <= floor <= 0 or floor % self.word_bytes:
            raise ExecutionError("moves SP out of its frame")
        for at in range(self.floor, floor):  # an interrupt may overwrite these
            self.stack.cells.pop(at, None)
        self.floor = floor
        if floor < self.lowest:
            self.lowest = floor

    def load(self, address: Sequence[Value], offset: int, size: int) -> Value:
        region, start = self.resolve(address)
        start += offset
        if not (type(region) is Section and self.image.isa.loads_read_flash):
            return self.word_of(self.read((region, start), size, size))
        if (word := self._constant_words.get(key := (*address, offset, size))) is None:
            self._check_section(region, start, size)
            self._check_flash_alignment(region, start, size)
            word = self._constant_words[key] = self._constant_word(region.start + start, size)
        return word

    def load_program(self, address: Sequence[Value]) -> Value:
        if type(address[0]) is not AddressPart:
            return self._load_program(address)
        if (byte := self._constant_words.get(key := tuple(address))) is None:
            byte = self._constant_words[key] = self._load_program(address)
        return byte

    def _load_program(self, address: Sequence[Value]) -> Value:
        found = self.pointers.resolve(address)
        if found and isinstance(section := found[0], Section):
            self._check_section(section, found[1], 1)
            start = section.start + found[1]
        elif self.constants is None and all(isinstance(word, int) for word in address):
            start = join(address, self.bits)
        elif any(map(self.is_secret, address)):
            raise ExecutionError("uses an address that depends on a secret")
        else:
            raise ExecutionError("reads flash at an address that is not that of one constant")
        return self._constant_word(start, 1)

    def store(self, address: Sequence[Value], offset: int, size: int, value: Value) -> None:
        region, start = self.resolve(address)
        self.write((region, start + offset), self.cells_of(value)[:size], size)

    def decide(self, bit: Value) -> bool:
        if not isinstance(bit, int):
            raise ExecutionError(f"branches on {self.describe([bit])}")
        return bit == 1

    def callee(self, section: Section, offset: int) -> int:
        """The address of a jump through a table. The table must have named just this place."""
        if (section, offset) not in self._callees or not 0 <= offset < section.size:
            raise ExecutionError("jumps to a place that no table names")
        self.has_jumped_by_symbol = True
        return section.start + offset

    def destination(self, address: Sequence[Value]) -> int:
        if type(address[0]) is int and all(isinstance(word, int) for word in address):
            if self.is_relocatable:
                raise ExecutionError("jumps to a fixed address, which depends on the link")
            return join(address, self.bits)
        self.has_jumped_by_symbol = True
        if (words := tuple(address)) in self.returns:
            if (number := self.returns[words]) is None:
                raise ExecutionError("returns past the end of its caller's section")
            return number
        if (found := self.pointers.resolve(words)) and isinstance(found[0], Section):
            return self.callee(found[0], found[1])
        if words != self.home:
            raise ExecutionError(f"jumps to {self.describe(address)}")
        self.has_returned = True
        return HOME
