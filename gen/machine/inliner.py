"""The interface by which a target copies kernels into a routine, in place of calls.

A copy saves the call, the return, and keeping the result's pointer, which it can make from SP. A
machine with no register to spare copies finished code. A long copy saves no more than a short one,
so where the budget is too small, the longest code is still called. Other machines use
`ForwardingInliner`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from kummergen.machine.code import Code, Instruction, Physical
from kummergen.machine.kernel import InBlocks, InRegisters, Kernel, Port
from kummergen.machine.listing import Listing
from kummergen.machine.routine import Address, Move, Routine, Run, Slot

L = TypeVar("L", bound=Listing)

FEWEST_COPIES = 3  # that outweigh the stretch's own call, beside kernels that are still called
LONGEST_MOVE = 16  # bytes; a longer copy is left to the routine


@dataclass(frozen=True)
class Stretch:
    """The steps of one subroutine. Nothing reads the frame's words at `temporary` afterwards."""

    name: str
    summary: str
    steps: tuple[Run | Move, ...]
    temporary: frozenset[int]
    longest: int  # a kernel or helper of a greater `Inliner.length` is called, not copied

    @property
    def kernels(self) -> list[Kernel]:
        return [step.kernel for step in self.steps if isinstance(step, Run)]


def in_registers(ports: Sequence[Port]) -> list[tuple[Port, list[Physical]]]:
    """The ports that travel in registers, each with its registers."""
    return [
        (port, [Physical(number) for number in port.place.registers])
        for port in ports
        if isinstance(port.place, InRegisters | InBlocks) and port.place.registers
    ]


def offset_of(place: Address | int) -> int:
    assert isinstance(place, Slot)
    return place.offset


def pointers_read(step: Run, body: Sequence[Instruction]) -> dict[tuple[Physical, ...], Address]:
    """The pointers that the body reads before it has made them itself."""

    def is_read(pointer: Physical) -> bool:
        for instruction in body:
            if instruction.callee == step.kernel.name:
                return True
            if pointer in instruction.operands:
                return any(role.reads for r, role in instruction.registers() if r == pointer)
        return False

    pointers = (tuple(map(Physical, numbers)) for numbers in step.kernel.pointers)
    return {p: at for p, at in zip(pointers, step.pointers, strict=True) if any(map(is_read, p))}


class Inliner(ABC, Generic[L]):
    """Makes one subroutine of a stretch of steps. It works on the frame of its caller."""

    reach: int  # the bytes from the low end of the frame that a copy can address

    @abstractmethod
    def shared_start(self, routine: Routine) -> int:
        """The distance from the low end of the frame to the routine's shared area."""

    @abstractmethod
    def body(self, kernel: Kernel) -> Sequence[Instruction]:
        """The instructions to copy: the kernel's and its helpers', without calls and returns."""

    @abstractmethod
    def begin(self) -> L:
        """The start of the subroutine."""

    @abstractmethod
    def run(self, out: L, step: Run, longest: int) -> None: ...

    @abstractmethod
    def move(self, out: L, step: Move) -> None: ...

    @abstractmethod
    def finish(self, out: L, stretch: Stretch) -> Code:
        """Adds the return, and gives the finished code."""

    def length(self, code: Code) -> int:
        """Its bytes. A target may count more for code whose copy saves fewer cycles than most."""
        return code.size

    def can_copy(self, step: Run | Move) -> bool:
        """A loop would gain little, and a kernel that makes addresses needs its own proof."""
        if isinstance(step, Move):
            return step.length <= LONGEST_MOVE
        kernel = step.kernel
        if kernel.data or any(port.public for port in kernel.inputs):
            return False
        return not any(i.opcode.taken_cycles or i.guard or i.callee for i in self.body(kernel))

    def attempts(self, steps: Sequence[Run | Move], budget: int) -> Iterator[tuple[int, int]]:
        """What may fit the budget, the best first: a count of first steps, and their `longest`."""
        kernels = [step.kernel for step in steps if isinstance(step, Run)]
        codes = [code for kernel in kernels for code in (kernel.code, *kernel.helpers)]
        for longest in sorted(set(map(self.length, codes)), reverse=True):
            copies = sum(self.length(kernel.code) <= longest for kernel in kernels)
            size = sum(code.size for code in codes if self.length(code) <= longest)
            is_worth_it = copies >= min(FEWEST_COPIES, len(kernels))
            if is_worth_it and size <= 2 * budget:
                yield len(steps), longest

    def code(self, stretch: Stretch) -> Code:
        out = self.begin()
        for step in stretch.steps:
            start = len(out.instructions)
            if isinstance(step, Run):
                self.run(out, step, stretch.longest)
            else:
                self.move(out, step)
            kernel = step.kernel.name if isinstance(step, Run) else ""
            if any(i.callee == kernel for i in out.instructions[start:]):
                kernel = ""  # it is called, not copied
            out.instructions[start:] = [
                replace(i, note=step.origin, copy_of=kernel) for i in out.instructions[start:]
            ]
        out.note = "return"
        return self.finish(out, stretch)
