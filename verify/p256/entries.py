"""What each entry computes, proved of the entry's own graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from sympy import isprime

from kummergen.base.errors import CheckError
from kummergen.formulas.p256 import entries, keys, points, projective, scalars
from kummergen.formulas.p256.multiples import FixedPoint
from kummergen.formulas.p256.scheme import Formulas
from kummergen.ir import ops
from kummergen.ir.graph import FE, Graph, Kind, Op, byte_string
from kummergen.language.scheme import Finding, Scheme
from kummergen.verify.composition import (
    CompositionError,
    Conversion,
    Coordinates,
    EntryProof,
    Form,
    Multiple,
    Quantity,
)
from kummergen.verify.p256 import model
from kummergen.verify.p256.answers import P256Answers
from kummergen.verify.p256.cases import zero_keys
from kummergen.verify.p256.division import prove_division
from kummergen.verify.p256.model import BASE, B, N, P, Point
from kummergen.verify.p256.multiples import (
    AFFINE,
    JACOBIAN,
    prove_comb,
    prove_complete_addition,
    prove_windows,
)
from kummergen.verify.symbolic.claims import EXACT, Claim

X = Form("the x of a point, in big-endian bytes", length=32)
Y = Form("the y of a point, in big-endian bytes", length=32)
PROJECTIVE = Form("a point in projective coordinates", 3)
STRING, REVERSE = byte_string(32), ops.Reverse(32)


class BigEndianProof(EntryProof):
    """Its claims speak of big-endian numbers, so all it needs of a reversal is that it undoes
    itself."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph, [Conversion(AFFINE, PROJECTIVE, lambda x, w: (2 * x, w, 2))])
        self._turned: dict[Quantity, Quantity] = {}

    def turned(self, string: Quantity) -> Quantity:
        if string not in self._turned:
            other = self._turned[string] = self.unknown(STRING)
            self._turned[other] = string
        return self._turned[string]

    def apply(self, op: Op, args: Sequence[Quantity], kinds: Sequence[Kind]) -> Sequence[Quantity]:
        if op == REVERSE:
            return [self.turned(args[0])]
        if op == ops.Slice(0, 32) and self.numbers.word(args[0]).high < 2**256:
            return args
        return super().apply(op, args, kinds)

    def is_scalar(self, k: Quantity) -> list[Quantity]:
        return [self.numbers.less(k, N), ~self.numbers.less(k, 1)]

    def product(self, a: Quantity, b: Quantity) -> Quantity:
        return self.numbers.divmod(self.numbers.named(a) * self.numbers.named(b), N)[1]


class CurveProof(BigEndianProof):
    """A proof with a contract for each routine on points. It proves those of multiples when they
    are used, and keeps the findings in `lemmas`."""

    def __init__(self, chosen: Formulas, pins: P256Answers, entry: Graph) -> None:
        super().__init__(entry)
        read, write = self.points.read, self.points.write
        self.lemmas: list[Finding] = []
        self.keys: dict[Coordinates, tuple[Multiple, Quantity]] = {}
        self.G, self.pinned = self.points.base(), self.points.base()
        self.points.know(AFFINE, (BASE[0], 2 * BASE[1]), self.G)
        for routine in (chosen.curve.windowed.multiple, chosen.curve.windowed.public_multiple):
            self.replace(routine, partial(self._by_windows, routine.trace(P)))
        if chosen.curve.base:
            self._know_comb(chosen.curve.base, BASE, self.G)
        if chosen.pinned_key and entry.name == "core_verify_pinned":
            self._know_comb(chosen.pinned_key.base, BASE, self.G)
            self._know_comb(chosen.pinned_key.key, model.pair(pins.key), self.pinned)
        if chosen.pinned_peer and entry.name == "core_dh_pinned":
            self._know_comb(chosen.pinned_peer.peer, model.pair(pins.peer), self.pinned)
        self.points.know(PROJECTIVE, (0, 2, 0), self.points.identity)
        self.replace(
            projective.projective_add,
            lambda R, S: write(PROJECTIVE, read(PROJECTIVE, R) + read(PROJECTIVE, S)),
        )
        self.replace(projective.to_jacobian, lambda R: write(JACOBIAN, read(PROJECTIVE, R)))
        self.replace(scalars.product, self._product)
        self.replace(scalars.divide, self._divide)
        self.replace(keys.decode, self._decode)
        self.replace(keys.encode, lambda R: [write(form, read(JACOBIAN, R)) for form in (X, Y)])
        self.replace(
            points.complete_add, lambda R, S: write(JACOBIAN, read(JACOBIAN, R) + read(JACOBIAN, S))
        )

    def key(self, *strings: Quantity) -> tuple[Multiple, Quantity]:
        """Returns the point with this x and y, and the bit that says that there is one."""
        if strings not in self.keys:
            self.keys[strings] = self.points.base(), self.numbers.flag("is a key", strings)
        return self.keys[strings]

    def _decode(self, x: Quantity, y: Quantity) -> tuple[Coordinates, Quantity]:
        point, is_key = self.key(x, y)
        return self.points.write(AFFINE, point.only_if(is_key)), is_key

    def _product(self, a: Quantity, reduced: Quantity) -> Quantity:
        self.require(self.numbers.less(reduced, N), "its second factor may not be reduced")
        return self.product(a, reduced)

    def _divide(self, top: Quantity, bottom: Quantity, n: Quantity) -> Quantity:
        self.require_congruent(n, N, modulus=0)
        for each in (top, bottom):
            self.require(self.numbers.less(each, N), "an operand may not be reduced")
        self.lemmas += prove_division(scalars.divide, scalars.gcd_step)
        return self.product(top, self.numbers.inverse(bottom, N))

    def _times(self, k: Quantity, point: Multiple) -> Coordinates:
        multiple = point.times(self.numbers.named(k)).only_if(self.numbers.less(k, N))
        return self.points.write(JACOBIAN, multiple)

    def _by_windows(self, graph: Graph, k: Quantity, point: Coordinates) -> Coordinates:
        self.lemmas.append(prove_windows(graph))
        return self._times(k, self.points.read(AFFINE, point))

    def _know_comb(self, fixed: FixedPoint, point: Point, named: Multiple) -> None:
        def contract(graph: Graph, k: Quantity) -> Coordinates:
            self.lemmas.append(prove_comb(graph, point, fixed.comb))
            return self._times(k, named)

        for routine in (fixed.multiple, fixed.public_multiple):
            self.replace(routine, partial(contract, routine.trace(P)))

    def require_point(
        self, point: Multiple, wanted: dict[Multiple, Quantity], *given: Quantity
    ) -> None:
        """The point is the sum of these multiples wherever the given bits are set."""
        if not all(self.shows(bit, *given) for bit in point.provided):
            raise CompositionError("a scalar or a point may be invalid")
        self.require_multiple(point, wanted, N)


def _multiple(proof: CurveProof, point: Multiple, *conditions: Quantity) -> Iterator[Finding]:
    with proof.claiming("gives [k]Q, or refuses just an invalid k or Q") as finding:
        k, (*coordinates, verdict) = proof.turned(proof.inputs[0]), proof.execute()
        proof.require_verdict(verdict, [*proof.is_scalar(k), *conditions])
        for form, string in zip((X, Y), coordinates):
            proof.require_point(proof.points.read(form, [string]), {point: k}, verdict)
    yield finding


def _secret(proof: CurveProof) -> Iterator[Finding]:
    with proof.claiming(
        "gives the seed, with its top bit flipped if it is out of range"
    ) as finding:
        seed, numbers = proof.turned(proof.inputs[0]), proof.numbers
        below, positive = proof.is_scalar(seed)
        k = numbers.named(proof.turned(proof.execute()[0]))
        proof.require(numbers.less(k, N) & ~numbers.less(k, 1), "the secret may be out of range")
        wanted = seed + 2**255 * (below - positive)
        proof.require_congruent(k, wanted, modulus=0)
    yield finding


def _reduce(proof: CurveProof) -> Iterator[Finding]:
    with proof.claiming("gives the digest modulo n") as finding:
        proof.require_residue(proof.turned(proof.execute()[0]), proof.turned(proof.inputs[0]), N)
    yield finding


def _zero_key(proof: CurveProof) -> Iterator[Finding]:
    with proof.claiming("gives SHA-256's states after HMAC's two blocks for the key 0") as finding:
        (case,) = zero_keys()
        if tuple(state.number for state in proof.execute()) != tuple(case.outputs):
            raise CompositionError("it gives other states")
    yield finding


def _is_signature(proof: CurveProof) -> Iterator[Finding]:
    with proof.claiming("refuses just an r or s outside 1 to n - 1") as finding:
        conditions = [bit for x in proof.inputs for bit in proof.is_scalar(proof.turned(x))]
        proof.require_verdict(proof.execute()[0], conditions)
    yield finding


def _is_key(proof: CurveProof) -> Iterator[Finding]:
    with proof.claiming("refuses just what is no point") as finding:
        proof.require_verdict(proof.execute()[0], [proof.key(*proof.inputs)[1]])
    yield finding


def _decompress(proof: CurveProof) -> Iterator[Finding]:
    claim = "gives the root of that parity, and refuses just another prefix or no point"
    with proof.claiming(claim) as finding:
        (prefix, string), numbers = proof.inputs, proof.numbers
        y, verdict = proof.execute()
        x = proof.element(proof.turned(string))
        (root,) = proof.apply(ops.Power((P + 1) // 4), [(x * x * x - 3 * x + B) % P], [FE])
        is_wrong = numbers.bits(proof.encoded(root))[0] ^ numbers.bits(prefix)[0]
        signed = numbers.condition(is_wrong).choose(-root, root)
        proof.require_equal([proof.decoded(proof.turned(y))], signed)
        is_prefix = [numbers.less(1, prefix), numbers.less(prefix, 4)]
        proof.require_verdict(verdict, [proof.key(string, y)[1], *is_prefix])
    yield finding


def _sign(proof: CurveProof) -> Iterator[Finding]:
    """If k is 0 then so is its inverse, and so s: the result is refused, whatever r is."""
    encoded: list[tuple[Multiple, Quantity]] = []

    def encode(point: Coordinates) -> Coordinates:
        encoded.append((proof.points.read(JACOBIAN, point), proof.unknown(STRING)))
        return encoded[-1][1], proof.unknown(STRING)

    proof.replace(keys.encode, encode)
    claim = "gives r, the x of [k]G, and s = (e + rd)/k, or refuses just an invalid d, r or s"
    with proof.claiming(claim) as finding:
        numbers, (first, second, e, d) = proof.numbers, map(proof.turned, proof.inputs)
        *strings, verdict = proof.execute()
        r, s = map(proof.turned, strings)
        if len(encoded) != 1:
            raise CompositionError("it does not make one point")
        ((R, x),) = encoded
        (k,), (below, positive) = proof.scalars(R, proof.G), proof.is_scalar(first)
        proof.require_point(R, {proof.G: k})
        proof.require_residue(k, (below & positive).choose(first, second), N)
        proof.require_residue(r, proof.turned(x), N)
        total = numbers.divmod(numbers.divmod(e, N)[1] + proof.product(r, d), N)[1]
        proof.require_residue(s, proof.product(numbers.inverse(k, N), total), N)
        proof.require_verdict(verdict, [bit for each in (d, r, s) for bit in proof.is_scalar(each)])
    yield finding


def _verify(proof: CurveProof, key: Multiple, *conditions: Quantity) -> Iterator[Finding]:
    r, s, e = map(proof.turned, proof.inputs[:3])
    answer = proof.numbers.flag("matches")

    def matches(x: Quantity, point: Coordinates) -> Quantity:
        inverse = proof.numbers.inverse(s, N)
        terms = {proof.G: proof.product(e, inverse), key: proof.product(r, inverse)}
        proof.require_point(proof.points.read(JACOBIAN, point), terms)
        proof.require_congruent(x, r, modulus=0)
        return answer

    proof.replace(entries.matches, matches)
    with proof.claiming("accepts just if [e/s]G + [r/s]Q has an x of r modulo n") as finding:
        proof.assume(*proof.is_scalar(r), *proof.is_scalar(s), *conditions)
        proof.require_verdict(proof.execute()[0], [answer])
    yield finding


PROOFS: dict[str, Callable[[CurveProof], Iterator[Finding]]] = {
    "core_secret": _secret,
    "core_public_key": lambda proof: _multiple(proof, proof.G),
    "core_dh_shared": lambda proof: _multiple(proof, *proof.key(*proof.inputs[1:])),
    "core_dh_pinned": lambda proof: _multiple(proof, proof.pinned),
    "core_decompress": _decompress,
    "core_reduce": _reduce,
    "core_zero_key": _zero_key,
    "core_sign": _sign,
    "core_is_key": _is_key,
    "core_is_signature": _is_signature,
    "core_verify": lambda proof: _verify(proof, *proof.key(*proof.inputs[3:])),
    "core_verify_pinned": lambda proof: _verify(proof, proof.pinned),
}


@cache
def _prove(chosen: Formulas, pins: P256Answers, entry: Graph) -> list[Finding]:
    if entry.name not in PROOFS:
        raise CheckError(f"the entry {entry.name} has no proof of composition")
    proof = CurveProof(chosen, pins, entry)
    return [*PROOFS[entry.name](proof), *proof.lemmas]


def _quotient() -> Finding:
    proof = EntryProof(scalars.quotient.trace(P))
    with proof.claiming("leaves a remainder from 0 to 3n - 1") as finding:
        wide = proof.inputs[0] = proof.numbers.fresh(2**256 * N - 1)
        rest = wide - N * proof.execute()[0]
        proof.require(~proof.numbers.less(rest, 0), "it may be too large")
        proof.require(proof.numbers.less(rest, 3 * N), "it may be too small")
    return finding


def _multiplication() -> Finding:
    """The product is q * n + rest, by the claim on the quotient."""
    proof = EntryProof(scalars.product.trace(P))
    numbers, q = proof.numbers, proof.unknown(STRING)
    a, b = proof.inputs = [proof.inputs[0], numbers.fresh(N - 1)]
    wide, rest = numbers.named(a * b), numbers.fresh(3 * N - 1)

    def quotient(given: Quantity) -> Quantity:
        proof.require_congruent(given, wide, modulus=0)
        return q

    proof.replace(scalars.quotient, quotient)
    with proof.claiming("gives a * b modulo n, for b < n") as finding:
        proof.assume(numbers.equal(wide, q * N + rest))
        (found,) = proof.execute()
        proof.require_congruent(found, rest, rest - N, rest - 2 * N, modulus=0)
        proof.require(numbers.less(found, N), "it may not be reduced")
    return finding


def _decoding() -> Finding:
    proof = BigEndianProof(keys.decode.trace(P))
    claim = "gives (x, 2y), and refuses just a point off the curve or not reduced"
    with proof.claiming(claim) as finding:
        *point, verdict = proof.execute()
        strings = list(map(proof.turned, proof.inputs))
        x, y = map(proof.element, strings)
        proof.require_equal(point, x, 2 * y)
        is_on_curve = proof.is_zero(y * y - x * x * x + 3 * x - B)
        proof.require_verdict(verdict, [is_on_curve, *(proof.numbers.less(n, P) for n in strings)])
    return finding


def _encoding() -> Finding:
    proof = BigEndianProof(keys.encode.trace(P))
    x, y = proof.unknown(FE), proof.unknown(FE)

    def affine(point: Coordinates) -> Coordinates:
        proof.require_equal(point, *proof.inputs)
        return x, 2 * y

    proof.replace(points.affine, affine)
    with proof.claiming("gives the reduced x and y of a finite point") as finding:
        proof.require_equal([proof.decoded(proof.turned(s)) for s in proof.execute()], x, y)
    return finding


def _matching() -> Finding:
    proof = BigEndianProof(entries.matches.trace(P))
    (r, *point), gaps = proof.inputs, dict[Quantity, Quantity]()

    def x_gap(given: Coordinates, x: Quantity) -> Quantity:
        proof.require_equal(given, *point)
        return gaps.setdefault(x % P, proof.unknown(FE))

    proof.replace(points.x_gap, x_gap)
    with proof.claiming("accepts just a finite point whose x is r, or is r + n < p") as finding:
        (verdict,), x = proof.execute(), proof.element(r)
        is_r, is_above = (proof.is_zero(x_gap(tuple(point), each)) for each in (x, x + N))
        has_x = is_r | is_above & proof.numbers.less(r + N, P)
        proof.require_verdict(verdict, [~proof.is_zero(point[2]), has_x])
    return finding


@cache
def _groundwork() -> list[Finding]:
    """Proves what the contracts rest on, besides the identities."""
    facts = {
        # By Hasse's bound, the number of points is then n.
        "G has the prime order n, and n < p < 2n": lambda: (
            isprime(N) and model.is_key(*BASE) and model.times(N) is None and N < P < 2 * N
        ),
        "p is 3 modulo 4": lambda: P % 4 == 3,
    }
    return [
        *(Claim("the curve", fact, EXACT, holds).check() for fact, holds in facts.items()),
        *prove_complete_addition(),
        _quotient(),
        _multiplication(),
        _decoding(),
        _encoding(),
        _matching(),
    ]


def prove_entries(chosen: Formulas, pins: P256Answers, scheme: Scheme) -> list[Finding]:
    """Proves the entries as written. The compiler shows that the passes keep their meaning."""
    proved = (each for entry in scheme.graphs for each in _prove(chosen, pins, entry))
    return list(dict.fromkeys([*_groundwork(), *proved]))
