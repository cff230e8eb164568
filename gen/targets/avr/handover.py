"""Orders a stretch so that sums and differences find an operand still in registers.

A product leaves its result in registers, and so do most tails of mersenne_sums.py. If the very
next step is a sum or a difference of that result, it need not load it. If nothing else reads the
product, it need not be stored either.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from kummergen.ir import ops
from kummergen.ir.graph import Op
from kummergen.machine.code import Code
from kummergen.machine.inliner import Stretch, offset_of
from kummergen.machine.kernel import InMemory, Port
from kummergen.machine.routine import Move, Run, Slot
from kummergen.targets.avr.mersenne_sums import ADD, CORE, SUBTRACT, SUBTRACT_FROM

BEAM = 64  # partial orders that the search keeps
# By the operand that is in registers.
TAILS: dict[Op, tuple[str, str]] = {ops.ADD: (ADD, ADD), ops.SUBTRACT: (SUBTRACT, SUBTRACT_FROM)}


@dataclass(frozen=True)
class Handover:
    tail: Code  # which stands for the step
    other: int  # the offset of the operand that it loads
    is_only_use: bool  # so a product need not be stored


Planned = tuple[Run | Move, Handover | None]
# The loads and stores saved, a mask of the steps taken, and their order.
_Partial = tuple[int, int, tuple[tuple[int, Handover | None], ...]]


def _bytes(step: Run | Move, is_written: bool) -> set[int]:
    if isinstance(step, Move):
        spans = [(offset_of(step.destination if is_written else step.source), step.length)]
    else:
        ports = step.kernel.outputs if is_written else step.kernel.inputs
        spans = [(_offset(step, p), p.size) for p in ports if isinstance(p.place, InMemory)]
        in_slots = step.results if is_written else step.values
        spans += [(at.offset, 2) for at in in_slots if isinstance(at, Slot)]
    return {at for start, size in spans for at in range(start, start + size)}


def _offset(step: Run, port: Port) -> int:
    assert isinstance(port.place, InMemory)
    return offset_of(step.pointers[port.place.pointer]) + port.place.offset


def _helper(step: Run | Move, name: str) -> Code | None:
    helpers = step.kernel.helpers if isinstance(step, Run) else ()
    return next((code for code in helpers if code.name == name), None)


def has_tail(step: Run) -> bool:
    return step.kernel.op in TAILS and _helper(step, TAILS[step.kernel.op][0]) is not None


class _Orders:
    def __init__(self, stretch: Stretch) -> None:
        self.steps, self.temporary = stretch.steps, stretch.temporary
        self.reads = reads = [_bytes(step, False) for step in self.steps]
        self.writes = writes = [_bytes(step, True) for step in self.steps]
        self.after = [  # masks of the steps that must come first
            sum(1 << m for m in range(n) if writes[m] & (read | written) or reads[m] & written)
            for n, (read, written) in enumerate(zip(reads, writes))
        ]

    def _is_only_use(self, maker: int, user: int) -> bool:
        left = set(self.writes[maker])
        for n in range(maker + 1, len(self.steps)):
            if n != user and left & self.reads[n]:
                return False
            left -= self.writes[n]
        return left <= self.temporary

    def handover(self, maker: int, given: Handover | None, user: int) -> Handover | None:
        """From a step that was itself `given` an operand, to the one right after it."""
        before, step = self.steps[maker], self.steps[user]
        if not (isinstance(before, Run) and isinstance(step, Run) and has_tail(step)):
            return None
        is_product = before.kernel.op == ops.Mul() and _helper(before, CORE) is not None
        if not (is_product or has_tail(before)) or (given and given.tail.name == SUBTRACT_FROM):
            return None
        held = _offset(before, before.kernel.outputs[0])
        operands = [_offset(step, port) for port in step.kernel.inputs]
        if held not in operands:
            return None
        side = operands.index(held)
        tail, other = _helper(step, TAILS[step.kernel.op][side]), operands[1 - side]
        assert tail is not None
        is_only_use = is_product and other != held and self._is_only_use(maker, user)
        return Handover(tail, other, is_only_use)

    def best(self) -> Sequence[tuple[int, Handover | None]]:
        """A beam search for the most loads and stores saved. Ties keep the given order."""
        beam: list[_Partial] = [(0, 0, ())]
        for _ in self.steps:
            longer = []
            for saved, done, order in beam:
                for n, needs in enumerate(self.after):
                    if not done >> n & 1 and not needs & ~done:
                        found = self.handover(*order[-1], n) if order else None
                        gain = 1 + found.is_only_use if found else 0
                        longer.append((saved + gain, done | 1 << n, (*order, (n, found))))
            distinct: dict[tuple[int, int], _Partial] = {}
            for entry in sorted(longer, key=lambda entry: -entry[0]):
                distinct.setdefault((entry[1], entry[2][-1][0]), entry)
            beam = list(distinct.values())[:BEAM]
        return beam[0][2]


def planned(stretch: Stretch) -> list[Planned]:
    if not any(isinstance(step, Run) and has_tail(step) for step in stretch.steps):
        return [(step, None) for step in stretch.steps]
    return [(stretch.steps[n], handover) for n, handover in _Orders(stretch).best()]
