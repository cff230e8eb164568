"""A growing list of instructions, with the idioms that kernels and routines share."""

from __future__ import annotations

from kummergen.ir.graph import Origin
from kummergen.machine.code import LABEL, Instruction, Label, Opcode, Operand, Register
from kummergen.targets.cortex_m0 import isa


class Stream:
    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.heading: Origin | str = ""
        self.runs = 1
        self._labels = 0

    def emit(self, opcode: Opcode, *operands: Operand) -> None:
        self.instructions.append(Instruction(opcode, operands, self.heading, self.runs))

    def set(self, register: Register, value: int) -> None:
        """Loads a constant, and keeps the carry."""
        value &= isa.ONES
        if value < 256:
            self.emit(isa.MOVS_IMM, register, value)
        elif value ^ isa.ONES < 256:
            self.emit(isa.MOVS_IMM, register, value ^ isa.ONES)
            self.emit(isa.MVNS, register, register)
        else:
            self.emit(isa.LDR_CONSTANT, register, value)

    def move_stack(self, distance: int) -> None:
        for done in range(0, abs(distance), isa.STACK_STEP):
            step = min(isa.STACK_STEP, abs(distance) - done)
            self.emit(isa.ADD_SP if distance > 0 else isa.SUB_SP, step)

    def begin_loop(self, count: int) -> Label:
        self._labels += 1
        label = Label(f"loop_{self._labels}")
        self.runs *= count
        self.emit(LABEL, label)
        return label

    def end_loop(self, branch: Opcode, label: Label, count: int) -> None:
        entries = self.runs // count
        self.instructions.append(
            Instruction(branch, (label,), self.heading, self.runs, self.runs - entries)
        )
        self.runs = entries
