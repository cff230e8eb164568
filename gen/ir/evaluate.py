"""One evaluator for graphs, over any domain of values."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from kummergen.ir.graph import (
    Call,
    Fold,
    Graph,
    Kind,
    Loop,
    Node,
    Op,
    Value,
    blocks_bytes,
    blocks_number,
)
from kummergen.ir.ops import Constant, Join

T = TypeVar("T")
STRUCTURAL = (Constant, Call, Loop, Fold)  # what `apply` is never given


class Domain(ABC, Generic[T]):
    """Integers, polynomials, exponents, operation counts: whatever a graph is run on."""

    @abstractmethod
    def constant(self, kind: Kind, value: int) -> T: ...

    @abstractmethod
    def apply(self, op: Op, args: Sequence[T], kinds: Sequence[Kind]) -> Sequence[T]:
        """The results, of the given kinds, of any operation but Constant, Call, Loop and Fold."""

    def call(self, graph: Graph, args: Sequence[T]) -> Sequence[T]:
        return self.run(graph, args)

    def loop(self, loop: Loop, args: Sequence[T]) -> Sequence[T]:
        count = len(loop.body.outputs)
        carried, invariant = args[:count], args[count:]
        for index in range(loop.high, loop.low - 1, -1):
            position = self.constant(loop.body.inputs[0].kind, index)
            carried = self.run(loop.body, (position, *carried, *invariant))
        return carried

    def blocks(self, blocks: T, length: int) -> Sequence[T]:
        """The strings that a value of the kind Blocks[length] stands for."""
        raise NotImplementedError(f"{type(self).__name__} cannot follow a loop over blocks")

    def of_blocks(self, strings: Sequence[T], length: int) -> T:
        """Undoes `blocks`. This default suits a domain that follows just one block."""
        (string,) = strings
        return string

    def turn(self, fold: Fold, args: Sequence[T]) -> tuple[Sequence[T], Sequence[T]]:
        """Runs the body. Gives the carried values, and the new block if it is a map's."""
        outputs, count = self.run(fold.body, args), fold.carried
        if not fold.written:
            return outputs, ()
        join = Join(tuple(value.kind.length for value in fold.body.outputs[count:]))
        return outputs[:count], self.apply(join, outputs[count:], [fold.body.inputs[0].kind])

    def fold(self, fold: Fold, args: Sequence[T]) -> Sequence[T]:
        carried, invariant = args[: fold.carried], args[fold.carried : -1]
        length, written = fold.body.inputs[0].kind.length, list[T]()
        for block in self.blocks(args[-1], length):
            carried, new = self.turn(fold, (block, *carried, *invariant))
            written += new
        return (*carried, self.of_blocks(written, length)) if fold.written else carried

    def results(self, node: Node, operands: Sequence[T]) -> Sequence[T]:
        op = node.op
        if not isinstance(op, STRUCTURAL):
            return self.apply(op, operands, [result.kind for result in node.results])
        if isinstance(op, Constant):
            return [self.constant(node.results[0].kind, op.value)]
        if isinstance(op, Call):
            return self.call(op.graph, operands)
        return self.loop(op, operands) if isinstance(op, Loop) else self.fold(op, operands)

    def run(self, graph: Graph, args: Sequence[T]) -> tuple[T, ...]:
        values = dict(zip(graph.inputs, args, strict=True))
        for node in graph.nodes:
            results = self.results(node, [values[arg] for arg in node.args])
            values.update(zip(node.results, results, strict=True))
        return tuple([values[output] for output in graph.outputs])


class Integers(Domain[int]):
    def __init__(self, prime: int) -> None:
        self.prime = prime

    def constant(self, kind: Kind, value: int) -> int:
        return value

    def apply(self, op: Op, args: Sequence[int], kinds: Sequence[Kind]) -> Sequence[int]:
        return op.apply(self.prime, args)

    def blocks(self, blocks: int, length: int) -> Sequence[int]:
        data = blocks_bytes(blocks)
        starts = range(0, len(data), length)
        return [int.from_bytes(data[at : at + length], "little") for at in starts]

    def of_blocks(self, strings: Sequence[int], length: int) -> int:
        return blocks_number(b"".join(string.to_bytes(length, "little") for string in strings))


class _Plan:
    """A graph with its values in a list: the constants, the inputs, and then each result."""

    def __init__(self, graph: Graph) -> None:
        constants = {n.results[0]: n.op.value for n in graph.nodes if isinstance(n.op, Constant)}
        nodes = [node for node in graph.nodes if not isinstance(node.op, Constant)]
        values = *constants, *graph.inputs, *(value for node in nodes for value in node.results)
        places = {value: place for place, value in enumerate(values)}

        def getter(wanted: Sequence[Value]) -> Callable[[list[int]], Sequence[int]]:
            if len(at := [places[value] for value in wanted]) > 1:
                return itemgetter(*at)
            return itemgetter(slice(at[0], at[0] + 1) if at else slice(0))

        self.constants, self.count = list(constants.values()), len(values)
        self.steps = [
            (node, None if isinstance(node.op, STRUCTURAL) else node.op.apply, getter(node.args))
            for node in nodes
        ]
        self.outputs = getter(graph.outputs)


_plans: WeakKeyDictionary[Graph, _Plan] = WeakKeyDictionary()


class _PlannedIntegers(Integers):
    """The same results, a few times sooner: checks run each entry on many inputs."""

    def run(self, graph: Graph, args: Sequence[int]) -> tuple[int, ...]:
        plan = _plans.get(graph) or _plans.setdefault(graph, _Plan(graph))
        if len(args) != len(graph.inputs):
            raise ValueError(f"{graph.name} takes {len(graph.inputs)} arguments")
        values, prime = [*plan.constants, *args], self.prime
        for node, apply, operands in plan.steps:
            given = operands(values)
            values += apply(prime, given) if apply else self.results(node, given)
        if len(values) != plan.count:
            raise ValueError(f"an operation of {graph.name} gives a wrong number of results")
        return tuple(plan.outputs(values))


def evaluate(graph: Graph, *args: int) -> tuple[int, ...]:
    """Runs a graph on integers; byte strings are little-endian integers."""
    return _PlannedIntegers(graph.prime).run(graph, args)
