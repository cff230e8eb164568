"""Translates a formula's graph and a machine's trace into wires of one circuit.

A word is a tuple of wires, the lowest bit first. Shifts, rotations and slices only rearrange the
tuple, and sums and bitwise operations add gates. The circuit gives equal bits the same wire, so
comparing the two results is comparing tuples. If they differ, `blame` finds the formula's line.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cache

from kummergen.ir import ops
from kummergen.ir.evaluate import Domain
from kummergen.ir.graph import BIT, FE, Kind, Node, Op
from kummergen.ir.word_ops import Arithmetic, Rotate, Shift, WordChoice, WordCode, WordTable
from kummergen.verify.isa.domain import join
from kummergen.verify.proof.circuit import Bits, Circuit, Wire, constant
from kummergen.verify.proof.problem import UnprovedError
from kummergen.verify.proof.trace import Term, WordNode, needed, possible

Step = tuple[Node, Sequence[Bits], Sequence[Bits]]  # with its arguments and its results


def width_of(kind: Kind) -> int:
    if kind == FE:
        raise UnprovedError("it has field elements")
    return 8 * kind.length or (1 if kind == BIT else 16)


class GraphWiring(Domain[Bits]):
    """Runs graphs on wires, and keeps the steps that compute, for `blame`."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.steps: list[Step] = []

    def constant(self, kind: Kind, value: int) -> Bits:
        return constant(value, width_of(kind))

    def blocks(self, blocks: Bits, length: int) -> Sequence[Bits]:
        raise UnprovedError("it has a loop over blocks")

    def results(self, node: Node, operands: Sequence[Bits]) -> Sequence[Bits]:
        results = super().results(node, operands)
        if isinstance(node.op, Arithmetic | ops.Bitwise):
            self.steps.append((node, operands, results))
        return results

    def apply(self, op: Op, args: Sequence[Bits], kinds: Sequence[Kind]) -> Sequence[Bits]:
        if isinstance(op, WordCode):
            return self.run(op.graph, args)
        return [self._result(op, width_of(kinds[0]), *args)]

    def _result(self, op: Op, width: int, x: Bits, *others: Bits) -> Bits:
        circuit = self.circuit
        match op:
            case Arithmetic("add"):
                return circuit.add(x, others[0])[0]
            case Arithmetic("sub"):
                return circuit.subtract(x, others[0])[0]
            case Arithmetic("mul"):
                return circuit.multiply(x, others[0], width)
            case ops.Bitwise(gate) | ops.Logic(gate):
                return circuit.bitwise(gate, x, others[0])
            case Shift(count):
                return (*[0] * count, *x[max(0, -count) :], *[0] * -count)[:width]
            case Rotate(count):
                return x[-count:] + x[:-count]
            case ops.Reverse():
                return tuple(bit for at in range(width - 8, -1, -8) for bit in x[at : at + 8])
            case ops.Slice(start):
                return x[8 * start :][:width]
            case ops.Join() | ops.IndexBytes():
                return sum(others, x)
            case ops.Select():
                change = circuit.bitwise("and", x * width, circuit.bitwise("xor", *others))
                return circuit.bitwise("xor", others[1], change)
            case WordChoice(order) if max(x) < 2:
                return others[order[join(x, 1)]]
            case WordTable() | ops.Affine() if max(sum(others, x)) < 2:
                return constant(op.apply(0, [join(y, 1) for y in (x, *others)])[0], width)
        raise UnprovedError(f"it uses {op.name}")

    def blame(self, wanted: Bits, made: Collection[int]) -> str:
        """Names the first word behind the wanted bits that the machine, which made the wires of
        these nodes, does not have. A word that it has only skipped is behind none that it lacks."""

        def lacking(words: Iterable[Bits]) -> set[int]:
            return {bit >> 1 for word in words for bit in word if bit > 1 and bit >> 1 not in made}

        suspects, first = lacking([wanted]), None
        for number, (_, args, results) in reversed(list(enumerate(self.steps))):
            if suspects & lacking(results):
                suspects, first = suspects | lacking(args), number
        if first is None:
            return "it computes each word, but moves or stores one wrongly"
        node = self.steps[first][0]
        origin, line = node.origin, f"{node.origin} ({node.origin.text})"
        count = sum(step[0].origin == origin for step in self.steps[: first + 1])
        return f"the first word that differs is result number {count} of {line}"


class TraceWiring:
    """The wires of a trace's words. An input that is not in `values` is any word."""

    def __init__(self, circuit: Circuit, bits: int) -> None:
        self.circuit, self.bits = circuit, bits
        self.values: dict[WordNode, Bits] = {}
        self._add, self._subtract = cache(self._sum), cache(circuit.subtract)
        # For the high word of a product: its low word, and how many more words it has room for.
        self._products: dict[Bits, tuple[Bits, int]] = {}
        self._sums: dict[tuple[Bits, Wire], Bits] = {}  # by one of two terms, and their carry

    def words(self, terms: Sequence[Term]) -> list[Bits]:
        values = self.values
        for node in needed(terms, values.__contains__):
            if node not in values:
                values[node] = self._node(node)
        return list(map(self._word, terms))

    def whole(self, terms: Sequence[Term]) -> Bits:
        return tuple(bit for word in self.words(terms) for bit in word)

    def made(self) -> set[int]:
        """The circuit's nodes that have stood in some word."""
        return {bit >> 1 for word in self.values.values() for bit in word}

    def _word(self, term: Term) -> Bits:
        return constant(term, self.bits) if isinstance(term, int) else self.values[term]

    def _sum(self, x: Bits, y: Bits, carry: Wire) -> tuple[Bits, Wire]:
        """Adds words. As a * b + c + d fits two words, code may drop the last carry of that sum."""
        for high, other in ((x, y), (y, x)) if carry else ():
            low, room = self._products.get(high, ((), 0))
            if room and not any(other) and (low, carry) in self._sums:
                total = self.circuit.add_without_overflow(high, other, carry)
                self._products[total] = self._sums[low, carry], room - 1
                return total, 0
        total, flag = self.circuit.add(x, y, carry)
        if not carry:
            self._sums[x, flag] = self._sums[y, flag] = total
        return total, flag

    def _node(self, node: WordNode) -> Bits:
        circuit, bits, operation = self.circuit, self.bits, node.operation
        if operation in ("input", "junk"):
            return circuit.unknown(node.possible, bits)
        if operation == "field":
            start, width, to = map(possible, node.args[1:])
            moved = self._word(node.args[0])[start : start + width]
            return (0,) * to + moved + (0,) * (bits - to - width)
        x, y, *more = map(self._word, node.args)
        if operation in ("low", "high"):
            width = bits if operation == "low" else 2 * bits
            total = circuit.multiply(x, y, width)
            for addend in more:
                total = circuit.add(total, (addend + constant(0, bits))[:width])[0]
            if operation == "high":
                self._products[total[bits:]] = total[:bits], 2 - len(more)
            return total[-bits:]
        if not more:
            return circuit.bitwise(operation, x, y)
        # What comes in is a flag, and so has no other bit, even where it is junk.
        step = self._add if operation in ("sum", "carry") else self._subtract
        word, flag = step(x, y, more[0][0])
        return word if operation in ("sum", "difference") else (flag, *[0] * (bits - 1))
