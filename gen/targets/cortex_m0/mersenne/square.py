"""The square, from its 36 distinct products of digits.

With 2^128 = 2, it is the squares of the four low digits, plus twice a sum in which a product
that passes 2^128 counts double. Doubling the top digit beforehand settles that for all but six.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kummergen.ir.graph import BIT
from kummergen.ir.ops import SelectSquare, Square
from kummergen.kernels.arithmetic import ON_THE_INPUT
from kummergen.machine.kernel import Kernel
from kummergen.machine.words import Carry, Pointer, Word
from kummergen.targets.base import Backend
from kummergen.targets.cortex_m0.mersenne.element import BYTES, DIGITS, WORD_BOUNDS, ElementDraft
from kummergen.targets.cortex_m0.words import DIGIT_BITS

TWICE_TOP = DIGITS  # an index for twice the top digit


def square(backend: Backend) -> Kernel:
    draft = _Square(backend, 2)
    draft.declare(1)
    out, a = draft.pointers
    parked = draft.park_pointer(out)
    total = draft.build(a, (draft.digit(a, index) for index in range(1, DIGITS, 2)))
    draft.store_element(draft.low_pointer(parked), total)
    return draft.finish("fe_square", "a * a", Square(), ON_THE_INPUT)


def select_square(backend: Backend) -> Kernel:
    draft = _Square(backend, 3)
    w, (out, a, b) = draft.words, draft.pointers
    (bit,) = draft.receive(BIT).limbs
    assert isinstance(bit, Word)
    draft.declare(1, 2)
    w.note("select, into the output")
    parked = draft.park_pointer(out)
    mask, _ = w.subtract(0, bit)
    chosen = []
    others = draft.load_element(b, last=True)
    for half in (slice(0, 2), slice(2, 4)):
        for x, y in zip(draft.load_many(a, WORD_BOUNDS[half]), others[half]):
            chosen.append(w.narrow(w.xor(y, w.and_(w.xor(x, y), mask)), x.bound))
    out = draft.low_pointer(parked)
    draft.store_element(out, chosen)
    w.advance(out, -BYTES)
    draft.store_element(out, draft.build(out, map(draft.upper, chosen)))
    summary = "the square of b if a is 1, else of c"
    return draft.finish("fe_select_square", summary, SelectSquare(), ((0, 1), (0, 2)))


class _Square(ElementDraft):
    def build(self, a: Pointer, odd_digits: Iterator[Word]) -> list[Word]:
        """The odd digits go to high registers; the even ones are loaded as they are needed."""
        w, self.a = self.words, a
        w.note("the odd digits, with the top one doubled")
        self.parked = {index: self.park(next(odd_digits)) for index in (1, 3, 5)}
        self.parked[TWICE_TOP] = self.park(w.shift_left(next(odd_digits), 1))
        w.note("products at odd multiples of 16 bits")
        total = self._odd_products()
        w.note("multiply by 2^16")
        wrapped = self.upper(total[-1])
        total[1:] = self.shift_up(total)
        total[0] = w.shift_left(total[0], DIGIT_BITS)
        w.note("products at even multiples of 16 bits")
        total, above = self._even_products(total, wrapped)
        w.note("double, fold the top, and add the squares of the low digits")
        return self._finish(total, above)

    def _digit(self, index: int) -> Word:
        return self.parked.get(index) or self.digit(self.a, index)

    def _factor(self, index: int) -> Word:
        return self.low(self.parked[index]) if index in self.parked else self.digit(self.a, index)

    def _by(self, factor: Word, index: int) -> Word:
        return self.times(self._digit(index), factor)

    def _square(self, index: int) -> Word:
        digit = self._factor(index)
        return self.times(digit, digit)

    def _count(self, above: Word, carry: Carry) -> Word:
        return self.absorb(above, 0, carry)

    def _odd_products(self) -> list[Word]:
        w, by = self.words, self._by
        four, six = self._factor(4), self._factor(6)
        first, carry = w.add(by(four, 5), by(six, 3))
        zero = w.constant(0)
        (first, second), carry = self.double([first, self.absorb(by(six, 5), zero, carry)])
        upper = [second, self.absorb(by(six, TWICE_TOP), zero, carry), by(six, 1)]
        upper, carry = self.chain(upper, (by(four, i) for i in (TWICE_TOP, 1, 3)))
        above = self.absorb(zero, zero, carry)
        two = self._factor(2)
        total, carry = self.chain([first, *upper], (by(two, i) for i in (TWICE_TOP, 1, 3, 5)))
        # With the top word folded, the last row cannot overflow.
        total[-1], excess = self.split_top(total[-1], self._count(above, carry))
        lowest = self._factor(0)
        row = (self.plus(by(lowest, i), excess) if i == 1 else by(lowest, i) for i in (1, 3, 5, 7))
        total, carry = self.chain(total, row)
        assert not carry.bound
        return total

    def _even_products(self, total: Sequence[Word], wrapped: Word) -> tuple[list[Word], Word]:
        w, by = self.words, self._by
        first = self.plus(wrapped, by(self._factor(3), 5))
        six = self._factor(6)
        first, carry = w.add(first, by(six, 2))
        second, zero = by(six, 4), w.constant(0)
        twice, carry = self.double([first, self.absorb(second, zero, carry)])
        third = self.absorb(zero, zero, carry)

        def first_row() -> Iterator[Word]:
            yield from twice
            one = self._factor(1)
            yield self.plus(by(one, 3), third)
            yield by(one, 5)

        def second_row() -> Iterator[Word]:
            factor = self._factor(TWICE_TOP)
            yield from (by(factor, index) for index in (1, 3, 5))
            yield self._square(DIGITS - 1)

        def third_row() -> Iterator[Word]:
            four = self._factor(4)
            yield self.times(four, four)
            yield from map(self._square, (5, 6))
            yield by(four, 2)

        total, carry = self.chain(total, first_row())
        above = w.carry_word(carry)
        for row in (second_row, third_row):
            total, carry = self.chain(total, row())
            above = self._count(above, carry)
        lowest = self._factor(0)
        upper, carry = self.chain(total[1:], (by(lowest, index) for index in (2, 4, 6)))
        return [total[0], *upper], self._count(above, carry)

    def _finish(self, total: Sequence[Word], above: Word) -> list[Word]:
        w = self.words
        (*total, top), carry = self.double(total)
        above = self.absorb(above, above, carry)
        top, carry = w.add(top, self._square(3))
        top, excess = self.split_top(top, self._count(above, carry))
        squares = (
            self.plus(self._square(0), excess) if n == 0 else self._square(n) for n in range(3)
        )
        total, carry = self.chain(total, squares)
        return [*total, self._count(top, carry)]
