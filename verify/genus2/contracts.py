"""What the genus-2 point formulas do to multiples of a point.

Behind each contract stand the identities of the formula of that name.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from kummergen.formulas.genus2 import projective
from kummergen.formulas.genus2.compression import compress
from kummergen.formulas.genus2.jacobian import Jacobian
from kummergen.formulas.genus2.kummer import Kummer, wrap
from kummergen.formulas.genus2.lean import lean_add
from kummergen.ir.graph import FE
from kummergen.language import Formula
from kummergen.verify.composition import (
    CompositionError,
    Conversion,
    Coordinates,
    EntryProof,
    Form,
    Multiple,
    Quantity,
)
from kummergen.verify.genus2.definitions import H, shift, unwrap

PLAIN = Form("a point of the surface", 4)
TRANSFORMED = Form("a transformed point of the surface", 4)
WRAPPED = Form("a wrapped point", 3)
MUMFORD = Form("a point of the Jacobian", 4)
SHIFTED = Form("a point of the Jacobian without an X^4 term", 4)
SUM = Form("a running sum", len(projective.Sum._fields))  # or a failed one
COMPRESSED = Form("a compressed point", length=32)


def conversions(shifted_by: int = 0) -> list[Conversion]:
    return [
        Conversion(WRAPPED, PLAIN, lambda *P: unwrap(P)),
        Conversion(PLAIN, TRANSFORMED, lambda *P: H(P)),
        Conversion(TRANSFORMED, PLAIN, lambda *P: H(P)),
        Conversion(SHIFTED, SHIFTED, lambda q, r, s, t: (q, r, -s, -t), factor=-1),
        Conversion(SHIFTED, SUM, lambda *P: (*P, 1, 1, 1, 0)),
        Conversion(SHIFTED, MUMFORD, lambda *P: shift(P, -shifted_by)),
        Conversion(MUMFORD, MUMFORD, lambda q, r, s, t: (q, r, -s, -t), factor=-1),
    ]


class SurfaceContracts:
    """A wrapped point has no zero coordinate, so no addition with it has an exceptional case."""

    def __init__(self, proof: EntryProof, kummer: Kummer) -> None:
        self.proof, self.points = proof, proof.points
        self.wrapped: list[Multiple] = []  # the results of `wrap`, in order
        self.void_if: dict[Coordinates, Quantity] = {}  # bits that make it the identity, or zeros
        self.points.know(TRANSFORMED, kummer.surface.dual, self.points.identity)
        for formula in (kummer.xdbl, kummer.xadd, kummer.xdbladd, wrap):
            proof.replace(formula, getattr(self, formula.name))
        proof.replace(kummer.on_surface, self.on_surface)
        proof.replace(kummer.is_identity, self.is_identity)

    def xdbl(self, U: Coordinates) -> Coordinates:
        return self.points.write(TRANSFORMED, self.points.read(TRANSFORMED, U).times(2))

    def xadd(self, U: Coordinates, V: Coordinates, difference: Coordinates) -> Coordinates:
        P, Q = (self.points.read(TRANSFORMED, each) for each in (U, V))
        total = self.points.differential_sum(P, Q, self.points.read(WRAPPED, difference))
        return self.points.write(TRANSFORMED, total)

    def xdbladd(
        self, bit: Quantity, U: Coordinates, V: Coordinates, difference: Coordinates
    ) -> Sequence[Coordinates]:
        chosen = self.points.choose(bit, *(self.points.read(TRANSFORMED, X) for X in (V, U)))
        return self.points.write(TRANSFORMED, chosen.times(2)), self.xadd(U, V, difference)

    def wrap(self, P: Coordinates) -> Coordinates:
        result = tuple(self.proof.unknown(FE) for _ in range(WRAPPED.size))
        self.wrapped.append(self.points.read(PLAIN, P).only_if(~self.proof.is_zero(result[0])))
        self.points.know(WRAPPED, result, self.wrapped[-1])
        return result

    def on_surface(self, P: Sequence[Any]) -> Quantity:
        return self.proof.numbers.flag("on the surface", *(x % self.proof.prime for x in P))

    def is_identity(self, U: Coordinates) -> Quantity:
        return self.is_trivial(self.points.read(TRANSFORMED, U)) | self.void_if.get(U, 0)

    def is_trivial(self, point: Multiple) -> Quantity:
        return self.proof.numbers.flag("the identity", point.value)


def _flagged(proof: EntryProof, form: Form, point: Multiple) -> tuple[Coordinates, Quantity]:
    """Returns the result of a formula that divides, and its flag `failed`."""
    failed = proof.numbers.fresh(1)
    return proof.points.write(form, point.only_if(~failed)), failed


def add_jacobian_contracts(proof: EntryProof, jacobian: Jacobian) -> None:
    read, write = proof.points.read, proof.points.write

    def recover(P: Coordinates, U: Coordinates, V: Coordinates) -> tuple[Coordinates, Quantity]:
        points = read(MUMFORD, P), read(TRANSFORMED, U), read(TRANSFORMED, V)
        return _flagged(proof, MUMFORD, proof.points.recovered(*points))

    proof.replace(jacobian.project, lambda P: write(PLAIN, read(MUMFORD, P)))
    proof.replace(jacobian.recover, recover)
    proof.replace(
        jacobian.add, lambda P, Q: _flagged(proof, MUMFORD, read(MUMFORD, P) + read(MUMFORD, Q))
    )
    proof.replace(compress, lambda P: write(COMPRESSED, read(MUMFORD, P)))


def add_law_contracts(proof: EntryProof, double: Formula[..., Any]) -> None:
    """A running sum that fails stays failed, so only its last use has a flag."""
    read, write = proof.points.read, proof.points.write
    proof.replace(double, lambda P: write(SUM, read(SUM, P).times(2)))
    proof.replace(projective.mixed_add, lambda P, Q: write(SUM, read(SUM, P) + read(SHIFTED, Q)))
    proof.replace(projective.normalize, lambda P: _flagged(proof, SHIFTED, read(SUM, P)))


def add_quick_contracts(proof: EntryProof, jacobian: Jacobian) -> None:
    """Adds those of the formulas on running sums that only μKummer's quick builds have."""
    points, read, write = proof.points, proof.points.read, proof.points.write
    z_at = projective.Sum._fields.index("z")

    def lean(running: Sequence[Any], entry: Coordinates) -> tuple[Coordinates, Quantity]:
        P, zz = running
        if (zz - P[z_at] * P[z_at]) % proof.prime != 0:
            raise CompositionError("the square of z is not that of its sum")
        total = write(SUM, read(SUM, P) + read(SHIFTED, entry))
        return total, total[z_at] * total[z_at]

    def recover_sum(P: Coordinates, U: Coordinates, V: Coordinates) -> Coordinates:
        ends = read(TRANSFORMED, U), read(TRANSFORMED, V)
        return write(SUM, points.recovered(read(MUMFORD, P), *ends))

    def negate_sum_if(bit: Quantity, P: Coordinates) -> Coordinates:
        return write(SUM, points.choose(bit, -read(SUM, P), read(SUM, P)))

    proof.replace(lean_add, lean)
    proof.replace(jacobian.recover_sum, recover_sum)
    proof.replace(projective.negate_sum_if, negate_sum_if)
    proof.replace(jacobian.shifted.add_sums, lambda P, Q: write(SUM, read(SUM, P) + read(SUM, Q)))
