"""Montgomery's reduction, for any odd prime, and its short cut where p is ±1 modulo some words."""

from __future__ import annotations

from kummergen.kernels.number import Number, Place
from kummergen.kernels.products import (
    multipliers,
    multiply_add,
    multiply_words,
    signed_parts,
    times_constant,
    times_sparse,
)
from kummergen.kernels.reduction import Reduction, folded_bound
from kummergen.machine.words import Term

MOST_UNROLLED_PRODUCTS = 16
MOST_FOLDS = 4  # in place of Barrett's estimate, which is harder to prove so near the radix


def friendly_words(prime: int, bits: int) -> int:
    """How many low words of the prime are those of 1 or of -1."""
    return max((n & -n).bit_length() - 1 for n in (prime - 1, prime + 1)) // bits


class Montgomery(Reduction):
    """The radix is 2 to the bits of a stored element."""

    def product(self, wide: Number) -> Number:
        m, radix = self.m, self.field.radix
        bound = (wide.bound + (radix - 1) * self.prime) // radix
        low = (self._by_blocks if self.suits_blocks() else self._by_words)(wide.low(self.length))
        into = self.out if bound <= self.field.bound else self.between
        return self.settle(m.add(low, wide.high(self.length), into, bound))

    def suits_blocks(self) -> bool:
        return 4 * friendly_words(self.prime, self.m.bits) >= self.length

    def _by_blocks(self, x: Number) -> Number:
        """x / radix, at most p. The multiple of p that clears a block is the block, or minus it."""
        m, left = self.m, self.length
        widest = friendly_words(self.prime, m.bits)
        parts = signed_parts(m, self.prime + 1 >> m.bits * widest)
        is_sparse = 0 not in parts and sum(multipliers(m, n) for n in parts) <= m.words.room // 3
        while left:
            count = min(left, widest, m.words.room // (2 if is_sparse else 3))
            shift, left = m.bits * count, left - count
            bound = x.bound + ((1 << shift) - 1) * self.prime >> shift
            multiple, borrow = m.fetch(x.low(count)), None
            if self.prime % 4 == 1:
                multiple, borrow = m.chain(m.constant(0), -1, multiple, count)
            x, length, head = x.high(count), m.length(bound), self.prime + 1 >> shift
            if is_sparse:
                carry = m.words.carry_mask(borrow) if borrow else None
                into = self.out if left else self.between
                x = m.sweep(x, self._terms(multiple, head), length, into, carry)
            else:
                start = m.number([m.words.carry_word(borrow)] if borrow else [])
                x = multiply_add(m, m.constant(head), multiple, x, start, self.between, length)
            x = x.at_most(bound)
        return x

    def _terms(self, x: Number, factor: int) -> list[tuple[int, Number]]:
        """x * factor: whole if that fits the registers, and else as a difference."""
        if self.between is None:
            return [(1, times_constant(self.m, x, factor))]
        plus, minus = signed_parts(self.m, factor)
        return [(1, times_sparse(self.m, x, plus)), (-1, times_sparse(self.m, x, minus))]

    def _by_words(self, x: Number) -> Number:
        """x / radix, at most p, a word at a time; in a loop where that would be long."""
        m = self.m
        if m.words.divide_low_half(self.prime, self.length):
            return x.at_most(self.prime)
        if self.length**2 <= MOST_UNROLLED_PRODUCTS:
            for _ in range(self.length):
                x = self._clear_word(x, None)
        else:
            x = m.store(x, self.out)
            with m.words.repeat(self.length):
                self._clear_word(m.at(self.out.pointer, self.field.radix - 1), self.out)
        return x.at_most(self.prime)

    def _clear_word(self, x: Number, into: Place | None) -> Number:
        m, lowest = self.m, self.m.word(x)
        inverse = -pow(self.prime, -1, 1 << m.bits) % (1 << m.bits)
        multiple = lowest if inverse == 1 else m.words.multiply_low(lowest, inverse)
        carry: Term = multiply_words(m, multiple, m.split(self.prime)[0], lowest)[1]
        limbs = []
        for index, part in enumerate(m.split(self.prime)[1:]):
            low, carry = multiply_words(m, multiple, part, m.term(x, index + 1), carry)
            limbs.append(m.put(low, into, index))
        return m.number([*limbs, m.put(carry, into, self.length - 1)])

    def scale(self, x: Number, factor: Number) -> Number:
        wide = multiply_add(self.m, x, factor, into=self.between)
        position, bound = self.fold_position(), wide.bound
        residue = 2**position % self.prime
        for _ in range(MOST_FOLDS):
            bound = folded_bound(bound, position, residue)
        # Folds take off only the spare bits each, and the prover cannot follow a chain of such.
        spare = position - self.prime.bit_length()
        is_chain = spare > 1 and residue > self.prime // 2 and wide.bound >> position + spare > 1
        if bound >> position < 2 and not is_chain:
            return self.settle(wide)
        x = self.below_twice_prime(wide)
        # Only the limbs' own bounds are kept. That may cost a fold, but the proof of the folds
        # then needs nothing of Barrett's estimate, which it cannot follow for some primes.
        return self.settle(self.m.number(x.limbs) if len(x) > self.length else x)

    def below_twice_prime(self, x: Number) -> Number:
        """Barrett's way to below 1.5 p: the quotient is estimated from the top words."""
        m, bound = self.m, self.prime * 3 // 2
        if x.bound < 2 * self.prime:
            return x
        cut = self.prime.bit_length() - 3
        if m.bits == 8 or m.length(x.bound >> cut) == len(x.high(cut // m.bits)):
            cut -= cut % m.bits  # a shift would cost more than it saves
        top = m.shift_right(x, cut)
        precision = m.length(4 * top.bound)
        reciprocal = m.constant((1 << cut + m.bits * precision) // self.prime)
        quotient = multiply_add(m, reciprocal, top).high(precision)
        length = m.length(bound)
        negated = m.constant((1 << m.bits * length) - self.prime)
        x = multiply_add(m, negated, quotient, x, None, self.between, length)
        # Clearing the bits that are 0 anyway tells a proof what to look for.
        return (m.low_bits(x, bound.bit_length()) if length > self.length else x).at_most(bound)
