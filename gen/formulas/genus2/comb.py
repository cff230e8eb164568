"""Multiples of known points of a Jacobian, by signed combs.

The group law fails when a running sum meets the next entry, so a comb must keep clear of that.

- A planned comb adds an odd multiple of the order to its scalar. `plan_comb` has found one for
  which no scalar but 0 meets such a case.
- An anchored comb starts at a hashed point, whose logarithm nobody knows. Every running sum then
  holds a power of two times that anchor, so even someone who chose the bases, as with a pinned
  key, cannot steer it. One last addition takes the anchor out. The digits count each scalar's
  lowest bit as set, so that addition takes out each base once too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate
from typing import Any, NamedTuple

from kummergen.formulas.genus2.kummer import constant_point
from kummergen.formulas.genus2.projective import Sum
from kummergen.formulas.genus2.shifted import IDENTITY, Affine, ExceptionalCaseError, ShiftedCurve
from kummergen.language import (
    Bytes,
    Bytes32,
    Comb,
    CombDigits,
    Index,
    Public,
    Tables,
    TableShape,
    comb_multiple,
    difference,
    formula,
    loop,
    plan_comb,
)


class CombTerm(NamedTuple):
    """A comb, and the shifted base that its digits count from each place on, starting at 0.

    One comb can so read several scalars that lie side by side in one string. Each place must be
    a multiple of the comb's rows, and the string's bit there must be set, which ends the digits
    of the scalar below it and counts as the lowest bit of the one above.
    """

    comb: Comb
    bases: Mapping[int, Affine]


@dataclass(eq=False)
class JacobianComb:
    """The tables of some terms, and the loop that adds up their multiples by even scalars."""

    name: str
    curve: ShiftedCurve
    terms: Sequence[CombTerm]
    order: int = 0  # a planned comb's scalar is below this
    offset: int = 0  # and gains this odd multiple of it
    anchor: Affine | None = None
    compact: bool = False  # an anchored comb's top row shares the others' code, for one doubling

    @staticmethod
    def planned(curve: ShiftedCurve, G: Affine, order: int, shape: TableShape) -> JacobianComb:
        comb, offset = plan_comb(shape, order)
        terms = [CombTerm(comb, {0: curve.known(G)})]
        return JacobianComb("generator", curve, terms, order, offset)

    @cached_property
    def tables(self) -> Tables:
        law, tables = self.curve.affine, list[Any]()
        for comb, bases in self.terms:
            # Related bases, as with the key G, can meet on the way to an entry.
            tables += comb.tabulate(
                self.name,
                bases[0],
                add=law.partial_sum,
                double=law.double,
                negate=law.negate,
                later=bases,
            ).content
        if any(IDENTITY in table for table in tables):
            raise ExceptionalCaseError("an entry of a table would be the identity")
        return Tables(self.name, tables)

    @property
    def doublings(self) -> int:
        return max(term.comb.rows for term in self.terms) - (0 if self.compact else 1)

    @cached_property
    def correction(self) -> Affine:
        """Returns the point that an anchored comb adds last."""
        assert self.anchor
        law, bases = self.curve.affine, (P for term in self.terms for P in term.bases.values())
        return law.negate(reduce(law.add, bases, law.multiple(1 << self.doublings, self.anchor)))

    @formula
    def secret_comb(self, even: Bytes32) -> Sum:
        return self.multiple(even)

    @formula
    def public_comb(self, even: Public[Bytes32]) -> Sum:
        return self.multiple(even)

    def multiple(self, *strings: Bytes) -> Sum:
        """Returns the sum of each base times its even scalar. Each term reads one string."""
        return self.curve.sum_in(self._running_sum(strings))

    def _running_sum(self, strings: Sequence[Bytes]) -> Any:
        law = self.curve.law
        if self.anchor is None:
            (even,), ((comb, _),) = strings, self.terms
            length = max(len(even), -(-(self.offset + self.order).bit_length() // 8))
            # Subtracting the offset's negative needs no kernel for sums.
            odd, _ = difference(even, Bytes.of(256**length - self.offset, length))
            return comb_multiple(law, (comb.recode(odd), self.tables))
        digits = [term.comb.recode(k) for term, k in zip(self.terms, strings, strict=True)]
        P = law.start(constant_point(self.anchor))
        P = P if self.compact else self._add_row(P, digits, self.doublings)
        rows = range(self.doublings - 1, -1, -1)
        P = loop(rows, P, lambda P, row: self._add_row(law.double(P), digits, row))
        return law.add(P, constant_point(self.correction))

    def _add_row(self, P: Any, digits: Sequence[CombDigits], row: Index | int) -> Any:
        firsts = accumulate((each.comb.tables for each in digits), initial=0)
        for each, first in zip(digits, firsts):
            if isinstance(row, Index) or row < each.comb.rows:  # a comb may lack the top row
                P = self._add_term(P, each, first, row)
        return P

    def _add_term(self, P: Any, digits: CombDigits, first: int, row: Index | int) -> Any:
        def add(P: Any, table: Index | int) -> Any:
            digit, entries = digits[table, row], self.tables[table + first if first else table]
            return self.curve.law.add_entry(P, digit, entries)

        count = digits.comb.tables
        return add(P, 0) if count == 1 else loop(range(count - 1, -1, -1), P, add)
