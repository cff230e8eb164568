"""Copies kernels into a routine that saves lr once for all of them."""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.machine.code import Code, Instruction, Physical, Symbol
from kummergen.machine.inliner import Inliner, Stretch, in_registers, offset_of, pointers_read
from kummergen.machine.kernel import Kernel
from kummergen.machine.routine import Address, Flash, Move, Routine, Run
from kummergen.targets.thumb import helpers, isa, routines
from kummergen.targets.thumb.isa import WORD_BYTES, R
from kummergen.targets.thumb.layout import lay_out, without_pools
from kummergen.targets.thumb.listing import ThumbListing


def _from_sp(place: Address | int) -> int:
    return WORD_BYTES + offset_of(place)


def _point(out: ThumbListing, register: Physical, place: Address) -> None:
    if isinstance(place, Flash):
        out.emit(isa.LDR_CONSTANT, register, Symbol(place.data.name))
    else:
        out.emit(isa.ADDRESS_SP, register, _from_sp(place))


def _pushed(code: Code) -> int:
    """The registers that it starts by pushing: lr, and before that perhaps the result's pointer."""
    first = code.instructions[0]
    return len(first.operands) if first.opcode.mnemonic == "push" else 0


class M0Inliner(Inliner[ThumbListing]):
    reach = isa.STACK_REACH

    def shared_start(self, routine: Routine) -> int:
        return routines.shared_start(routine)

    def body(self, kernel: Kernel) -> Sequence[Instruction]:
        return without_pools(kernel.code.instructions)[bool(_pushed(kernel.code)) : -1]

    def length(self, code: Code) -> int:
        """A copy saves 13 cycles if the kernel pushes its pointer and lr, and else only 7."""
        return code.size * (1 if _pushed(code) else 2)

    def begin(self) -> ThumbListing:
        out = ThumbListing()
        out.emit(isa.push(1), isa.LR)
        return out

    def run(self, out: ThumbListing, step: Run, longest: int) -> None:
        kernel, body = step.kernel, self.body(step.kernel)
        if self.length(kernel.code) > longest:
            name = kernel.name
            body = [Instruction(isa.BL, (Symbol(name),), callee=name, depth=WORD_BYTES)]
        for (register,), place in pointers_read(step, body).items():
            _point(out, register, place)
        for (_, (register,)), value in zip(in_registers(kernel.inputs), step.values, strict=True):
            if isinstance(value, int):
                out.set(register, value)
            else:
                out.emit(isa.LDR_SP, register, _from_sp(value))
        for instruction in body:
            if instruction.opcode is isa.pop(1) and _pushed(kernel.code) == 2:
                out.emit(isa.ADDRESS_SP, instruction.operands[0], _from_sp(step.pointers[0]))
            else:
                out.instructions.append(instruction)
        for (_, (register,)), at in zip(in_registers(kernel.outputs), step.results, strict=True):
            out.emit(isa.STR_SP, register, _from_sp(at))

    def move(self, out: ThumbListing, step: Move) -> None:
        if step.length == WORD_BYTES and not isinstance(step.source, Flash):
            out.emit(isa.LDR_SP, R[0], _from_sp(step.source))
            out.emit(isa.STR_SP, R[0], _from_sp(step.destination))
        else:
            _point(out, R[0], step.destination)
            _point(out, R[1], step.source)
            helpers.move_words(out, step.length // WORD_BYTES, R[2:8])

    def finish(self, out: ThumbListing, stretch: Stretch) -> Code:
        out.emit(isa.pop(1, returns=True), isa.PC)
        copied = (k.code for k in stretch.kernels if self.length(k.code) <= stretch.longest)
        frame = max(code.stack - WORD_BYTES * _pushed(code) for code in copied)
        return Code(
            stretch.name, "formulas", stretch.summary, lay_out(out.instructions), WORD_BYTES + frame
        )
