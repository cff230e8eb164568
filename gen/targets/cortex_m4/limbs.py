"""Word code on Thumb-2, where an instruction shifts or rotates its last operand for free."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from zlib import crc32

from kummergen.machine.code import Code, Instruction, Physical, Symbol, Virtual
from kummergen.machine.forwarding_inliner import FRAME
from kummergen.machine.indexed_words import IndexedWords
from kummergen.machine.kernel import Body
from kummergen.machine.limbs import LimbWords, Traits
from kummergen.machine.register_words import RegisterPointer
from kummergen.machine.words import Pointer, Word
from kummergen.targets.cortex_m4 import isa
from kummergen.targets.cortex_m4.finishing import REGISTERS, inlined_code
from kummergen.targets.cortex_m4.isa import DataProcessing
from kummergen.targets.cortex_m4.words import M4Words
from kummergen.targets.thumb import isa as narrow

# To the allocator, a call writes every register.
CLOBBERED = tuple(map(Physical, sorted(isa.GENERAL)))
CALL = replace(narrow.BL, roles=(*narrow.BL.roles, *[isa.WRITE] * len(CLOBBERED)))


class M4Limbs(M4Words, IndexedWords):
    traits = Traits(
        REGISTERS,
        and_not=True,
        rotates=True,
        shifts_operands=True,
        accumulates=True,
        batches_loads=True,
        shares_loops=True,
    )
    register_counts = (REGISTERS,)

    def __init__(self) -> None:
        super().__init__()
        self._callers_frame = Virtual("frame")

    def subroutine(self) -> tuple[LimbWords, Pointer]:
        inner = M4Limbs()
        inner.traits = self.traits
        return inner, RegisterPointer(inner._callers_frame)

    def call(self, subroutine: LimbWords, title: str, summary: str) -> None:
        assert isinstance(subroutine, M4Limbs)
        frame = subroutine._callers_frame
        program = [
            replace(i, operands=tuple(FRAME if x is frame else x for x in i.operands))
            for i in subroutine._program(())[0]
        ]
        code = inlined_code(title, summary, program, is_temporary=lambda spot: False)
        text = repr([(i.opcode.mnemonic, i.opcode.syntax, i.operands) for i in code.instructions])
        code = replace(code, name=f"{title}_{crc32(text.encode()):08x}", part="field")
        self.helpers[code.name] = code
        self.data |= subroutine.data
        self._cursors[frame] = next(iter(self._scratches))  # so that it lies at sp
        self.emit(CALL, Symbol(code.name), *CLOBBERED)

    def allocate(self, name: str, summary: str) -> tuple[Code, Body | None]:
        code, body = super().allocate(name, summary)

        def called(i: Instruction) -> Instruction:
            match i.operands:
                case (Symbol(callee) as symbol, *_) if callee in self.helpers:
                    opcode = replace(narrow.BL, cycles=i.opcode.cycles)
                    i = replace(i, opcode=opcode, operands=(symbol,))
                    return replace(i, callee=callee, depth=code.stack)
            return i

        return replace(code, instructions=tuple(map(called, code.instructions))), body

    def is_immediate(self, operation: str, value: int) -> bool:
        is_mask = operation == "and" and (
            isa.is_immediate(value ^ self.ones) or not value & value + 1
        )
        return operation not in ("mul", "store") and (isa.is_immediate(value) or is_mask)

    @contextmanager
    def repeat_given(self, count: Sequence[Word]) -> Iterator[None]:
        counter, label = self._accumulator(count[0]), self.out.begin_loop(1)
        yield
        self.emit(isa.data(DataProcessing("sub", "immediate", True)), counter, counter, 1)
        self.out.end_loop(narrow.BNE, label, 1)

    def cursor(self, pointer: Pointer, offset: int) -> Pointer | None:
        assert isinstance(pointer, RegisterPointer)
        if pointer.register not in self._scratches:
            return None
        register = Virtual("cursor")
        self._cursors[register] = pointer.register
        self.emit(isa.ADDRESS_SP, register, offset)
        return RegisterPointer(register)

    def accumulate(self, a: Word, b: Word, low: Word, high: Word) -> tuple[Word, Word]:
        halves = self._accumulator(low), self._accumulator(high)
        self.emit(isa.UMLAL, *halves, a.register, b.register)
        return Word(halves[0], self.ones), Word(halves[1], self.ones)

    def reverse_bytes(self, a: Word) -> Word:
        return self.compute(isa.REV, self.ones, a)
