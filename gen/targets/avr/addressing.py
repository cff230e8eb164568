"""Maps a kernel's pointers onto X, Y and Z, and its accesses onto their addressing modes.

A pair that serves one pointer holds it throughout. Pointers that share a pair each have a home
in virtual registers, and are copied in when needed. A pair may stand a known distance from its
pointer, so that stepping along costs nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product

from kummergen.machine.code import Data, Instruction, Register, Symbol, Virtual
from kummergen.machine.words import Pointer
from kummergen.targets.avr import isa
from kummergen.targets.avr.finishing import DISPLACED_Y
from kummergen.targets.avr.isa import Pair, X, Y, Z
from kummergen.targets.avr.listing import AvrListing


@dataclass(frozen=True, eq=False)
class Address(Pointer):
    """An argument, unless it starts at a constant in flash or at an offset from SP."""

    start: Data | int | None = None

    @property
    def in_flash(self) -> bool:
        return isinstance(self.start, Data)


@dataclass(frozen=True)
class Access:
    pointer: Address
    offset: int
    register: Register
    is_store: bool


@dataclass(frozen=True)
class Advance:
    pointer: Address
    distance: int | tuple[Register, ...]  # registers cover the pointer's whole width
    is_eager: bool = False  # the pair follows at once


@dataclass(frozen=True)
class LoopEdge:
    """Stands just before a loop, and again at the end of its body."""

    is_start: bool


@dataclass
class Event:
    action: Instruction | Access | Advance | LoopEdge
    note: str
    runs: int
    carry_is_live: bool = False


@dataclass
class _Held:
    pointer: Address | None = None
    skew: int = 0  # the pair's value less the pointer's


def assign_pairs(
    events: Sequence[Event], pointers: Sequence[Address], pairs: Sequence[Pair]
) -> dict[Address, Pair]:
    """The assignment that spends the fewest cycles, by estimate, on moving pairs about."""
    accesses = [(e.action, e.runs) for e in events if isinstance(e.action, Access)]

    @cache
    def cost(group: tuple[Address, ...], reach: int) -> int:
        total, held, base = 4 * len(group) * (len(group) > 1), None, 0
        for access, runs in accesses:
            if access.pointer in group:
                if access.pointer is not held:
                    total, held, base = total + 3 * runs * (len(group) > 1), access.pointer, 0
                if not base - 1 <= access.offset <= base + reach:
                    total, base = total + 3 * runs, access.offset
                base = base if reach else access.offset + 1
        return total

    def total(choice: tuple[Pair, ...]) -> int:
        groups = {pair: tuple(p for p, c in zip(pointers, choice) if c == pair) for pair in pairs}
        return sum(cost(group, 0 if pair == X else isa.REACH) for pair, group in groups.items())

    options = [(Z,) if pointer.in_flash else pairs for pointer in pointers]
    return dict(zip(pointers, min(product(*options), key=total)))


@dataclass
class Addressing:
    events: Sequence[Event]
    pairs: dict[Address, Pair]
    y_is_frame: bool
    code: AvrListing = field(default_factory=AvrListing)

    def __post_init__(self) -> None:
        used = list(self.pairs.values())
        self.held = {pair: _Held() for pair in used}
        self.homes = {
            pointer: [Virtual("pointer") for _ in range(2 + pointer.in_flash)]
            for pointer, pair in self.pairs.items()
            if used.count(pair) > 1
        }
        arguments = [pointer for pointer in self.pairs if pointer.start is None]
        own = {p: self.pairs[p] for p in arguments if p not in self.homes}
        free = (pair for pair in (X, Z, Y) if pair not in own.values())
        self.arrivals = [own.get(pointer) or next(free) for pointer in arguments]
        self.reads_flash = any(pointer.in_flash for pointer in self.pairs)
        self.loops: list[dict[Pair, int]] = []

    def lower(self) -> list[Instruction]:
        self._enter()
        for index, event in enumerate(self.events):
            self.code.note, self.code.runs = event.note, event.runs
            match event.action:
                case Instruction():
                    self.code.instructions.append(event.action)
                case Access():
                    self._access(event.action, index)
                case Advance(pointer, distance, is_eager):
                    self._advance(pointer, distance, event.carry_is_live)
                    if is_eager and pointer not in self.homes:
                        self._seek(pointer, 0, event.carry_is_live)
                case LoopEdge(is_start):
                    self._loop_edge(is_start)
        if self.reads_flash:
            self.code.runs = 1
            self.code.clear_bank(Virtual("bank"))
        return self.code.instructions

    def _enter(self) -> None:
        code = self.code
        code.note = "take the pointers"
        for pointer, arrival in zip(self.pairs, self.arrivals):
            if pointer in self.homes:
                moved = self.y_is_frame and arrival == Y
                code.copy(self.homes[pointer], DISPLACED_Y if moved else arrival)
        for pointer, pair in self.pairs.items():
            home = self.homes.get(pointer)
            if isinstance(pointer.start, Data):
                registers: Sequence[Register] = home or (*pair, Virtual("bank"))
                for opcode, register in zip(isa.LDI_ADDRESS, registers):
                    code.emit(opcode, register, Symbol(pointer.start.name), 0)
                if not home:
                    code.write_bank(registers[2])
            elif pointer.start is not None:
                code.read_sp(home or pair)
                if home:
                    code.subtract_constant(home, -pointer.start)
            if not home:
                skew = -pointer.start if isinstance(pointer.start, int) else 0
                self.held[pair] = _Held(pointer, skew)

    def _change(self, pointer: Address, distance: int | Sequence[Register], in_home: bool) -> None:
        """Adds to the pointer's home or to its pair."""
        code, pair = self.code, self.pairs[pointer]
        registers: list[Register] = [*(self.homes[pointer] if in_home else pair)]
        banked = pointer.in_flash and not in_home
        if banked:
            registers.append(Virtual("bank"))
            code.read_bank(registers[2])
        if not isinstance(distance, int):
            for n, (register, term) in enumerate(zip(registers, distance)):
                code.emit(isa.ADC if n else isa.ADD, register, term)
        elif in_home or banked:
            code.subtract_constant(registers, -distance)
        else:
            code.add_constant(pair, distance)
        if banked:
            code.write_bank(registers[2])

    def _change_keeping(
        self, pointer: Address, distance: int | Sequence[Register], in_home: bool, carry: bool
    ) -> None:
        saved = Virtual("carry")
        if carry:
            self.code.emit(isa.CARRY_MASK, saved)
        self._change(pointer, distance, in_home)
        if carry:
            self.code.emit(isa.LSL, saved)

    def _seek(self, pointer: Address, offset: int, carry: bool = False) -> None:
        held = self.held[self.pairs[pointer]]
        if held.skew != offset:
            self._change_keeping(pointer, offset - held.skew, False, carry)
            held.skew = offset

    def _advance(self, pointer: Address, distance: int | Sequence[Register], carry: bool) -> None:
        held, has_home = self.held[self.pairs[pointer]], pointer in self.homes
        if has_home or not isinstance(distance, int):
            self._change_keeping(pointer, distance, has_home, carry)
        if held.pointer is pointer and isinstance(distance, int):
            held.skew -= distance
        elif held.pointer is pointer and has_home:
            held.pointer = None

    def _loop_edge(self, is_start: bool) -> None:
        for held in self.held.values():
            if held.pointer in self.homes:
                held.pointer = None
        if is_start:
            self.loops.append({pair: held.skew for pair, held in self.held.items()})
            return
        for pair, skew in self.loops.pop().items():
            if pointer := self.held[pair].pointer:
                self._seek(pointer, skew)

    def _next_offset(self, pointer: Address, index: int) -> tuple[int | None, bool]:
        """Returns the offset at which the pointer is next used, and whether it moves on for good in
        this turn of a loop."""
        moved, first, lowest = 0, None, 1 << 16
        for later in range(index + 1, min(index + 400, len(self.events))):
            match self.events[later].action:
                case Access(other, offset) if other is pointer:
                    first = offset + moved if first is None else first
                    lowest = min(lowest, offset + moved)
                    if not self.loops:
                        break
                case Advance(other, int(distance)) if other is pointer:
                    moved += distance
                case LoopEdge(False) if self.loops:
                    end = self.loops[-1][self.pairs[pointer]] + moved
                    here = self.held[self.pairs[pointer]].skew
                    return end if first is None else first, min(lowest, end) > here
                case LoopEdge():
                    break
        return first, False

    def _access(self, access: Access, index: int) -> None:
        pointer, offset, register = access.pointer, access.offset, access.register
        code, pair, carry = self.code, self.pairs[pointer], self.events[index].carry_is_live
        held, store = self.held[pair], access.is_store
        if held.pointer is not pointer:
            code.copy(pair, self.homes[pointer][:2])
            if pointer.in_flash:
                code.write_bank(self.homes[pointer][2])
            elif pair == Z and self.reads_flash:
                code.clear_bank(Virtual("bank"))
            held.pointer, held.skew = pointer, 0
        displaces = pair != X and not pointer.in_flash
        if offset == held.skew - 1 and not pointer.in_flash:
            code.emit((isa.ST_PREVIOUS if store else isa.LD_PREVIOUS)[pair], register, *pair)
            held.skew = offset
            return
        if not 0 <= offset - held.skew <= isa.REACH * displaces:
            self._seek(pointer, offset, carry)
        steps = False
        if offset == held.skew and (self.loops or not displaces):
            following, streams = self._next_offset(pointer, index)
            steps = streams if displaces else following is None or following > offset
        if pointer.in_flash:
            code.emit(isa.LPM_NEXT if steps else isa.LPM, register, *pair)
        elif steps:
            code.emit((isa.ST_NEXT if store else isa.LD_NEXT)[pair], register, *pair)
        elif displaces:
            code.emit((isa.STD if store else isa.LDD)[pair], register, *pair, offset - held.skew)
        else:
            code.emit((isa.ST if store else isa.LD)[pair], register, *pair)
        held.skew += steps
