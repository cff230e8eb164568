"""A curve moved to the model without an X^4 term, where the law of projective.py holds."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import shake_128
from itertools import count
from typing import Any

from kummergen.formulas.genus2.constants import depress, divide
from kummergen.formulas.genus2.lean import lean_add
from kummergen.formulas.genus2.projective import (
    Doubling,
    Mumford,
    Sum,
    as_sum,
    mixed_add,
    negate_if,
    normalize,
    numerators,
    shift,
)
from kummergen.language import Bit, Fe, Formula, GroupLaw, InputError, formula, sqrt

Affine = tuple[int, ...]  # a Mumford point that is known when generating
IDENTITY: Affine = ()  # which has no Mumford form of four coordinates


class ExceptionalCaseError(InputError):
    """A point of a table would have no Mumford form, or be the sum of two that share a root."""


class ShiftedCurve:
    """The group law of Y^2 = f(X) after the shift: `law` in formulas, and `affine` on integers."""

    def __init__(self, prime: int, f: Sequence[int], is_lean: bool = False) -> None:
        self.prime, self.f, (self.shift, g3, g2) = prime, f, depress(f, prime)
        self.double = Doubling(g3, g2).double
        self.affine, self.is_lean = AffineLaw(prime, self.double), is_lean
        self.law: GroupLaw[Any, Mumford] = GroupLaw(
            start=lambda P: self.running(as_sum(P)),
            add=lean_add if is_lean else mixed_add,
            double=lambda P: self.running(self.double(self.sum_in(P))),
            negate_if=negate_if,
        )

    def running(self, P: Sum) -> Any:
        """Returns a Sum in the form that `law` takes."""
        return (P, P.z * P.z) if self.is_lean else P

    def sum_in(self, running: Any) -> Sum:
        total: Sum = running[0] if self.is_lean else running
        return total

    @formula
    def add_sums(self, P: Sum, other: Sum) -> Sum:
        """Scaling X by the other's z, and Y by its yz, makes it affine. That changes the curve, but
        an addition sees only the curve's leading coefficient, which it takes as a factor of ww."""
        z, y, yz = other.z, other.y, other.y * other.z
        P = Sum(P.Q * z, P.R * (z * z), P.S * y, P.T * yz, P.z, P.y, P.ww * other.ww, P.t * yz)
        total = self.sum_in(self.law.add(self.running(P), numerators(other)))
        return Sum(*numerators(total), total.z * z, total.y * y, total.ww, Fe.of(0))

    @formula(inline=True)
    def shifted(self, P: Mumford) -> Mumford:
        return shift(P, self.shift)

    @formula(inline=True)
    def unshifted(self, P: Mumford) -> Mumford:
        return shift(P, -self.shift)

    def known(self, P: Affine) -> Affine:
        """Returns a known point of the original curve, shifted."""
        return tuple(self.shifted.evaluate(self.prime, P))

    def hashed_point(self, seed: bytes) -> Affine:
        """Returns a shifted point whose logarithm nobody knows: the sum of two hashed points."""
        p, found = self.prime, list[tuple[int, int]]()
        for attempt in count():
            digest = shake_128(b"kummergen anchor %d " % attempt + seed).digest(32)
            x = int.from_bytes(digest, "little") % p
            square = x**5 + sum(c * x**i for i, c in enumerate(self.f[:5]))
            y, is_square = sqrt.evaluate(p, square % p)
            if len(found := found + [(x, y)] * is_square) == 2:
                break
        (x1, y1), (x2, y2) = found
        slope = divide(y1 - y2, x1 - x2, p)
        return self.known(tuple(c % p for c in (-x1 - x2, x1 * x2, slope, y1 - slope * x1)))


class AffineLaw:
    """The group law on known points, which runs the same formulas on Python's integers."""

    def __init__(self, prime: int, doubling: Formula[[Sum], Sum]) -> None:
        self.prime, self.doubling = prime, doubling

    @formula
    def _twice(self, P: Mumford) -> tuple[Mumford, Bit]:
        return normalize(self.doubling(as_sum(P)))

    @formula
    def _plus(self, P: Mumford, Q: Mumford) -> tuple[Mumford, Bit]:
        return normalize(mixed_add(as_sum(P), Q))

    def _run(self, law: Formula[..., tuple[Mumford, Bit]], *points: Affine) -> Affine:
        result, failed = law.evaluate(self.prime, *points)
        if failed:
            raise ExceptionalCaseError("a multiple of the base point has no place in a table")
        return tuple(result)

    def add(self, P: Affine, Q: Affine) -> Affine:
        return self._run(self._plus, P, Q)

    def partial_sum(self, P: Affine, Q: Affine) -> Affine:
        """Returns P + Q, also where they are equal or opposite, or P is the IDENTITY."""
        if P == IDENTITY:
            return Q
        return self.double(P) if P == Q else IDENTITY if self.negate(P) == Q else self.add(P, Q)

    def double(self, P: Affine) -> Affine:
        return self._run(self._twice, P)

    def negate(self, P: Affine) -> Affine:
        return *P[:2], -P[2] % self.prime, -P[3] % self.prime

    def multiple(self, k: int, P: Affine) -> Affine:
        total = P
        for bit in f"{k:b}"[1:]:
            total = self.add(self.double(total), P) if bit == "1" else self.double(total)
        return total
