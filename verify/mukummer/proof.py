"""The common base of the proofs of μKummer's entries."""

from __future__ import annotations

from typing import Any

from kummergen.formulas.genus2.comb import JacobianComb
from kummergen.formulas.genus2.kummer import ELEMENT
from kummergen.formulas.genus2.lean import lean_add
from kummergen.formulas.genus2.projective import mixed_add
from kummergen.formulas.mukummer.exchange import TabledExchange
from kummergen.formulas.mukummer.scheme import Protocols
from kummergen.formulas.mukummer.split import MULTIPLES, SplitExchange
from kummergen.ir.graph import Graph, byte_string, reachable, wire_length
from kummergen.verify.composition import Coordinates, EntryProof, Multiple, Quantity
from kummergen.verify.genus2.chain import add_chain_contracts
from kummergen.verify.genus2.combs import know_tables
from kummergen.verify.genus2.contracts import (
    MUMFORD,
    PLAIN,
    SHIFTED,
    SUM,
    WRAPPED,
    SurfaceContracts,
    add_jacobian_contracts,
    add_law_contracts,
    add_quick_contracts,
    conversions,
)
from kummergen.verify.genus2.definitions import H, unwrap
from kummergen.verify.mukummer.cases import model_surface

HALF = 8 * ELEMENT


class KummerProof(EntryProof):
    """A proof that knows the scheme's contracts, its generator G, and the comb's tables."""

    def __init__(self, formulas: Protocols, entry: Graph, knows_comb: bool = True) -> None:
        self.formulas, self.curve, exchange = formulas, formulas.curve, formulas.exchange
        model = self.curve.rosenhain
        super().__init__(entry, conversions(model.shift if model else 0))
        self.surface = SurfaceContracts(self, exchange.kummer)
        self.G = self.points.base()
        self.points.know(WRAPPED, self.curve.generator, self.G)
        if isinstance(exchange, SplitExchange):
            add_chain_contracts(self, exchange.base.chain)
            # The claim `base_chain` holds the constants to these multiples.
            for k, point in zip(MULTIPLES, exchange.base.differences, strict=True):
                self.points.know(WRAPPED, point, self.G.times(k))
        if formulas.signatures:
            self.points.know(MUMFORD, self.curve.jacobian_generator, self.G)
            add_jacobian_contracts(self, formulas.signatures.jacobian)
        additions = {add.trace(self.prime) for add in (mixed_add, lean_add)}
        has_comb = knows_comb and not additions.isdisjoint(reachable([entry]))
        if has_comb and isinstance(exchange, TabledExchange):
            self.know_comb(exchange.fixed_base, self.G)

    def know_comb(self, comb: JacobianComb, *bases: Multiple) -> None:
        assert self.formulas.signatures
        add_law_contracts(self, comb.curve.double)
        add_quick_contracts(self, self.formulas.signatures.jacobian)
        self.replace(self.formulas.signatures.jacobian.project_sum, self.project_sum)
        points = self.points
        self.replace(comb.curve.shifted, lambda P: points.write(SHIFTED, points.read(MUMFORD, P)))
        know_tables(self, comb, *bases)

    def project_sum(self, P: Coordinates) -> Coordinates:
        failed = self.numbers.fresh(1)
        result: Any = self.points.write(PLAIN, self.points.read(SUM, P).only_if(~failed))
        transformed: Any = H(result)
        self.surface.void_if[tuple(x % self.prime for x in transformed)] = failed
        return tuple(result)

    def any_parts(self, number: int) -> list[Quantity]:
        """Makes that input of parts of 16 bytes, each of the pieces that `to_fe` reads it in."""
        size, count = wire_length(self.prime), self.entry.inputs[number].kind.length // ELEMENT
        pieces = [(at, byte_string(min(size, ELEMENT - at))) for at in range(0, ELEMENT, size)]
        parts = [
            Quantity.sum((1 << 8 * at, self.unknown(kind)) for at, kind in pieces)
            for _ in range(count)
        ]
        self.inputs[number] = Quantity.sum((1 << HALF * n, x) for n, x in enumerate(parts))
        return parts

    def peer(self, number: int) -> Multiple:
        """Returns the point in that input, in the case that none of its three numbers is zero."""
        wrapped: Any = [self.element(part) for part in self.any_parts(number)]
        point = self.points.base().only_if(self.surface.on_surface(unwrap(wrapped)))
        self.points.know(WRAPPED, wrapped, point)
        return point

    def exchanged(self, string: Quantity, verdict: Quantity, *checks: Quantity) -> Multiple:
        """Returns the wrapped point in an output, which is refused just when it must be."""
        parts = [self.decoded(self.numbers.field(string, HALF * n, HALF)) for n in range(3)]
        point = self.points.read(WRAPPED, parts)
        self.require_verdict(verdict, [*point.provided, ~self.surface.is_trivial(point), *checks])
        return point

    def require_cleared(self, k: Quantity, secret: Quantity) -> None:
        """Requires k to be the secret with its cofactor cleared. Only one k passes."""
        order, m, numbers = self.curve.order, model_surface(self.curve).small_exponent, self.numbers
        self.require_congruent(k, secret, *([-secret] if m == 2 else []), modulus=order)
        self.require_congruent(k, 0, modulus=m, otherwise="the scalar does not clear the cofactor")
        is_in_range = ~numbers.less(k, 0) & numbers.less(k, order if m == 2 else m * order)
        self.require(is_in_range, "the scalar may not be reduced")
