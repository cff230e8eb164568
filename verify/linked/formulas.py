"""Proves that an entry's object code, with contracts for its kernels, computes its formula."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from kummergen.base.errors import CheckError
from kummergen.ir.graph import BIT
from kummergen.machine.code import stack_depth
from kummergen.machine.routine import Routine, Stream, flatten
from kummergen.passes.equivalence import check_equivalent
from kummergen.verify.isa.induction import MOST_TRIES, Count, Cursor
from kummergen.verify.isa.memory import Region
from kummergen.verify.linked.contracts import Contracts, Outcomes, byte_form, cells_for
from kummergen.verify.linked.execution import LinkedExecution
from kummergen.verify.linked.gaps import Gaps
from kummergen.verify.linked.images import Configurations, Linked
from kummergen.verify.linked.memory import CallMemory
from kummergen.verify.linked.reference import Reference
from kummergen.verify.linked.streams import Source, StreamMemory
from kummergen.verify.linked.subroutines import Subroutines
from kummergen.verify.linked.turns import Turns


class Usage(NamedTuple):
    stack: int  # bytes, the hook's own apart
    gaps: Gaps
    kernel_calls: int


class _EntryRun:
    def __init__(
        self,
        linked: Linked,
        routine: Routine,
        outcomes: Outcomes,
        configurations: Configurations,
    ) -> None:
        self.linked, self.routine, self.reference = linked, routine, outcomes.reference
        self.streams = [step for step, _ in flatten(routine.steps) if isinstance(step, Stream)]
        memory_type = StreamMemory if self.streams else CallMemory
        self.contracts = Contracts(linked, configurations, memory_type)
        self.contracts.begin(outcomes, 2 * self.reference.count * MOST_TRIES ** len(self.streams))
        self.execution = self.contracts.execution
        self.first_stray: str | None = None
        self.reference.on_stray = self._note_stray

    def _note_stray(self) -> None:
        self.first_stray = self.first_stray or self.execution.where()

    def _arguments(self) -> tuple[list[Region], list[Region | Count]]:
        """The outputs, and all that C passes, with the inputs filled in."""
        memory, graph = self.execution.memory, self.routine.graph
        regions = [
            Region(p.name, p.length, p.is_output, memory.word_bytes if p.is_aligned else 1)
            for p in self.routine.parameters or ()
        ]
        outputs, inputs = regions[: len(graph.outputs)], iter(regions[len(graph.outputs) :])
        arguments: list[Region | Count] = [*outputs]
        mapped = [at for at, out in zip(outputs, graph.outputs) if out.kind.name == "blocks"]
        for region in mapped:
            region.size = 0  # only a turn of a map may write them
        for value, form in zip(graph.inputs, self.reference.inputs, strict=True):
            region, size = outputs[0] if value.in_place else next(inputs), value.kind.length
            arguments += [] if value.in_place else [region]
            if value.kind.name == "blocks":
                region.size, count = 0, Count()  # only a turn of a loop may read them
                arguments.append(count)
                if isinstance(memory, StreamMemory):
                    memory.sources[count] = Source(
                        Cursor(region, count, *mapped), size, form, not value.public
                    )
            else:
                cells = cells_for(form, value.kind, size, 256**size - 1, not value.public)
                region.cells = dict(enumerate(cells))
        return outputs, arguments

    def run(self, subroutines: Subroutines | None = None) -> Usage:
        """With `subroutines` it takes the short cuts, and else it follows every instruction."""
        linked, execution, reference = self.linked, self.execution, self.reference
        contracts, name = self.contracts, linked.symbol(self.routine.name)
        turns = Turns(contracts)
        if isinstance(memory := execution.memory, StreamMemory):
            memory.prepare(contracts, reference, iter(self.streams))
        elif subroutines:
            contracts.watcher = turns.follow(self.routine.steps, subroutines.routines)
        if subroutines:
            subroutines.provers(linked.part, linked.is_hooked).summarise(contracts, linked)
        else:
            execution.of_interest = {
                a for r in linked.program.routines for a in linked.span(r.name)
            }
        outputs, arguments = self._arguments()
        memory.may_overlap = True
        execution.call(name, arguments)
        turns.check_ended()
        for view in contracts.rests_on:
            linked.image.asked.update(view.asked)
        if isinstance(memory, StreamMemory):
            memory.check_left_loops()
        for region, value, form in zip(
            outputs, self.routine.graph.outputs, reference.outputs, strict=True
        ):
            for n, wanted in enumerate([form] if value.kind == BIT else form):
                if byte_form(region.cells.get(n)) != wanted:
                    blame = (
                        self.first_stray and f"; {self.first_stray} is the first to stray from it"
                    )
                    raise CheckError(
                        f"{name}: byte {n} of {region.name} is not the formula's{blame or ''}"
                    )
        return usage_of(execution, name, contracts.kernel_calls)


def usage_of(execution: LinkedExecution, symbol: str, kernel_calls: int = 0) -> Usage:
    """Of a call that has just returned, and that must have left no secret behind."""
    memory = execution.memory
    if residue := memory.residue():
        raise CheckError(f"{symbol} leaves a secret {-min(residue)} bytes down the stack")
    if register := execution.processor.secret_register():
        raise CheckError(f"{symbol}: {execution.where()} returns with a secret in {register}")
    return Usage(-memory.lowest, execution.gaps, kernel_calls)


def _check_alias(linked: Linked, symbol: str) -> None:
    alias = f"{symbol}_assembled_with_hook"  # which C calls when the hook is on
    if linked.image.address(alias) != linked.image.address(symbol):
        raise CheckError(f"{alias} is not {symbol}")


def check_everywhere(
    configurations: Configurations, name: str, run: Callable[[Linked], Usage]
) -> Usage:
    """Runs an entry in each configuration, and holds it to its stack figure and to the hook's
    longest gap. Gives its usage in the first."""
    reported, usages, gaps = stack_depth(name, configurations.build.programs[0].codes), [], []
    hook = configurations.build.hook
    for linked, usage in configurations.each(run):
        usages.append(usage)
        with configurations.blamed(linked):
            if linked.is_hooked:
                _check_alias(linked, linked.symbol(name))
                usage.gaps.check(linked.symbol(name), hook.gap)
                gaps.append(usage.gaps)
            if linked.is_hooked == bool(hook.name) and usage.stack > reported:
                used = f"uses {usage.stack} bytes of stack, not {reported}"
                raise CheckError(f"{linked.symbol(name)} {used}")
    configurations.timings.entries[name] = Gaps.worst(gaps)
    return usages[0]


def check_entry(configurations: Configurations, routine: Routine) -> str:
    """For all inputs, addresses and overlaps of inputs with outputs."""
    (traced,) = (graph for graph in configurations.build.traced if graph.name == routine.name)
    check_equivalent(traced, routine.graph)
    subroutines = configurations.subroutines = configurations.subroutines or Subroutines(
        configurations
    )
    in_full = cache(lambda: Outcomes(subroutines.field, Reference(routine.graph)))

    def run(linked: Linked) -> Usage:
        # The short cuts are sound, but they know less. So only a full run can refuse an entry.
        with suppress(CheckError):
            outcomes = subroutines.outcomes(routine.graph)
            return _EntryRun(linked, routine, outcomes, configurations).run(subroutines)
        return _EntryRun(linked, routine, in_full(), configurations).run()

    stack, _, calls = check_everywhere(configurations, routine.name, run)
    return f"equals its formula over {calls:,} kernel calls, in {stack} bytes of stack"
