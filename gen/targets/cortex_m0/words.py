"""The word operations on ARMv6-M, for strategies that all targets share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kummergen.machine.calls import HelperCall
from kummergen.machine.code import Code, Instruction, Opcode, Operand, Register, Virtual
from kummergen.machine.register_words import RegisterPointer, bound_of
from kummergen.machine.registers import Frame
from kummergen.machine.words import Carry, Pointer, Term, Word
from kummergen.targets.cortex_m0.finishing import PREFERENCES, kernel_code
from kummergen.targets.thumb import isa
from kummergen.targets.thumb.calls import calling_code
from kummergen.targets.thumb.listing import ThumbListing
from kummergen.targets.thumb.words import ThumbWords

DIGIT_BITS = 16  # muls gives only the low word, so factors are half words
DIGIT_ONES = 0xFFFF


def _point_at_stack(out: ThumbListing, register: Register, offset: int) -> None:
    if offset <= isa.STACK_REACH:
        out.emit(isa.ADDRESS_SP, register, offset)
    else:
        out.set(register, offset)
        out.emit(isa.ADD, register, isa.SP)


class M0Words(ThumbWords):
    multiplies_whole_words = False

    def __init__(self) -> None:
        super().__init__()
        self.preference = PREFERENCES[0]
        self._frame = Frame(isa.STACK_REACH)
        self._on_stack: dict[Operand, int] = {}  # scratch pointers that never move
        self._held_digits: dict[Register, list[Word]] = {}

    def allocate(self, name: str, summary: str) -> tuple[Code, None]:
        program = [j for i in self.out.instructions for j in self._within_reach(i)]
        whole = self.with_interface(program)
        return kernel_code(name, summary, whole, self._frame, self.results, self.preference), None

    def calling(self, name: str, summary: str, calls: Sequence[HelperCall], scratch: int) -> Code:
        return calling_code(name, summary, calls, scratch, None)

    # Memory.

    def load(self, pointer: Pointer, offset: int, bound: int | None = None) -> Word:
        assert isinstance(pointer, RegisterPointer)
        word = Word(Virtual(), self.ones if bound is None else bound)
        self.emit(isa.LDR, word.register, pointer.register, offset)
        return word

    def store(self, pointer: Pointer, offset: int, word: Term) -> None:
        assert isinstance(pointer, RegisterPointer)
        self.emit(isa.STR, self._word(word).register, pointer.register, offset)

    def _within_reach(self, access: Instruction) -> list[Instruction]:
        if access.opcode is not isa.LDR and access.opcode is not isa.STR:
            return [access]
        value, base, offset = access.operands
        assert isinstance(offset, int)
        loads = access.opcode is isa.LDR
        far, index = ThumbListing(), Virtual("index")
        far.note, far.runs = access.note, access.runs
        if base in self._on_stack and self._on_stack[base] + offset <= isa.STACK_REACH:
            far.emit(isa.LDR_SP if loads else isa.STR_SP, value, self._on_stack[base] + offset)
        elif base in self._on_stack:
            _point_at_stack(far, index, self._on_stack[base] + offset)
            far.emit(access.opcode, value, index, 0)
        elif 0 <= offset <= isa.POINTER_REACH:
            return [access]
        else:
            far.set(index, offset)
            far.emit(isa.LDR_INDEXED if loads else isa.STR_INDEXED, value, base, index)
        return far.instructions

    def scratch(self, size: int) -> RegisterPointer:
        register = Virtual("scratch")
        self._on_stack[register] = self._frame.extend(size)
        _point_at_stack(self.out, register, self._on_stack[register])
        return RegisterPointer(register)

    def point(self, pointer: Pointer, offset: int) -> RegisterPointer:
        """A new pointer, in a register, that may move without moving the old one."""
        assert isinstance(pointer, RegisterPointer)
        new = RegisterPointer(Virtual("pointer"))
        if pointer.register in self._on_stack:
            _point_at_stack(self.out, new.register, self._on_stack[pointer.register] + offset)
        else:
            self.emit(isa.MOV, new.register, pointer.register)
            self.advance(new, offset)
        return new

    def in_register(self, pointer: Pointer) -> Pointer:
        """Returns the pointer in a low register, for the loads that cannot start from sp."""
        assert isinstance(pointer, RegisterPointer)
        return self.point(pointer, 0) if pointer.register in self._on_stack else pointer

    def _moves(self, pointer: Pointer) -> Register:
        assert isinstance(pointer, RegisterPointer)
        self._on_stack.pop(pointer.register, None)
        return pointer.register

    def advance(self, pointer: Pointer, distance: int | Sequence[Word]) -> None:
        register = self._moves(pointer)
        if not isinstance(distance, int):
            self.emit(isa.ADD, register, distance[0].register)
        elif abs(distance) > 255:
            self.emit(isa.ADD, register, self.constant(distance & self.ones).register)
        elif distance:
            self.emit(isa.ADDS_IMM8 if distance > 0 else isa.SUBS_IMM8, register, abs(distance))

    # Arithmetic.

    def constant(self, value: int) -> Word:
        assert 0 <= value <= self.ones
        word = Word(Virtual(), value)
        self.out.set(word.register, value)
        return word

    def set_borrow(self, any_word: Word) -> Carry:
        """A borrow of 1, in one instruction."""
        self.compute(isa.ADDS_IMM3, self.ones, any_word, 0)
        return self._raise_flag(1, is_borrow=True)

    def to_carry(self, bit: Word) -> Carry:
        """Undoes `carry_word`."""
        self.compute(isa.SUBS_IMM3, self.ones, bit, 1)
        return self._raise_flag(1, is_borrow=False)

    def add(self, a: Term, b: Term, carry: Carry | None = None) -> tuple[Word, Carry]:
        a, b = (b, a) if isinstance(a, int) else (a, b)
        most = bound_of(a) + bound_of(b) + (carry.bound if carry else 0)
        if carry and carry.bound:
            self._take(carry, as_borrow=False)
            total = self.compute(isa.ADCS, most, self._word(a), self._word(b))
        elif isinstance(b, int) and b < 256:
            total = self.compute(isa.ADDS_IMM3 if b < 8 else isa.ADDS_IMM8, most, self._word(a), b)
        else:
            total = self.compute(isa.ADDS, most, self._word(a), self._word(b))
        return total, self._raise_flag(most >> self.bits, is_borrow=False)

    def subtract(self, a: Term, b: Term, borrow: Carry | None = None) -> tuple[Word, Carry]:
        least = (a if isinstance(a, int) else 0) - bound_of(b) - (borrow.bound if borrow else 0)
        most = self.ones if least < 0 else bound_of(a)
        if borrow and borrow.bound:
            self._take(borrow, as_borrow=True)
            rest = self.compute(isa.SBCS, most, self._word(a), self._word(b))
        elif isinstance(b, int) and b < 256:
            rest = self.compute(isa.SUBS_IMM3 if b < 8 else isa.SUBS_IMM8, most, self._word(a), b)
        elif a == 0:
            rest = self.compute(isa.NEGS, most, self._word(b))
        else:
            rest = self.compute(isa.SUBS, most, self._word(a), self._word(b))
        return rest, self._raise_flag(int(least < 0), is_borrow=True)

    def carry_word(self, carry: Carry) -> Word:
        if not carry.bound:
            return self.constant(0)
        if self._current(carry).is_borrow:
            return self.compute(isa.NEGS, 1, self.carry_mask(carry))
        word = Word(self.constant(0).register, 1)
        self.emit(isa.ADCS, word.register, word.register)
        return word

    def carry_mask(self, carry: Carry) -> Word:
        if not carry.bound:
            return self.constant(0)
        is_borrow = self._current(carry).is_borrow
        mask = self.compute(isa.BORROW_MASK, self.ones)
        return mask if is_borrow else self.compute(isa.MVNS, self.ones, mask)

    def as_borrow(self, carry: Carry) -> Carry:
        """The same flag, read as a borrow of 1 less the carry."""
        self._take(carry, as_borrow=False)
        return self._raise_flag(1, is_borrow=True)

    def hold_factor(self, word: Word) -> Word:
        """Its digits wait in high registers, since `muls` needs a copy of each anyway."""
        if word.bound > DIGIT_ONES:
            digits = list(map(self._word, self._digits(word)))
            held = [Word(Virtual("digit", isa.HIGH), digit.bound) for digit in digits]
            for place, digit in zip(held, digits):
                self.assign(place, digit)
            self._held_digits[word.register] = held
        return word

    def _digits(self, term: Term) -> list[Term]:
        if bound_of(term) <= DIGIT_ONES:
            return [term]
        return [
            term & DIGIT_ONES if isinstance(term, int) else self.and_(term, DIGIT_ONES),
            term >> DIGIT_BITS if isinstance(term, int) else self.shift_right(term, DIGIT_BITS),
        ]

    def multiply_add(self, a: Word, b: Term, *addends: Word) -> tuple[Word, Word]:
        most = a.bound * bound_of(b) + sum(addend.bound for addend in addends)
        if isinstance(b, Word) and b.register in self._held_digits:
            return self._multiply_held(a, self._held_digits[b.register], addends)
        low, middles, high = self._digit_products(a, b)
        # The lowest product has room for a small addend, with no carry.
        waiting = sorted(addends, key=lambda addend: addend.bound)
        while waiting and low.bound + waiting[0].bound <= self.ones:
            low, _ = self.add(low, waiting.pop(0))
        zero = self.constant(0) if waiting and high is None else 0
        for middle in middles:
            upper = self.shift_right(middle, DIGIT_BITS)
            low, carry = self.add(low, self.shift_left(middle, DIGIT_BITS))
            high, _ = self.add(upper, high or zero, carry)
        for addend in waiting:
            low, carry = self.add(low, addend)
            high, _ = self.add(high or zero, zero, carry)
        return low, Word((high or self.constant(0)).register, most >> self.bits)

    def _multiply_held(
        self, a: Word, held: Sequence[Word], addends: Sequence[Word]
    ) -> tuple[Word, Word]:
        """Takes the products of digits in an order that needs only four low registers."""
        lower, upper = self.and_(a, DIGIT_ONES), self.shift_right(a, DIGIT_BITS)
        low, middle = (self.multiply_low(digit, lower) for digit in held)
        above = self.shift_right(middle, DIGIT_BITS)
        low, carry = self.add(low, self.shift_left(middle, DIGIT_BITS))
        high, _ = self.add(above, self.multiply_low(held[1], upper), carry)
        middle = self.multiply_low(held[0], upper)
        above = self.shift_right(middle, DIGIT_BITS)
        low, carry = self.add(low, self.shift_left(middle, DIGIT_BITS))
        high, _ = self.add(high, above, carry)
        for addend in addends:
            low, carry = self.add(low, addend)
            high, _ = self.add(0, high, carry)
        return low, high

    def _digit_products(self, a: Word, b: Term) -> tuple[Word, list[Word], Word | None]:
        """Returns the products of 16-bit digits that have the weights 1, 2^16 and 2^32."""
        if a.bound * bound_of(b) <= self.ones:
            return self.multiply_low(a, b), [], None
        xs = [self._word(x) for x in self._digits(a)]
        ys = xs if b is a else [y if y == 1 else self._word(y) for y in self._digits(b)]
        low = self.multiply_low(xs[0], ys[0])
        middles = [self.multiply_low(xs[0], y) for y in ys[1:]]
        middles += middles if b is a else [self.multiply_low(x, ys[0]) for x in xs[1:]]
        return low, middles, self.multiply_low(xs[1], ys[1]) if len(middles) == 2 else None

    def multiply_low(self, a: Word, b: Term) -> Word:
        if b == 1:
            return a
        return self.compute(isa.MULS, a.bound * bound_of(b), a, self._word(b))

    def and_(self, a: Word, b: Term) -> Word:
        most = min(a.bound, bound_of(b))
        if b in (0xFF, DIGIT_ONES):
            return self.compute(isa.UXTB if b == 0xFF else isa.UXTH, most, a)
        if isinstance(b, int) and b ^ self.ones < 256:
            return self.compute(isa.BICS, most, a, self.constant(b ^ self.ones))
        return self.compute(isa.ANDS, most, a, self._word(b))

    def _merge_bits(self, opcode: Opcode, a: Word, b: Term) -> Word:
        most = min((1 << (a.bound | bound_of(b)).bit_length()) - 1, a.bound + bound_of(b))
        return self.compute(opcode, most, a, self._word(b))

    def or_(self, a: Word, b: Term) -> Word:
        return self._merge_bits(isa.ORRS, a, b)

    def xor(self, a: Word, b: Term) -> Word:
        if b == self.ones:
            return self.compute(isa.MVNS, self.ones, a)
        return self._merge_bits(isa.EORS, a, b)

    def shift_left(self, a: Word, count: int) -> Word:
        most = min(a.bound, self.ones >> count) << count
        return self.compute(isa.LSLS_IMM, most, a, count) if count else a

    def shift_right(self, a: Word, count: int) -> Word:
        return self.compute(isa.LSRS_IMM, a.bound >> count, a, count) if count else a

    def bit_mask(self, word: Word, position: int) -> Word:
        top = self.bits - 1
        return self.compute(isa.ASRS_IMM, self.ones, self.shift_left(word, top - position), top)

    def bit_of(self, word: Word, position: Word) -> Word:
        return self.and_(self.compute(isa.RORS, self.ones, word, position), 1)

    # Loops.

    @contextmanager
    def repeat(self, count: int) -> Iterator[None]:
        counter = self.constant(count).register
        label = self.out.begin_loop(count)
        self._flag = None
        yield
        self.emit(isa.SUBS_IMM8, counter, 1)
        self.out.end_loop(isa.BNE, label, count)

    def variable(self, start: Term, bound: int | None = None) -> Word:
        return self.compute(isa.MOV, self.ones if bound is None else bound, self._word(start))
