"""The secret offset that keeps a chosen point from steering a running sum into a refusal.

The group law fails on a few special points, such as those with a linear u. Given one of them, R,
a peer can send [1/a]R. A plain running sum then fails just when the scalar starts with the digits
of a, which tells the peer those digits. So the sum starts at [r]G instead of the identity, after
Mamiya, Miyaji and Morimoto. The number r is mixed from the scalars and the points, so the peer
cannot predict it, and one last addition takes out what [r]G has grown to.
"""

from __future__ import annotations

from hashlib import shake_128
from typing import Annotated

from kummergen.formulas.genus2.comb import CombTerm, JacobianComb
from kummergen.formulas.genus2.projective import Mumford, Sum, normalize
from kummergen.formulas.genus2.shifted import Affine, ShiftedCurve
from kummergen.language import Bit, Bytes, Bytes16, Bytes32, Comb, Index, formula, loop

COMB = Comb(teeth=5, tables=1, rows=13)  # reads 65 bits of r, of which the lowest counts as set
INITIAL_STATE = shake_128(b"kummergen offset").digest(16)


@formula
def absorb(state: Bytes16, k: Bytes32, P: Mumford) -> Bytes16:
    """Mixes a scalar and a point into the state.

    Each word is followed by a squaring, so r is no simple function of a short or sparse scalar.
    The result is never shown, so it need not be a cryptographic hash.
    """
    x = state.to_fe()
    for word in (k[:16].to_fe(), k[16:].to_fe(), *P):
        x = (x + word) ** 2
    return x.to_bytes().resized(16)


def offset_scalar(*products: tuple[Bytes, Mumford]) -> Bytes:
    state = Bytes.of(INITIAL_STATE)
    for k, P in products:
        state = absorb(state, k, P)
    return state


class Offset:
    """The offset for a running sum that is multiplied by `growth` on its way.

    Its combs cannot meet equal or opposite points, since r is much shorter than the order.
    """

    def __init__(self, curve: ShiftedCurve, generator: Affine, growth: int) -> None:
        self.law, self.growth, G = curve.law, growth, curve.known(generator)
        bases = G, curve.affine.negate(curve.affine.multiple(growth, G))
        self.comb = JacobianComb("offset", curve, [CombTerm(COMB, {0: P}) for P in bases])

    @formula(name="offset_multiple")
    def _multiple(self, r: Bytes16, table: Annotated[Index, 2]) -> Sum:
        law, digits, entries = self.law, COMB.recode(r), self.comb.tables[table]

        def step(P: Sum, row: Index) -> Sum:
            total: Sum = law.add_entry(law.double(P), digits[0, row], entries)
            return total

        top = COMB.rows - 1
        first: Sum = law.start(law.signed_entry(digits[0, top], entries))
        return loop(range(top - 1, -1, -1), first, step)

    def start(self, r: Bytes) -> Sum:
        """Gives [r]G."""
        return self._multiple(r, Index.of(0))

    def end(self, r: Bytes) -> tuple[Mumford, Bit]:
        """Gives -[growth * r]G, and whether that failed."""
        return normalize(self._multiple(r, Index.of(1)))
