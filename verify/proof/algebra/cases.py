"""The range of a sum of terms for each value of a few bits, kept while the terms change."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from kummergen.verify.proof.algebra import polynomial as poly
from kummergen.verify.proof.algebra.polynomial import Monomial, Polynomial
from kummergen.verify.proof.algebra.system import System


class Cases:
    """A group is a polynomial in the bits, its *factor*, times a monomial in other atoms, its
    *rest*. The two ends of the groups' ranges are polynomials in the bits, and are summed so."""

    def __init__(self, system: System, bits: list[int]) -> None:
        self.system, self.bits = system, bits
        self.plain_terms = 0  # that the groups have taken in
        self._owns: dict[Monomial, set[Monomial]] = {}  # all that each factor has ever had
        self._shares: dict[Monomial, tuple[Polynomial, Polynomial, bool]] = {}
        self._low: Polynomial = {}
        self._high: Polynomial = {}

    def grouped(self, monomials: Iterable[Monomial]) -> dict[Monomial, set[Monomial]]:
        """The rest of each, with the monomials that its factor may have."""
        found = {}
        for monomial in monomials:
            rest = tuple([atom for atom in monomial if atom not in self.bits])
            found[rest] = self._owns.setdefault(rest, set())
            found[rest].add(tuple([atom for atom in monomial if atom in self.bits]))
        return found

    def put(self, rest: Monomial, factor: Polynomial, plain: Sequence[int]) -> None:
        """Replaces a group. It takes in the `plain` multiples of its rest, which the caller has
        bounded one by one, and so it takes those bounds off again."""
        if rest in self._shares:
            self._count(*self._shares.pop(rest), -1)
        if not factor:
            return
        low = high = factor
        if rest:
            factor = poly.combine((1, factor), (sum(plain), {(): 1}))
            rise = poly.interpolate(partial(max, 0), [factor], sorted(poly.atoms(factor)))
            size = self.system.largest(rest)
            below, above = sum(min(c, 0) for c in plain), sum(max(c, 0) for c in plain)
            low = poly.combine((size, factor), (-size, rise), (-size * below, {(): 1}))
            high = poly.combine((size, rise), (-size * above, {(): 1}))
        self._shares[rest] = low, high, bool(plain)
        self._count(low, high, bool(plain), 1)

    def _count(self, low: Polynomial, high: Polynomial, has_plain: bool, sign: int) -> None:
        self._low = poly.combine((1, self._low), (sign, low))
        self._high = poly.combine((1, self._high), (sign, high))
        self.plain_terms += sign * has_plain

    def range(self) -> tuple[int, int]:
        return min(poly.tabulate(self._low, self.bits)), max(poly.tabulate(self._high, self.bits))
