"""The semantics of the ATmega's instructions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from kummergen.verify.avr.encodings import ENCODINGS, Z
from kummergen.verify.isa.domain import MachineDomain
from kummergen.verify.isa.image import ExecutionError, Image
from kummergen.verify.isa.processor import Processor

V = TypeVar("V")

RAMPZ, EIND, SPL, SPH, SREG = 0x3B, 0x3C, 0x3D, 0x3E, 0x3F


class Avr(Processor[V]):
    """Few flags are ever read, so all but C, T and I are kept as what they follow from."""

    ENCODINGS = ENCODINGS
    FLAGS = "CZNVSHTI"
    REGISTERS = 32

    def __init__(self, image: Image, domain: MachineDomain[V]) -> None:
        super().__init__(image, domain)
        self.io: dict[int, V | int] = dict.fromkeys((RAMPZ, EIND, SPL, SPH), 0)
        self.carry: V | int = 0
        self.transfer: V | int = 0
        self.interrupts: V | int = 0
        self.zero: tuple[V | int, Any] = (1, None)  # a list of words, all zero if Z is set
        self.half: tuple[V | int, V | int, V | int] = (0, 0, 0)  # H is bit 4 of their xor
        # A rule for V with its three arguments, of which N is the last one's top bit.
        self.signs: tuple[Callable[..., V | int], V | int, V | int, V | int] = (self.given, 0, 0, 0)

    # Flags.

    def given(self, overflow: V | int, sign: V | int, result: V | int) -> V | int:
        """The rule for flags that were written directly, where S need not be N xor V."""
        return overflow

    def cleared(self, a: V | int, b: V | int, result: V | int) -> V | int:
        return 0

    def shifted(self, carry: V | int, unused: V | int, result: V | int) -> V | int:
        return self.domain.xor(carry, self.top(result))

    def flag(self, name: str) -> V | int:
        domain = self.domain
        rule, a, b, result = self.signs
        match name:
            case "Z":
                word, rest = self.zero
                while rest is not None:
                    word, rest = domain.or_(word, rest[0]), rest[1]
                return self.is_zero(word)
            case "N":
                return self.top(result)
            case "V":
                return rule(a, b, result)
            case "S":
                return b if rule == self.given else domain.xor(self.flag("N"), self.flag("V"))
            case "H":
                a, b, result = self.half
                return domain.field(domain.xor(domain.xor(a, b), result), 4, 1, 0)
        return {"C": self.carry, "T": self.transfer, "I": self.interrupts}[name]

    def set_flag(self, name: str, bit: V | int) -> None:
        match name:
            case "C":
                self.carry = bit
            case "Z":
                self.zero = (self.domain.xor(bit, 1), None)
            case "H":
                self.half = (0, 0, self.domain.field(bit, 0, 1, 4))
            case "T":
                self.transfer = bit
            case "I":
                self.interrupts = bit
            case _:
                n, v, s = (bit if other == name else self.flag(other) for other in "NVS")
                self.signs = (self.given, v, s, self.domain.field(n, 0, 1, 7))

    def status(self, flag: int, value: int) -> None:
        self.set_flag(self.FLAGS[flag], value)

    # Arithmetic.

    def plus(self, d: int, r: int, carry: V | int) -> None:
        a, b = self.registers[d], self.registers[r]
        result, self.carry = self.domain.add(a, b, carry)
        self.registers[d] = result
        self.zero, self.half = (result, None), (a, b, result)
        self.signs = (self.overflows, a, b, result)

    def minus(self, a: V | int, b: V | int, borrow: V | int, zero: Any) -> V | int:
        result, self.carry = self.domain.subtract(a, b, borrow)
        self.zero, self.half = (result, zero), (a, b, result)
        self.signs = (self.underflows, a, b, result)
        return result

    def minus_register(self, d: int, r: int, borrow: V | int, zero: Any) -> V | int:
        if d == r:  # the register's content plays no part
            return self.minus(0, 0, borrow, zero)
        return self.minus(self.registers[d], self.registers[r], borrow, zero)

    def add(self, d: int, r: int) -> None:
        self.plus(d, r, 0)

    def adc(self, d: int, r: int) -> None:
        self.plus(d, r, self.carry)

    def sub(self, d: int, r: int) -> None:
        self.registers[d] = self.minus_register(d, r, 0, None)

    def sbc(self, d: int, r: int) -> None:
        self.registers[d] = self.minus_register(d, r, self.carry, self.zero)

    def subi(self, d: int, k: int) -> None:
        self.registers[d] = self.minus(self.registers[d], k, 0, None)

    def sbci(self, d: int, k: int) -> None:
        self.registers[d] = self.minus(self.registers[d], k, self.carry, self.zero)

    def cp(self, d: int, r: int) -> None:
        self.minus_register(d, r, 0, None)

    def cpc(self, d: int, r: int) -> None:
        self.minus_register(d, r, self.carry, self.zero)

    def cpi(self, d: int, k: int) -> None:
        self.minus(self.registers[d], k, 0, None)

    def neg(self, d: int) -> None:
        self.registers[d] = self.minus(0, self.registers[d], 0, None)

    def inc(self, d: int) -> None:
        a = self.registers[d]
        self.registers[d] = result = self.domain.add(a, 1, 0)[0]
        self.zero, self.signs = (result, None), (self.overflows, a, 1, result)

    def dec(self, d: int) -> None:
        a = self.registers[d]
        self.registers[d] = result = self.domain.subtract(a, 1, 0)[0]
        self.zero, self.signs = (result, None), (self.underflows, a, 1, result)

    def adiw(self, d: int, k: int) -> None:
        old = self.registers[d + 1]
        low, carry = self.domain.add(self.registers[d], k, 0)
        high, self.carry = self.domain.add(old, 0, carry)
        self.registers[d : d + 2] = low, high
        self.zero, self.signs = (low, (high, None)), (self.overflows, old, 0, high)

    def sbiw(self, d: int, k: int) -> None:
        old = self.registers[d + 1]
        low, borrow = self.domain.subtract(self.registers[d], k, 0)
        high, self.carry = self.domain.subtract(old, 0, borrow)
        self.registers[d : d + 2] = low, high
        self.zero, self.signs = (low, (high, None)), (self.underflows, old, 0, high)

    def product(self, low: V | int, high: V | int) -> None:
        self.registers[:2] = low, high
        self.carry, self.zero = self.domain.field(high, 7, 1, 0), (low, (high, None))

    def mul(self, d: int, r: int) -> None:
        self.product(*self.domain.multiply(self.registers[d], self.registers[r]))

    def muls(self, d: int, r: int, both_signed: int) -> None:
        a, b = self.registers[d], self.registers[r]
        low, high = self.domain.multiply(a, b)
        for factor, other in [(a, b), (b, a)][: 1 + both_signed]:
            excess = self.domain.and_(self.spread(self.top(factor)), other)
            high = self.domain.subtract(high, excess, 0)[0]
        self.product(low, high)

    # Bits.

    def logic(self, d: int, result: V | int) -> None:
        self.registers[d] = result
        self.zero, self.signs = (result, None), (self.cleared, 0, 0, result)

    def and_(self, d: int, r: int) -> None:
        self.logic(d, self.domain.and_(self.registers[d], self.registers[r]))

    def or_(self, d: int, r: int) -> None:
        self.logic(d, self.domain.or_(self.registers[d], self.registers[r]))

    def eor(self, d: int, r: int) -> None:
        self.logic(d, 0 if d == r else self.domain.xor(self.registers[d], self.registers[r]))

    def andi(self, d: int, k: int) -> None:
        self.logic(d, self.domain.and_(self.registers[d], k))

    def ori(self, d: int, k: int) -> None:
        self.logic(d, self.domain.or_(self.registers[d], k))

    def com(self, d: int) -> None:
        self.logic(d, self.domain.xor(self.registers[d], 0xFF))
        self.carry = 1

    def shift_right(self, d: int, top: V | int) -> None:
        domain, a = self.domain, self.registers[d]
        self.registers[d] = result = domain.or_(domain.field(a, 1, 7, 0), top)
        self.carry = domain.field(a, 0, 1, 0)
        self.zero, self.signs = (result, None), (self.shifted, self.carry, 0, result)

    def lsr(self, d: int) -> None:
        self.shift_right(d, 0)

    def ror(self, d: int) -> None:
        self.shift_right(d, self.domain.field(self.carry, 0, 1, 7))

    def asr(self, d: int) -> None:
        self.shift_right(d, self.domain.field(self.registers[d], 7, 1, 7))

    def swap(self, d: int) -> None:
        domain, a = self.domain, self.registers[d]
        self.registers[d] = domain.or_(domain.field(a, 0, 4, 4), domain.field(a, 4, 4, 0))

    def bst(self, d: int, bit: int) -> None:
        self.transfer = self.domain.field(self.registers[d], bit, 1, 0)

    def bld(self, d: int, bit: int) -> None:
        others = self.domain.and_(self.registers[d], 0xFF ^ 1 << bit)
        self.registers[d] = self.domain.or_(others, self.domain.field(self.transfer, 0, 1, bit))

    # Moves and memory.

    def mov(self, d: int, r: int) -> None:
        self.registers[d] = self.registers[r]

    def movw(self, d: int, r: int) -> None:
        self.registers[d : d + 2] = self.registers[r : r + 2]

    def ldi(self, d: int, k: int) -> None:
        self.registers[d] = k

    def stepped(self, address: Sequence[V | int], step: int) -> list[V | int]:
        move = self.domain.add if step > 0 else self.domain.subtract
        low, carry = move(address[0], 1, 0)
        high, carry = move(address[1], 0, carry)
        return [low, high] if len(address) == 2 else [low, high, move(address[2], 0, carry)[0]]

    def pointer(self, d: int, pointer: int, step: int) -> Sequence[V | int]:
        """The address of an access that decrements first, or increments afterwards."""
        before = self.registers[pointer : pointer + 2]
        if not step:
            return before
        if d & ~1 == pointer:
            raise ExecutionError("has an undefined result")
        self.registers[pointer : pointer + 2] = after = self.stepped(before, step)
        return before if step > 0 else after

    def ld(self, d: int, pointer: int, step: int, offset: int) -> None:
        self.registers[d] = self.domain.load(self.pointer(d, pointer, step), offset, 1)

    def st(self, d: int, pointer: int, step: int, offset: int) -> None:
        self.domain.store(self.pointer(d, pointer, step), offset, 1, self.registers[d])

    def lds(self, d: int, address: int) -> None:
        self.registers[d] = self.domain.load((address & 0xFF, address >> 8), 0, 1)

    def sts(self, d: int, address: int) -> None:
        self.domain.store((address & 0xFF, address >> 8), 0, 1, self.registers[d])

    def lpm(self, d: int, extended: int, step: int) -> None:
        address = self.registers[Z:] + [self.io[RAMPZ]] * extended
        if step:
            if d & ~1 == Z:
                raise ExecutionError("has an undefined result")
            self.registers[Z], self.registers[Z + 1], *bank = self.stepped(address, 1)
            self.io.update(zip([RAMPZ], bank))
        self.registers[d] = self.domain.load_program(address)

    def in_(self, d: int, port: int) -> None:
        if port == SREG:
            packed: V | int = 0
            for position, name in enumerate(self.FLAGS):
                packed = self.domain.or_(packed, self.domain.field(self.flag(name), 0, 1, position))
            self.registers[d] = packed
        elif port in self.io:
            self.registers[d] = self.io[port]
        else:
            raise ExecutionError("reads a peripheral")

    def out(self, d: int, port: int) -> None:
        if port == SREG:
            for position, name in enumerate(self.FLAGS):
                self.set_flag(name, self.domain.field(self.registers[d], position, 1, 0))
        elif port in self.io:
            self.io[port] = self.registers[d]
        else:
            raise ExecutionError("writes to a peripheral")

    # The stack. SP moves before a push stores and after a pop loads, so that a domain sees
    # every access above it.

    @property
    def stack_pointer(self) -> tuple[V | int, ...]:
        return self.io[SPL], self.io[SPH]

    @stack_pointer.setter
    def stack_pointer(self, words: tuple[V | int, ...]) -> None:
        self.io[SPL], self.io[SPH] = words

    def push_value(self, value: V | int) -> None:
        address = self.stack_pointer
        self.io[SPL], self.io[SPH] = self.stepped(address, -1)
        self.domain.store(address, 0, 1, value)

    def pop_value(self) -> V | int:
        value = self.domain.load(self.stack_pointer, 1, 1)
        self.io[SPL], self.io[SPH] = self.stepped(self.stack_pointer, 1)
        return value

    def push(self, d: int) -> None:
        self.push_value(self.registers[d])

    def pop(self, d: int) -> None:
        self.registers[d] = self.pop_value()

    # Control. The processor's own addresses count 16-bit words.

    def enter(self, address: int, return_address: Sequence[V | int]) -> None:
        for byte in return_address:
            self.push_value(byte)
        self.pc = address

    def jmp(self, address: int) -> None:
        self.pc = address

    def rjmp(self, distance: int) -> None:
        self.pc += distance

    def call(self, address: int) -> None:
        # The top byte keeps any excess, so that a build too large for a part is still checked.
        top, word = self.image.return_bytes - 1, self.pc // 2
        self.enter(address, [*(word >> 8 * n & 0xFF for n in range(top)), word >> 8 * top])

    def rcall(self, distance: int) -> None:
        self.call(self.pc + distance)

    def indirect(self, extended: int) -> int:
        high = [self.io[EIND]] if extended else []
        return 2 * self.domain.destination([*self.registers[Z:], *high])

    def ijmp(self, extended: int) -> None:
        self.pc = self.indirect(extended)

    def icall(self, extended: int) -> None:
        self.call(self.indirect(extended))

    def ret(self) -> None:
        high_first = [self.pop_value() for _ in range(self.image.return_bytes)]
        self.pc = 2 * self.domain.destination(high_first[::-1])

    def branch(self, flag: int, wanted: int, distance: int) -> None:
        if self.domain.decide(self.flag(self.FLAGS[flag])) == wanted:
            self.pc += distance

    def skip(self, bit: V | int, wanted: bool) -> None:
        if self.domain.decide(bit) == wanted:
            self.pc += self.instruction(self.pc).size

    def cpse(self, d: int, r: int) -> None:
        self.skip(self.is_zero(self.domain.xor(self.registers[d], self.registers[r])), True)

    def sbrc(self, d: int, bit: int) -> None:
        self.skip(self.domain.field(self.registers[d], bit, 1, 0), False)

    def sbrs(self, d: int, bit: int) -> None:
        self.skip(self.domain.field(self.registers[d], bit, 1, 0), True)
