"""Hadamard transforms of four elements that lie in a row, in place."""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.ir.graph import FE, Op
from kummergen.ir.ops import HADAMARD
from kummergen.machine.backend import Backend
from kummergen.machine.code import Opcode
from kummergen.machine.kernel import Kernel
from kummergen.machine.words import Word
from kummergen.targets.cortex_m0.mersenne.element import BYTES, WORDS, ElementBuilder
from kummergen.targets.cortex_m0.words import DIGIT_BITS
from kummergen.targets.thumb import isa

COUNT = 4
TOP = WORDS - 1
MOST_ABOVE = 4  # the fifth word of 4p plus four elements
FACTORS_LIMIT = 1 << 13  # on the sum of their sizes, so that the lower digits cannot sway a carry


def hadamards(backend: Backend, op: Op, factors: Sequence[int]) -> list[Kernel]:
    builder: _Plain | _Scaled
    if factors in ((1, 1, 1, 1), (1, -1, -1, -1)):
        is_flipped = bool(backend.choices.pick("fe_hadamard.form", 2))
        builder = _Plain(backend)
        builder.pick_registers("fe_hadamard")
        builder.build(factors[1], is_looped=backend.profile.inline == is_flipped)
    elif backend.profile.fuse and all(factors) and sum(map(abs, factors)) < FACTORS_LIMIT:
        builder = _Scaled(backend)
        builder.pick_registers("fe_hadamard_scaled")
        builder.build(factors)
    else:
        return []
    if op == HADAMARD:
        return [builder.finish("fe_hadamard", "the Hadamard transform", op)]
    name = "_".join(["fe_hadamard", *map(str, factors)]).replace("-", "minus_")
    return [builder.finish(name, f"the Hadamard transform, after scaling by {factors}", op)]


class _InPlace(ElementBuilder):
    def __init__(self, backend: Backend) -> None:
        super().__init__(backend, 1)
        (self.block,) = self.pointers
        for n in range(COUNT):
            self.read(FE, 0, offset=n * BYTES)
            self.wrote(FE, 0, offset=n * BYTES)


class _Plain(_InPlace):
    """The transform with no factors. With r = y + z + t, its results are x - r plus twice r, y, z
    and t. If y, z and t enter with a `sign` of -1, they are x + r less twice each of those."""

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
        if self.sign < 0:
            self._result(base, total, self.words.carry_word(carry))
            return
        above = self.absorb(self.low(base[-1]), 0, carry)
        total, carry = self.chain(total, map(self.low, base[:-1]))
        self.store_element(self.block, self.fold(total, self.absorb(above, 0, carry)))

    def _result(self, base: Sequence[Word], total: Sequence[Word], above: Word) -> None:
        if self.sign > 0:
            (*total, above), _ = self.chain((*total, above), map(self.low, base))
        else:
            (*total, above), _ = self.chain_down(map(self.low, base), (*total, above))
            above = self.words.narrow(above, MOST_ABOVE)
        self.store_element(self.block, self.fold(total, above))


class _Scaled(_InPlace):
    """A column of words at a time, with a signed carry for each result in a high register.

    `muls` on whole words gives the results' words. The same sums over the upper digits alone
    come close to the true sums, so what they have beyond those words rounds to the carries.

    The top word goes first, so that what passes 2^127 is the first carry of the other words.
    Their last carry goes into it, and a loan from the top word keeps that carry positive.
    """

    def build(self, factors: Sequence[int]) -> None:
        w, self.factors = self.words, factors
        # This much more of x outweighs all the lower digits, or any carry.
        self.margin = (sum(map(abs, factors)) + 1) // abs(factors[0]) + 1
        carries: list[Word] = []
        for index in (TOP, *range(TOP)):
            w.note(f"word {index}")
            carries = self._column(index, carries)

    def _signed(self, opcode: Opcode, *operands: Word | int) -> Word:
        """Ranges here follow from FACTORS_LIMIT, and are not tracked word by word."""
        return self.words.compute(opcode, isa.ONES, *operands)

    def _add(self, a: Word, sign: int, b: Word | int) -> Word:
        return (self.words.add if sign > 0 else self.words.subtract)(a, b)[0]

    def _term(self, n: int, index: int) -> tuple[Word, Word]:
        """The products of a word and of its upper digit. Only x's have their factor's sign.
        The top word's are doubled, which moves 2^127 to the end of the word."""
        w, factor = self.words, self.factors[n]
        word = w.load(self.block, n * BYTES + index * isa.WORD_BYTES)
        digit = self.upper(word)
        if n == 0:
            loan = self.margin << DIGIT_BITS if index == TOP - 1 else 0
            digit = self._add(digit, factor, self.margin + loan)
            word = self._add(word, -factor, self.margin) if index == TOP else word
        factor = (abs(factor) if n else factor) * (2 if index == TOP else 1)
        if factor == 1:
            return word, digit
        held = w.constant(factor & isa.ONES)
        return w.multiply_low(word, held), w.multiply_low(digit, held)

    def _butterflies(self, n: int, index: int) -> list[dict[int, Word]]:
        """Terms n and n + 1, by the sign between them: for the words, then for the digits."""
        pairs = zip(self._term(n, index), self._term(n + 1, index))
        return [{sign: self._add(a, sign, b) for sign in (1, -1)} for a, b in pairs]

    def _column(self, index: int, carries: Sequence[Word]) -> list[Word]:
        w = self.words
        signs = [[s if c > 0 else -s for s, c in zip(row, self.factors)] for row in HADAMARD.rows]
        left, left_digits = self._butterflies(0, index)
        if not carries:
            left = {sign: self.park(word) for sign, word in left.items()}
        totals = [left[y] for _, y, _, _ in signs]
        for carry, total in zip(carries, totals):
            w.emit(isa.ADD, carry.register, total.register)
        totals = list(carries or totals)
        right, right_digits = self._butterflies(2, index)
        # Of two results that share a term, the one that adds it comes last and may overwrite it.
        order = sorted(range(COUNT), key=lambda n: (n // 2, signs[n][2]))
        for n in order:
            _, y, z, t = signs[n]
            if z > 0:
                word = self._signed(isa.ADD, right[t], totals[n])
            else:
                word = self._add(self.low(totals[n]), z, right[-t])
            offset = n * BYTES + index * isa.WORD_BYTES
            word = w.shift_right(word, int(index == TOP))
            # A high register is left for one top word, which the last column needs first.
            if index == TOP and n == order[0]:
                self.first_top = self.park(word)
            else:
                w.store(self.block, offset, word)
            stored = w.shift_right(word, DIGIT_BITS - (index == TOP))
            beyond = self._add(self._add(left_digits[y], -1, stored), z, right_digits[z * t])
            carry = self._signed(isa.ASRS_IMM, beyond, DIGIT_BITS)
            if index == TOP - 1:
                offset += isa.WORD_BYTES
                top = self.first_top if n == order[0] else w.load(self.block, offset)
                w.store(self.block, offset, self._signed(isa.ADD, carry, top))
            else:
                totals[n] = self.park(carry)
        return totals
