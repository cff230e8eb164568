"""The square, from its 36 distinct products of digits.

With 2^128 = 2, it is the squares of the four low digits, plus twice a sum in which a product
that passes 2^128 counts double. Each row is one carry chain, with a product for every word up to
the top one.

`muls` overwrites one factor and leaves the other in its low register. So the products are ordered
like a walk along the digits: nearly each has a digit of the one before, and needs just one move.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from kummergen.ir.graph import BIT
from kummergen.ir.ops import SelectSquare, Square
from kummergen.kernels.arithmetic import ON_THE_INPUT
from kummergen.machine.backend import Backend
from kummergen.machine.kernel import Kernel
from kummergen.machine.words import Carry, Word
from kummergen.targets.cortex_m0.mersenne.element import DIGITS, ElementBuilder
from kummergen.targets.cortex_m0.words import DIGIT_BITS

Pair = tuple[int, int]  # the digit that a product overwrites, and the one that it leaves
TWICE_TOP = 8  # stands for twice digit 7


def square(backend: Backend) -> Kernel:
    builder = _Square(backend, 2)
    builder.declare(1)
    out, a = builder.pointers
    builder.push_with_link(out)
    builder.build("fe_square", builder.load_element(a, last=True))
    return builder.finish("fe_square", "a * a", Square(), ON_THE_INPUT)


def select_square(backend: Backend) -> Kernel:
    builder = _Square(backend, 3)
    w, (out, a, b) = builder.words, builder.pointers
    bit = builder.receive_word(BIT)
    builder.declare(1, 2)
    builder.push_with_link(out)
    w.note("select")
    # Either may stream past the other; they differ in how the registers fall out.
    if backend.choices.pick("fe_select_square.streamed", 2):
        (mask, _), held, streamed = w.subtract(bit, 1), a, b
    else:
        (mask, _), held, streamed = w.subtract(0, bit), b, a
    pairs = zip(builder.load_element(held, last=True), builder.stream_element(streamed))
    chosen = [w.narrow(w.xor(x, w.and_(w.xor(y, x), mask)), x.bound) for x, y in pairs]
    builder.build("fe_select_square", chosen)
    summary = "the square of b if a is 1, else of c"
    return builder.finish("fe_select_square", summary, SelectSquare(), ((0, 1), (0, 2)))


class _Square(ElementBuilder):
    def build(self, kernel: str, a: Sequence[Word]) -> None:
        w = self.words
        self.pick_registers(kernel)
        w.note("the digits: two stay in their word, and six go to high registers")
        self.a = self.hold_digits(a, keep=range(2, DIGITS))
        self.left: dict[int, Word] = {}  # the digit that the last product left
        w.note("products at odd multiples of 16 bits")
        total = self._odd_products(a[0])
        w.note("multiply by 2^16")
        wrapped = self.upper(total[-1])
        total[1:] = self.shift_up(total)
        total[0] = w.shift_left(total[0], DIGIT_BITS)
        w.note("products at even multiples of 16 bits")
        total = self._finish(*self._even_products(total, wrapped))
        self.store_element(self.pop_pointer(), total)
        self.pop_and_return()

    def _take(self, index: int) -> Word:
        """The digit in a low register, where it may be overwritten."""
        return self.left.pop(index, None) or self.low(self.a(index))

    def _product(self, i: int, j: int) -> Word:
        overwritten, other = self._take(i), None if i == j else self._take(j)
        if other:
            self.left = {j: other}
        return self.times(overwritten, other or overwritten)

    def _row(self, *pairs: Pair) -> Iterator[Word]:
        return (self._product(*pair) for pair in pairs)

    def _add_row(self, total: list[Word], *pairs: Pair) -> Carry:
        total[-len(pairs) :], carry = self.chain(total[-len(pairs) :], self._row(*pairs))
        return carry

    def _odd_products(self, at_hand: Word) -> list[Word]:
        """Those that count double come first, while their digits are still in low registers.
        One of them has 31 bits, so it can collect the carries, which count double too."""
        w, (two, three, four, five, six, seven) = self.words, map(self.a, range(2, DIGITS))
        first, carry = w.add(self.times(three, six), self.times(four, five))
        top, second = self.times(two, five), self.times(five, six)
        above, third = self.times(two, seven), self.times(six, seven)
        second, carry = w.add(second, self.times(seven, four), carry)
        total, carry = self.double([first, second, self.absorb(third, 0, carry)])
        assert not carry.bound
        total, self.left = [*total, top], {4: four}
        # No register is free for a zero, so a word comes in with one carry and goes with the next.
        most = above.bound + 2
        above, _ = w.add(above, at_hand, self._add_row(total, (4, 1), (6, 1)))
        carry = self._add_row(total, (0, 1), (1, 2), (2, 3), (4, 3))
        above, _ = w.subtract(above, at_hand, w.as_borrow(carry))
        above = w.narrow(w.add(above, 1)[0], most)
        # With the top word folded, the last row cannot overflow.
        total[-1], excess = self.split_top(total[-1], above)
        total, carry = self.chain(total, chain([excess], self._row((3, 0), (5, 0), (0, 7))))
        assert not carry.bound
        return total

    def _even_products(self, total: list[Word], wrapped: Word) -> tuple[list[Word], Carry]:
        """A row's carry is worth 2, so two of them enter the sum that is doubled, at no cost."""
        w, top = self.words, self._take(DIGITS - 1)
        self.left = {TWICE_TOP: self.plus(top, top)}
        carry = self._add_row(total, (1, TWICE_TOP), (3, TWICE_TOP), (TWICE_TOP, 5), (7, 7))
        first = self.absorb(wrapped, self._product(3, 5), carry)
        carry = self._add_row(total, (4, 4), (5, 5), (4, 0), (0, 6))
        first, carry = w.add(first, self._product(2, 6), carry)
        second, zero = self._product(4, 6), w.constant(0)
        twice, carry = self.double([first, self.absorb(second, zero, carry)])
        self.left = {}
        rest = self.first_plus(self._row((6, 6), (4, 2)), self.absorb(zero, zero, carry))
        return self.chain(total, chain(twice, rest))

    def _finish(self, total: list[Word], carry: Carry) -> list[Word]:
        """The last row, and then the squares of the low digits."""
        w = self.words
        less_one = w.carry_mask(w.as_borrow(carry))  # the carry itself would take longer
        first = self._product(2, 0)
        lowest, self.left = self._take(0), {1: self._take(1)}
        total[1:], carry = self.chain(total[1:], chain([first], self._row((3, 1), (5, 1))))
        above = w.narrow(w.add(less_one, 1, carry)[0], 2)
        w.note("double, fold the top, and add the squares of the low digits")
        (*total, top), carry = self.double(total)
        above = self.absorb(above, above, carry)
        top, carry = w.add(top, self._product(3, 3))
        zero = w.constant(0)
        top, excess = self.split_top(top, self.absorb(above, zero, carry))
        first = self.plus(self.times(lowest, lowest), excess)
        total, carry = self.chain(total, chain([first], self._row((1, 1), (2, 2))))
        return [*total, self.absorb(top, zero, carry)]
