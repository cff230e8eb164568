"""Moves the pointers of word code through X, Y and Z, and chooses each access's addressing mode.

A pointer lies in one pair, or waits in a home of two or three registers, or is made again from SP
or a symbol when it is wanted. Long code pushes the pointers and the counter that it does not use,
so that word code never needs Y for spills.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

from kummergen.machine.code import Data, Instruction, Register, Symbol, Virtual
from kummergen.targets.avr import isa
from kummergen.targets.avr.addressing import Access, Address, Advance
from kummergen.targets.avr.isa import Pair, X, Y, Z
from kummergen.targets.avr.listing import AvrListing
from kummergen.targets.avr.pointer_plan import (
    Loop,
    Stretch,
    measure_strides,
    offset_of,
    plan,
    reach,
    stretches,
    window,
)

LONG_CODE = 120  # instructions; shorter code is taken to have registers to spare


class PointerLowering:
    def __init__(self, parts: Sequence[Stretch | Loop], arguments: Sequence[Address]) -> None:
        self.code = AvrListing()
        self.depth = self.deepest = 0  # bytes pushed
        measure_strides(parts)
        plan(parts, Counter(), set())
        self.held: dict[Pair, Address] = {}
        self.homes: dict[Address, Sequence[Register]] = {}
        self.waiting: set[Address] = set()  # those in their homes
        self.skews = dict.fromkeys(arguments, 0)  # the offset at which each one's registers stand
        self.loops: list[tuple[Loop, Sequence[Register]]] = []  # with their counters
        self.uses = Counter[Address]()  # accesses to come
        for stretch in stretches(parts):
            self.uses.update({pointer: len(each) for pointer, each in stretch.accesses.items()})
        for pointer in arguments:
            wanted = (s.pairs[pointer] for s in stretches(parts) if pointer in s.pairs)
            self.held[next(p for p in (*wanted, X, Z, Y) if p not in self.held)] = pointer
        self.arrivals = list(self.held)
        self._run(parts)
        self._vacate(Z)

    def _run(self, parts: Sequence[Stretch | Loop]) -> None:
        for part in parts:
            with self._others_pushed(part):
                if isinstance(part, Loop):
                    self._loop(part)
                else:
                    self._stretch(part)

    def _is_needed(self, pointer: Address) -> bool:
        """Whether its value would be missed."""
        if any(pointer in loop.strides for loop, _ in self.loops):
            return True
        if pointer.start is not None:
            return False
        used = (pointer in s.pairs for loop, _ in self.loops[:1] for s in stretches(loop.parts))
        return self.uses[pointer] > 0 or any(used)

    @contextmanager
    def _others_pushed(self, part: Stretch | Loop) -> Iterator[None]:
        code, inside = self.code, list(stretches([part]))
        if sum(len(stretch.events) for stretch in inside) < LONG_CODE:
            yield
            return
        used = {pointer for stretch in inside for pointer in stretch.pairs}
        registers = [r for _, counter in self.loops[-1:] for r in counter]
        if isinstance(part, Stretch) and len(registers) == 1:
            registers = []
        sources = list(registers)
        pairs = {pointer: pair for pair, pointer in self.held.items()}
        others = [p for p in self.skews if p not in used and (p in pairs or p in self.waiting)]
        others = [pointer for pointer in others if self._is_needed(pointer)]
        for pointer in others:
            if pointer in pairs and pointer.in_flash:
                self._vacate(Z)
            registers += self._home(pointer)
            sources += self._home(pointer) if pointer in self.waiting else pairs[pointer]
        self.held = {pair: p for pair, p in self.held.items() if p not in others}
        self.waiting -= set(others)
        for register in sources:
            code.emit(isa.PUSH, register)
        self.depth += len(registers)
        self.deepest = max(self.deepest, self.depth)
        yield
        for register in reversed(registers):
            code.emit(isa.POP, register)
        self.depth -= len(registers)
        self.waiting.update(others)

    def _loop(self, loop: Loop) -> None:
        """Emits a loop. Each pair starts and ends a turn on the first pointer that it serves."""
        code, firsts = self.code, dict[Pair, tuple[Address, int]]()
        for stretch in takewhile(lambda part: isinstance(part, Stretch), loop.parts):
            assert isinstance(stretch, Stretch)
            for pointer, pair in stretch.pairs.items():
                if pointer.start in (None, 0) or pointer in loop.strides:
                    start = window(pair, pointer, stretch.accesses[pointer])
                    firsts.setdefault(pair, (pointer, start))
        starts = dict(firsts.values())
        for pointer in loop.strides:
            if pointer not in starts and not self._is_needed(pointer) and self.uses[pointer]:
                self._stand(pointer, Z, 0)
                self._vacate(Z, keep=True)
        for pair in (X, Y, Z):
            if pair not in firsts or self.held.get(pair) is not firsts[pair][0]:
                self._vacate(pair)
        for pair, (pointer, start) in firsts.items():
            self._stand(pointer, pair, start)
        held, waiting, skews = dict(self.held), set(self.waiting), dict(self.skews)
        counter = [Virtual("turns") for _ in range(len(loop.count) or 1 + (loop.turns > 256))]
        for n, register in enumerate(counter):
            source = loop.count[n] if loop.count else Virtual()
            if not loop.count:
                code.emit(isa.LDI, source, loop.turns >> 8 * n & 0xFF)
            code.emit(isa.MOV, register, source)

        self.loops.append((loop, counter))
        with code.loop(loop.turns):
            self._run(loop.parts)
            for pair, pointer in list(self.held.items()):
                if held.get(pair) is not pointer:
                    if pointer in waiting:
                        self._stand(pointer, pair, skews[pointer] + loop.strides[pointer])
                    self._vacate(pair)
            for pair, pointer in held.items():
                self._stand(pointer, pair, skews[pointer] + loop.strides[pointer])
            for pointer in (pointer for pointer in skews if pointer in waiting):
                target = skews[pointer] + loop.strides[pointer]
                if distance := target - self.skews[pointer]:
                    code.subtract_constant(self._home(pointer), -distance)
                self.skews[pointer] = target
            if len(counter) == 1:
                code.emit(isa.DEC, counter[0])
            else:
                code.subtract_constant(counter, 1)
        self.loops.pop()
        for pointer, stride in loop.strides.items():
            self.skews[pointer] = self.skews.get(pointer, 0) + stride * (loop.turns - 1)
        self.waiting = set(filter(self._is_needed, self.waiting))

    def _stretch(self, stretch: Stretch) -> None:
        code = self.code
        for event in stretch.events:
            code.note = event.note
            match event.action:
                case Instruction(opcode, operands):
                    code.emit(opcode, *operands)
                case Advance(pointer, (low, high)):
                    self._stand(pointer, pair := stretch.pairs[pointer], 0)
                    code.emit(isa.ADD, pair[0], low)
                    code.emit(isa.ADC, pair[1], high)
                case Access():
                    self._access(event.action, stretch, event.carry_is_live)

    def _access(self, access: Access, stretch: Stretch, carry_is_live: bool) -> None:
        code, pointer, offset, store = self.code, access.pointer, access.offset, access.is_store
        pair, coming = stretch.pairs[pointer], stretch.accesses[pointer]
        span = reach(pair, pointer)
        lowest = 0 if pointer.in_flash else -1
        if self.held.get(pair) is not pointer and pointer in self.waiting:
            self._stand(pointer, pair, self.skews[pointer])
        if self.held.get(pair) is not pointer or not lowest <= offset - self.skews[pointer] <= span:
            if carry_is_live:
                code.emit(isa.CARRY_MASK, carry := Virtual("carry"))
            self._stand(pointer, pair, window(pair, pointer, coming))
            if carry_is_live:
                code.emit(isa.LSL, carry)
        coming.pop()
        self.uses[pointer] -= 1
        distance, operands = offset - self.skews[pointer], (access.register, *pair)
        following = (offset_of(event) for event in coming[-1 - span :])
        moves_on = not span or any(loop.strides[pointer] > 0 for loop, _ in self.loops[-1:])
        if distance < 0:
            code.emit((isa.ST_PREVIOUS if store else isa.LD_PREVIOUS)[pair], *operands)
            self.skews[pointer] -= 1
        elif not distance and moves_on and all(later > offset for later in following):
            opcode = (isa.ST_NEXT if store else isa.LD_NEXT)[pair]
            code.emit(isa.LPM_NEXT if pointer.in_flash else opcode, *operands)
            self.skews[pointer] += 1
        elif span:
            code.emit((isa.STD if store else isa.LDD)[pair], *operands, distance)
        else:
            opcode = (isa.ST if store else isa.LD)[pair]
            code.emit(isa.LPM if pointer.in_flash else opcode, *operands)

    def _home(self, pointer: Address) -> Sequence[Register]:
        registers = [Virtual("pointer") for _ in range(2 + pointer.in_flash)]
        return self.homes.setdefault(pointer, registers)

    def _vacate(self, pair: Pair, keep: bool = False) -> None:
        if (pointer := self.held.pop(pair, None)) is None:
            return
        if keep or self._is_needed(pointer):
            self.code.emit(isa.MOVW, *self._home(pointer)[:2], *pair)
            self.waiting.add(pointer)
            if pointer.in_flash:
                self.code.read_bank(self._home(pointer)[2])
        if pointer.in_flash:
            self.code.clear_bank(Virtual("bank"))

    def _stand(self, pointer: Address, pair: Pair, offset: int) -> None:
        """Makes the pair hold the pointer plus `offset`. A move destroys the carry."""
        code, bank = self.code, Virtual("bank")
        if self.held.get(pair) is not pointer:
            self._vacate(pair)
            if other := next((p for p, each in self.held.items() if each is pointer), None):
                code.copy(pair, other)
                del self.held[other]
            elif pointer in self.waiting:
                self.waiting.remove(pointer)
                code.emit(isa.MOVW, *pair, *self._home(pointer)[:2])
                if pointer.in_flash:
                    self.code.write_bank(self._home(pointer)[2])
            elif isinstance(pointer.start, Data):
                registers: Sequence[Register] = (*pair, bank)
                for opcode, register in zip(isa.LDI_ADDRESS, registers):
                    code.emit(opcode, register, Symbol(pointer.start.name), offset)
                self.code.write_bank(bank)
                self.skews[pointer] = offset
            else:
                assert pointer.start is not None
                code.read_sp(pair)
                self.skews[pointer] = -pointer.start - self.depth
            self.held[pair] = pointer
        distance, self.skews[pointer] = offset - self.skews[pointer], offset
        if distance and pointer.in_flash:
            self.code.read_bank(bank)
            code.subtract_constant((*pair, bank), -distance)
            self.code.write_bank(bank)
        else:
            code.add_constant(pair, distance)
