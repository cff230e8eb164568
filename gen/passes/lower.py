"""Lowers graphs to routines: an order, then kernels by range and a plan, then addresses."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kummergen.ir.graph import SMALL, Call, Graph, reachable
from kummergen.machine import routine as steps
from kummergen.machine.code import Data
from kummergen.machine.field import Field
from kummergen.machine.routine import (
    Address,
    Argument,
    Flash,
    Local,
    Move,
    Parameter,
    Routine,
    Shared,
    Slot,
)
from kummergen.passes.candidates import Candidates
from kummergen.passes.constants import ConstantPool
from kummergen.passes.edit import run_counts
from kummergen.passes.plan import (
    Action,
    At,
    Copy,
    EachBlock,
    Enter,
    InBlock,
    Place,
    Turns,
    Use,
    Variable,
    walk,
)
from kummergen.passes.planner import Planner
from kummergen.passes.schedule import Scheduler
from kummergen.passes.slots import FrameLayout, cost, layouts, reach

LEAST_JOINED = 4  # fewer constants are likely to be used apart too, and so stored twice


def lower(
    entries: Sequence[Graph], candidates: Candidates, constants: ConstantPool
) -> list[Routine]:
    """A routine for each entry and each graph that is still called, callees first."""
    runs, graphs = run_counts(entries), list(reachable(entries))
    called = {n.op.graph for graph in graphs for n in graph.nodes if isinstance(n.op, Call)}
    routines: dict[Graph, Routine] = {}
    scheduler, scheduled = Scheduler(candidates.field), dict[Graph, Graph]()
    below: dict[str, int] = {}
    names: Counter[str] = Counter()
    for graph in graphs:
        if graph not in called and graph not in entries:
            continue
        options = []
        for ordered in scheduler.candidates(graph, scheduled):
            planner = Planner(candidates, constants, routines, runs[graph])
            plan = planner.subroutine(ordered) if graph in called else planner.entry(ordered)
            options += [(ordered, plan, layout) for layout in layouts(plan)]
        ordered, plan, layout = min(options, key=lambda option: cost(option[1], option[2], below))
        frame = _Frame(layout, candidates.field, constants)
        routine = Routine(
            name=_private_name(graph, names) if graph in called else graph.name,
            graph=ordered,
            steps=frame.steps(plan.actions),
            frame=frame.size,
            shared=layout.shared * candidates.field.size,
            inputs=tuple(map(frame.shared, plan.inputs)),
            outputs=tuple(map(frame.shared, plan.outputs)),
            parameters=None if graph in called else _parameters(graph),
            runs=runs[graph],
        )
        scheduled[graph], routines[ordered] = ordered, routine
        below[routine.name] = reach(plan, layout, below) - layout.shared
    return list(routines.values())


def _private_name(graph: Graph, taken: Counter[str]) -> str:
    name = re.sub("[^A-Za-z0-9]+", "_", graph.name).strip("_")
    taken[name] += 1
    return f"f{taken[name] if taken[name] > 1 else ''}_{name}"


def _parameters(graph: Graph) -> tuple[Parameter, ...]:
    numbered = (
        ["out"] if len(graph.outputs) == 1 else [f"out{n}" for n in range(len(graph.outputs))]
    )
    names = graph.output_names or numbered
    outputs = [Parameter(n, v.kind, v.kind.length or 1, True) for n, v in zip(names, graph.outputs)]
    inputs = []
    for value in graph.inputs:
        if value.in_place:
            outputs[0] = replace(outputs[0], name=value.name, public=value.public, in_place=True)
        else:
            inputs.append(Parameter(value.name, value.kind, value.kind.length, False, value.public))
    return (*outputs, *inputs)


class _Frame:
    def __init__(self, layout: FrameLayout, field: Field, constants: ConstantPool) -> None:
        self.constants = constants
        self.layout, self.cell, self.word = layout, field.size, field.size_of(SMALL)
        self.first_word = (layout.depth - layout.shared) * self.cell
        self.size = self.first_word + (max(layout.words.values(), default=-1) + 1) * self.word

    def local(self, at: At) -> Local:
        layout = self.layout
        if at.variable in layout.words:
            return Slot(self.first_word + layout.words[at.variable] * self.word + at.offset)
        cell = layout.cells[at.variable]
        if cell >= -layout.shared:
            return Shared((cell + layout.shared) * self.cell + at.offset)
        return Slot((cell + layout.depth) * self.cell + at.offset)

    def shared(self, variable: Variable) -> Shared:
        address = self.local(At(variable))
        assert isinstance(address, Shared)
        return address

    def slot(self, variable: Variable) -> Slot:
        address = self.local(At(variable))
        assert isinstance(address, Slot)
        return address

    def streamed(self, at: InBlock) -> steps.Streamed:
        return steps.Streamed(at.index, at.offset, at.is_aligned, cursor=self.slot(at.cursor))

    def address(self, place: Place) -> Address:
        if isinstance(place, InBlock):
            return self.streamed(place)
        return self.local(place) if isinstance(place, At) else place

    def step(self, action: Action) -> steps.Step:
        match action:
            case Copy(destination, source, length, origin):
                return Move(self.address(destination), self.address(source), length, origin)
            case Use(kernel, pointers, values, results):
                return steps.Run(
                    kernel,
                    tuple(map(self.address, pointers)),
                    tuple(self.local(v) if isinstance(v, At) else v for v in values),
                    tuple(map(self.local, results)),
                    action.origin,
                )
            case Enter(routine, area):
                return steps.Invoke(routine, self.slot(area), action.origin)
            case Turns(counter, high, low, body, origin):
                return steps.Repeat(self.slot(counter), high, low, self.steps(body), origin)
            case EachBlock(argument, size, counters, carried, body, origin, output):
                cursor, left, piece = map(self.slot, counters[:3])
                state = tuple(
                    (self.slot(v) if isinstance(v, Variable) else v, k) for v, k in carried
                )
                inside = self.steps(body)
                stream = steps.Stream(argument, size, 1, cursor, left, piece, state, inside, origin)
                return replace(stream, output=self.streamed(output)) if output else stream

    def steps(self, actions: Sequence[Action]) -> tuple[steps.Step, ...]:
        result: list[steps.Step] = []
        for step in map(self.step, _without_idle_loops(actions)):
            if isinstance(step, Move) and step.destination == step.source:
                continue
            result.append(step)
            while len(result) > 1 and (joined := _joined(result[-2], result[-1])):
                result[-2:] = [joined]
        return tuple(_with_constants_joined(result, self.constants))


def _without_idle_loops(actions: Sequence[Action]) -> Iterator[Action]:
    """Unwraps loops of one turn that ignore their index. They only gave their state a place."""

    def reads(action: Action, counter: Variable) -> bool:
        if isinstance(action, Copy):
            return isinstance(action.source, At) and action.source.variable is counter
        return isinstance(action, Use | Enter) and counter in action.reads

    for action in actions:
        if (
            isinstance(action, Turns)
            and action.high == action.low
            and not any(reads(inner, action.counter) for inner, _ in walk(action.body))
        ):
            yield from _without_idle_loops(action.body)
        else:
            yield action


def _with_constants_joined(
    given: Sequence[steps.Step], constants: ConstantPool
) -> Iterator[steps.Step]:
    """Merges the moves of neighbouring constants, such as a point's coordinates, into one."""
    run: list[tuple[Move, Slot, Data]] = []
    for step in (*given, None):
        item = None
        match step:
            case Move(Slot() as slot, Flash(data), length) if length == len(data.content):
                item = step, slot, data
        if run and not (item and item[1].offset == run[-1][1].offset + run[-1][0].length):
            if len(run) < LEAST_JOINED:
                yield from (move for move, _, _ in run)
            else:
                whole = constants.joined([data for _, _, data in run])
                yield replace(run[0][0], source=Flash(whole), length=len(whole.content))
            run = []
        if item:
            run.append(item)
        elif step is not None:
            yield step


def _joined(a: steps.Step, b: steps.Step) -> Move | None:
    """Merges two moves of neighbouring bytes, unless source and destination would overlap."""
    if not (isinstance(a, Move) and isinstance(b, Move)):
        return None

    def after(address: Address, length: int) -> Address | None:
        if isinstance(address, Slot | Shared | Argument):
            return replace(address, offset=address.offset + length)
        return None

    for low, high in ((a, b), (b, a)):
        ends, length = (low.destination, low.source), a.length + b.length
        if (high.destination, high.source) == tuple(after(end, low.length) for end in ends):
            offsets = [end.offset for end in ends if isinstance(end, Slot | Shared)]
            if type(ends[0]) is not type(ends[1]) or abs(offsets[0] - offsets[1]) >= length:
                return replace(low, length=length, origin=a.origin)
    return None
