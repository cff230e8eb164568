"""Products and squares of two to eight words, for the reductions that all targets share.

Up to four words, rows of digits pass through a window of registers. Longer numbers take one
level of subtractive Karatsuba.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from kummergen.machine.words import Carry, Cell, Pointer, Term, Word
from kummergen.targets.cortex_m0 import isa
from kummergen.targets.cortex_m0.chains import Chains
from kummergen.targets.cortex_m0.isa import WORD_BYTES
from kummergen.targets.cortex_m0.words import DIGIT_BITS, ThumbWords

LONGEST_BLOCK = 4  # words whose digits fit the registers


@dataclass(frozen=True)
class Span:
    """Words in memory."""

    pointer: Pointer
    start: int
    length: int

    def offset(self, index: int) -> int:
        return WORD_BYTES * (self.start + index)

    def part(self, start: int, length: int) -> Span:
        return Span(self.pointer, self.start + start, min(length, self.length - start))

    def cells(self) -> list[Cell]:
        return [Cell(self.pointer, self.offset(index)) for index in range(self.length)]


class WideWords(ThumbWords):
    def wide_product(
        self, a: Pointer, b: Pointer | None, bound: int
    ) -> Sequence[Term | Cell] | None:
        length = -(-bound.bit_length() // self.bits)
        products = _Products(self)
        x, y = Span(a, 0, length), None if b is None else Span(b, 0, length)
        out = products.scratch(2 * length)
        if length <= LONGEST_BLOCK:
            return [*out.part(0, length).cells(), *products.block(x, y, out)]
        products.karatsuba(x, y, out)
        return out.cells()


class _Products(Chains):
    def __init__(self, words: ThumbWords) -> None:
        self.words = words

    # Memory.

    def scratch(self, length: int) -> Span:
        return Span(self.words.scratch(WORD_BYTES * length), 0, length)

    def fetch(self, span: Span) -> list[Word]:
        pointer = self.words.point(span.pointer, span.offset(0))
        return self.load_many(pointer, [isa.ONES] * span.length, last=True)

    def stream(self, span: Span, length: int = 0) -> Iterator[Term]:
        """Each word as it is asked for, then zeros up to `length`."""
        yield from (self.words.load(span.pointer, span.offset(n)) for n in range(span.length))
        yield from [0] * (length - span.length)

    def put(self, span: Span, start: int, words: Sequence[Word]) -> None:
        for index, word in enumerate(words, start):
            self.words.store(span.pointer, span.offset(index), word)

    def digits_of(self, span: Span) -> Callable[[int], Word]:
        pointer = self.words.in_register(span.pointer)
        return lambda index: self.load_digit(pointer, 2 * span.start + index)

    # Up to four words. Each gives the upper half of its result, and stores the lower in `out`.

    def block(self, a: Span, b: Span | None, out: Span) -> list[Word]:
        return self.square(a, out) if b is None else self.product(self.fetch(a), b, out)

    def _shifted(self, upper: Sequence[Word], out: Span) -> list[Word]:
        """Moves a number up by a digit. It has all but the last word of its lower half in `out`;
        afterwards its upper half is there, and the lower is in registers."""
        w, length = self.words, len(upper) - 1
        self.put(out, length, self.shift_up(upper))
        lower = [*(w.load(out.pointer, out.offset(n)) for n in range(length - 1)), upper[0]]
        lower[1:] = self.shift_up(lower)
        return [w.shift_left(lower[0], DIGIT_BITS), *lower[1:]]

    def product(self, a: Sequence[Word], b: Span, out: Span) -> list[Word]:
        """A row of odd digits ends in a new word, which has room for its carry."""
        w, length = self.words, len(a)
        x, y = self.hold_digits(a, keep=range(1, 2 * length, 2)), self.digits_of(b)

        def row(parity: int, j: int) -> Iterator[Word]:
            factor = y(j)
            return (self.times(x(index), factor) for index in range(parity, 2 * length, 2))

        def add_even_row(total: Sequence[Word], j: int) -> list[Word]:
            total, carry = self.chain(total, row(0, j))
            return [*total, w.carry_word(carry)]

        total = add_even_row(list(row(1, 0)), 1)
        for n in range(1, length):
            self.put(out, n - 1, total[:1])
            total = add_even_row(self.chain(total[1:], row(1, 2 * n))[0], 2 * n + 1)
        total = self._shifted(total, out)
        for n in range(length):
            total = add_even_row(total, 2 * n)
            self.put(out, n, total[:1])
            total, _ = self.chain(total[1:], row(1, 2 * n + 1))
        return self.chain(total, self.stream(out.part(length, length)))[0]

    def square(self, a: Span, out: Span) -> list[Word]:
        w, length = self.words, a.length
        count, load = 2 * length, self.digits_of(a)
        parked = {index: self.park(load(index)) for index in range(1, count, 2)}
        parked |= {index: self.park(load(index)) for index in range(count - 2, 2, -2)}

        def factor(index: int) -> Word:
            return self.low(parked[index]) if index in parked else load(index)

        def row(j: int, first: int) -> Iterator[Word]:
            y = factor(j)
            return (self.times(parked.get(i) or load(i), y) for i in range(first, count, 2))

        def squares(indices: range) -> Iterator[Word]:
            return (self.times(digit, digit) for digit in map(factor, indices))

        def overhanging(total: Sequence[Word], terms: Iterator[Word]) -> list[Word]:
            """Adds a row that is one word longer."""
            total, carry = self.chain(total, islice(terms, len(total)))
            return [*total, self.absorb(next(terms), 0, carry)]

        total = list(row(0, 1))
        for n in range(1, length):
            self.put(out, n - 1, total[:1])
            total = overhanging(total[1:], row(2 * n, 1))
        total = self._shifted([*total, w.constant(0)], out)

        # Digit j times the higher digits of its parity begins at word j + 1.
        def add_cross_rows(indices: range) -> None:
            for j in indices:
                total[j + 1 :], carry = self.chain(total[j + 1 :], row(j, j + 2))
                if j % 2 == 0:
                    total.append(w.carry_word(carry))

        add_cross_rows(range(min(length - 1, count - 2)))
        lower, carry = self.double(total[:length])
        above = w.carry_word(carry)
        lower, carry = self.chain(lower, squares(range(length)))
        self.put(out, 0, lower)
        above = self.park(self.absorb(above, 0, carry))
        add_cross_rows(range(length - 1, count - 2))
        upper = [*total[length:], w.constant(0)]
        upper, _ = self.chain(upper, self.stream(out.part(length, length)))
        upper, _ = self.double(upper)
        return self.chain(upper, self.first_plus(squares(range(length, count)), above))[0]

    # Five to eight words.

    def _distance(self, a: Span, half: int) -> tuple[list[Word], Word]:
        """The size of the lower half less the upper, and a mask that is set if it was negative."""
        w = self.words
        rest, borrow = self.chain_down(
            self.fetch(a.part(0, half)), self.stream(a.part(half, half), half)
        )
        sign = w.carry_mask(borrow)
        return self.chain_down([w.xor(word, sign) for word in rest], [sign] * half)[0], sign

    def karatsuba(self, a: Span, b: Span | None, out: Span) -> None:
        w, half = self.words, -(-a.length // 2)
        middle, distance = self.scratch(2 * half), out.part(0, half)
        w.note("the product of the halves' distances")
        words, sign = self._distance(a if b is None else b, half)
        self.put(distance, 0, words)
        is_subtracted: Word | None = None
        if b is None:
            self.put(middle, half, self.square(distance, middle))
        else:
            words, other_sign = self._distance(a, half)
            is_subtracted = w.xor(w.xor(sign, other_sign), w.ones)
            self.put(middle, half, self.product(words, distance, middle))
        for name, start in (("lower", 0), ("upper", half)):
            w.note(f"the product of the {name} halves")
            x, place = a.part(start, half), out.part(2 * start, 2 * half)
            self.put(place, x.length, self.block(x, b and b.part(start, half), place))
        w.note("add both of those in the middle, and the first with its sign")
        self._combine(out, middle, is_subtracted)

    def _combine(self, out: Span, middle: Span, mask: Word | None) -> None:
        """The second and third quarters of `out` both get their own sum, and an outer quarter.
        Without `mask`, `middle` is always subtracted."""
        w, half = self.words, middle.length // 2
        first, second, third, fourth = (out.part(n * half, half) for n in range(4))

        def add_middle(
            total: Sequence[Word], n: int, carry: Carry | None
        ) -> tuple[list[Word], Carry]:
            terms = self.stream(middle.part(n * half, half))
            if mask is None:
                return self.chain_down(total, terms, carry)
            return self.chain(total, (w.xor(mask, term) for term in terms), carry)

        total, carry = self.chain(self.fetch(second), self.stream(third))
        shared = [self.park(word) for word in total]
        shared_carry = self.park(w.carry_word(carry))
        total, carry = self.chain(total, self.stream(first))
        outer_carry = w.carry_word(carry)
        total, carry = add_middle(total, 0, None if mask is None else w.add(mask, mask)[1])
        self.put(second, 0, total)

        total, carry = add_middle([self.low(word) for word in shared], 1, carry)
        # All that passes the third quarter, as a signed word.
        above = w.carry_mask(carry) if mask is None else w.add(mask, 0, carry)[0]
        total, carry = self.chain(total, [self.plus(outer_carry, shared_carry), *[0] * (half - 1)])
        above, _ = w.add(above, self.low(shared_carry), carry)
        total, carry = self.chain(total, self.stream(fourth, half))
        above, _ = w.add(above, 0, carry)
        self.put(third, 0, total)
        sign = w.compute(isa.ASRS_IMM, w.ones, above, w.bits - 1)
        self.put(
            fourth, 0, self.chain(self.fetch(fourth), [above, *[sign] * (fourth.length - 1)])[0]
        )
