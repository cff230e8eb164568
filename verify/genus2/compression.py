"""The proofs about compressed points.

Square roots and low bits are not rational functions, so no identity can state these. The claim
says what each of them must turn out to be.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import product
from math import prod
from typing import Any

from kummergen.formulas.genus2.compression import Decompression, WrappingDecompression, compress
from kummergen.ir import ops
from kummergen.ir.graph import Graph, Kind, Op, wire_length
from kummergen.language import Finding, Formula, Transform
from kummergen.verify.composition import EntryProof, Quantity
from kummergen.verify.genus2.definitions import Point, remainder, wrap
from kummergen.verify.genus2.gaudry_schost import CURVE
from kummergen.verify.symbolic.algebra import Algebra, IntractableError, Rational, equal
from kummergen.verify.symbolic.claims import Claim
from kummergen.verify.symbolic.domain import Encoded, Symbols

METHOD = "proved: a polynomial identity modulo the Mumford relations"


class Encodings(Symbols):
    """A string of several elements is a tuple of Encoded. The prime is 3 modulo 4."""

    def __init__(self, low_bits: Mapping[Rational, int], roots: Sequence[Rational]) -> None:
        super().__init__(roots[0].algebra)
        self.low_bits, self.roots = low_bits, roots

    def _inverse_root(self, x: Rational) -> Rational:
        for root in self.roots:
            if (root * root - x).is_zero():
                return 1 / root
        raise IntractableError("it takes the root of something unexpected")

    def _low_bit(self, x: Rational) -> int:
        for known, bit in self.low_bits.items():
            for sign in (1, -1):
                if (x - sign * known).is_zero():
                    return bit ^ (sign < 0)
        raise IntractableError("it takes the low bit of something unexpected")

    def apply(self, op: Op, args: Sequence[Any], kinds: Sequence[Kind]) -> Sequence[Any]:
        prime = self.algebra.prime
        size = wire_length(prime)
        match op, args:
            case ops.Power(exponent), [x] if 4 * exponent == prime - 3:
                return [self._inverse_root(x)]
            case ops.BitAt(), [Encoded(element), 0]:
                return [self._low_bit(element)]
            case ops.BitAt(), [Encoded(_, spare), position] if position == 8 * size - 1:
                return [spare]
            case ops.WithBit(position), [Encoded(element), bit] if position == 8 * size - 1:
                return [Encoded(element, bit)]
            case ops.Join(), [Encoded(), Encoded()]:
                return [tuple(args)]
            case ops.Slice(start, length), [tuple(parts)] if length == size and not start % size:
                return [parts[start // size]]
        return super().apply(op, args, kinds)


class _Projecting(Encodings):
    """Puts four unknowns in the place of the point's projection, which has its own identity."""

    def __init__(self, project: Graph, P: Point, image: Point, *known: Any) -> None:
        super().__init__(*known)
        self.project, self.P, self.image = project, P, image

    def call(self, graph: Graph, args: Sequence[Any]) -> Sequence[Any]:
        if graph is not self.project:
            return super().call(graph, args)
        (q, r, _, t), bottom = self.P, args[-1]
        if bottom.is_zero() or not equal((q, r, t * t * bottom), args[:-1]):
            raise IntractableError("it projects another point")
        return self.image


@cache
def _any_point(prime: int, more: int = 0) -> Point:
    """Returns any point of the Jacobian, and then some more unknowns, in an algebra that knows the
    Mumford relations."""
    algebra = Algebra(prime, 4 + more)
    algebra.assume_zero(remainder(CURVE, algebra.variables[3::-1]))
    return algebra.variables[3::-1] + algebra.variables[4:]


def _round_trip(
    graphs: Sequence[Graph], domain: Callable[..., Encodings], wanted: Point, scale: Any = 1
) -> bool:
    """Whether the second graph makes `wanted`, which starts with any point, from that point's
    encoding by the first. Its second root is taken of a number that is `scale`^2 times larger."""
    (there, back), (q, r, s, t) = graphs, wanted[:4]
    w = 4 * ((q * t - r * s) * s - t * t)
    for w_bit, s_bit, sign in product((0, 1), (0, 1), (1, -1)):
        low_bits = {q: s_bit, r: w_bit, w: w_bit, s: s_bit}
        symbols = domain(low_bits, (sign * w, sign * 2 * (q * q - 4 * r) * s * scale))
        (encoded,) = symbols.run(there, wanted[:4])
        *result, failed = symbols.run(back, [encoded])
        if not all(x.is_zero() for x in symbols.tested):
            return False  # it would have a special case
        if failed or [x.spare for x in encoded] != [w_bit, s_bit] or not equal(wanted, result):
            return False
    return True


def prove_compression(decompression: Decompression, passes: Transform) -> Iterator[Finding]:
    def holds(transform: Transform) -> bool:
        prime = decompression.prime
        graphs = [transform(f.trace(prime)) for f in (compress, decompression.decompress)]
        return _round_trip(graphs, Encodings, _any_point(prime))

    claim = partial(Claim, "decompress", "decompress inverts compress", METHOD)
    yield claim(lambda: holds(lambda graph: graph)).check()
    claim(lambda: holds(passes)).check(", after the passes")
    yield _prove_root(decompression.root_and_inverse, decompression.prime)
    yield _prove_flags(decompression.lift, [decompression.root_and_inverse], decompression.prime)


def prove_wrapping(decompression: WrappingDecompression) -> Iterator[Finding]:
    """Proves the formulas as written. The compiler shows that the passes keep their meaning."""
    prime, roots = decompression.prime, decompression.root_and_inverses

    def holds() -> bool:
        unknowns = _any_point(prime, 4)
        P, image = unknowns[:4], unknowns[4:]
        graphs = [f.trace(prime) for f in (compress, decompression.decompress_wrapped)]
        domain = partial(_Projecting, decompression.jacobian.project_square.trace(prime), P, image)
        return _round_trip(graphs, domain, [*unknowns, *wrap(image)], prod(image[1:]))

    statement = "it inverts compress, and projects and wraps that point"
    yield Claim("decompress_wrapped", statement, METHOD, holds).check()
    yield _prove_root(roots, prime)
    yield _prove_flags(decompression.lift_wrapped, [decompression.root_and_inverse, roots], prime)


def _prove_root(formula: Formula[..., Any], prime: int) -> Finding:
    """The formula may take more elements, whose inverses are then its first results."""
    proof = EntryProof(formula.trace(prime))
    with proof.claiming("it fails unless it has found a root and its inverse") as finding:
        (top, bottom, _, *more), (*inverses, root, inverse, failed) = proof.inputs, proof.execute()
        proof.require_congruent(root * bottom, inverse * top, modulus=prime)
        for x, over_x in zip(more, inverses, strict=True):
            proof.require_congruent(x * over_x, root * inverse, modulus=prime)
        proof.require_verdict(~failed, [proof.is_zero(root * inverse - 1)])
    return finding


def _prove_flags(lift: Formula[..., Any], roots: list[Formula[..., Any]], prime: int) -> Finding:
    proof, flags = EntryProof(lift.trace(prime)), list[Quantity]()

    def anything(root: Graph, *_: Quantity) -> Sequence[Quantity]:
        results = [proof.unknown(output.kind) for output in root.outputs]
        flags.append(results[-1])
        return results

    for root in roots:
        proof.replace(root, partial(anything, root.trace(prime)))
    with proof.claiming("it fails just when one of its roots does") as finding:
        proof.require_verdict(~proof.execute()[-1], [~flag for flag in flags])
    return finding
