"""One evaluator for graphs, over any domain of values."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from kummergen.ir.graph import Call, Graph, Kind, Loop, Op
from kummergen.ir.ops import Constant

T = TypeVar("T")


class Domain(ABC, Generic[T]):
    """Integers, polynomials, exponents, operation counts: whatever a graph is run on."""

    @abstractmethod
    def constant(self, kind: Kind, value: int) -> T: ...

    @abstractmethod
    def apply(self, op: Op, args: Sequence[T], kinds: Sequence[Kind]) -> Sequence[T]:
        """The results, of the given kinds, of any operation but Constant, Call and Loop."""

    def call(self, graph: Graph, args: Sequence[T]) -> Sequence[T]:
        return self.run(graph, args)

    def loop(self, loop: Loop, args: Sequence[T]) -> Sequence[T]:
        count = len(loop.body.outputs)
        carried, invariant = args[:count], args[count:]
        for index in range(loop.high, loop.low - 1, -1):
            position = self.constant(loop.body.inputs[0].kind, index)
            carried = self.run(loop.body, (position, *carried, *invariant))
        return carried

    def run(self, graph: Graph, args: Sequence[T]) -> tuple[T, ...]:
        values = dict(zip(graph.inputs, args, strict=True))
        for node in graph.nodes:
            operands = [values[arg] for arg in node.args]
            results: Sequence[T]
            match node.op:
                case Constant(value):
                    results = [self.constant(node.results[0].kind, value)]
                case Call(callee):
                    results = self.call(callee, operands)
                case Loop():
                    results = self.loop(node.op, operands)
                case op:
                    results = self.apply(op, operands, [r.kind for r in node.results])
            values.update(zip(node.results, results, strict=True))
        return tuple(values[output] for output in graph.outputs)


class Integers(Domain[int]):
    def __init__(self, prime: int) -> None:
        self.prime = prime

    def constant(self, kind: Kind, value: int) -> int:
        return value

    def apply(self, op: Op, args: Sequence[int], kinds: Sequence[Kind]) -> Sequence[int]:
        return op.apply(self.prime, args)


def evaluate(graph: Graph, *args: int) -> tuple[int, ...]:
    """Runs a graph on integers; byte strings are little-endian integers."""
    return Integers(graph.prime).run(graph, args)
