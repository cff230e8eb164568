"""A mixed addition in 28M + 3S, for cores where a square costs more than four sums.

It finds the same numbers as the addition of projective.py, with three changes.

- The determinants A, B and C are a cross product, which takes five products and four more sums.
- They satisfy kC = dq A + ds B, which gives the new R without a square, or a fourth power of C.
- The square of z goes along with the Sum, since one addition ends with it and the next begins so.
"""

from __future__ import annotations

from kummergen.formulas.genus2.projective import Mumford, Sum
from kummergen.language import Fe, formula, in_place

LeanSum = tuple[Sum, Fe]  # with its z^2


@formula
def lean_add(P: LeanSum, entry: Mumford) -> LeanSum:
    return in_place(P, lambda P: _plus(*P, entry))


def _plus(P: Sum, zz: Fe, entry: Mumford) -> LeanSum:
    (q, r, s, t), z, y = entry, P.z, P.y
    qz, rzz, sy = q * z, r * zz, s * y
    dq, dr, ds, dt = qz - P.Q, rzz - P.R, P.S - sy, P.T - (P.t + t) * (y * z)
    k, m = qz * dq - dr, rzz * dq
    left, right, corner = k - dq, dr + dt, k * dt
    common = corner - left * right
    # All three are negated, which changes nothing below.
    A, B, C = corner - ds * m, common - dq * (right - m), common - dr * (ds - left)
    CC, a, ww = C * C, A * C, B * B * P.ww
    z3, growth = z * CC, B * C * CC
    zz3, y3, Q1, dQ = z3 * z3, growth * y, q * z3, dq * CC
    a_entry, lack = a - dQ, a - ww
    Q3 = a_entry + lack
    R3 = a * a_entry - (P.S + sy) * growth - (dQ - Q1 - Q1) * ww
    e1, e0 = Q1 - Q3, r * zz3 - R3
    return Sum(Q3, R3, e0 - s * y3 - e1 * lack, e0 * a_entry - e1 * R3, z3, y3, ww, t), zz3
