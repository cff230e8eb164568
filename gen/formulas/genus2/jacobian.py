"""The Jacobian in Mumford's coordinates, and the ways to and from its Kummer surface.

A point (q, r, s, t) is u = X^2 + qX + r and v = sX + t, with v^2 = f modulo u. Through two
points P and Q runs the cubic Y = v_P - u_P (X + a) / n, which meets the curve again at -(P + Q).
Addition finds a and n from the two points; Recover finds them from the Kummer surface.

A formula that can divide by zero gives a last result `failed`. While that is clear, the other
results are right.
"""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.formulas.genus2.constants import Rosenhain, Surface, divide
from kummergen.formulas.genus2.kummer import M, Point, wrap
from kummergen.formulas.genus2.projective import Mumford, Sum, numerators, shift
from kummergen.formulas.genus2.shifted import ShiftedCurve
from kummergen.language import Bit, Fe, FeLike, formula, shorthand
from kummergen.language import hadamard as H


def quotient(f: Sequence[int], q: Fe, r: Fe) -> tuple[Fe, Fe, Fe]:
    """Returns k2, k1, k0, where f divided by X^2 + qX + r is X^3 + k2 X^2 + k1 X + k0."""
    k2 = f[4] - q
    k1 = f[3] - r - q * k2
    return k2, k1, f[2] - q * k1 - r * k2


def is_on_jacobian(f: Sequence[int], P: Mumford) -> Bit:
    """Returns whether u divides f - v^2."""
    q, r, s, t = P
    _, k1, k0 = quotient(f, q, r)
    k0 -= s * s  # now of the quotient of f - v^2
    return (f[1] - 2 * (s * t) - q * k0 - r * k1).is_zero() & (f[0] - t * t - r * k0).is_zero()


def _times_linear(e1: Fe, e0: Fe, a: Fe, q: Fe, r: Fe) -> tuple[Fe, Fe]:
    """Returns (e1 X + e0)(X + a) modulo X^2 + qX + r."""
    return e0 + e1 * (a - q), e0 * a - e1 * r


@shorthand
def _dot(row: tuple[int, ...], P: Point) -> Fe:
    first, *rest = (x if factor == 1 else factor * x for factor, x in zip(row, P) if factor)
    return sum(rest, first)


class Jacobian:
    def __init__(self, surface: Surface, curve: Rosenhain, is_lean: bool = False) -> None:
        self.surface, self.curve = surface, curve
        self.shifted = ShiftedCurve(surface.prime, curve.f, is_lean)

    def project_scaled(self, q: Fe, r: Fe, tt: Fe, z: FeLike, ww: FeLike) -> Point:
        """Projects a point from its numerators: q is over z, r over z^2, and t^2 over ww z^5."""
        lam, mu, nu = self.curve.lam, self.curve.mu, self.curve.nu
        rows = ((mu, lam + nu), (lam * nu, 1 + mu), (nu, lam + mu), (lam * mu, 1 + nu))
        rww, zz = r * ww, z * z
        x0, x1, x2, x3 = (rww * (m * zz - r) * (s * z + q) - tt for m, s in rows)
        return M((x0, x1, x2, x3), self.surface.theta)

    @formula
    def project(self, P: Mumford) -> Point:
        q, r, _, t = P
        return self.project_scaled(q, r, t * t, 1, 1)

    @formula
    def project_square(self, q: Fe, r: Fe, top: Fe, bottom: Fe) -> Point:
        """Projects the points whose t^2 is top / bottom."""
        return self.project_scaled(q, r, top, 1, bottom)

    @formula
    def project_sum(self, P: Sum) -> Point:
        """Projects a sum of the shifted curve. A failed one gives the identity or all zeros."""
        q, r, _, t = shift(numerators(P), -self.curve.shift, P.z)
        return self.project_scaled(q, r, t * t, P.z, P.ww)

    @formula(inline=True)
    def general_three(self, P: Point) -> tuple[Fe, Fe, Fe]:
        """Returns (1 : -q : r), the first three coordinates in the general (Flynn) model."""
        x, y, z = (_dot(row, self._balanced(P)) for row in self.curve.general[:3])
        return x, y, z

    @formula
    def general(self, P: Point) -> Point:
        return *self.general_three(P), _dot(self.curve.general[3], self._balanced(P))

    def _balanced(self, P: Point) -> Point:
        return H(*M(P, self.surface.inverse_theta))

    @formula
    def chord(self, P: Mumford, U: Point) -> tuple[Fe, Fe, Fe, Fe, Fe, Fe]:
        """Returns (x, dq, dr, F, c, B), which describe the cubics through P and ±Q = H(U).

        u_P - u_Q is (dq X + dr) / x. The two cubics, through P and Q and through P and -Q,
        have the roots of F n^2 - 2cn - B as their n.
        """
        q, r, s, t = P
        x, y, z, fourth = self.general(H(*U))
        dq, dr = q * x + y, r * x - z
        k, m = q * dq - dr, r * dq
        own_fourth = s * s + q * quotient(self.curve.f, q, r)[1] - self.curve.f[2]
        F = own_fourth * x - fourth + (q * dr - m)
        return x, dq, dr, F * x, (dr * s - dq * t) * x, dr * k - m * dq

    def _cubic(self, P: Mumford, U: Point, V: Point) -> tuple[Fe, Fe, Fe, Fe, Fe, Fe, Fe]:
        """Returns x, dq and dr of ±Q; x and dq of ±(P + Q); and n as a top and a bottom.

        One cubic runs through P, Q and -(P + Q), so its n is the common root of two quadratics.
        """
        x1, dq, dr, F1, c1, B1 = self.chord(P, U)
        x2, dq_sum, _, F2, c2, B2 = self.chord(P, V)
        top, bottom = F1 * B2 - F2 * B1, F2 * c1 - F1 * c2
        return x1, dq, dr, x2, dq_sum, top, bottom + bottom

    @formula
    def recover(self, P: Mumford, U: Point, V: Point) -> tuple[Mumford, Bit]:
        """Returns Q, from P, ±Q = H(U) and ±(P + Q) = H(V)."""
        q, r, s, t = P
        x1, dq, dr, x2, dq_sum, top, bottom = self._cubic(P, U, V)
        over_x1, over_x2, over_both = wrap((Fe.of(1), x1, x2, top * bottom))
        n, over_n = top * top * over_both, bottom * bottom * over_both
        dq, dr = dq * over_x1, dr * over_x1
        a = (q + dq - dq_sum * over_x2 + n * n) * divide(1, 2, self.surface.prime)
        ds, dt = _times_linear(dq, dr, a, q, r)
        return (q - dq, r - dr, s - ds * over_n, t - dt * over_n), over_both.is_zero()

    @formula
    def recover_sum(self, P: Mumford, U: Point, V: Point) -> Sum:
        """Returns what `recover` does, as a sum of the shifted curve, and with no inversion."""
        q, r, s, t = P
        z, dq, dr, x2, dq_sum, top, bottom = self._cubic(P, U, V)
        qz, both, square = q * z, z * x2, bottom * bottom
        # The cubic's a is over twice `under`, and so are these.
        a = ((qz + dq) * x2 - dq_sum * z) * square + top * top * both
        under = both * square
        dq_over = dq * (under + under)
        ds, dt = dr * (under + under) - q * dq_over + dq * a, dr * a - r * dq_over
        w = x2 * top * (bottom + bottom)
        wz = w * z
        y = wz * z
        Q = qz - dq, (r * z - dr) * z, s * y - ds, (t * y - dt) * z
        return Sum(*shift(Q, self.curve.shift, z), z, y, wz * w, Fe.of(0))

    @formula
    def add(self, P: Mumford, Q: Mumford) -> tuple[Mumford, Bit]:
        """Returns P + Q, after Hisil and Costello."""
        q, r, s, t = P
        dq, dr, ds, dt = (x - y for x, y in zip(P, Q))
        k, m = Q[0] * dq - dr, Q[1] * dq
        A, B, C = dt * k - m * ds, dr * k - m * dq, dq * dt - dr * ds
        over_BC = (B * C).inverse()
        a, n, over_n = A * (B * over_BC), B * (B * over_BC), C * C * over_BC
        q3 = dq + a + a - n * n
        r3 = (dq + a) * a + ((q + Q[0] - self.curve.f[4]) * n - s - Q[2]) * n
        s3, t3 = _times_linear(q - q3, r - r3, a, q3, r3)
        return (q3, r3, s3 * over_n - s, t3 * over_n - t), over_BC.is_zero()
