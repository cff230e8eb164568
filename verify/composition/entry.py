"""EntryProof, with which a scheme states and proves the claims about one of its entries."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from kummergen.ir.graph import Graph
from kummergen.language import shapes
from kummergen.language.decorator import Formula
from kummergen.language.scheme import Finding
from kummergen.verify.composition.execution import Execution
from kummergen.verify.composition.points import Conversion, Multiple, Points
from kummergen.verify.composition.quantity import CompositionError, Quantity
from kummergen.verify.composition.solver import is_any_zero

METHOD = "proved for all inputs, by a run on symbols"
COMPOSED = f"{METHOD}, with contracts for the formulas that it calls"


def _nested(values: Iterator[Quantity], shape: shapes.Shape) -> Any:
    if not isinstance(shape, shapes.TupleShape):
        return next(values)
    return tuple(_nested(values, member) for member in shape.members)


def _flat(thing: Any) -> list[Quantity]:
    if isinstance(thing, Quantity | int):
        return [Quantity.of(thing)]
    return [value for part in thing for value in _flat(part)]


class EntryProof(Execution):
    """Give it contracts and known points, `execute` it, and `require` things of the outputs."""

    def __init__(self, entry: Graph, conversions: Sequence[Conversion] = ()) -> None:
        super().__init__(entry.prime)
        self.entry = entry
        self.points = Points(self.numbers, entry.prime, conversions)
        self.inputs = [self.unknown(value.kind) for value in entry.inputs]

    def replace(self, formula: Formula[..., Any], contract: Callable[..., Any]) -> None:
        """The contract takes and gives what the formula does. An identity must stand behind it."""

        def flat_contract(args: Sequence[Quantity]) -> list[Quantity]:
            values = iter(args)
            return _flat(contract(*(_nested(values, shape) for shape in parameters)))

        parameters = formula.parameters().values()
        self.contracts[formula.trace(self.prime)] = flat_contract

    def forget_points(self) -> None:
        """Makes the contracts so far give unknown results: enough for a claim on a refusal."""
        for graph in self.contracts:
            self.contracts[graph] = partial(self._anything, graph)

    def _anything(self, graph: Graph, args: Sequence[Quantity]) -> list[Quantity]:
        return [self.unknown(output.kind) for output in graph.outputs]

    def execute(self) -> tuple[Quantity, ...]:
        return self.run(self.entry, self.inputs)

    @contextmanager
    def claiming(self, claim: str) -> Iterator[Finding]:
        """A failure inside names the entry and the claim."""
        name = self.entry.name
        try:
            yield Finding(name, claim, COMPOSED if self.contracts else METHOD)
        except CompositionError as error:
            raise CompositionError(f'formula {name}: "{claim}" is not shown: {error}') from None

    def assume(self, *bits: Quantity) -> None:
        """Assumes a precondition, or the case under study. Call it before `execute`."""
        self.assumed += bits
        if self.shows(Quantity.of(0)):
            raise CompositionError("no input meets what the claim assumes")

    def require(self, bit: Quantity, otherwise: str) -> None:
        if not self.shows(bit):
            raise CompositionError(otherwise)

    def require_verdict(self, verdict: Quantity, conditions: Sequence[Quantity]) -> None:
        """The verdict is set just when all the conditions are."""
        if not all(self.shows(condition, verdict) for condition in conditions):
            raise CompositionError("a refusal does not reach the result")
        if not self.shows(verdict, *conditions):
            raise CompositionError("it may refuse without a cause")

    def require_congruent(
        self, found: Quantity, *choices: Quantity | int, modulus: int, otherwise: str = ""
    ) -> None:
        """Requires `found` to be congruent to one of the choices, or equal if the modulus is 0."""
        if not is_any_zero(self.numbers, [found - x for x in choices], modulus, self.assumed):
            raise CompositionError(otherwise or "a scalar is not the one that it should be")

    def require_equal(self, found: Sequence[Quantity], *wanted: Quantity) -> None:
        otherwise = "an element is not what it should be"
        for x, y in zip(found, wanted, strict=True):
            self.require_congruent(x, y, modulus=self.prime, otherwise=otherwise)

    def require_residue(self, found: Quantity, wanted: Quantity, modulus: int) -> None:
        self.require_congruent(found, wanted, modulus=modulus)
        self.require(self.numbers.less(found, modulus), "a scalar may not be reduced")

    def where(self, bit: Quantity, x: Quantity) -> Quantity:
        """What x is if the bit is set, as for an output that a select zeroes on a refusal."""
        condition = self.numbers.condition(bit)
        for atom in condition.atoms:
            x = x.substitute(atom, int(() not in condition.value))
        return x

    def scalars(self, point: Multiple, *bases: Multiple) -> list[Quantity]:
        """The multiple of each base in the point, which must have no other part."""
        rest, found = point.value, []
        for base in bases:
            scalar, rest = rest.split(min(base.value.atoms))
            found.append(self.numbers.folded(scalar))
        if rest != 0:
            raise CompositionError("the result is a multiple of the wrong point")
        return found

    def require_multiple(
        self, point: Multiple, wanted: Mapping[Multiple, Quantity], modulus: int = 0
    ) -> None:
        """The point is the sum of [scalar]base. The modulus is the bases' order, if it is known."""
        for found, scalar in zip(self.scalars(point, *wanted), wanted.values()):
            self.require_congruent(found, scalar, modulus=modulus)
