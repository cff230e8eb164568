"""The identities of the group law without inversions, on any curve.

Each result is a polynomial over z and y. So an identity for points in general position also
holds at every special one where the new z and y are not zero: there is no wrong result, only
a failure.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from kummergen.formulas.genus2.projective import Mumford, Sum, negate_sum_if, normalize
from kummergen.formulas.genus2.shifted import ShiftedCurve
from kummergen.language import Bit, Fe, Formula, identity, select
from kummergen.language.identities import Identity
from kummergen.verify.genus2.definitions import (
    Sides,
    is_sum,
    remainder,
    second_point,
    shift,
    shifted_curve,
    tangent,
)

Scales = tuple[Fe, Fe, Fe]  # z, w and t of `any_sum`


def any_sum(P: Mumford, z: Fe, w: Fe, t: Fe) -> Sum:
    """Returns a Sum that stands for P. As z, w and t vary, it is every such Sum."""
    y = w * z * z
    return Sum(P[0] * z, P[1] * z * z, P[2] * y, (P[3] + t) * y * z, z, y, w * w * z, t)


def point_of(P: Sum) -> Mumford:
    return P.Q / P.z, P.R / (P.z * P.z), P.S / P.y, P.T / (P.y * P.z) - P.t


def failed_sums(P: Sum) -> tuple[Sum, Sum]:
    return P._replace(y=Fe.of(0)), P._replace(z=Fe.of(0))


def is_sound(total: Sum, sides: Sides) -> Sides:
    return (total.y * total.y, sides[0]), (total.ww * total.z**3, sides[1])


def _stays_failed(step: Callable[[Sum], Sum], P: Sum) -> Sides:
    no_y, no_z = failed_sums(P)
    return (step(no_y).y, step(no_z).z), (0, 0)


def membership_identity(test: Formula[[Mumford], Bit], f: Sequence[int]) -> Identity:
    @identity(of=test)
    def on_jacobian(P: Mumford) -> Sides:
        """It is set just if u divides f - v^2."""
        low, high = remainder(f, P)
        return test(P), low.is_zero() & high.is_zero()

    return on_jacobian


@identity(of=normalize, nonzero=lambda P: (P.y, P.z))
def _normalize(P: Sum) -> Sides:
    """It equals its definition, and flags a failed sum."""
    flags = [normalize(failed)[1] for failed in failed_sums(P)]
    return (normalize(P), flags), ((point_of(P), Bit.of(0)), [Bit.of(1)] * 2)


@identity(of=negate_sum_if)
def _negates(bit: Bit, P: Sum) -> Sides:
    """It negates the point if the bit is set, and a failed sum stays failed."""
    (q, r, s, t), result = point_of(P), negate_sum_if(bit, P)
    wanted = q, r, *select(bit, (-s, -t), (s, t))
    return (point_of(result), result.y**2, result.z, result.ww), (wanted, P.y**2, P.z, P.ww)


@cache
def law_identities(curve: ShiftedCurve, f: tuple[int, ...]) -> Sequence[Identity]:
    k, g = shifted_curve(curve.prime, f)

    add = curve.law.add
    assert isinstance(add, Formula)

    @identity(of=add)
    def adds(P: Mumford, q: Fe, r: Fe, a: Fe, n: Fe, z: Fe, w: Fe, t: Fe) -> Sides:
        """The result is P + Q, on the Jacobian."""
        Q: Any = second_point(P, q, r, a, n)
        running = add(curve.running(any_sum(P, z, w, t)), Q)
        total = curve.sum_in(running)
        left, right = is_sound(total, is_sum(point_of(total), P, Q, a, n, g, checked=2))
        return (left, running), (right, curve.running(total))

    @identity(of=add)
    def adds_to_failure(P: Sum, Q: Mumford) -> Sides:
        """A failed sum stays failed."""
        return _stays_failed(lambda P: curve.sum_in(add(curve.running(P), Q)), P)

    @identity(of=curve.double)
    def doubles(P: Mumford, z: Fe, w: Fe, t: Fe) -> Sides:
        """The result is 2P, on the Jacobian."""
        total = curve.double(any_sum(P, z, w, t))
        a, n = tangent(P, g[3], g[2])
        return is_sound(total, is_sum(point_of(total), P, P, a, n, g, checked=4))

    @identity(of=curve.double)
    def keeps_failure(P: Sum) -> Sides:
        """A failed sum stays failed."""
        return _stays_failed(curve.double, P)

    @identity(of=curve.shifted)
    def shifts(P: Mumford) -> Sides:
        """It moves X by -f4/5."""
        return curve.shifted(P), shift(P, k)

    @identity(of=curve.unshifted)
    def unshifts(P: Mumford) -> Sides:
        """It moves X back."""
        return curve.unshifted(P), shift(P, -k)

    return adds, doubles, _normalize, adds_to_failure, keeps_failure, shifts, unshifts


@cache
def full_addition_identities(curve: ShiftedCurve, f: tuple[int, ...]) -> Sequence[Identity]:
    _, g = shifted_curve(curve.prime, f)

    @identity(of=curve.add_sums)
    def adds(P: Mumford, cubic: Mumford, first: Scales, second: Scales) -> Sides:
        """The result is P + Q, on the Jacobian."""
        Q: Any = second_point(P, *cubic)
        total = curve.add_sums(any_sum(P, *first), any_sum(Q, *second))
        return is_sound(total, is_sum(point_of(total), P, Q, *cubic[2:], g, checked=2))

    @identity(of=curve.add_sums)
    def keeps_failure(P: Sum, Q: Sum) -> Sides:
        """It fails if either sum has."""
        first, zeros = _stays_failed(lambda P: curve.add_sums(P, Q), P)
        second, _ = _stays_failed(lambda Q: curve.add_sums(P, Q), Q)
        return (first, second), (zeros, zeros)

    return adds, keeps_failure, _negates
