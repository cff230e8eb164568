"""The memory of a call from C, whose bytes are data, addresses, or known only by their secrecy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from kummergen.ir.graph import Op
from kummergen.machine.kernel import Port
from kummergen.passes.equivalence import Form
from kummergen.verify.isa.image import ExecutionError, Image
from kummergen.verify.isa.memory import SECRET, Region, Spot, Value
from kummergen.verify.linked.values import Values


@cache
def _secrets(start: int, stop: int) -> dict[int, Value]:
    return dict.fromkeys(range(start, stop), SECRET)


class CallMemory(Values):
    """A byte that was never stored, or that has been below SP since, reads as a secret."""

    def __init__(
        self, image: Image, constants: Sequence[range] | None, stack_top: int | None
    ) -> None:
        super().__init__(image, constants, stack_top)
        self.stack.alignment = self.abi.call_alignment
        self.written: Region | None = None  # the first argument to be written
        self.may_overlap = False  # whether an output might lie on an input
        self.choose: Callable[[], bool] | None = None  # allows branches on what is no secret
        self.blank = SECRET  # unless the call sees no secret at all
        # Someone else may change an input during the call, so its bytes are read only once.
        self.reads: Counter[tuple[Region, int]] = Counter()
        self.readings: dict[Region, int] = {}  # the inputs that are declared to be read more often

    def unwritten(self, region: Region, offset: int) -> Value:
        return self.blank

    def check_argument(self, region: Region, start: int, size: int, writes: bool) -> None:
        if not 0 <= start <= region.size - size:
            verb = "writes" if writes else "reads"
            raise ExecutionError(f"{verb} byte {start} of {region.name}, which has {region.size}")
        if writes and not region.is_writable:
            raise ExecutionError(f"writes to the input {region.name}")
        if writes:
            self.written = self.written or region
        elif self.may_overlap and self.written and not region.is_writable:
            raise ExecutionError(f"reads {region.name} after {self.written.name} may replace it")
        elif not region.is_writable:
            self._count_reads(region, range(start, start + size))

    def _count_reads(self, region: Region, offsets: range) -> None:
        for at in offsets:
            self.reads[region, at] += 1
            if self.reads[region, at] > self.readings.get(region, 1):
                raise ExecutionError(f"reads byte {at} of {region.name} again, and it may change")

    def use_below(self, depth: int) -> None:
        """A callee that is not executed may leave secrets in all the stack that it uses."""
        self.lowest = min(self.lowest, self.floor - depth)
        self.left.update(_secrets(self.floor - depth, self.floor))

    def residue(self) -> list[int]:
        """The offsets in the stack, live or not, at which a secret lies."""
        return [offset for offset, cell in self.left.items() if self.is_secret(cell)]

    def take_piece(
        self, op: Op, port: Port, pointers: Sequence[Spot], args: Sequence[Form]
    ) -> tuple[Sequence[Form], bool, int]:
        """Applies a kernel that takes blocks after `args`, and has these pointers to blocks.
        Returns its state, whether the blocks are secret, and the most blocks that it may get."""
        raise ExecutionError("takes blocks, and is not the one step of a loop over them")

    def decide(self, bit: Value) -> bool:
        if isinstance(bit, int) or self.choose is None or self.is_secret(bit):
            return super().decide(bit)
        return self.choose()
