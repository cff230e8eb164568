"""The idioms that both forms of Keccak share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from kummergen.ir.word_ops import WordCode
from kummergen.kernels import keccak
from kummergen.machine.code import Code, Data, Opcode
from kummergen.machine.kernel import Kernel
from kummergen.targets.thumb import isa
from kummergen.targets.thumb.isa import R
from kummergen.targets.thumb.layout import lay_out
from kummergen.targets.thumb.listing import ThumbListing

LANE, ROW, STATE = 8, 40, 200  # bytes
CHI_INPUTS = (R[3], R[4], R[5], R[1], R[2])
CHI_OUTPUTS = R[:5]
POINTER = R[7]


class M0KeccakListing(ThumbListing):
    @contextmanager
    def loop(self, count: int, branch: Opcode = isa.BNE) -> Iterator[None]:
        """A body that runs `count` times, and ends by setting the flag that `branch` tests."""
        top = self.begin_loop(count)
        yield
        self.end_loop(branch, top, count)

    def chi(self) -> None:
        """Makes output x in the register of input x + 2, with just one copy.

        Input x + 1 may be gone by then, but output x + 1 serves as well: the two differ only
        where input x + 3 is 1 and input x + 2 is 0, and there the AND gives 0 with either.
        """
        latest = list(CHI_INPUTS)
        self.emit(isa.MOV, CHI_OUTPUTS[0], CHI_INPUTS[2])
        for x in (0, 3, 1, 4, 2):
            self.emit(isa.BICS, CHI_OUTPUTS[x], latest[(x + 1) % 5])
            self.emit(isa.EORS, CHI_OUTPUTS[x], CHI_INPUTS[x])
            latest[x] = CHI_OUTPUTS[x]

    def finish(self, op: WordCode, frame: int, table: Data) -> Kernel:
        """Finishes the kernel. `frame` is the most stack in use below the return address."""
        self.emit(isa.pop(1, returns=True), isa.PC)
        instructions, stack = lay_out(self.instructions), frame + isa.WORD_BYTES
        code = Code(op.graph.name, "field", keccak.SUMMARY, instructions, stack)
        return keccak.kernel(op, (0,), [code], [table])
