"""Proves what each of μKummer's entries computes, from the entry's own graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from kummergen.base.errors import CheckError
from kummergen.formulas.common import SHAKE128, SHAKE128_BLOCKS
from kummergen.formulas.genus2 import kummer as surface_formulas
from kummergen.formulas.genus2.kummer import Kummer
from kummergen.formulas.mukummer.scheme import Protocols
from kummergen.ir.graph import Graph
from kummergen.language.scheme import Finding, Scheme, Transform
from kummergen.verify.composition import (
    CompositionError,
    Coordinates,
    Form,
    Multiple,
    Quantity,
)
from kummergen.verify.genus2.contracts import COMPRESSED, MUMFORD, PLAIN
from kummergen.verify.mukummer.blinded import BLINDED_PROOFS
from kummergen.verify.mukummer.proof import HALF, KummerProof

VOID = Form("the identity, or all zeros", 4)


def _dh_public(proof: KummerProof) -> Iterator[Finding]:
    with proof.claiming("gives ±[secret]G, or refuses the identity or a zero") as finding:
        (secret,), (k,) = proof.inputs, proof.scalars(proof.exchanged(*proof.execute()), proof.G)
        proof.require_congruent(k, secret, -secret, modulus=proof.curve.order)
    yield finding


def _dh_shared(proof: KummerProof) -> Iterator[Finding]:
    claim = "gives ±[k]peer for the secret's cleared scalar k, and each refusal reaches the result"
    with proof.claiming(claim) as finding:
        peer = proof.peer(1)
        (k,) = proof.scalars(proof.exchanged(*proof.execute(), *peer.provided), peer)
        proof.require_cleared(k, proof.inputs[0])
    yield finding
    # With just one zero the peer is off the surface, which is among the refusals above.
    case = KummerProof(proof.formulas, proof.entry)
    with case.claiming("refuses a peer with two or three zeros") as finding:
        _follow_zeros(case, proof.formulas.exchange.kummer)
        case.require(~case.execute()[1], "it may be accepted")
    yield finding


def _follow_zeros(proof: KummerProof, kummer: Kummer) -> None:
    """Such a peer unwraps to all zeros. Every sum is then zeros, and every double is void."""
    points, zeros = proof.points, (0,) * VOID.size
    peer = tuple(map(proof.element, proof.any_parts(1)))
    for coordinates in (zeros, kummer.surface.dual):
        points.know(VOID, coordinates, points.identity)

    def unwrap(wrapped: Coordinates) -> Any:
        if wrapped != peer:
            raise CompositionError("it is not given the peer")
        return zeros

    def xdbl(U: Coordinates) -> Coordinates:
        return points.write(VOID, points.read(VOID, U))

    def xdbladd(bit: Quantity, U: Coordinates, V: Coordinates, difference: Coordinates) -> Any:
        if zeros != V:
            raise CompositionError("the last sum is not all zeros")
        return xdbl(U), zeros

    def is_identity(U: Coordinates) -> int:
        points.read(VOID, U)
        return 1

    proof.contracts = {}
    proof.replace(surface_formulas.unwrap, unwrap)
    for contract in (xdbl, xdbladd, is_identity):
        proof.replace(getattr(kummer, contract.__name__), contract)


def _base(proof: KummerProof) -> Iterator[Finding]:
    with proof.claiming("gives [k]G for k < N, or refuses a division by zero") as finding:
        (k,), order = proof.inputs, proof.curve.order
        proof.assume(proof.numbers.less(k, order))
        string, verdict = proof.execute()
        point = proof.points.read(COMPRESSED, [string])
        proof.require_verdict(verdict, [*point.provided])
        proof.require_multiple(point, {proof.G: k}, order)
    yield finding


def _key_point(proof: KummerProof, number: int) -> Multiple:
    """Returns the point that the key in that input decodes to, if it does."""
    numbers, halves, Q = proof.numbers, proof.any_parts(number), proof.points.base()
    spare_bits, integers = zip(*(numbers.divide(half, HALF - 1) for half in halves))
    no_root = numbers.fresh(1)
    Q = Q.only_if(~no_root, *(numbers.less(x, proof.prime) for x in integers))

    def lift(*args: Quantity) -> tuple[Coordinates, Quantity]:
        for found, wanted in zip(args, (*integers, *spare_bits), strict=True):
            proof.require_congruent(
                found, wanted, modulus=proof.prime, otherwise="the key is read wrongly"
            )
        return proof.points.write(MUMFORD, Q), no_root

    def lift_wrapped(*args: Quantity) -> tuple[Sequence[Coordinates], Quantity]:
        (P, failed), image = lift(*args), proof.points.write(PLAIN, Q)
        return (P, image, proof.surface.wrap(image)), failed

    assert proof.formulas.signatures
    proof.replace(proof.formulas.signatures.decompression.lift, lift)
    proof.replace(proof.formulas.signatures.decompression.lift_wrapped, lift_wrapped)
    return Q


def _commitment(proof: KummerProof) -> Iterator[Finding]:
    order, (s, h, _) = proof.curve.order, proof.inputs
    claim = "gives [s]G + [h]Q for s < N, or refuses a bad key or a division by zero"
    with proof.claiming(claim) as finding:
        proof.assume(proof.numbers.less(s, order))
        Q = _key_point(proof, 2)
        string, verdict, is_usable = proof.execute()
        T = proof.points.read(COMPRESSED, [string])
        key = next((P for P in proof.surface.wrapped if P.value == Q.value), Q)
        proof.require_verdict(is_usable, [*key.provided])
        proof.require_verdict(verdict, [*T.provided])
        of_G, of_Q = proof.scalars(T, proof.G, Q)
        proof.require_congruent(of_G, s, modulus=order)
        proof.require_congruent(of_Q, h, modulus=0)
    yield finding
    case = KummerProof(proof.formulas, proof.entry)
    with case.claiming("refuses s ≥ N") as finding:
        case.assume(~case.numbers.less(case.inputs[0], order))
        case.forget_points()
        case.require(~case.execute()[1], "it may be accepted")
    yield finding


def _key_scalar(proof: KummerProof) -> Iterator[Finding]:
    with proof.claiming("gives the cofactor times its input, modulo N") as finding:
        (wide,), (d,) = proof.inputs, proof.execute()
        proof.require_residue(d, proof.curve.cofactor * wide, proof.curve.order)
    yield finding


def _nonce(proof: KummerProof) -> Iterator[Finding]:
    with proof.claiming("gives the digest modulo N") as finding:
        (digest,), (r,) = proof.inputs, proof.execute()
        proof.require_residue(r, digest, proof.curve.order)
    yield finding


def _response(proof: KummerProof) -> Iterator[Finding]:
    with proof.claiming("gives r - h * d modulo N, for r < N") as finding:
        r, h, d = proof.inputs
        proof.assume(proof.numbers.less(r, proof.curve.order))
        proof.require_residue(proof.execute()[0], r - h * d, proof.curve.order)
    yield finding


PROOFS: dict[str, Callable[[KummerProof], Iterator[Finding]]] = {
    "core_dh_public": _dh_public,
    "core_dh_shared": _dh_shared,
    "core_key_scalar": _key_scalar,
    "core_nonce": _nonce,
    "core_base": _base,
    "core_response": _response,
    "core_commitment": _commitment,
    **BLINDED_PROOFS,
}


@cache
def _prove(formulas: Protocols, entry: Graph) -> list[Finding]:
    if entry.name not in PROOFS:
        raise CheckError(f"the entry {entry.name} has no proof of composition")
    return list(PROOFS[entry.name](KummerProof(formulas, entry)))


def prove_entries(formulas: Protocols, scheme: Scheme, transform: Transform) -> list[Finding]:
    """Proves the entries as written. The compiler shows that the passes keep their meaning."""
    pinned = (
        formulas.pinned_key and formulas.pinned_key.core_pinned_commitment,
        formulas.pinned_peer and formulas.pinned_peer.core_dh_pinned,
    )  # see pinned.py
    hashes = *SHAKE128.entries, *SHAKE128_BLOCKS.entries
    own = (entry for entry in scheme.entries if entry not in (*pinned, *hashes))
    graphs = [entry.trace(scheme.prime) for entry in own]
    return [finding for entry in graphs for finding in _prove(formulas, entry)]
