"""The checks of μKummer's point formulas, constants and tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from kummergen.formulas.mukummer.curve import Curve
from kummergen.formulas.mukummer.exchange import TabledExchange
from kummergen.formulas.mukummer.scheme import Protocols
from kummergen.formulas.mukummer.split import MULTIPLES, SplitBase, SplitExchange
from kummergen.language import PINNED_VERIFY, Finding, Scheme, Transform
from kummergen.verify.genus2.combs import table_claim
from kummergen.verify.genus2.compression import prove_compression, prove_wrapping
from kummergen.verify.genus2.definitions import unwrap
from kummergen.verify.genus2.gaudry_schost import Divisor
from kummergen.verify.genus2.jacobian import (
    check_curve,
    jacobian_identities,
    quick_identities,
    sum_identities,
)
from kummergen.verify.genus2.surface import surface_identities
from kummergen.verify.mukummer.blinded import blinding_identities, prove_checks
from kummergen.verify.mukummer.cases import model_surface
from kummergen.verify.symbolic.claims import EXACT, Claim
from kummergen.verify.symbolic.identities import check_identities


def _is_same(P: Sequence[int], Q: Sequence[int], prime: int) -> bool:
    """Tests for one projective point, with no zero coordinate."""
    return all(x * y % prime and (x * Q[0] - y * P[0]) % prime == 0 for x, y in zip(P, Q))


def generator_claim(curve: Curve) -> Claim:
    def holds() -> bool:
        model, G = model_surface(curve), unwrap(curve.generator)
        pairs = [(G, G), (curve.surface.theta, model.multiply(curve.order, G))]
        if curve.jacobian_generator:
            pairs.append((G, Divisor.of(*curve.jacobian_generator).project()))
        return model.contains(G) and all(_is_same(P, Q, curve.prime) for P, Q in pairs)

    statement = "the generator is on the surface and has order N, in each of its forms"
    return Claim("constants", statement, EXACT, holds)


def differences_claim(curve: Curve, base: SplitBase) -> Claim:
    def holds() -> bool:
        model, G = model_surface(curve), unwrap(curve.generator)
        pairs = zip(MULTIPLES, base.differences, strict=True)
        return all(_is_same(model.multiply(k, G), unwrap(P), curve.prime) for k, P in pairs)

    statement = "each difference is its multiple of the generator, with no zero"
    return Claim("base_chain", statement, EXACT, holds)


@cache
def _check_constants(formulas: Protocols) -> list[Finding]:
    curve, exchange = formulas.curve, formulas.exchange
    claims = [generator_claim(curve)]
    if isinstance(exchange, TabledExchange):
        G = Divisor.of(*curve.jacobian_generator)
        claims.append(table_claim(exchange.fixed_base, Divisor, G))
    if isinstance(exchange, SplitExchange):
        claims.append(differences_claim(curve, exchange.base))
    findings = [claim.check() for claim in claims]
    return findings + (check_curve(curve.rosenhain) if curve.rosenhain else [])


def check_formulas(formulas: Protocols, scheme: Scheme, transform: Transform) -> list[Finding]:
    """Checks the formulas that the scheme's features use, as written and after `transform`."""
    kummer, signatures, chosen = formulas.exchange.kummer, formulas.signatures, set(scheme.chosen)
    identities, findings = [*surface_identities(kummer)], [*_check_constants(formulas)]
    others = list[Iterator[Finding]]()  # these run after the identities, which say more
    has_pins = formulas.pinned_key or formulas.pinned_peer
    has_comb = has_pins or isinstance(formulas.exchange, TabledExchange)
    signs = chosen & {"sign", "verify", "blinded", PINNED_VERIFY}
    if signatures and (signs or has_comb):
        identities += jacobian_identities(signatures.jacobian)
    if signatures and has_comb:
        identities += sum_identities(signatures.jacobian)
    if signatures and signs:
        others.append(prove_compression(signatures.decompression, transform))
    if signatures and signatures.is_quick and "verify" in chosen:
        identities += quick_identities(signatures.jacobian)
        others.append(prove_wrapping(signatures.decompression))
    if formulas.blinding and "blinded" in chosen:
        identities += blinding_identities(formulas.blinding)
        others.append(prove_checks(formulas.blinding))
    findings += check_identities(identities, scheme.prime, transform)
    return findings + [finding for proofs in others for finding in proofs]
