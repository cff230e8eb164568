"""The memory that one call may touch: its arguments, the stack above SP, and the constants."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kummergen.verify.linked.values import (
    SECRET,
    Opaque,
    Region,
    Value,
    Values,
    describe,
)
from kummergen.verify.proof.isa.domain import Domain, join
from kummergen.verify.proof.isa.image import ExecutionError, Image

HOME = 0x7FFFFFF1  # stands for the caller's return address; no code is there
STACK_ROOM = 0x7000

Spot = tuple[Region | None, int]  # an offset into a region, or an address in flash


class Memory(Values, Domain[Value]):
    """A byte that was never stored, or that has been below SP since, reads as a secret."""

    def __init__(self, image: Image, stack: Region, constants: Sequence[range] | None) -> None:
        """The stack's offsets count from the caller's SP, so the callee's own are negative."""
        super().__init__(image.word_bits)
        self.image, self.stack, self.constants = image, stack, constants
        self.arguments: list[Region] = []
        self.floor = self.lowest = 0  # of the stack: now, and ever
        self.left: dict[int, Value] = {}  # the last byte stored at each offset, live or not
        self.home = tuple(Opaque("the return address") for _ in range(3))
        self.written: Region | None = None  # the first argument to be written
        self.may_overlap = False  # whether an output might lie on an input
        self.choose: Callable[[], bool] | None = None  # allows branches on unknown values

    def resolve(self, address: Sequence[Value]) -> Spot:
        low, top = address[0], address[-1]
        if not isinstance(top, int) and (found := self.pointers.resolve(address)):
            assert isinstance(found[0], Region)
            return found[0], found[1]
        if not (isinstance(low, int) and isinstance(top, int)):
            raise ExecutionError(f"uses an address that depends on {describe(address)}")
        number = low + 256 * top if self.bits == 8 else low
        for region in (self.stack, *self.arguments):
            reach = STACK_ROOM if region is self.stack else 256
            if region.address is not None and -reach <= number - region.address < region.size + 256:
                return region, number - region.address
        return None, number

    def check(self, spot: Spot, size: int, alignment: int, writes: bool) -> None:
        region, start = spot
        verb = "writes" if writes else "reads"
        if region is None:
            if writes or self.bits == 8:
                raise ExecutionError(f"{verb} {start:#x}, outside its arguments and its frame")
            self._check_constant(start, size)
        elif region is self.stack:
            if start < self.floor:
                raise ExecutionError(f"{verb} below SP, where an interrupt may write")
            if start + size > region.size:
                raise ExecutionError(f"{verb} the caller's frame")
        elif not 0 <= start <= region.size - size:
            raise ExecutionError(f"{verb} byte {start} of {region.name}, which has {region.size}")
        elif writes and not region.is_writable:
            raise ExecutionError(f"writes to the input {region.name}")
        elif writes:
            self.written = self.written or region
        elif self.may_overlap and self.written and not region.is_writable:
            raise ExecutionError(f"reads {region.name} after {self.written.name} may replace it")
        # An arbitrary address is as bad as the lowest that its region's alignment allows.
        base = 0 if region is None else region.address or region.alignment
        if (base + start) % alignment:
            raise ExecutionError(f"{verb} at an address that may not be aligned")

    def _check_constant(self, start: int, size: int) -> None:
        spans = self.constants
        if spans is not None and not any(start in s and start + size <= s.stop for s in spans):
            raise ExecutionError(f"reads {self.image.locate(start)}, which is in no constant")

    def read(self, spot: Spot, size: int, alignment: int = 1) -> Sequence[Value]:
        self.check(spot, size, alignment, writes=False)
        region, start = spot
        if region is None:
            return self.image.read(start, size).to_bytes(size, "little")
        return [region.cells.get(at, SECRET) for at in range(start, start + size)]

    def write(self, spot: Spot, cells: Sequence[Value], alignment: int = 1) -> None:
        self.check(spot, len(cells), alignment, writes=True)
        region, start = spot
        assert region is not None
        region.cells.update(enumerate(cells, start))
        if region is self.stack:
            self.left.update(enumerate(cells, start))

    def move_floor(self, stack_pointer: Sequence[Value]) -> None:
        """AVR's SP points at the free byte below the stack, and ARM's at its lowest byte."""
        try:
            region, offset = self.resolve(stack_pointer)
        except ExecutionError:
            raise ExecutionError(f"sets SP to {describe(stack_pointer)}") from None
        self.set_floor(offset + (self.bits == 8) if region is self.stack else 1)

    def set_floor(self, floor: int) -> None:
        if not -STACK_ROOM <= floor <= 0 or floor % (self.bits // 8):
            raise ExecutionError("moves SP out of its frame")
        for at in range(self.floor, floor):
            self.stack.cells.pop(at, None)
        self.floor, self.lowest = floor, min(self.lowest, floor)

    def use_below(self, depth: int, leaves_secrets: bool) -> None:
        """What a callee that is not executed does to the stack."""
        self.lowest = min(self.lowest, self.floor - depth)
        if leaves_secrets:
            self.left.update(dict.fromkeys(range(self.floor - depth, self.floor), SECRET))

    def load(self, address: Sequence[Value], offset: int, size: int) -> Value:
        region, start = self.resolve(address)
        return self.word_of(self.read((region, start + offset), size, size))

    def load_program(self, address: Sequence[Value]) -> Value:
        if not all(isinstance(word, int) for word in address):
            raise ExecutionError(f"uses an address that depends on {describe(address)}")
        self._check_constant(join(address, 8), 1)
        return self.image.read(join(address, 8), 1)

    def store(self, address: Sequence[Value], offset: int, size: int, value: Value) -> None:
        region, start = self.resolve(address)
        self.write((region, start + offset), self.cells_of(value)[:size], size)

    def decide(self, bit: Value) -> bool:
        if isinstance(bit, int):
            return bit == 1
        if self.choose is None:
            raise ExecutionError(f"branches on {describe([bit])}")
        return self.choose()

    def destination(self, address: Sequence[Value]) -> int:
        if all(isinstance(word, int) for word in address):
            return join(address, self.bits)
        if tuple(address) == self.home[: self.image.return_bytes * 8 // self.bits]:
            return HOME
        raise ExecutionError(f"jumps to {describe(address)}")
