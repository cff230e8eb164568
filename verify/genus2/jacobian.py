"""The identities that tie the Jacobian of Gaudry and Schost to its Kummer surface.

Identities in two points are proved for a whole family of curves that holds ours, because the
family can be written with free variables, and then no relations are needed. Those in one point
name it from v0 back to u1, which is the order in which its relations are quick to solve.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from itertools import count
from random import Random
from typing import Any

from sympy import Matrix

from kummergen.formulas.genus2.constants import Rosenhain
from kummergen.formulas.genus2.jacobian import Jacobian
from kummergen.formulas.genus2.kummer import Point
from kummergen.formulas.genus2.projective import Mumford, Sum
from kummergen.language import Bit, Fe, Finding, formula, hadamard, identity
from kummergen.language.identities import Identity
from kummergen.verify.genus2 import gaudry_schost as model
from kummergen.verify.genus2.definitions import (
    Sides,
    Theta,
    flynn,
    is_sum,
    point_under,
    product_of_us,
    remainder,
    second_point,
    shift,
    shifted_curve,
    times,
)
from kummergen.verify.genus2.group_law import (
    any_sum,
    full_addition_identities,
    is_sound,
    law_identities,
    point_of,
)
from kummergen.verify.symbolic.claims import EXACT, Claim

F, INVARIANTS = model.CURVE[:5], (model.LAMBDA, model.MU, model.NU)
SHIFT, _ = shifted_curve(model.P, F)
Pair = tuple[Fe, Fe]
PAIRS = 2
# The Jacobian has degree at most 20 in Mumford's coordinates, so a nonzero polynomial of degree
# d in two points vanishes at a share of at most 40d/p of the pairs.
SAMPLED = (
    f"tested at {PAIRS} seeded random pairs of points against Cantor's algorithm: a wrong formula "
    "of degree below 2^16 passes a random pair with probability below 2^-100"
)


def _project(P: Any) -> Any:
    return Theta(model.THETA).project(P, *INVARIANTS)


@formula
def _general(P: Point) -> Any:
    return Theta(model.THETA).general(P, *INVARIANTS)


@cache
def _from_general() -> list[list[int]]:
    columns = [_general.evaluate(model.P, [int(i == j) for i in range(4)]) for j in range(4)]
    return [list(map(int, row)) for row in Matrix(columns).T.inv_mod(model.P).tolist()]


def over_jacobian(P: Any, scale: Fe) -> Any:
    """Returns ±P on the surface, by way of the general model."""
    image = flynn(P, F)
    return [scale * sum(c * x for c, x in zip(row, image)) for row in _from_general()]


def _three_points(us: Sequence[Any], n: Fe) -> list[Any]:
    """Returns any P, Q and -(P + Q), given by their u and the n of their cubic c / n.

    The top coefficients of c^2 = u_P u_Q u_(P+Q) + n^2 f settle the monic c.
    """
    e3, e4, e5 = (e + n * n * f for e, f in zip(product_of_us(*us)[3:6], (F[3], F[4], 1)))
    c2 = e5 / 2
    c1 = (e4 - c2 * c2) / 2
    return [point_under([c / n for c in (e3 / 2 - c1 * c2, c1, c2, 1)], *u) for u in us]


def _to_recover(us: Sequence[Any], n: Fe, scales: Pair) -> list[Any]:
    """Returns any P and Q, and then ±Q and ±(P + Q), transformed."""
    P, Q, total = _three_points(us, n)
    return [P, Q, *(hadamard(*over_jacobian(X, scale)) for X, scale in zip((Q, total), scales))]


def _off_jacobian(t: Fe, s: Fe, r: Fe, q: Fe) -> Any:
    return remainder(F, (q, r, s, t))


@cache
def jacobian_identities(jacobian: Jacobian) -> Sequence[Identity]:
    surface = jacobian.surface

    @identity(of=jacobian.project)
    def project(P: Mumford) -> Sides:
        """It equals its definition."""
        return jacobian.project(P), times(Fe.of(surface.theta[0]) / model.THETA[0], _project(P))

    def general_definition(P: Point) -> Any:
        factor = Fe.of(surface.inverse_theta[0] * model.THETA[0])
        return times(factor / (model.MU * model.NU - model.LAMBDA), _general(P))

    @identity(of=jacobian.general)
    def general(P: Point) -> Sides:
        """It equals its definition."""
        return jacobian.general(P), general_definition(P)

    @identity(of=jacobian.general_three)
    def general_three(P: Point) -> Sides:
        """It equals its definition."""
        return jacobian.general_three(P), general_definition(P)[:3]

    @identity(of=jacobian.project, given=_off_jacobian)
    def lands(t: Fe, s: Fe, r: Fe, q: Fe) -> Sides:
        """It lands on the surface, at the point whose general model is (1 : -u1 : u0 : t)."""
        point = jacobian.project((q, r, s, t))
        image = _general(point)
        found = Theta(model.THETA).equation(point), image
        return found, (Fe.of(0), times(image[0], flynn((q, r, s, t), F)))

    @identity(of=jacobian.add)
    def add(P: Mumford, q: Fe, r: Fe, a: Fe, n: Fe) -> Sides:
        """The result is P + Q, on the Jacobian."""
        Q: Any = second_point(P, q, r, a, n)
        result, failed = jacobian.add(P, Q)
        left, right = is_sum(result, P, Q, a, n, F, checked=2)
        return (left, failed), (right, Bit.of(0))

    @identity(of=jacobian.recover)
    def recover(u1: Pair, u2: Pair, u3: Pair, n: Fe, scales: Pair) -> Sides:
        """It returns Q from P, ±Q and ±(P + Q)."""
        P, Q, U, V = _to_recover((u1, u2, u3), n, scales)
        return jacobian.recover(P, U, V), (Q, Bit.of(0))

    return project, general, general_three, lands, add, recover


@cache
def sum_identities(jacobian: Jacobian) -> Sequence[Identity]:
    """Returns those of the formulas that a comb uses."""

    @identity(of=jacobian.project_sum)
    def project_sum(P: Mumford, z: Fe, w: Fe, t: Fe) -> Sides:
        """It equals project on the unshifted curve."""
        factor = w * w * z**6 * jacobian.surface.theta[0] / model.THETA[0]
        return jacobian.project_sum(any_sum(P, z, w, t)), times(factor, _project(shift(P, -SHIFT)))

    @identity(of=jacobian.project_sum)
    def failed_sum(P: Sum) -> Sides:
        """A failed sum, whose z or ww is 0 since y^2 = ww z^3, gives the identity or all zeros."""
        points = [jacobian.project_sum(P._replace(**{name: Fe.of(0)})) for name in ("z", "ww")]
        return points, [times(X[0] / model.THETA[0], model.THETA) for X in points]

    return *law_identities(jacobian.shifted, F), project_sum, failed_sum


@cache
def quick_identities(jacobian: Jacobian) -> Sequence[Identity]:
    """Returns those of the formulas with which verification inverts only once."""

    @identity(of=jacobian.project_square)
    def project_square(P: Mumford, bottom: Fe) -> Sides:
        """It equals project, up to a factor."""
        (q, r, _, t), factor = P, bottom * jacobian.surface.theta[0] / model.THETA[0]
        return jacobian.project_square(q, r, t * t * bottom, bottom), times(factor, _project(P))

    @identity(of=jacobian.recover_sum)
    def recover_sum(u1: Pair, u2: Pair, u3: Pair, n: Fe, scales: Pair) -> Sides:
        """It returns Q, shifted, from P, ±Q and ±(P + Q)."""
        P, Q, U, V = _to_recover((u1, u2, u3), n, scales)
        result = jacobian.recover_sum(P, U, V)
        return is_sound(result, (point_of(result), shift(Q, SHIFT)))

    return project_square, recover_sum, *full_addition_identities(jacobian.shifted, F)


def _follows_cantor() -> bool:
    @formula
    def is_their_sum(P: Mumford, Q: Mumford, total: Mumford, difference: Mumford) -> Any:
        x, *found = Theta(model.THETA).xadd(*map(_project, (P, Q, difference)))
        first, *wanted = _project(total)
        return x * first, [y * first - x * other for y, other in zip(found, wanted)]

    random = Random(0)
    points = filter(None, (model.decompress(random.randbytes(32)) for _ in count()))
    for P, Q in [(next(points), next(points)) for _ in range(PAIRS)]:
        four = (X.coordinates() for X in (P, Q, P + Q, P + -Q))
        scale, gaps = is_their_sum.evaluate(model.P, *four)
        if not scale or any(gaps):
            return False
    return True


@cache
def check_curve(curve: Rosenhain) -> list[Finding]:
    _, g = shifted_curve(model.P, F)
    facts = {
        "lam, mu and nu are the Rosenhain invariants": (curve.lam, curve.mu, curve.nu)
        == INVARIANTS,
        "f has the roots 0, 1, lam, mu and nu": curve.f == F,
        "the shift leaves no X^4": (curve.shift, g[4]) == (SHIFT, 0),
    }
    claims = [
        Claim("constants", text, EXACT, partial(bool, is_so)) for text, is_so in facts.items()
    ]
    statement = "follows the Jacobian's addition through project"
    return [each.check() for each in (*claims, Claim("xadd", statement, SAMPLED, _follows_cantor))]
