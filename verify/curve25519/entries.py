"""Proves what each entry of curve25519 computes, from the entry's own graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from sympy import isprime

from kummergen.base.errors import CheckError
from kummergen.formulas.curve25519 import edwards, montgomery
from kummergen.formulas.curve25519.scalars import reduce_wide
from kummergen.formulas.curve25519.scheme import Standards
from kummergen.formulas.curve25519.short import ShortEd25519
from kummergen.ir.graph import FE, Graph
from kummergen.language.scheme import Finding, Scheme, Transform
from kummergen.verify.composition import (
    CompositionError,
    Coordinates,
    EntryProof,
    Form,
    Multiple,
    Quantity,
)
from kummergen.verify.curve25519 import cases, model, short
from kummergen.verify.curve25519.contracts import ENCODED, CurveProof, U
from kummergen.verify.curve25519.model import BASE, NEUTRAL, TORSION, A, D, L, P
from kummergen.verify.symbolic.claims import EXACT, Claim
from kummergen.verify.symbolic.hashes import prove_hash, sha2

VOID = Form("a point with X = 0 or Z = 0", 2)


class StandardProof(CurveProof):
    """A proof that knows the tables of these formulas."""

    def __init__(self, formulas: Standards, entry: Graph) -> None:
        super().__init__(entry)
        self.formulas = formulas
        self.replace(reduce_wide, lambda x: self.numbers.divmod(x, L)[1])
        for user in (formulas.ed25519, formulas.pinned_key):
            if user and user.base:
                self.tabulated(BASE, user.base.comb, self.B)
        if isinstance(formulas.ed25519, ShortEd25519):
            short.set_contracts(self, formulas.ed25519)

    def low_bits(self, string: Quantity) -> Quantity:
        """Returns the string without the top one of its 256 bits."""
        return self.numbers.from_bits([*self.numbers.bits(string)[:255], Quantity.of(0)])

    def clamped(self, secret: Quantity) -> Quantity:
        zero, one = Quantity.of(0), Quantity.of(1)
        return self.numbers.from_bits([*[zero] * 3, *self.numbers.bits(secret)[3:254], one, zero])

    def require_u(self, u: Quantity, secret: Quantity, point: Multiple, order: int) -> None:
        (found,), k = self.scalars(self.points.read(U, [u]), point), self.clamped(secret)
        self.require_congruent(found, k, -k, modulus=order)


def _dh_public(proof: StandardProof) -> Iterator[Finding]:
    with proof.claiming("gives the u of [k]B, for the clamped secret k") as finding:
        proof.require_u(proof.execute()[0], proof.inputs[0], proof.B, L)
    yield finding


def _dh_shared(proof: StandardProof) -> Iterator[Finding]:
    with proof.claiming("gives the u of [k]peer if the peer's is not 0, and refuses 0") as finding:
        secret, peer = proof.inputs[0], proof.points.base()
        proof.points.know(U, [proof.element(proof.low_bits(proof.inputs[1]))], peer)
        string, verdict = proof.execute()
        proof.require_u(proof.decoded(string), secret, peer, 0)
        proof.require_verdict(verdict, [~proof.numbers.less(string, 1)])
    yield finding
    for zero in (0, P, 2**255, 2**255 + P):
        case = EntryProof(proof.entry)
        with case.claiming("gives zeros and refuses them if the peer's u is 0") as finding:
            case.inputs[1] = Quantity.of(zero)
            _follow_zero(case)
            if any(output != 0 for output in case.execute()):
                raise CompositionError("it may be accepted")
    yield finding


def _follow_zero(proof: EntryProof) -> None:
    """Sets the contracts for u = 0. By the identities, u divides a sum's Z, and XZ a double's."""
    points = proof.points
    points.know(VOID, (1, -1), points.identity)

    def xadd(P: Coordinates, Q: Coordinates, u: Quantity) -> Coordinates:
        if u != 0:
            raise CompositionError("u is not 0")
        return points.write(VOID, points.identity)

    def to_u(P: Coordinates) -> int:
        points.read(VOID, P)
        return 0

    proof.replace(montgomery.xdbl, lambda P: points.write(VOID, points.read(VOID, P)))
    proof.replace(montgomery.xadd, xadd)
    proof.replace(montgomery.to_u, to_u)


def _dh_pinned(proof: StandardProof) -> Iterator[Finding]:
    pinned = proof.formulas.pinned_peer
    assert pinned
    u = model.number(pinned.key) % 2**255
    peer, named = model.decode((u - 1) * pow(u + 1, -1, P) % P), proof.points.base()
    assert peer
    proof.tabulated(peer.times(8 * pow(8, -1, L)), pinned.peer.comb, named)
    with proof.claiming("gives the u of [k]Q, for the peer's part Q of order L") as finding:
        proof.require_u(proof.execute()[0], proof.inputs[0], named, L)
    yield finding


def _public_key(proof: StandardProof) -> Iterator[Finding]:
    with proof.claiming("gives [s]B, for the clamped half s") as finding:
        point = proof.points.read(ENCODED, proof.execute())
        proof.require_multiple(point, {proof.B: proof.clamped(proof.inputs[0])}, L)
    yield finding


def _commit(proof: StandardProof) -> Iterator[Finding]:
    with proof.claiming("gives [r]B and r, the digest modulo L") as finding:
        (digest,), (string, r) = proof.inputs, proof.execute()
        proof.require_residue(r, digest, L)
        proof.require_multiple(proof.points.read(ENCODED, [string]), {proof.B: r}, L)
    yield finding


def _response(proof: StandardProof) -> Iterator[Finding]:
    with proof.claiming("gives r + k * s modulo L, for r < L") as finding:
        (r, digest, half), numbers = proof.inputs, proof.numbers
        proof.assume(numbers.less(r, L))
        k, s = numbers.divmod(digest, L)[1], numbers.named(proof.clamped(half))
        proof.require_residue(proof.execute()[0], r + k * s, L)
    yield finding


def _is_reduced(proof: StandardProof) -> Iterator[Finding]:
    with proof.claiming("refuses just S ≥ L") as finding:
        proof.require_verdict(proof.execute()[0], [proof.numbers.less(proof.inputs[0], L)])
    yield finding


def _decode(proof: StandardProof) -> Iterator[Finding]:
    numbers, (encoding,) = proof.numbers, proof.inputs
    y = proof.element(number := proof.low_bits(encoding))
    root, x, u, error = (proof.unknown(FE) for _ in range(4))
    top, bottom = y * y - 1, D * y * y + 1

    def inverse_root(w: Quantity) -> Quantity:
        proof.require_equal([w], top * bottom)
        return root

    def lift(*args: Quantity) -> Coordinates:
        proof.require_equal(args, y, top, bottom, root)
        return x, u, error

    proof.replace(edwards.inverse_root, inverse_root)
    proof.replace(edwards.lift, lift)
    claim = "gives the point of that y and sign, or refuses y ≥ p, no root, and small order"
    with proof.claiming(claim) as finding:
        *point, verdict = proof.execute()
        is_wrong = numbers.bits(proof.encoded(x))[0] ^ numbers.bits(encoding)[255]
        proof.require_equal(point, numbers.condition(is_wrong).choose(-x, x), y, u)
        is_small = proof.is_zero(y * (x * x + y * y))
        proof.require_verdict(verdict, [numbers.less(number, P), proof.is_zero(error), ~is_small])
    yield finding


def _require_commitment(proof: StandardProof, key: Multiple, order: int) -> None:
    """A key may have a part of small order, so k must be the residue itself."""
    S, digest, *_ = proof.inputs
    proof.assume(proof.numbers.less(S, L))
    of_base, of_key = proof.scalars(proof.points.read(ENCODED, proof.execute()), proof.B, key)
    proof.require_congruent(of_base, S, modulus=L)
    proof.require_congruent(of_key, -proof.numbers.divmod(digest, L)[1], modulus=order)


def _commitment(proof: StandardProof) -> Iterator[Finding]:
    with proof.claiming("gives [S]B - [k]A for S < L, with k the digest modulo L") as finding:
        _require_commitment(proof, proof.point(*proof.inputs[2:]), 0)
    yield finding


def _pinned_commitment(proof: StandardProof) -> Iterator[Finding]:
    pinned = proof.formulas.pinned_key
    assert pinned
    key, named = model.decode_key(model.number(pinned.key)), proof.points.base()
    with proof.claiming("gives [S]B - [k]A for S < L, and the pinned A of order L") as finding:
        if key is None or key.times(L) != NEUTRAL:
            raise CompositionError("the key has another order")
        proof.tabulated(key.times(-1), pinned.negated.comb, -named)
        _require_commitment(proof, named, L)
    yield finding


def _constant(proof: StandardProof, claim: str, value: int) -> Iterator[Finding]:
    with proof.claiming(claim) as finding:
        proof.require_congruent(proof.execute()[0], value, modulus=0)
    yield finding


def _pinned_key(proof: StandardProof) -> Iterator[Finding]:
    assert proof.formulas.pinned_key
    return _constant(proof, "gives the pinned key", model.number(proof.formulas.pinned_key.key))


def _sha512_block(proof: StandardProof) -> Iterator[Finding]:
    yield prove_hash(proof.entry.name, proof.entry, sha2)


PROOFS: dict[str, Callable[[StandardProof], Iterator[Finding]]] = {
    "core_dh_public": _dh_public,
    "core_dh_shared": _dh_shared,
    "core_dh_pinned": _dh_pinned,
    "core_public_key": _public_key,
    "core_commit": _commit,
    "core_response": _response,
    "core_is_reduced": _is_reduced,
    "core_decode": _decode,
    "core_commitment": _commitment,
    "core_shorten": short.prove_shorten,
    "core_short_equation": short.prove_equation,
    "core_pinned_key": _pinned_key,
    "core_pinned_commitment": _pinned_commitment,
    "core_sha512_start": lambda proof: _constant(proof, "gives H(0)", cases.INITIAL_STATE),
    "core_sha512_block": _sha512_block,
}


@cache
def _prove(formulas: Standards, entry: Graph) -> list[Finding]:
    if entry.name not in PROOFS:
        raise CheckError(f"the entry {entry.name} has no proof of composition")
    return list(PROOFS[entry.name](StandardProof(formulas, entry)))


def _encoding() -> Finding:
    proof = EntryProof(edwards.encode.trace(P))
    x, y = proof.unknown(FE), proof.unknown(FE)

    def affine(point: Coordinates) -> Coordinates:
        proof.require_equal(point, *proof.inputs)
        return x, y

    proof.replace(edwards.affine, affine)
    with proof.claiming("gives y, with the low bit of x on top") as finding:
        sign = proof.numbers.bits(proof.encoded(x))[0]
        proof.require_congruent(proof.execute()[0], proof.encoded(y) + sign * 2**255, modulus=0)
    return finding


def _reduction() -> Finding:
    proof = EntryProof(reduce_wide.trace(P))
    with proof.claiming("gives its input modulo L") as finding:
        proof.require_residue(proof.execute()[0], proof.inputs[0], L)
    return finding


@cache
def _groundwork() -> list[Finding]:
    """Proves what the contracts rest on, besides the identities."""

    def is_square(x: int) -> bool:
        return pow(x, (P - 1) // 2, P) == 1

    def has_order(point: model.EdwardsPoint, order: int, factor: int) -> bool:
        return point.times(order) == NEUTRAL != point.times(order // factor)

    facts = {
        "-1 is a square, and d and A^2 - 4 are not": lambda: (
            is_square(-1) and not is_square(D) and not is_square(A * A - 4)
        ),
        # By Hasse's bound, the number of points is then 8L.
        "B has the prime order L, and a point has order 8": lambda: (
            isprime(L) and has_order(BASE, L, L) and has_order(TORSION, 8, 2)
        ),
        "each point of small order has xy(x^2 + y^2) = 0": lambda: all(
            x * y * (x * x + y * y) % P == 0 for x, y in cases.SMALL
        ),
    }
    return [
        *(Claim("the curve", fact, EXACT, holds).check() for fact, holds in facts.items()),
        _encoding(),
        _reduction(),
    ]


def prove_entries(formulas: Standards, scheme: Scheme, transform: Transform) -> list[Finding]:
    """Proves the entries as written. The compiler shows that the passes keep their meaning."""
    found = [*_groundwork(), *(each for entry in scheme.graphs for each in _prove(formulas, entry))]
    is_short = any(entry.name == "core_short_equation" for entry in scheme.graphs)
    return [*found, short.prove_joint_multiple()] if is_short else found
