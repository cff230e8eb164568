"""Jacobian points in 32 bytes, for the prime 2^127 - 1."""

from __future__ import annotations

from kummergen.formulas.genus2.constants import Rosenhain
from kummergen.formulas.genus2.jacobian import Jacobian, quotient
from kummergen.formulas.genus2.kummer import Point, Wrapped, wrap_by
from kummergen.formulas.genus2.projective import Mumford
from kummergen.language import Bit, Bytes, Bytes32, Fe, formula, select

SPARE_BIT = 127
Lifted = tuple[Mumford, Point, Wrapped]  # a point, its projection, and that wrapped


@formula
def compress(P: Mumford) -> Bytes32:
    q, r, s, t = P
    w = 4 * ((q * t - r * s) * s - t * t)
    first = q.to_bytes().with_bit(SPARE_BIT, w.low_bit())
    return first + r.to_bytes().with_bit(SPARE_BIT, s.low_bit())


def _signed_root(top: Fe, bottom: Fe, z: Fe, low_bit: Bit) -> tuple[Fe, Fe, Bit]:
    """Finishes a root, from z = ±1 / sqrt(top * bottom)."""
    z = select((top * z).low_bit() ^ low_bit, -z, z)
    root, inverse = top * z, bottom * z
    return root, inverse, ~(root * inverse - 1).is_zero()


def _parsed(encoded: Bytes) -> tuple[tuple[Fe, Fe, Bit, Bit], Bit]:
    """Returns the arguments of `lift`, and whether a number is not reduced."""
    first, second = encoded[:16], encoded[16:]
    q, r = (half.clear_bits(SPARE_BIT).to_fe() for half in (first, second))
    # Reduction changes only the prime itself, which is odd, to 0.
    unreduced = (q.low_bit() ^ first.bit(0)) | (r.low_bit() ^ second.bit(0))
    return (q, r, first.bit(SPARE_BIT), second.bit(SPARE_BIT)), unreduced


class Decompression:
    def __init__(self, prime: int, curve: Rosenhain) -> None:
        self.prime, self.curve = prime, curve

    @formula(inline=True)
    def inverse_root(self, x: Fe) -> Fe:
        """Returns ±1 / sqrt(x), if x is a square."""
        return x ** ((self.prime - 3) // 4)

    @formula
    def root_and_inverse(self, top: Fe, bottom: Fe, low_bit: Bit) -> tuple[Fe, Fe, Bit]:
        """Returns sqrt(top / bottom) with that low bit, and its inverse. It fails on a zero too."""
        return _signed_root(top, bottom, self.inverse_root(top * bottom), low_bit)

    def _slope_squared(self, q: Fe, r: Fe, w_bit: Bit) -> tuple[Fe, Fe, Fe, Fe, Bit]:
        """Returns s^2 as a top and a bottom; r1 and k0; and whether the first root is missing."""
        _, k1, k0 = quotient(self.curve.f, q, r)
        r1 = self.curve.f[1] - q * k0 - r * k1  # f modulo u is r1 X - r k0
        qa, qb = q * q - 4 * r, 2 * (q * r1 + 2 * (r * k0))  # qa s^4 + qb s^2 + r1^2 = 0
        w, _, no_w = self.root_and_inverse(qb * qb - 4 * (qa * (r1 * r1)), Fe.of(1), w_bit)
        return w - qb, 2 * qa, r1, k0, no_w

    def _point(self, q: Fe, r: Fe, s: Fe, over_s: Fe, r1: Fe) -> Mumford:
        return q, r, s, (r1 * over_s + q * s) * ((self.prime + 1) // 2)

    @formula
    def lift(self, q: Fe, r: Fe, w_bit: Bit, s_bit: Bit) -> tuple[Mumford, Bit]:
        """Returns the point over X^2 + qX + r that the two bits name."""
        top, bottom, r1, _, no_w = self._slope_squared(q, r, w_bit)
        s, over_s, no_s = self.root_and_inverse(top, bottom, s_bit)
        return self._point(q, r, s, over_s, r1), no_w | no_s

    @formula
    def decompress(self, encoded: Bytes32) -> tuple[Mumford, Bit]:
        parts, unreduced = _parsed(encoded)
        P, failed = self.lift(*parts)
        return P, failed | unreduced


class WrappingDecompression(Decompression):
    """Also projects and wraps the point, with no inversion.

    The surface does not see the sign of v, so the projection is known before the second root. The
    power that finds that root then inverts the projection's coordinates as well.
    """

    def __init__(self, jacobian: Jacobian) -> None:
        super().__init__(jacobian.surface.prime, jacobian.curve)
        self.jacobian = jacobian

    @formula
    def root_and_inverses(self, top: Fe, bottom: Fe, low_bit: Bit, d: Fe) -> tuple[Fe, Fe, Fe, Bit]:
        """Returns 1 / d, and what `root_and_inverse` does. It also fails if d is zero."""
        product = top * bottom * d
        z = self.inverse_root(product * d)
        return z * z * product, *_signed_root(top, bottom, z * d, low_bit)

    @formula
    def lift_wrapped(self, q: Fe, r: Fe, w_bit: Bit, s_bit: Bit) -> tuple[Lifted, Bit]:
        top, bottom, r1, k0, no_w = self._slope_squared(q, r, w_bit)
        # The constant terms of v^2 = f modulo u give t^2 = r (s^2 - k0).
        image = self.jacobian.project_square(q, r, r * (top - k0 * bottom), bottom)
        _, y, z, t = image
        over_yzt, s, over_s, no_s = self.root_and_inverses(top, bottom, s_bit, y * (z * t))
        P = self._point(q, r, s, over_s, r1)
        return (P, image, wrap_by(image, lambda _: over_yzt)), no_w | no_s

    @formula
    def decompress_wrapped(self, encoded: Bytes32) -> tuple[Lifted, Bit]:
        parts, unreduced = _parsed(encoded)
        lifted, failed = self.lift_wrapped(*parts)
        return lifted, failed | unreduced
