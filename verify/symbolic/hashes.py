"""Proves that the formulas of the shipped hashes equal a second transcription of their standards.

Both sides are run on terms, in which sums and XORs may be in any order. Equal terms are equal on
every input. The transcriptions share nothing with the formulas, and a test holds them to hashlib.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import chain

from sympy import integer_nthroot, primerange

from kummergen.base.errors import CheckError
from kummergen.ir import ops
from kummergen.ir.evaluate import Domain
from kummergen.ir.graph import Graph, Kind, Op, word
from kummergen.ir.integer_ops import Lookup
from kummergen.ir.word_ops import Arithmetic, Rotate, Shift, WordCode, WordTable
from kummergen.language import Finding

ONES = 2**64 - 1
Lane = int | str  # a constant, or the name of a term
Lanes = tuple[Lane, ...]


class Terms(Domain[Lanes]):
    """Operations on lanes. A value of a graph is a tuple of them, and an index is one constant."""

    def __init__(self, bits: int = 64) -> None:
        self.bits, self.size = bits, bits // 8
        self._names: dict[Hashable, str] = {}
        self._operands: dict[tuple[Op, Lane], Lanes] = {}

    def _term(self, op: Op, *lanes: Lane) -> Lane:
        numbers = [lane for lane in lanes if isinstance(lane, int)]
        if len(numbers) == len(lanes):
            return op.apply(0, numbers)[0]
        if len(lanes) > 1:
            parts = (self._operands.get((op, lane), (lane,)) for lane in lanes)
            lanes = tuple(sorted(chain(*parts), key=str))
        name = self._names.setdefault((op, lanes), f"t{len(self._names)}")
        if len(lanes) <= 16:  # a longer chain is one operand, or sums would double in each round
            self._operands[op, name] = lanes
        return name

    def combine(self, op: Op, first: Lane, *others: Lane) -> Lane:
        for other in others:
            first = self._term(op, first, other)
        return first

    def xor(self, *lanes: Lane) -> Lane:
        return self.combine(ops.Bitwise("xor"), *lanes)

    def both(self, *lanes: Lane) -> Lane:
        return self.combine(ops.Bitwise("and"), *lanes)

    def add(self, *lanes: Lane) -> Lane:
        return self.combine(Arithmetic("add", self.bits), *lanes)

    def rotr(self, x: Lane, n: int) -> Lane:
        return self._term(Rotate(-n % self.bits, self.bits), x) if n % self.bits else x

    def shr(self, x: Lane, n: int) -> Lane:
        return self._term(Shift(-n, self.bits), x)

    def big_endian(self, x: Lane) -> Lane:
        return self._term(ops.Reverse(self.size), x)

    def constant(self, kind: Kind, value: int) -> Lanes:
        if kind.length % self.size:
            raise CheckError(f"a hash has a constant {kind}, which its standard does not")
        lanes = tuple(
            value >> at & (1 << self.bits) - 1 for at in range(0, 8 * kind.length, self.bits)
        )
        return lanes or (value,)

    def blocks(self, blocks: Lanes, length: int) -> Sequence[Lanes]:
        """Gives one block, since any block on any state is the inductive step of a loop."""
        return [blocks]

    def apply(self, op: Op, args: Sequence[Lanes], kinds: Sequence[Kind]) -> Sequence[Lanes]:
        match op:
            case WordCode(graph):
                return self.run(graph, args)
            case ops.Slice(start, length) if start % self.size == length % self.size == 0:
                return [args[0][start // self.size : (start + length) // self.size]]
            case ops.Join(lengths) if not any(length % self.size for length in lengths):
                return [sum(args, ())]
            case Arithmetic("add") | ops.Bitwise() | Rotate() | Shift() | ops.Reverse() if kinds[
                0
            ] == word(self.bits):
                return [(self._term(op, *(lane for (lane,) in args)),)]
            case WordTable() | ops.Affine() if all(isinstance(index, int) for (index,) in args):
                return [(self._term(op, *(lane for (lane,) in args)),)]
            case Lookup(count) if isinstance(
                index := args[0][0], int
            ):  # in a loop split for a hook
                return [args[1 + index % count]]
        raise CheckError(f"a hash uses {op.name}, which its standard does not")


def keccak(t: Terms, state: Lanes) -> Lanes:
    """Section 3 of FIPS 202."""
    places = [(x, y) for y in range(5) for x in range(5)]
    a, turns, (x, y), register = dict(zip(places, state)), {(0, 0): 0}, (1, 0), 1
    for step in range(24):
        turns[x, y] = turns[(x + 3 * y) % 5, x] + step + 1 if step else 1
        x, y = y, (2 * x + 3 * y) % 5
    for _ in range(24):
        c = [t.xor(*(a[x, y] for y in range(5))) for x in range(5)]
        d = [t.xor(c[x - 1], t.rotr(c[(x + 1) % 5], -1)) for x in range(5)]
        b = {(y, (2 * x + 3 * y) % 5): t.rotr(t.xor(a[x, y], d[x]), -turns[x, y]) for x, y in a}
        for x, y in places:
            a[x, y] = t.xor(b[x, y], t.both(t.xor(b[(x + 1) % 5, y], ONES), b[(x + 2) % 5, y]))
        constant = 0
        for j in range(7):
            constant |= (register & 1) << 2**j - 1
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
        a[0, 0] = t.xor(a[0, 0], constant)
    return tuple(a[place] for place in places)


def absorb(t: Terms, state: Lanes, block: Lanes) -> Lanes:
    """One turn of step 6 in Algorithm 8 of FIPS 202."""
    return keccak(t, (*map(t.xor, state, block), *state[len(block) :]))


def sha2(t: Terms, state: Lanes, block: Lanes) -> Lanes:
    """Sections 6.2.2 and 6.4.2 of FIPS 180-4: SHA-256 on lanes of 32 bits, and SHA-512 on 64."""
    primes, sum0, sum1, small0, small1 = {
        32: (primerange(312), (2, 13, 22), (6, 11, 25), (7, 18, 3), (17, 19, 10)),
        64: (primerange(410), (28, 34, 39), (14, 18, 41), (1, 8, 7), (19, 61, 6)),
    }[t.bits]

    def small(x: Lane, counts: Sequence[int]) -> Lane:
        return t.xor(t.rotr(x, counts[0]), t.rotr(x, counts[1]), t.shr(x, counts[2]))

    w, ones = list(map(t.big_endian, block)), (1 << t.bits) - 1
    a, b, c, d, e, f, g, h = state
    for n, prime in enumerate(primes):
        if n >= 16:
            w.append(t.add(small(w[n - 2], small1), w[n - 7], small(w[n - 15], small0), w[n - 16]))
        k = int(integer_nthroot(prime << 3 * t.bits, 3)[0]) & ones
        choice = t.xor(t.both(e, f), t.both(t.xor(e, ones), g))
        majority = t.xor(t.both(a, b), t.both(a, c), t.both(b, c))
        t1 = t.add(h, t.xor(*(t.rotr(e, by) for by in sum1)), choice, k, w[n])
        t2 = t.add(t.xor(*(t.rotr(a, by) for by in sum0)), majority)
        a, b, c, d, e, f, g, h = t.add(t1, t2), a, b, c, t.add(d, t1), e, f, g
    return tuple(map(t.add, state, (a, b, c, d, e, f, g, h)))


def chacha20(t: Terms, cipher: Lanes, text: Lanes) -> Lanes:
    """Sections 2.3 and 2.4 of RFC 8439, for a key, a counter, a nonce and a mask. Gives those for
    the next block, and then this block."""
    start = (0x61707865, 0x3320646E, 0x79622D32, 0x6B206574, *cipher[:12])
    columns = (0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)
    diagonals = (0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)
    x = list(start)
    for a, b, c, d in 10 * (*columns, *diagonals):
        for to, added, mixed, n in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            x[to] = t.add(x[to], x[added])
            x[mixed] = t.rotr(t.xor(x[mixed], x[to]), -n)
    new = (
        t.both(t.xor(t.add(a, b), m), cipher[12]) for a, b, m in zip(start, x, text, strict=True)
    )
    return *cipher[:8], t.add(cipher[8], 1), *cipher[9:], *new


def prove_hash(name: str, graph: Graph, standard: Callable[..., Lanes], bits: int = 64) -> Finding:
    terms = Terms(bits)
    inputs = [
        tuple(f"{n}.{lane}" for lane in range(value.kind.length // terms.size))
        for n, value in enumerate(graph.inputs)
    ]
    if sum(terms.run(graph, inputs), ()) != standard(terms, *inputs):
        raise CheckError(f"{name} is not shown to be the function of its standard")
    return Finding(
        name,
        "is the function of its standard",
        "proved for all inputs, against a second transcription",
    )
