"""Doubling and mixed addition on the Jacobian of Y^2 = X^5 + g3 X^3 + g2 X^2 + g1 X + g0.

They follow Hisil and Costello, *Jacobian coordinates on genus 2 curves*: each coordinate is over
a denominator of its own weight, so the terms of a sum need no bringing together. The paper's Z
and W occur only as z = Z^2, ww = W^2 and y = Z^3 W, so those are what we keep.

Both find the cubic of jacobian.py from three determinants, as a = A / (zC) and n = By / (zzC).
A mixed addition costs 28M + 5S. A doubling costs 28M + 6S, and 3M + 1S more for g3 and g2.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from kummergen.language import Bit, Fe, FeLike, formula, in_place, select

Mumford = tuple[Fe, Fe, Fe, Fe]  # (u1, u0, v1, v0)


class Sum(NamedTuple):
    """The point (Q/z, R/z^2, S/y, T/(yz) - t), with y^2 = ww z^3. Failure makes y zero for good.

    An addition ends by subtracting the added point's t, and the next begins by subtracting its
    own. Putting the first off lets one product do for both.
    """

    Q: Fe
    R: Fe
    S: Fe
    T: Fe
    z: Fe
    y: Fe
    ww: Fe
    t: Fe


def as_sum(P: Mumford) -> Sum:
    return Sum(*P, Fe.of(1), Fe.of(1), Fe.of(1), Fe.of(0))


def negate_if(bit: Bit, P: Mumford) -> Mumford:
    q, r, s, t = P
    return q, r, *select(bit, (-s, -t), (s, t))


@formula
def negate_sum_if(bit: Bit, P: Sum) -> Sum:
    y, t = select(bit, (-P.y, -P.t), (P.y, P.t))
    return P._replace(y=y, t=t)


def numerators(P: Sum) -> Mumford:
    """Returns the coordinates over z, z^2, y and yz."""
    return P.Q, P.R, P.S, P.T - P.t * (P.y * P.z)


def shift(P: Mumford, k: int, z: FeLike = 1) -> Mumford:
    """Replaces X by X + k in a point, or in the numerators of a Sum."""
    (q, r, s, t), kz = P, k * z
    return q + kz + kz, r + kz * (q + kz), s, t + kz * s


def divided_out(P: Sum, over_yz: Fe) -> Mumford:
    """Returns the point, given the inverse of its yz."""
    over_z = over_yz * P.y
    return P.Q * over_z, P.R * (over_z * over_z), P.S * (over_yz * P.z), P.T * over_yz - P.t


@formula
def normalize(P: Sum) -> tuple[Mumford, Bit]:
    over_yz = (P.y * P.z).inverse()
    return divided_out(P, over_yz), over_yz.is_zero()


def inverses(elements: Sequence[Fe]) -> list[Fe]:
    """Inverts them all with one inversion, by Montgomery's trick.
    All are zero if any element is."""
    products = list(accumulate(elements, mul))
    over, found = products.pop().inverse(), []
    for element in reversed(elements[1:]):
        found.append(over * products.pop())
        over *= element
    return [over, *reversed(found)]


@formula
def mixed_add(P: Sum, entry: Mumford) -> Sum:
    return in_place(P, lambda P: _plus(P, entry))


def _plus(P: Sum, entry: Mumford) -> Sum:
    """The signs are chosen so that products are subtracted, which some targets do in one kernel."""
    (q, r, s, t), z, y = entry, P.z, P.y
    qz, rzz = q * z, r * (z * z)
    dq, dr, ds, dt = qz - P.Q, rzz - P.R, P.S - s * y, P.T - (P.t + t) * (y * z)
    k, m = qz * dq - dr, rzz * dq
    A, B, C = m * ds - dt * k, dr * k - m * dq, dr * ds - dq * dt
    # From here on all is over the new z and y, and the new ww is n^2.
    CC, a, ww = C * C, A * C, B * B * P.ww
    C4, y3 = CC * CC, B * C * CC * y
    Q1, dQ, S1 = qz * CC, dq * CC, s * y3
    a_entry, lack = a - dQ, a - ww  # the cubic's a, as seen from the entry
    Q3 = a_entry + lack
    R3 = a * a - k * C4 - (dQ - Q1 - Q1) * ww - S1 - S1
    e1, e0 = Q1 - Q3, rzz * C4 - R3
    return Sum(Q3, R3, e0 - S1 - e1 * lack, e0 * a_entry - e1 * R3, z * CC, y3, ww, t)


class Doubling:
    def __init__(self, g3: int, g2: int) -> None:
        self.g3, self.g2 = g3, g2

    @formula
    def double(self, P: Sum) -> Sum:
        (Q, R, S, T), z = numerators(P), P.z
        zz, QQ, twice_R, RS = z * z, Q * Q, R + R, R * S
        common = QQ - twice_R + self.g3 * zz
        k = P.ww * ((common - twice_R) * Q - self.g2 * z * zz) + S * S
        m, n = P.ww * (common + QQ + QQ), Q * S - T
        A, B, C = k * n + m * RS, 2 * (n * T - RS * S), k * S + m * T
        # The rest is as in an addition.
        CC, a, ww = C * C, A * C, B * B * P.ww
        growth = B * C * CC
        Q1, S1, excess = Q * CC, S * growth, ww - a
        Q3, R3 = a - excess, a * a + 2 * (Q1 * ww - S1)
        e1, e0 = Q1 - Q3, R * (CC * CC) - R3
        S3, T3 = e0 + e1 * excess - S1, e0 * a - e1 * R3 - T * (growth * CC)
        return Sum(Q3, R3, S3, T3, z * CC, growth * P.y, ww, Fe.of(0))
