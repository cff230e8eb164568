"""Computes the normal forms of an entry's graph, which a run of its machine code must match."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from typing import cast

from kummergen.ir import ops
from kummergen.ir.graph import BIT, FE, Call, Fold, Graph, Kind, Op, Value
from kummergen.ir.integer_ops import BATCHES
from kummergen.ir.word_ops import WordCode
from kummergen.language.inversion import divsteps_inverse
from kummergen.passes.equivalence import Form, NormalForms, check_equivalent

_NAMES = count()


def _commutes(op: Op) -> bool:
    return isinstance(op, ops.Mul | ops.Logic) or op == ops.ADD


class Reference(NormalForms):
    """An entry's graph with every loop and call spelled out, and each operation that it applies."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph.prime, unroll=True)
        self.steps: dict[tuple[Op, tuple[Form, ...]], Sequence[Form]] = {}
        self.graph, self.count = graph, 0
        self.on_stray: Callable[[], None] = lambda: None
        self.inputs = [self.symbol(value.kind, n) for n, value in enumerate(graph.inputs)]
        self.outputs = self.run(graph, self.inputs)

    def apply(self, op: Op, args: Sequence[Form], kinds: Sequence[Kind]) -> Sequence[Form]:
        self.count += 1
        results = self.steps[op, tuple(args)] = super().apply(op, args, kinds)
        return results

    def find(self, op: Op, args: Sequence[Form], kinds: Sequence[Kind]) -> Sequence[Form]:
        """The results of an operation that the machine code applies."""
        for order in (args, args[::-1])[: 1 + _commutes(op)]:
            if (results := self.steps.get((op, tuple(order)))) is not None:
                return results
        self.on_stray()
        return super().apply(op, args, kinds)

    def call(self, graph: Graph, args: Sequence[Form]) -> Sequence[Form]:
        # The comparison with the traced entry takes divsteps for an inversion, and looks no deeper.
        for batch in BATCHES.values() if graph.meaning == ops.Invert() else ():
            if graph.name == (divsteps := divsteps_inverse(self.prime, batch)).name:
                check_equivalent(divsteps, graph)
        return self.enter(graph, args)

    def enter(self, graph: Graph, args: Sequence[Form]) -> Sequence[Form]:
        return self.run(graph, args)

    # A loop over blocks in the bytes is named as `fold` names one in the graph.

    def begin_turn(self, block: Kind, kinds: Sequence[Kind]) -> tuple[Form, list[Form]]:
        """Starts a turn, and returns a symbolic block and a symbolic state."""
        depth, self._depth = self._depth, self._depth + 1
        return self.symbol(block, ("block", depth)), self._state(self._body(kinds), ("turn", depth))

    def end_turn(
        self, kinds: Sequence[Kind], blocks: Form, turn: Sequence[Form], start: Sequence[Form]
    ) -> list[Form]:
        """The state after all the blocks, given the one after that turn."""
        self._depth -= 1
        return self._after(self._body(kinds), ("fold", blocks), turn, start)

    def _body(self, kinds: Sequence[Kind]) -> Graph:
        return replace(self.graph, outputs=tuple(map(Value, kinds)))


class Terms(Reference):
    """A quicker reference, which knows no algebra: a result is named by its operation and its
    arguments. Equal terms are equal functions, and generated code applies the graph's own
    operations, so that is enough for it. Calls of the graphs `apart` count as operations."""

    def __init__(self, graph: Graph, apart: Container[Graph]) -> None:
        self.apart = apart
        super().__init__(graph)

    def enter(self, graph: Graph, args: Sequence[Form]) -> Sequence[Form]:
        if graph not in self.apart:
            return super().enter(graph, args)
        return self.apply(Call(graph), args, [value.kind for value in graph.outputs])

    def symbol(self, kind: Kind, name: Hashable) -> Form:
        return super().symbol(BIT if kind == FE else kind, name)

    def constant(self, kind: Kind, value: int) -> Form:
        if kind == FE:
            return self.symbol(FE, ("constant", value % self.prime))
        return super().constant(kind, value)

    def apply(self, op: Op, args: Sequence[Form], kinds: Sequence[Kind]) -> Sequence[Form]:
        self.count += 1
        return self.find(op, args, kinds)

    def find(self, op: Op, args: Sequence[Form], kinds: Sequence[Kind]) -> Sequence[Form]:
        if isinstance(op, ops.Slice | ops.Join | ops.Reverse):
            return NormalForms.apply(self, op, args, kinds)
        results = self.steps.setdefault((op, tuple(args)), new := list[Form]())
        if results is new:
            numbers = list(map(self._value, args))
            if None not in numbers and not isinstance(op, Call):
                new += map(self.constant, kinds, op.apply(self.prime, cast(list[int], numbers)))
            else:
                new += [self._new(kind) for kind in kinds]
            if _commutes(op):
                self.steps[op, tuple(args[::-1])] = new
        return results

    def _new(self, kind: Kind) -> Form:
        name = f"t{next(_NAMES)}"
        return tuple(f"{name}.{n}" for n in range(kind.length)) if kind.length else name


class _FoldsApart(NormalForms):
    """Keeps the arguments and the results of each loop over blocks, and does not look inside."""

    def __init__(self, prime: int) -> None:
        super().__init__(prime)
        self.folds: list[tuple[Sequence[Form], Sequence[Form], Sequence[Form]]] = []

    def fold(self, fold: Fold, args: Sequence[Form]) -> Sequence[Form]:
        results = [self.symbol(v.kind, object()) for v in fold.body.outputs[: fold.carried]]
        written = [self.symbol(fold.body.inputs[0].kind, object())] if fold.written else []
        self.folds.append((args, results, written))
        return results + written


@cache
def only_folds(op: Op) -> bool:
    """Whether it just takes the start of its first argument through a loop over its last. Then the
    blocks may be given to it in several pieces, and no blocks leave the state as it is."""
    assert isinstance(op, WordCode)
    graph, forms, invariants = op.graph, _FoldsApart(op.graph.prime), set()
    given = [forms.symbol(value.kind, n) for n, value in enumerate(graph.inputs[1:])]
    rest: Form = ()
    for turn in range(2):  # what is the same for two states depends on neither
        state = forms.symbol(graph.inputs[0].kind, object())
        state = state[: len(state) - len(rest)] + rest
        outputs = forms.run(graph, (state, *given))
        if len(forms.folds) != turn + 1:
            return False
        args, results, written = forms.folds[-1]
        before, after = sum(args[: len(results)], ()), sum(results, ())
        rest = state[len(before) :]
        if (before + rest, (after + rest, *written)) != (state, outputs):
            return False
        invariants.add(tuple(args[len(results) :]))
    return len(invariants) == 1
