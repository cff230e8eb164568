"""Hadamard transforms of four elements that lie in a row, in place."""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.ir.graph import FE, Op
from kummergen.ir.ops import HADAMARD
from kummergen.machine.code import Opcode
from kummergen.machine.kernel import Kernel
from kummergen.machine.words import Word
from kummergen.targets.base import Backend
from kummergen.targets.cortex_m0 import isa
from kummergen.targets.cortex_m0.mersenne.element import BYTES, DIGITS, WORDS, ElementDraft
from kummergen.targets.cortex_m0.words import DIGIT_BITS

COUNT = 4
MOST_ABOVE = 4  # the fifth word of 4p plus four elements
FACTORS_LIMIT = 1 << 14  # on the sum of their sizes, so that a biased column fits a signed word


def hadamards(backend: Backend, op: Op, factors: Sequence[int]) -> list[Kernel]:
    draft: _Plain | _Scaled
    if factors in ((1, 1, 1, 1), (1, -1, -1, -1)):
        is_flipped = bool(backend.choices.pick("fe_hadamard.form", 2))
        draft = _Plain(backend)
        draft.pick_registers("fe_hadamard")
        draft.build(factors[1], is_looped=backend.profile.inline == is_flipped)
    elif backend.profile.fuse and all(factors) and sum(map(abs, factors)) < FACTORS_LIMIT:
        draft = _Scaled(backend)
        draft.build(factors)
    else:
        return []
    if op == HADAMARD:
        return [draft.finish("fe_hadamard", "the Hadamard transform", op)]
    name = "_".join(["fe_hadamard", *map(str, factors)]).replace("-", "minus_")
    return [draft.finish(name, f"the Hadamard transform, after scaling by {factors}", op)]


class _InPlace(ElementDraft):
    def __init__(self, backend: Backend) -> None:
        super().__init__(backend, 1)
        (self.block,) = self.pointers
        for n in range(COUNT):
            self.read(FE, 0, offset=n * BYTES)
            self.wrote(FE, 0, offset=n * BYTES)


class _Plain(_InPlace):
    """With r = y + z + t, the results are x - r plus twice r, y, z and t. If y, z and t enter
    with a `sign` of -1, they are x + r less twice each of those."""

    def build(self, sign: int, is_looped: bool) -> None:
        w, block, self.sign = self.words, self.block, sign
        w.note("x + 4p, which is 2^129 - 4 more")
        first, *rest = self.load_element(block)
        first, borrow = w.subtract(first, 4)
        zero = w.constant(0)
        rest, borrow = self.chain_down(rest, [zero] * (WORDS - 1), borrow)
        above, _ = w.subtract(2, zero, borrow)
        base = [self.park(word) for word in (first, *rest, above)]

        w.note("r")
        total, carry = self.chain(self.load_element(block), self.stream_element(block))
        above = w.carry_word(carry)
        total, carry = self.chain(total, self.stream_element(block))
        above = self.absorb(above, 0, carry)
        w.note(f"x + 4p {'-' if sign > 0 else '+'} r")
        step, flag = w.subtract if sign > 0 else w.add, None
        for n, word in enumerate((*total, above)):
            word, flag = step(self.low(base[n]), word, flag)
            base[n] = self.park(word)
        base[-1] = w.narrow(base[-1], MOST_ABOVE)
        w.advance(block, -COUNT * BYTES)

        w.note("the results")
        if is_looped:
            self.store_element(block, self.fold(total, above))
            w.advance(block, -BYTES)
            with w.repeat(COUNT):
                self._from_element(base)
        else:
            total, carry = self.double(total)
            self._result(base, total, self.absorb(above, above, carry))
            for _ in range(COUNT - 1):
                self._from_element(base)

    def _from_element(self, base: Sequence[Word]) -> None:
        element = self.load_element(self.block)
        self.words.advance(self.block, -BYTES)
        total, carry = self.double(element)
        self._result(base, total, self.words.carry_word(carry))

    def _result(self, base: Sequence[Word], total: Sequence[Word], above: Word) -> None:
        if self.sign > 0:
            (*total, above), _ = self.chain((*total, above), map(self.low, base))
        else:
            (*total, above), _ = self.chain_down(map(self.low, base), (*total, above))
            above = self.words.narrow(above, MOST_ABOVE)
        self.store_element(self.block, self.fold(total, above))


class _Scaled(_InPlace):
    """A column of digits at a time, with a signed carry for each result.

    The top word goes first, so that what passes 2^127 is the first carry of the other words.
    Their last carry goes into it, and a bias lent by the top word keeps that carry positive.
    """

    def build(self, factors: Sequence[int]) -> None:
        w, self.factors = self.words, factors
        bias = 1 << sum(map(abs, factors)).bit_length()
        # One `movs` makes a short constant as quickly as one `mov` fetches it.
        self.parked = {c: self.park(w.constant(c)) for c in map(abs, factors) if c > 255}
        top = DIGITS - 2
        w.note("the top word, less the bias")
        carries = self._store(self._first_column(top, -bias), top)
        carries = self._store(self._column(carries, top + 1), top + 1, DIGIT_BITS - 1)
        for index in range(top):
            w.note(f"digit {index}")
            lent = bias << DIGIT_BITS if index == top - 1 else 0
            carries = self._store(self._column(carries, index, lent), index)
        w.note("the last carries")
        top_bit = w.constant(1 << w.bits - 1)
        for n, carry in enumerate(carries):
            offset = n * BYTES + 2 * top
            word = self._signed(isa.BICS, w.load(self.block, offset), top_bit)
            w.store(self.block, offset, self._signed(isa.ADDS, word, carry))

    def _signed(self, opcode: Opcode, *operands: Word | int) -> Word:
        """Ranges here follow from FACTORS_LIMIT, and are not tracked word by word."""
        return self.words.compute(opcode, isa.ONES, *operands)

    def _add(self, a: Word, sign: int, b: Word) -> Word:
        return self._signed(isa.ADDS if sign > 0 else isa.SUBS, a, b)

    def _term(self, n: int, index: int) -> Word:
        """Without its factor's sign."""
        digit, size = self.load_digit(self.block, n * DIGITS + index), abs(self.factors[n])
        if size == 1:
            return digit
        factor = self.low(self.parked[size]) if size in self.parked else self.words.constant(size)
        return self.times(digit, factor)

    def _signs(self, n: int) -> list[int]:
        return [row[n] if self.factors[n] > 0 else -row[n] for row in HADAMARD.rows]

    def _add_pair(self, totals: Sequence[Word], n: int, a: Word, b: Word) -> list[Word]:
        signs = list(zip(self._signs(n), self._signs(n + 1)))
        butterfly = {sign: self._add(a, sign, b) for sign in (1, -1)}
        return [self._add(total, s, butterfly[s * t]) for total, (s, t) in zip(totals, signs)]

    def _first_column(self, index: int, bias: int) -> list[Word]:
        x = self._add(self.words.constant(bias & isa.ONES), self.factors[0], self._term(0, index))
        y = self._term(1, index)
        butterfly = {sign: self._add(x, sign, y) for sign in (1, -1)}
        totals = [butterfly[sign] for sign in self._signs(1)]
        return self._add_pair(totals, 2, self._term(2, index), self._term(3, index))

    def _column(self, totals: Sequence[Word], index: int, bias: int = 0) -> list[Word]:
        x = self._term(0, index)
        if bias:
            x = self._add(x, self.factors[0], self.words.constant(bias))
        totals = self._add_pair(totals, 0, x, self._term(1, index))
        return self._add_pair(totals, 2, self._term(2, index), self._term(3, index))

    def _store(self, totals: Sequence[Word], index: int, kept: int = DIGIT_BITS) -> list[Word]:
        for n, total in enumerate(totals):
            self.store_digit(self.block, n * DIGITS + index, total)
        return [self._signed(isa.ASRS_IMM, total, kept) for total in totals]
