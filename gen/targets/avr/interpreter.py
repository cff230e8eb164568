"""The interpreter's sequences on AVR.

The table may lie anywhere in flash, so a place in it is kept as an offset, which `rt_seek` turns
into an address. A callee is reached by a return to its address, which needs neither EIND nor a
linker's stubs. The flag T says whether V is a place in the table.
"""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.machine.bytecode import CELL_BITS, OPERAND_BITS, UNIT, Action, Bytecode
from kummergen.machine.code import INTERPRETER, LABEL, Code, Instruction, Label, Physical, Symbol
from kummergen.machine.field import Field
from kummergen.machine.interpreter import Interpreter, Sign, bits_of
from kummergen.machine.routine import Routine
from kummergen.targets.avr import helpers, isa
from kummergen.targets.avr.isa import PRODUCT, RETURN_SIZE, Pair, R, X, Y, Z
from kummergen.targets.avr.listing import AvrListing
from kummergen.targets.avr.routines import NUMBER, layout

V, W, K, NEXT = ((R[low], R[low + 1]) for low in (24, 22, 20, 16))
OPERATION, THIRD = R[18], R[19]
TABLE, BACK, CALLEE = (R[low : low + 3] for low in (2, 6, 10))  # addresses, the low byte first
GIVEN = (*X, Y[0])  # the table's address, from a starter
SAVED = (*TABLE, *BACK, *NEXT)
COPY = Label("copy")


def _numbers(registers: Sequence[Physical]) -> tuple[int, ...]:
    return tuple(register.number for register in registers)


def _copied(code: Bytecode) -> int:
    return code.k if code.operation == Action.COPY else UNIT * (code.k >> CELL_BITS)


class AvrInterpreter(Interpreter[AvrListing]):
    POINTERS, VALUES = tuple(map(_numbers, (X, Y, Z))), tuple(map(_numbers, (V, W)))
    RESULT = _numbers(V)
    STATE, STACK = len(SAVED), len(SAVED) + 2 * RETURN_SIZE
    ALIGNMENT, LINK_SIZE, SHIFT_BIAS = UNIT, 3, 1 << OPERAND_BITS - 1
    JUMP, RETURN, BRANCHES_REACH = isa.RJMP, isa.RET, False

    def __init__(self, field: Field) -> None:
        super().__init__(AvrListing(), field)
        seek, enter = AvrListing(), AvrListing()
        seek.add(Z, TABLE)
        with seek.guarded(isa.FAR_FLASH):
            seek.emit(isa.CLR, R[0])
            seek.emit(isa.ADC, R[0], TABLE[2])
            seek.emit(isa.OUT, isa.RAMPZ, R[0])
        seek.emit(isa.RET)
        enter.return_to(CALLEE)
        self.seek = self._helper("seek", "Points Z at the table's byte Z.", seek, RETURN_SIZE)
        self.enter = self._helper("go_to", "Goes on to r12:r11:r10.", enter, 2 * RETURN_SIZE)

    def _helper(self, name: str, summary: str, out: AvrListing, stack: int) -> Code:
        instructions = tuple(out.instructions)
        code = Code(f"rt_{name}", "formulas", summary, instructions, stack, section=INTERPRETER)
        return self.helpers.setdefault(code.name, code)

    def frame_of(self, routine: Routine) -> tuple[int, Sequence[int]]:
        return layout(routine)

    def starter(self, table: str) -> Sequence[Instruction]:
        out = AvrListing()
        for opcode, register in zip(isa.LDI_ADDRESS, GIVEN):
            out.emit(opcode, register, Symbol(table), 0)
        out.call(INTERPRETER, 0, isa.JMP)
        return out.instructions

    def start(self, number: int, starter: str) -> Sequence[Instruction]:
        out = AvrListing()
        out.emit(isa.LDI, NUMBER, number)
        out.call(starter, 0, isa.RJMP)
        return out.instructions

    def hook(self) -> Code:
        return helpers.hook()

    def finish(self) -> tuple[Instruction, ...]:
        return tuple(self.out.instructions)

    def _seek(self, offset: Pair) -> None:
        self.out.emit(isa.MOVW, *Z, *offset)
        self.emit_call(isa.RCALL, self.seek, 0)

    def _multiply(self, register: Physical, factor: int, spare: Physical) -> None:
        self.out.emit(isa.LDI, spare, factor)
        self.out.emit(isa.MUL, register, spare, *PRODUCT)

    def _point(self, pair: Pair) -> None:
        """Points at the frame's byte that the last product counts."""
        if pair != Y:
            self.out.emit(isa.MOVW, *pair, *Y)
        self.out.add(pair, PRODUCT)

    def _high_cell(self, to: Physical) -> None:
        """Gives twice y, and leaves x in the low byte of K."""
        out = self.out
        out.emit(isa.MOV, to, K[0])
        out.emit(isa.ANDI, K[0], (1 << CELL_BITS) - 1)
        out.emit(isa.EOR, to, K[0])
        out.emit(isa.OR, to, K[1])
        out.emit(isa.SWAP, to)

    def begin(self, spacing: int) -> None:
        out = self.out
        with out.guarded(isa.LONG_RETURN):
            out.emit(isa.POP, BACK[2])
        out.emit(isa.POP, BACK[1])
        out.emit(isa.POP, BACK[0])
        out.emit(isa.MOVW, *TABLE[:2], *GIVEN[:2])
        out.emit(isa.MOV, TABLE[2], GIVEN[2])
        self._multiply(NUMBER, spacing, OPERATION)
        out.emit(isa.MOVW, *NEXT, *PRODUCT)

    def fetch(self) -> None:
        out = self.out
        out.read_sp(Y)
        out.add_constant(Y, 1)  # the frame's low end
        self._seek(NEXT)
        out.emit(isa.LPM_NEXT, OPERATION, *Z)
        out.emit(isa.LPM_NEXT, K[0], *Z)
        out.add_constant(NEXT, 2)
        out.emit(isa.MOV, K[1], OPERATION)
        out.emit(isa.ANDI, K[1], (1 << OPERAND_BITS - 8) - 1)
        for _ in range(OPERAND_BITS - 8):
            out.emit(isa.LSR, OPERATION)
        out.emit(isa.CLR, THIRD)

    def fetch_z(self) -> None:
        self.out.emit(isa.LPM, THIRD, *Z)
        self.out.add_constant(NEXT, 1)

    def subtract(self, amount: int) -> None:
        if amount:
            self.out.subtract_constant([OPERATION], amount)

    def branch_on(self, sign: Sign, label: Label) -> None:
        opcodes = {"negative": isa.BRMI, "not negative": isa.BRPL, "not zero": isa.BRNE}
        self.out.emit(opcodes[sign], label)

    def _call(self, callee: Code) -> None:
        for register in SAVED:
            self.out.emit(isa.PUSH, register)
        self.emit_call(isa.RCALL if callee is self.enter else isa.CALL, callee, self.STATE)
        for register in reversed(SAVED):
            self.out.emit(isa.POP, register)

    def call(self) -> None:
        out, y, cell = self.out, OPERATION, K[1]
        self._multiply(OPERATION, self.LINK_SIZE, Z[0])
        self._seek(PRODUCT)
        for register in CALLEE:
            out.emit(isa.LPM_NEXT, register, *Z)
        out.clear_bank(R[0])
        for opcode, register in zip((isa.LSR, isa.ROR, isa.ROR), reversed(CALLEE)):
            out.emit(opcode, register)  # return addresses count words
        self._high_cell(y)
        out.emit(isa.EOR, THIRD, K[0])
        self._multiply(K[0], self.cell, cell)
        self._point(X)
        out.emit(isa.MUL, THIRD, cell, *PRODUCT)
        self._point(Z)
        self._multiply(y, self.cell // 2, cell)
        self._point(Y)
        self._call(self.enter)

    def call_hook(self) -> None:
        self._call(self.hook())

    def begin_action(self) -> None:
        self.out.clear_bank(R[0])

    def push_number(self) -> None:
        out = self.out
        out.emit(isa.MOVW, *W, *V)
        out.emit(isa.MOVW, *V, *K)
        for _ in range(OPERAND_BITS - 8):
            out.emit(isa.LSL, THIRD)
        out.emit(isa.ADD, V[1], THIRD)
        out.emit(isa.CLT)

    def point_at_flash(self) -> None:
        self.out.emit(isa.SET)

    def point_at_frame(self) -> None:
        self.out.add(V, Y)

    def load(self) -> None:
        self.out.emit(isa.MOVW, *X, *V)
        for register in V:
            self.out.emit(isa.LD_NEXT[X], register, *X)

    def add(self) -> None:
        self.out.add(V, K)
        self.restart()

    def store(self) -> None:
        out = self.out
        out.add(Y, K)
        out.emit(isa.MOVW, *K, *V)
        top = self.loop(lambda code: code.z + 1)
        out.emit(isa.ST_NEXT[Y], K[0], *Y)
        out.emit(isa.MOV, K[0], K[1])
        out.emit(isa.CLR, K[1])
        out.subtract_constant([THIRD], 1)
        out.emit(isa.BRCC, top)
        self.restart()

    def next(self) -> None:
        out = self.out
        out.emit(isa.EOR, THIRD, V[0])
        out.emit(isa.OR, THIRD, V[1])
        out.emit(isa.BREQ, done := self.label(lambda code: code.leaves))
        out.add_constant(V, -1)
        out.emit(isa.SUB, NEXT[0], K[0])
        out.emit(isa.SBC, NEXT[1], K[1])
        out.emit(LABEL, done)
        self.restart()

    def copy_cell(self) -> None:
        out = self.out
        self._high_cell(THIRD)
        self._multiply(K[0], self.cell, K[1])
        self._point(W)
        self._multiply(THIRD, UNIT // 2, K[1])
        out.emit(isa.MOVW, *K, *PRODUCT)
        out.emit(isa.RJMP, COPY)

    def copy(self) -> None:
        out = self.out
        out.emit(LABEL, COPY)
        out.emit(isa.MOVW, *X, *W)
        out.emit(isa.MOVW, *Y, *V)
        self._seek(V)
        top = self.loop(_copied)
        out.emit(isa.BRTS, in_flash := self.label(lambda code: code.from_flash))
        out.emit(isa.LD_NEXT[Y], R[0], *Y)
        out.emit(isa.RJMP, read := out.label())
        out.emit(LABEL, in_flash)
        out.emit(isa.LPM_NEXT, R[0], *Z)
        out.emit(LABEL, read)
        out.emit(isa.ST_NEXT[X], R[0], *X)
        out.subtract_constant(K, 1)
        out.emit(isa.BRNE, top)
        self.restart()

    def shift(self) -> None:
        out = self.out
        for _ in range(bits_of(UNIT)):
            out.add(K, K)
        out.subtract_constant(K, UNIT * self.SHIFT_BIAS + 1)  # Y is 1 above SP
        out.add(Y, K)
        out.write_sp(Y)

    def go_back(self) -> None:
        self.out.return_to(BACK)
