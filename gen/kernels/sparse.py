"""Arithmetic by additions alone, for a prime such as P-256's or SM2's.

With B = 2^32, such a prime is B^n - B^(n-1) - 1, plus or minus a few powers of B between. As it is
-1 modulo B, the multiple of it that clears a digit is that digit. So Montgomery's reduction passes
once over the product's digits, the *columns*. Each of the lower half is a digit of the multiple,
which every term of the prime then adds to a later column.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import zip_longest

from kummergen.kernels.montgomery import Montgomery, friendly_words
from kummergen.kernels.number import Limb, Number, Place
from kummergen.machine.words import Cell, Term, Word

DIGIT_BITS = 32
BASE = 1 << DIGIT_BITS
MOST_TERMS = 5


@dataclass(frozen=True)
class SparsePrime:
    """The prime is the sum of `signs[n]` times B^n."""

    signs: tuple[int, ...]

    @staticmethod
    def of(prime: int) -> SparsePrime | None:
        signs, rest = [], prime
        while rest:
            rest, digit = divmod(rest + 1, BASE)
            signs.append(digit - 1)
        is_sparse = max(signs) == 1 and len(signs) - signs.count(0) <= MOST_TERMS
        fills_digits = prime.bit_length() == DIGIT_BITS * (len(signs) - 1)
        has_the_ends = signs[0] == -1 and signs[-2:] == [-1, 1]
        suits = is_sparse and fills_digits and has_the_ends
        return SparsePrime(tuple(signs)) if suits else None

    @property
    def digits(self) -> int:
        return len(self.signs) - 1

    def shifts(self, sign: int) -> list[int]:
        """The places of those terms between the ends that have this sign."""
        return [n for n in range(1, self.digits - 1) if self.signs[n] == sign]


class Sparse(Montgomery):
    """An element is any number below the radix, which is the prime plus `gap`."""

    @property
    def shape(self) -> SparsePrime:
        shape = SparsePrime.of(self.prime)
        assert shape is not None
        return shape

    @property
    def gap(self) -> int:
        return self.field.radix - self.prime

    @property
    def width(self) -> int:
        """The words of a digit."""
        return DIGIT_BITS // self.m.bits

    def product(self, wide: Number) -> Number:
        m, width, shape = self.m, self.width, self.shape
        if shape.shifts(-1):  # a column could be negative, which the way by blocks can take
            return super().product(wide)
        multiple: dict[int, Number] = {}
        limbs: list[Limb] = []
        carry = high = zero = m.constant(0)
        for column in range(2 * shape.digits):
            total = own = wide.high(width * column).low(width)
            if digit := multiple.get(column + 1 - shape.digits):
                total = m.add(self._plus_ones_times(total, digit), high, bound=BASE**2 - 1)
                total, high = total.low(width), total.high(width)
            else:
                total = m.add(total, high)
            for shift in shape.shifts(1):
                total = m.add(total, multiple.get(column - shift, zero))
            total = m.add(total, carry)
            total, carry = total.low(width), total.high(width)
            if column < shape.digits:
                multiple[column] = m.store(total, self._place_of(own)) if self.between else total
            else:
                for limb in total.padded(width):
                    limbs.append(m.put(limb, self.between, len(limbs)))
        return self.less_prime(m.number(limbs), m.words.narrow(m.word(carry), 1))

    def suits_blocks(self) -> bool:
        """With no carry flag, the prover cannot follow a last block that is shorter."""
        is_even = self.length % friendly_words(self.prime, self.m.bits) == 0
        return super().suits_blocks() and (is_even or self.m.words.has_carry_flag)

    def _plus_ones_times(self, x: Number, digit: Number) -> Number:
        """x + (B - 1) * digit, which is the share of the two highest terms."""
        digit = self.m.fetch(digit)
        return self.m.subtract(digit.above(x, self.width), digit, bound=BASE**2 - BASE)

    def _place_of(self, digit: Number) -> Place:
        """Where a digit of the product lies, if that is in memory, and else new room."""
        first = digit.limb(0)
        if isinstance(first, Cell):
            return Place(first.pointer, self.width, first.offset)
        return self.m.scratch(self.width)

    def less_prime(self, x: Number, bit: Word) -> Number:
        """x + bit * (radix - p), which must be below the radix."""
        m = self.m
        if not m.words.has_carry_flag:
            return self._ripple(x, 1, bit)
        return m.chain(x, 1, self._gap_if(bit), self.length, self.out)[0]

    def _gap_if(self, bit: Word) -> Number:
        m = self.m
        pairs = zip(m.split(self.gap), m.masked(self.gap, m.mask(bit)).limbs)
        return m.number([bit if part == 1 else limb for part, limb in pairs])

    def add(self, a: Number, b: Number) -> Number:
        return self._sum(a, 1, b)

    def subtract(self, a: Number, b: Number) -> Number:
        return self._sum(a, -1, b)

    def scale(self, x: Number, factor: Number) -> Number:
        if factor.limbs == (2,):
            return self.add(x, x)
        return super().scale(x, factor)

    def _sum(self, a: Number, sign: int, b: Number) -> Number:
        """A sum that wraps round is put right by the gap, which may wrap it round again.

        The gap is about one unit of the top digit. So that digit shows beforehand when it may,
        and there is then room for a second gap even if it does not.
        """
        m, words = self.m, self.m.words
        x, carry = m.chain(a, sign, b, self.length, self.between)
        assert carry is not None
        once = words.carry_word(carry)
        units = -(-self.gap * BASE // self.field.radix)
        step = m.number([words.shift_left(once, units - 1)])
        _, carry = m.chain(x.high(self.length - self.width), sign, step, self.width)
        assert carry is not None
        twice = words.carry_word(carry)
        if not words.has_carry_flag:
            return self._ripple(x, sign, words.add(once, twice)[0])
        return m.chain(x, sign, self._gaps(once, twice), self.length, self.out)[0]

    def _gaps(self, once: Word, twice: Word) -> Number:
        """The gap times the sum of two bits, of which the second is set only with the first."""
        m, words = self.m, self.m.words
        single = self._gap_if(once)
        limbs = single.padded(self.length)
        for index, (part, doubled) in enumerate(
            zip_longest(m.split(self.gap), m.split(2 * self.gap), fillvalue=0)
        ):
            if change := abs(doubled - part):
                more = twice if change == 1 else words.and_(m.mask(twice), change)
                step = words.add if doubled > part else words.subtract
                limbs[index] = step(m.term(single, index), more)[0] if part else more
        return m.number(limbs)

    def _ripple(self, x: Number, sign: int, count: Word) -> Number:
        """x plus or minus `count` gaps, where a carry is a word like any other.

        At each term of the gap, the carry merges with the count. It cannot outweigh it, so the
        term's sign is that of all that moves on.
        """
        m, words, limbs = self.m, self.m.words, list[Limb]()
        moving: Term = 0
        direction = 0
        for index, term in enumerate(self.shape.signs[:-1]):
            if term:
                merge = words.add if direction == -sign * term else words.subtract
                moving, direction = merge(count, moving)[0], -sign * term
            word, carry = (words.add if direction > 0 else words.subtract)(m.term(x, index), moving)
            moving = words.carry_word(carry)
            limbs.append(m.put(word, self.out, index))
        return m.number(limbs)
