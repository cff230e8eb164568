"""A plan: a routine's steps, before its variables have addresses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from kummergen.ir.graph import Kind, Origin
from kummergen.machine.kernel import Kernel
from kummergen.machine.routine import Argument, Flash, Routine
from kummergen.passes.edit import HOT


@dataclass(frozen=True, eq=False)
class Variable:
    """Room for a value: `cells` slots of an element's size, or less for a bit or a small."""

    cells: int
    is_word: bool = False


@dataclass(frozen=True)
class At:
    variable: Variable
    offset: int = 0


@dataclass(frozen=True, kw_only=True)
class InBlock(Argument):
    """An address in the current blocks of an EachBlock."""

    cursor: Variable


Place = At | Argument | Flash
Block = dict[Variable, int]  # variables that must lie at these distances, in cells


@dataclass(frozen=True)
class Copy:
    """A copy of a whole variable needs no code if both ends can share a place. A `loan` only
    brings a value where a kernel reads it, so the two may share though the source lives on."""

    destination: Place
    source: Place
    length: int
    origin: Origin
    is_whole: bool = False
    is_loan: bool = False
    keeps_rest: bool = False  # other bytes of the destination are in use already


@dataclass(frozen=True)
class Use:
    """A kernel call. `aliases` are the (written, read) pairs that may lie exactly together."""

    kernel: Kernel
    pointers: tuple[Place, ...]
    values: tuple[int | At, ...]
    results: tuple[At, ...]
    reads: tuple[Variable, ...]
    writes: tuple[Variable, ...]
    aliases: tuple[tuple[Variable, Variable], ...]
    origin: Origin


@dataclass(frozen=True)
class Enter:
    """A call of a routine, which overwrites all of `area`."""

    routine: Routine
    area: Variable
    reads: tuple[Variable, ...]
    writes: tuple[Variable, ...]
    origin: Origin


@dataclass(frozen=True)
class Turns:
    counter: Variable
    high: int
    low: int
    body: tuple[Action, ...]
    origin: Origin


@dataclass(frozen=True)
class EachBlock:
    """A Stream, with variables for its cursor, what is left, its piece, and a map's `output`."""

    argument: int
    size: int
    counters: tuple[Variable, ...]
    state: tuple[tuple[Variable | Argument, Kind], ...]
    body: tuple[Action, ...]
    origin: Origin
    output: InBlock | None = None


Action = Copy | Use | Enter | Turns | EachBlock


@dataclass
class Plan:
    actions: list[Action] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    inputs: list[Variable] = field(default_factory=list)  # in the caller's argument area
    outputs: list[Variable] = field(default_factory=list)


def walk(actions: tuple[Action, ...] | list[Action], runs: int = 1) -> Iterator[tuple[Action, int]]:
    for action in actions:
        yield action, runs
        if isinstance(action, Turns):
            yield from walk(action.body, runs * (action.high - action.low + 1))
        elif isinstance(action, EachBlock):
            yield from walk(action.body, runs * HOT)


def arguments_read_twice(plan: Plan) -> set[int]:
    """Gives the indices of the arguments of which the plan reads some byte more than once."""
    reads: Counter[tuple[int, int]] = Counter()
    for action, runs in walk(plan.actions):
        if isinstance(action, Copy) and isinstance(source := action.source, Argument):
            if isinstance(source, InBlock):  # each turn copies its own block, once
                continue
            for offset in range(source.offset, source.offset + action.length):
                reads[source.index, offset] += runs
    return {index for (index, _), count in reads.items() if count > 1}
