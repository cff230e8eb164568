"""The product, in an accumulator of four words that turns as the rows go by.

A row is one digit of b times the even or the odd digits of a: four products that fall on whole
words. Rows at odd multiples of 16 bits come first, then one shift, then the other rows. Between
rows the accumulator is divided by 2^32 modulo the prime, which takes its lowest word to the top.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from kummergen.ir.ops import Mul, MulSubtract
from kummergen.kernels.arithmetic import ON_EITHER_INPUT
from kummergen.machine.backend import Backend
from kummergen.machine.kernel import Kernel
from kummergen.machine.words import Carry, Word
from kummergen.targets.cortex_m0.mersenne.element import BYTES, DIGITS, ElementBuilder
from kummergen.targets.cortex_m0.words import DIGIT_BITS

EVEN, ODD = range(0, DIGITS, 2), range(1, DIGITS, 2)
FIRST_ROWS = ((ODD, 0), (EVEN, 1))


def multiply(backend: Backend) -> Kernel:
    builder = _Product(backend, 3)
    builder.declare(1, 2)
    total = builder.build()
    builder.store_element(builder.pop_pointer(), total)
    builder.pop_and_return()
    return builder.finish("fe_mul", "a * b", Mul(), ON_EITHER_INPUT)


def multiply_subtract(backend: Backend) -> Kernel:
    builder = _Product(backend, 3)
    builder.declare(0, 1, 2)
    total, out = builder.build(), builder.pop_pointer()
    builder.words.note("subtract")
    rest = builder.difference(builder.stream_element(out), total, total[0])
    builder.words.advance(out, -BYTES)
    builder.store_element(out, rest)
    builder.pop_and_return()
    return builder.finish("fe_mul_subtract", "a - b * c, in place", MulSubtract())


class _Product(ElementBuilder):
    def build(self) -> list[Word]:
        w, (out, a, self.b) = self.words, self.pointers
        self.pick_registers("fe_mul")
        # The first two rows fall on the same words, so either may be the one that needs no sums.
        first, second = self.pick("fe_mul.order", (FIRST_ROWS, FIRST_ROWS[::-1]))
        self.push_with_link(out)
        w.note("the digits of a: two stay in their word, and six go to high registers")
        self.a = self.hold_digits(self.load_element(a, last=True), keep=first[0])

        w.note("rows at odd multiples of 16 bits")
        total, carry = self.chain(list(self._row(*first)), self._row(*second))
        for j in EVEN[1:]:
            total = self._turn_and_add(total, carry, j)
            total, carry = self.chain(total, self._row(EVEN, j + 1))
        w.note("they stand at 2^-96 and belong at 2^16: divide by 2^15")
        total = self._shift(total, carry)

        w.note("rows at even multiples of 16 bits")
        total, carry = self.chain(total, self._row(EVEN, 0))
        for j in ODD[:-1]:
            total = self._turn_and_add(total, carry, j)
            total, carry = self.chain(total, self._row(EVEN, j + 1))
        w.note("turn back by 2^96, with the last row")
        return self._last_row(total, carry)

    def _row(self, indices: Sequence[int], j: int) -> Iterator[Word]:
        factor = self.digit(self.b, j)
        for index in indices:
            yield self.times(self.a(index), factor)

    def _turn_and_add(self, total: Sequence[Word], carry: Carry, j: int) -> list[Word]:
        """The lowest word comes back at 2^95. The new top word and the odd row's last product
        have 31 bits each, so no carry leaves that row."""
        w, (lowest, *rest, third) = self.words, total
        above = w.carry_word(carry)
        bit, top = w.shift_left(lowest, w.bits - 1), w.shift_right(lowest, 1)
        third, carry = w.add(third, bit)
        total, carry = self.chain([*rest, third, self.absorb(top, above, carry)], self._row(ODD, j))
        assert not carry.bound
        return total

    def _shift(self, total: Sequence[Word], carry: Carry) -> list[Word]:
        w, count = self.words, DIGIT_BITS - 1
        above = w.shift_left(w.carry_word(carry), w.bits - count)
        wrapped = w.shift_right(w.shift_left(total[0], w.bits - count), 1)
        above = self.absorb(above, wrapped, None)
        shifted = [
            w.or_(w.shift_right(word, count), w.shift_left(higher, w.bits - count))
            for word, higher in pairwise(total)
        ]
        return [*shifted, self.absorb(w.shift_right(total[-1], count), above, None)]

    def _last_row(self, total: Sequence[Word], carry: Carry) -> list[Word]:
        """The lowest word goes to the top, and the others pass 2^128, which doubles them. The top
        is folded first: 2^128 is the carry into the row, and 2^127 the carry into the doubling."""
        w, (top, *rest) = self.words, total
        factor, zero = self.digit(self.b, DIGITS - 1), w.constant(0)
        last = self.absorb(self.times(self.a(DIGITS - 1), factor), zero, carry)
        products = (self.times(self.a(index), factor) for index in ODD[:-1])
        first = next(products)
        top, carry = w.add(top, self.plus(last, last))
        rest, carry = self.chain(rest, chain([first], products), carry)
        above = self.absorb(zero, zero, carry)
        top, carry = w.add(top, top)
        (*rest, above), _ = self.double([*rest, above], carry)
        return [*rest, self.absorb(w.shift_right(top, 1), above, None)]
