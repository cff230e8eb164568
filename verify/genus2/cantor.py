"""The Jacobian of any curve Y^2 = f(X) of genus 2, by Cantor's algorithm, for every case."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

from kummergen.verify.genus2.polynomials import Polynomial, PolynomialRing


@dataclass(frozen=True)
class CantorDivisor:
    """A point in Mumford's form: u is monic, and v^2 = f modulo u. A subclass names the curve."""

    ring: ClassVar[PolynomialRing]
    f: ClassVar[Polynomial]

    u: Polynomial = (1,)
    v: Polynomial = ()

    @classmethod
    def of(cls, u1: int, u0: int, v1: int, v0: int) -> Self:
        return cls(cls.ring.of((u0, u1, 1)), cls.ring.of((v0, v1)))

    def coordinates(self) -> tuple[int, int, int, int]:
        """Returns u1, u0, v1, v0, where u is quadratic."""
        u0, u1, _ = self.u
        v0, v1, *_ = (*self.v, 0, 0)
        return u1, u0, v1, v0

    def is_on_jacobian(self) -> bool:
        ring = self.ring
        return not ring.divide(ring.subtract(self.f, ring.multiply(self.v, self.v)), self.u)[1]

    def __neg__(self) -> Self:
        return type(self)(self.u, self.ring.scale(self.v, -1))

    def __add__(self, other: Self) -> Self:
        return self.usual_sum(other) or self.any_sum(other)

    def usual_sum(self, other: Self) -> Self | None:
        """Cantor's steps written out on coefficients, which is ten times quicker. It gives None
        unless all three u are quadratic, and the steps meet no common factor.

        The cubic l = v + s u passes through both points, where s = t / w modulo the other's u.
        The sum's u is then (l^2 - f) / (u u') made monic, and its v is -l modulo that.
        """
        if len(self.u) != 3 or len(other.u) != 3:
            return None
        p, (_, _, f2, f3, f4, f5) = self.ring.prime, self.f
        (a1, a0, v1, v0), (b1, b0, y1, y0) = self.coordinates(), other.coordinates()
        if self == other:  # t is (f - v^2) / u, and w is 2v
            k2 = f4 - f5 * a1
            k1 = f3 - k2 * a1 - f5 * a0
            k0 = f2 - v1 * v1 - k1 * a1 - k2 * a0
            k2 -= f5 * a1
            t1, t0, w1, w0 = k1 - f5 * a0 - k2 * a1, k0 - k2 * a0, 2 * v1, 2 * v0
        else:  # t is v' - v, and w is u
            t1, t0, w1, w0 = y1 - v1, y0 - v0, a1 - b1, a0 - b0
        z = w0 - w1 * b1  # w (z - w1 X) is the constant `norm`
        norm, s1, s0 = (w0 * z + w1 * w1 * b0) % p, (t1 * w0 - t0 * w1) % p, t0 * z + t1 * w1 * b0
        if not (norm and s1):
            return None
        inverse = pow(norm * s1, -1, p)
        scale = (norm * norm * inverse) ** 2 % p  # 1 / l3^2
        l3, s0 = s1 * s1 * inverse % p, s0 * s1 * inverse % p
        l2, l1, l0 = s0 + l3 * a1, s0 * a1 + l3 * a0 + v1, s0 * a0 + v0
        u1 = ((2 * l3 * l2 - f5) * scale - a1 - b1) % p
        u0 = ((l2 * l2 + 2 * l3 * l1 - f4) * scale - a0 - b0 - a1 * b1 - u1 * (a1 + b1)) % p
        l2 -= l3 * u1
        return self.of(u1, u0, l2 * u1 + l3 * u0 - l1, l2 * u0 - l0)

    def any_sum(self, other: Self) -> Self:
        ring = self.ring
        add, multiply, divide = ring.add, ring.multiply, ring.divide
        common, e1, e2 = ring.gcd(self.u, other.u)
        common, c1, c2 = ring.gcd(common, add(self.v, other.v))
        u, _ = divide(multiply(self.u, other.u), multiply(common, common))
        numerator = add(
            multiply(c1, e1, self.u, other.v),
            multiply(c1, e2, other.u, self.v),
            multiply(c2, add(multiply(self.v, other.v), self.f)),
        )
        _, v = divide(divide(numerator, common)[0], u)
        while len(u) > 3:
            u, _ = divide(ring.subtract(self.f, multiply(v, v)), u)
            _, v = divide(ring.scale(v, -1), u)
        return type(self)(ring.monic(u), v)

    def __rmul__(self, scalar: int) -> Self:
        if scalar < 0:
            return -scalar * -self
        total = type(self)()
        for bit in f"{scalar:b}":
            total += total
            if bit == "1":
                total += self
        return total


@cache
def divisors_of(prime: int, f: Polynomial) -> type[CantorDivisor]:
    """Returns the class of divisors on Y^2 = f(X), for a monic quintic f."""
    return type("CantorDivisor", (CantorDivisor,), {"ring": PolynomialRing(prime), "f": f})
