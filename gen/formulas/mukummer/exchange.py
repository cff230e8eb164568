"""Key exchange."""

from __future__ import annotations

from kummergen.formulas.genus2.comb import JacobianComb
from kummergen.formulas.genus2.jacobian import Jacobian
from kummergen.formulas.genus2.kummer import ELEMENT, Kummer, Point, Wrapped, unwrap, wrap
from kummergen.formulas.mukummer.curve import Curve
from kummergen.language import Bit, Bytes, Bytes32, Bytes48, Fe, Scalars, formula, repeat, select
from kummergen.language import hadamard as H


def elements(string: Bytes48) -> Wrapped:
    u, v, w = (string[at : at + ELEMENT].to_fe() for at in range(0, len(string), ELEMENT))
    return u, v, w


class Exchange:
    def __init__(self, curve: Curve, kummer: Kummer) -> None:
        self.curve, self.kummer = curve, kummer

    def cleared(self, secret: Bytes) -> tuple[Bytes, int]:
        """Returns a multiple of the clearing factor that acts as ±secret does,
        and its top bit's place."""
        order, m = self.curve.order, self.curve.clearing_factor
        if m == 2:
            scalars = Scalars(order, quick=not self.kummer.compact)
            return scalars.even(secret), order.bit_length() - 1
        return Scalars(order).multiple_of(m, secret), (m * (order - 1)).bit_length() - 1

    def _multiple(self, secret: Bytes, base: Wrapped) -> Point:
        kummer, m = self.kummer, self.curve.clearing_factor
        k, top = self.cleared(secret)
        if kummer.compact:
            return kummer.ladder_steps(kummer.initial_state(base), k, base, top, 0)[0]
        # The first step, and those for k's low zeros, need only a doubling.
        zeros = (m & -m).bit_length() - 1
        state = kummer.after_first_step(k.bit(top), unwrap(base))
        double, total, last = kummer.ladder_steps(state, k, base, top - 1, zeros)
        return repeat(zeros - 1, kummer.xdbl(select(last, total, double)), kummer.xdbl)

    @formula
    def encode(self, U: Point) -> tuple[Bytes48, Bit]:
        """Returns the wrapped bytes of H(U). It refuses the identity, and a zero coordinate."""
        is_identity = self.kummer.is_identity(U)
        u, v, w = (x.to_bytes().resized(ELEMENT) for x in wrap(H(*U)))
        return u + v + w, ~(is_identity | u.is_zero())

    @formula
    def exchange(self, secret: Bytes32, base: Wrapped) -> tuple[Bytes48, Bit]:
        return self.encode(self._multiple(secret, base))

    @formula
    def core_dh_public(self, secret: Bytes32) -> tuple[Bytes48, Bit]:
        u, v, w = map(Fe.of, self.curve.generator)
        return self.exchange(secret, (u, v, w))

    @formula
    def core_dh_shared(self, secret: Bytes32, peer: Bytes48) -> tuple[Bytes48, Bit]:
        u, v, w = elements(peer)
        # One zero among u, v, w is off the surface. More unwrap to all zeros, which the
        # ladder turns into the identity or all zeros, and `encode` refuses those.
        is_valid = self.kummer.on_surface(unwrap((u, v, w)))
        shared, is_usable = self.exchange(secret, (u, v, w))
        return shared, is_valid & is_usable


class TabledExchange(Exchange):
    """Key exchange that takes public keys from the comb."""

    def __init__(
        self, curve: Curve, kummer: Kummer, jacobian: Jacobian, fixed_base: JacobianComb
    ) -> None:
        super().__init__(curve, kummer)
        self.jacobian, self.fixed_base = jacobian, fixed_base

    @formula
    def core_dh_public(self, secret: Bytes32) -> tuple[Bytes48, Bit]:
        P = self.fixed_base.secret_comb(self.cleared(secret)[0])
        return self.encode(H(*self.jacobian.project_sum(P)))
