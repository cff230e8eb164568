"""A linked ELF file, as the provers and the simulators see it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from io import BytesIO
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from kummergen.base.errors import CheckError
from kummergen.verify.isa import find_isa
from kummergen.verify.isa.description import Isa
from kummergen.verify.isa.encoding import DecodedInstruction

Contents = tuple[tuple[int, bytes], ...]  # by address
RELOCATION_TABLES = ("SHT_REL", "SHT_RELA")


class Section(NamedTuple):
    """A run of code or constants. Another link may put it at any address that is so aligned."""

    name: str
    start: int
    size: int
    alignment: int

    @property
    def addresses(self) -> range:
        return range(self.start, self.start + self.size)


class Relocation(NamedTuple):
    """A place where the linker has filled in an address, which is `offset` bytes into `section`."""

    kind: int  # the ISA's own number for how
    section: Section | None  # None if the address is not in flash
    offset: int


class TableEntry(NamedTuple):
    """Bytes of a constant that the linker fills in. In every link they are word number `word` of
    an address, which is `offset` bytes into `section`, less that of their own section if they are
    relative."""

    size: int
    section: Section
    offset: int
    word: int = 0
    is_relative: bool = False


def relative_entry(image: Image, address: int, target: Section) -> TableEntry:
    """For a word that is the distance from a place in its own section to one in the target."""
    offset = image.read(address, 4) - (target.start - image.section(address).start)
    return TableEntry(4, target, offset, is_relative=True)


class ExecutionError(CheckError):
    """An instruction did something that is forbidden, or that is not understood."""


@dataclass(frozen=True, eq=False)
class Image:
    """A linked program: its flash, its symbols and its sections. Addresses count bytes, and have no
    Thumb bit.

    Proofs see an image only through `read`, `address`, `extent`, `section`, `relocations` and the
    traits of its part. `asked` keeps their questions, most of which are about a whole section: an
    image that answers alike needs no proof of its own.
    """

    target: str
    part: str
    read_only: Contents  # code and constants
    symbols: Mapping[str, int] = field(default_factory=dict)
    extents: Mapping[str, range] = field(default_factory=dict)  # of the symbols in `read_only`
    rom: Contents = ()  # all that goes into flash
    ram: Contents = ()  # static variables as start-up code would leave them
    elf: bytes = field(default=b"", repr=False)
    elf_flags: int = 0
    sections: tuple[Section, ...] = ()  # those of `read_only`
    has_relocations: bool = False  # whether the link has kept them
    trusts_multiplier: bool = False  # whether it is for a core that --core has named
    decoded: dict[int, DecodedInstruction] = field(default_factory=dict, repr=False)  # a cache
    asked: dict[tuple[Any, ...], object] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def isa(self) -> Isa:
        return find_isa(self.target)

    @cached_property
    def return_bytes(self) -> int:
        """The size of a return address on this part."""
        return self.isa.return_bytes(self) if self.isa.return_bytes else self.isa.abi.return_bytes

    @property
    def spare_stack(self) -> int:
        """The bytes that the stack figures allow for a return address, and this part does not
        use."""
        return self.isa.abi.return_bytes - self.return_bytes

    @property
    def flash(self) -> int:
        """Text plus data, in bytes."""
        return sum(len(content) for _, content in self.rom)

    @property
    def static_ram(self) -> int:
        return sum(len(content) for _, content in self.ram)

    def holds(self, address: int, size: int = 1) -> bool:
        return any(start <= address <= start + len(data) - size for start, data in self.read_only)

    def _answer(self, *question: Any) -> Any:
        match question:
            case "contents", start:
                return self.read_only[self._number(start)]
            case "address", symbol:
                return self.symbols.get(symbol)
            case "extent", symbol:
                return self.extents.get(symbol)
            case "section", start:
                return self.sections[self._number(start)]
            case "relocations", start, stop:
                first, last = (bisect_left(self._relocated, at) for at in (start, stop))
                return {at: self._relocations[at] for at in self._relocated[first:last]}
        return None

    @cached_property
    def _relocations(self) -> dict[int, list[Relocation]]:
        starts: dict[int | None, Section] = {section.start: section for section in self.sections}
        table: dict[int, list[Relocation]] = {}
        for address, kind, start, offset in _read_relocations(self.elf):
            table.setdefault(address, []).append(Relocation(kind, starts.get(start), offset))
        return table

    @cached_property
    def _relocated(self) -> list[int]:
        return sorted(self._relocations)

    @cached_property
    def _starts(self) -> list[int]:
        return [start for start, _ in self.read_only]

    def _number(self, address: int) -> int:
        """The index of the last section that starts at or before the address."""
        return bisect_right(self._starts, address) - 1

    def _ask(self, *question: Any) -> Any:
        try:
            return self.asked[question]
        except KeyError:
            return self.asked.setdefault(question, self._answer(*question))

    def answers_as(self, other: Image) -> bool:
        """Whether what was shown of the other image holds for this one."""
        return self.isa.traits(self) == other.isa.traits(other) and all(
            self._answer(*question) == answer for question, answer in other.asked.items()
        )

    def read(self, address: int, size: int) -> int:
        start, data = self._ask("contents", self._starts[self._number(address)])
        if not 0 <= (offset := address - start) <= len(data) - size:
            raise ExecutionError(f"reads {address:#x}, which is outside the program")
        return int.from_bytes(data[offset : offset + size], "little")

    def address(self, symbol: str) -> int:
        address: int | None = self._ask("address", symbol)
        if address is None:
            raise CheckError(f"{symbol} is missing from the assembled files")
        return address

    def extent(self, symbol: str) -> range | None:
        """The addresses of a routine or a constant."""
        extent: range | None = self._ask("extent", symbol)
        return extent

    def section(self, address: int) -> Section:
        section: Section = self._ask("section", self._starts[self._number(address)])
        if not 0 <= address - section.start < section.size:
            raise ExecutionError(f"reaches {address:#x}, which is outside the program")
        return section

    def relocations(self, address: int, size: int) -> tuple[Relocation, ...]:
        """The relocations that start within these bytes."""
        start, data = self.read_only[self._number(address)]
        table = self._ask(
            "relocations", min(start, address), max(start + len(data), address + size)
        )
        places = range(address, address + size)
        if table.keys().isdisjoint(places):
            return ()
        return tuple(each for at in places for each in table.get(at, ()))

    def locate(self, address: int) -> str:
        """Writes the address as `symbol+offset`, by the symbol that holds it or else the one before
        it."""
        before = [
            (address in extent, extent.start, -len(name), name)  # an alias has the longer name
            for name, extent in self.extents.items()
            if extent.start <= address
        ]
        if not before:
            return f"{address:#x}"
        _, start, _, name = max(before)
        return f"{name}+{address - start:#x}"


@lru_cache(maxsize=16)
def _read_relocations(content: bytes) -> list[tuple[int, int, int | None, int]]:
    """Lists each relocation's address and kind, the start of its symbol's section, and the offset
    into that section."""
    elf = ELFFile(BytesIO(content))
    sections = list(elf.iter_sections())
    table = next(section for section in sections if section.name == ".symtab")

    @cache
    def place(number: int) -> tuple[int | None, int]:
        symbol = table.get_symbol(number)
        if not isinstance(index := symbol["st_shndx"], int) or not _is_flash(sections[index]):
            return None, 0
        return sections[index]["sh_addr"], symbol["st_value"] - sections[index]["sh_addr"]

    found = []
    for section in sections:
        if section["sh_type"] in RELOCATION_TABLES and _is_flash(sections[section["sh_info"]]):
            for each in section.iter_relocations():
                start, offset = place(each["r_info_sym"])
                offset += each["r_addend"] if each.is_RELA() else 0
                found.append((each["r_offset"], each["r_info_type"], start, offset))
    return found


def _is_flash(section: Any) -> bool:
    flags = section["sh_flags"] & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE)
    return flags == SH_FLAGS.SHF_ALLOC and bool(section["sh_size"])


def parse_image(
    target: str, part: str, content: bytes, address: Callable[[int, bool], int]
) -> Image:
    """Reads an ELF file. `address` turns a symbol's value into an address, as the toolchain
    says."""
    elf = ELFFile(BytesIO(content))
    headers = list(elf.iter_sections())
    read_only, ram, sections = [], [], {}
    for index, section in enumerate(headers):
        start = address(section["sh_addr"], False)
        if not section["sh_flags"] & SH_FLAGS.SHF_ALLOC or not section["sh_size"]:
            continue
        if section["sh_flags"] & SH_FLAGS.SHF_WRITE:
            ram.append((start, section.data()))
        elif section["sh_type"] == "SHT_PROGBITS" and start == section["sh_addr"]:
            read_only.append((start, section.data()))
            alignment = max(1, section["sh_addralign"])
            sections[index] = Section(section.name, start, section["sh_size"], alignment)
    symbols, extents = {}, {}
    for symbol in next(table for table in headers if table.name == ".symtab").iter_symbols():
        name, kind, index = symbol.name, symbol["st_info"]["type"], symbol["st_shndx"]
        if name[:1] in ("", "$", ".") or index == "SHN_UNDEF" or kind == "STT_FILE":
            continue
        start = address(symbol["st_value"], kind == "STT_FUNC")
        is_inside = index in sections and start in sections[index].addresses
        is_code = isinstance(index, int) and headers[index]["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
        if (is_code or index in sections) and not is_inside and not name.startswith("_"):
            continue  # it names whatever this link has put beside its section
        symbols[name] = start
        if index in sections:
            extents[name] = range(start, start + symbol["st_size"])
    rom = tuple(
        (segment["p_paddr"], segment.data())
        for segment in elf.iter_segments("PT_LOAD")
        if segment["p_filesz"]
    )
    return Image(
        target,
        part,
        tuple(sorted(read_only)),
        symbols,
        extents,
        rom,
        tuple(ram),
        elf=content,
        elf_flags=elf["e_flags"],
        sections=tuple(sorted(sections.values(), key=lambda section: section.start)),
        has_relocations=any(
            table["sh_type"] in RELOCATION_TABLES and table["sh_info"] in sections
            for table in headers
        ),
    )
