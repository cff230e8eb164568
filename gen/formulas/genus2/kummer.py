"""Arithmetic on a fast Kummer surface, after Gaudry, and Renes, Schwabe, Smith and Batina.

Every sum and double begins by transforming its inputs with H, so here they take and give
transformed points: U = H(P) and V = H(Q). H is its own inverse, up to a factor.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from kummergen.formulas.genus2.constants import Surface, is_small
from kummergen.language import (
    Bit,
    Bytes,
    Bytes16,
    Fe,
    FeLike,
    formula,
    in_place,
    ladder,
    select,
    shorthand,
    swap,
)
from kummergen.language import hadamard as H

Point = tuple[Fe, Fe, Fe, Fe]
Wrapped = tuple[Fe, Fe, Fe]
LadderState = tuple[Point, Point, Bit]  # the last double, the last sum, and the bit they were for

ELEMENT = 16  # bytes on the wire, whatever the prime
RUN = 124  # steps: half of those of a key exchange, and all but three of a verification


@shorthand
def M(P: Point, Q: Sequence[FeLike]) -> Point:
    x, y, z, t = (p * q for p, q in zip(P, Q, strict=True))
    return x, y, z, t


@shorthand
def S(P: Point) -> Point:
    return M(P, P)


@shorthand
def constant_point(coordinates: Sequence[int]) -> Point:
    x, y, z, t = map(Fe.of, coordinates)
    return x, y, z, t


@formula
def wrap(P: Point) -> Wrapped:
    """Returns (x/y, x/z, x/t), or all zeros if any coordinate is zero."""
    return wrap_by(P, Fe.inverse)


def wrap_by(P: Point, invert: Callable[[Fe], Fe]) -> Wrapped:
    x, y, z, t = P
    zt = z * t
    x_yzt = x * invert(y * zt)
    x_zt = x_yzt * y
    return x_yzt * zt, x_zt * t, x_zt * z


@formula
def unwrap(wrapped: Wrapped) -> Point:
    u, v, w = wrapped
    return u * (v * w), v * w, u * w, u * v


class Kummer:
    """The formulas of one surface. With `compact`, all ladders share the code of one step.

    Points are projective, so the largest constants of a step may be multiplied by any `scale`.
    That can give them factors by which a target multiplies more quickly.

    With `without_sums`, the Hadamard transform does the few sums and differences of a key exchange,
    whose link then needs no kernels for them.

    With `shares_runs`, all ladders share one loop of RUN steps.
    """

    def __init__(
        self,
        surface: Surface,
        compact: bool,
        scale: int = 1,
        without_sums: bool = False,
        shares_runs: bool = False,
    ) -> None:
        self.shares_runs = shares_runs
        self.surface, self.compact, self.without_sums = surface, compact, without_sums
        scale = scale if is_small(surface.inverse_dual) else 1  # else the first of them is 1
        self.step_factors = tuple(scale * x for x in surface.inverse_dual)

    @formula
    def on_surface(self, P: Point) -> Bit:
        x, y, z, t = P
        X, Y, Z, T = M(S(H(*P)), self.surface.quadric)
        product = self.surface.product_factor * (x * y * z * t)
        if not self.without_sums:
            return (product - (X + Y + Z + T) ** 2).is_zero()
        total, _, _, other = H(X, Y, Z, T)
        return H(total**2, product, other, other)[2].is_zero()

    @formula
    def is_identity(self, U: Point) -> Bit:
        _, y, z, t = H(*M(U, self.surface.inverse_dual))
        return y.is_zero() & z.is_zero() & t.is_zero()

    def _sum(self, scaled: Point, difference: Wrapped) -> Point:
        return M(S(H(*scaled)), (1, *difference))

    def _double(self, scaled: Point) -> Point:
        return M(S(H(*scaled)), self.surface.inverse_theta)

    # These three take transformed points, and leave out the last transform of their results.

    def plain_xadd(self, U: Point, V: Point, difference: Wrapped) -> Point:
        return self._sum(M(M(U, V), self.step_factors), difference)

    def plain_xdbl(self, U: Point) -> Point:
        return self._double(M(S(U), self.step_factors))

    def plain_xdbladd(self, U: Point, V: Point, difference: Wrapped) -> Iterator[Point]:
        scaled = M(U, self.step_factors)
        yield self._double(M(scaled, U))
        yield self._sum(M(scaled, V), difference)

    @formula(inline=True)
    def xadd(self, U: Point, V: Point, difference: Wrapped) -> Point:
        return H(*self.plain_xadd(U, V, difference))

    @formula(inline=True)
    def xdbl(self, U: Point) -> Point:
        return H(*self.plain_xdbl(U))

    @formula
    def xdbladd(self, bit: Bit, U: Point, V: Point, difference: Wrapped) -> tuple[Point, Point]:
        """Returns the double of V if the bit is set, else of U; and their sum."""
        if is_small(self.step_factors):  # then sharing the scaling saves less than a swap costs
            return self.xdbl(select(bit, V, U)), self.xadd(U, V, difference)
        double, total = (H(*P) for P in self.plain_xdbladd(*swap(bit, U, V), difference))
        return double, total

    def _step(self, state: LadderState, base: Wrapped, bit: Bit) -> LadderState:
        """If the bits so far make n, the double is of whichever of n and n + 1 is even, and the
        sum is of the other. So a step doubles the sum just when its bit differs from the last."""
        double, total, last = state
        return *self.xdbladd(bit ^ last, double, total, base), bit

    @formula
    def ladder_step(
        self, state: LadderState, base: Wrapped, bit: Bit
    ) -> tuple[LadderState, Wrapped]:
        """This step is shared by several ladders. It hands the base back, to spare a copy."""
        return in_place(state, lambda state: self._step(state, base, bit)), base

    def ladder_steps(
        self, state: LadderState, k: Bytes, base: Wrapped, high: int, low: int
    ) -> LadderState:
        """Runs the ladder's steps for k's bits from `high` down to `low`."""
        if self.shares_runs and high + 1 - low >= RUN:
            if high >= low + RUN:
                state = self.ladder_steps(state, k, base, high, low + RUN)
            return self.ladder_run(state, base, (k[low // 8 :][:17] >> low % 8)[:16])[0]
        if not self.compact:
            return ladder(k, state, lambda old, bit: self._step(old, base, bit), high=high, low=low)

        def step(old: tuple[LadderState, Wrapped], bit: Bit) -> tuple[LadderState, Wrapped]:
            return self.ladder_step(*old, bit)

        return ladder(k, (state, base), step, high=high, low=low)[0]

    @formula
    def ladder_run(
        self, state: LadderState, base: Wrapped, k: Bytes16
    ) -> tuple[LadderState, Wrapped]:
        """Ladders that share this loop share its inlined kernels, with no call for each step."""
        return ladder(k, state, lambda old, bit: self._step(old, base, bit), high=RUN - 1), base

    def initial_state(self, base: Wrapped) -> LadderState:
        """Returns the ladder before its first step."""
        return constant_point(self.surface.dual), H(*unwrap(base)), Bit.of(0)

    def multiples(self, k: Bytes, base: Wrapped, bits: int) -> tuple[Point, Point]:
        """Returns ±[k]P and ±[k + 1]P, transformed, for k below 2^bits."""
        double, total, last = self.ladder_steps(self.initial_state(base), k, base, bits - 1, 0)
        return swap(last, double, total)

    def after_first_step(self, bit: Bit, base: Point) -> LadderState:
        """Returns the ladder after its first step, whose sum is the base again. The double of
        the identity is the identity, and choosing first lets the step's own kernels serve."""
        identity, V = constant_point(self.surface.dual), H(*base)
        return self.xdbl(select(bit, V, identity)), V, bit
