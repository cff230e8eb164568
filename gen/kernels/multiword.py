"""Sums and shifts of Numbers. A carry is dropped only where the bounds rule it out.

With `into`, each word of a result is stored as soon as it is known, after the words of the
operands at the same index have been read: a result may replace an operand.
"""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.kernels.number import Limb, Masked, Number, Place, words_for
from kummergen.machine.words import Carry, Cell, Pointer, Term, Word, Words


class Multiword:
    def __init__(self, words: Words) -> None:
        self.words = words
        self.bits = words.bits

    def length(self, bound: int) -> int:
        return words_for(bound, self.bits)

    # Making and moving numbers.

    def number(self, limbs: Sequence[Limb], bound: int | None = None) -> Number:
        return Number.of(self.bits, limbs, bound)

    def split(self, value: int) -> list[int]:
        return [value >> self.bits * i & self.words.ones for i in range(self.length(value))]

    def constant(self, value: int) -> Number:
        return self.number(self.split(value))

    def masked(self, value: int, mask: Word) -> Number:
        """`value` if the mask is all ones, and 0 if it is 0."""
        plain: dict[int, Limb] = {0: 0, self.words.ones: mask}
        return self.number([plain.get(part, Masked(mask, part)) for part in self.split(value)])

    def mask(self, bit: Word) -> Word:
        return self.words.subtract(0, bit)[0]

    def at(self, pointer: Pointer, bound: int, offset: int = 0) -> Number:
        """The number in memory. Nothing is loaded yet."""
        place = Place(pointer, self.length(bound), offset)
        return self.number([place.cell(i, self.bits) for i in range(place.length)], bound)

    def scratch(self, length: int) -> Place:
        return Place(self.words.scratch(length * self.bits // 8), length)

    def term(self, number: Number, index: int) -> Term:
        """One word, in a register unless it is a constant. Keeps the carry."""
        limb, bound = number.limb(index), min(self.words.ones, number.bound >> self.bits * index)
        if isinstance(limb, Cell):
            return self.words.load(limb.pointer, limb.offset, bound)
        if isinstance(limb, Masked):
            limb = self.words.and_(limb.mask, limb.value)
        return limb if isinstance(limb, int) else self.words.narrow(limb, bound)

    def word(self, number: Number, index: int = 0) -> Word:
        term = self.term(number, index)
        return self.words.constant(term) if isinstance(term, int) else term

    def fetch(self, number: Number) -> Number:
        """The same number in registers."""
        return self.number([self.term(number, i) for i in range(len(number))], number.bound)

    def put(self, limb: Limb, into: Place | None, index: int) -> Limb:
        """Makes `limb` word `index` of a result, and says where that now is."""
        if into is None:
            return limb
        cell = into.cell(index, self.bits)
        if index < into.length and limb == cell:
            return cell
        term = self.term(self.number([limb]), 0)
        if index >= into.length:
            return term
        self.words.store(cell.pointer, cell.offset, term)
        return cell

    def store(self, number: Number, into: Place) -> Number:
        """Fills the place, with zeros above the number. Words already there are left alone."""
        limbs = number.padded(max(into.length, len(number)))
        return self.number([self.put(limb, into, i) for i, limb in enumerate(limbs)], number.bound)

    # Sums.

    def chain(
        self,
        a: Number,
        sign: int,
        b: Number,
        length: int,
        into: Place | None = None,
        carry: Carry | None = None,
    ) -> tuple[Number, Carry | None]:
        """a + b or a - b modulo `length` words, and the carry or borrow if there can be one."""
        step = self.words.add if sign > 0 else self.words.subtract
        limbs = []
        for index in range(length):
            x, y = a.limb(index), b.limb(index)
            if carry is None and (y == 0 or (x == 0 and sign > 0)):
                limb = x if y == 0 else y
            elif carry is not None and x == 0 and y == 0 and sign > 0:
                limb, carry = self.words.carry_word(carry), None
            else:
                limb, carry = step(self.term(a, index), self.term(b, index), carry)
                carry = carry if carry.bound else None
            limbs.append(self.put(limb, into, index))
        return self.number(limbs), carry

    def add(
        self, a: Number, b: Number, into: Place | None = None, bound: int | None = None
    ) -> Number:
        """`bound` is what the caller knows of the sum beyond the bounds of its terms."""
        most = a.bound + b.bound if bound is None else min(bound, a.bound + b.bound)
        return self.chain(a, 1, b, self.length(most), into)[0].at_most(most)

    def subtract(
        self, a: Number, b: Number, into: Place | None = None, bound: int | None = None
    ) -> Number:
        """a - b, which the caller knows not to be negative."""
        most = a.bound if bound is None else min(bound, a.bound)
        return self.chain(a, -1, b, self.length(most), into)[0].at_most(most)

    def subtract_wrapping(
        self, a: Number, b: Number, length: int, into: Place | None = None
    ) -> tuple[Number, Word]:
        """a - b modulo `length` words, and a mask that is all ones if that wrapped round."""
        difference, borrow = self.chain(a, -1, b, length, into)
        return difference, self.words.carry_mask(borrow) if borrow else self.words.constant(0)

    def sweep(
        self,
        first: Number,
        others: Sequence[tuple[int, Number]],
        length: int,
        into: Place | None,
        carry_in: Word | None = None,
    ) -> Number:
        """`first` plus or minus each of the others, modulo `length` words, in one pass.

        It goes in slices that fit the registers, and each chain's carry waits in a mask.
        `carry_in` is such a mask for the first chain.
        """
        held = {limb for _, other in others for limb in other.limbs if isinstance(limb, Word)}
        is_crowded = len(others) > 1 and len(held) > self.words.room // 2
        room = self.words.room // (2 if is_crowded else 1)
        slices = -(-length // room)
        width = -(-length // slices)
        waiting: list[Word | None] = [carry_in, *[None] * (len(others) - 1)]
        limbs: list[Limb] = []
        for start in range(0, length, width):
            count, part = min(width, length - start), first.high(start)
            for n, (sign, other) in enumerate(others):
                place = into.after(start, self.bits) if into and n == len(others) - 1 else None
                carry = self._resume(waiting[n], sign)
                part, carry = self.chain(part, sign, other.high(start), count, place, carry)
                is_needed = start + count < length
                waiting[n] = self.words.carry_mask(carry) if carry and is_needed else None
            limbs += part.padded(count)
        return self.number(limbs)

    def _resume(self, saved: Word | None, sign: int) -> Carry | None:
        """The carry or borrow that `carry_mask` saved."""
        if saved is None:
            return None
        words = self.words
        return (words.add(saved, saved) if sign > 0 else words.subtract(0, saved))[1]

    # Shifts.

    def low_bits(self, number: Number, count: int) -> Number:
        whole, rest = divmod(count, self.bits)
        if number.bound >> count == 0 or rest == 0:
            return number.low(whole + bool(rest))
        top = self.words.and_(self.word(number, whole), (1 << rest) - 1)
        return self.number([*number.limbs[:whole], top], (1 << count) - 1)

    def shift_left(self, number: Number, count: int) -> Number:
        whole, rest = divmod(count, self.bits)
        if rest == 1:
            number = self.fetch(number)
            number = self.add(number, number)
        elif rest:
            number = self._shift_down(number.moved_up(1), self.bits - rest)
        return number.moved_up(whole)

    def shift_right(self, number: Number, count: int) -> Number:
        whole, rest = divmod(count, self.bits)
        number = number.high(whole)
        if rest == self.bits - 1 and len(number) > 1:
            return self.shift_left(number, 1).high(1)
        return self._shift_down(number, rest) if rest else number

    def split_at(self, number: Number, count: int) -> tuple[Number, Number]:
        """The low `count` bits, and the rest."""
        whole = count // self.bits
        number = self.fetch(number.high(whole)).above(number, whole).at_most(number.bound)
        high = self.shift_right(number, count)
        return self.low_bits(number, count), high

    def _shift_down(self, number: Number, count: int) -> Number:
        words, limbs = self.words, list[Limb]()
        upper = self.term(number, 0)
        for index in range(self.length(number.bound >> count)):
            lower, upper = upper, self.term(number, index + 1)
            parts: list[Term] = [
                lower >> count if isinstance(lower, int) else words.shift_right(lower, count),
                upper << self.bits - count & words.ones
                if isinstance(upper, int)
                else words.shift_left(upper, self.bits - count),
            ]
            x, y = sorted(parts, key=lambda part: isinstance(part, int))
            if isinstance(x, int):
                limbs.append(sum(part for part in parts if isinstance(part, int)))
            else:
                limbs.append(x if y == 0 else words.or_(x, y))
        return self.number(limbs, number.bound >> count)
