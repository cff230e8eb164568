"""Proves a subroutine once in each configuration, so that its callers can take it as one step.

The subroutine is run alone, on a stack of its own that may lie anywhere. Each register is secret,
each input is any value of its kind, and it can reach nothing above its shared area. It must return
with its graph's results there. That holds for every call whose inputs are as secret and whose SP is
as aligned, and so do the stack and the cycles that the run has used.

Where the inputs and results lie is a hint. A wrong one only makes this proof fail.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from kummergen.ir.graph import SMALL, Call, Graph, Value
from kummergen.machine.code import INTERPRETER
from kummergen.machine.routine import Routine, Shared
from kummergen.passes.equivalence import Form
from kummergen.verify.isa.image import ExecutionError
from kummergen.verify.isa.memory import SECRET, Opaque
from kummergen.verify.linked.contracts import (
    Contracts,
    Outcomes,
    cells_in,
    holds_secret,
    operand_for,
    operand_in,
)
from kummergen.verify.linked.gaps import Gaps
from kummergen.verify.linked.images import Configurations, Linked
from kummergen.verify.linked.memory import CallMemory
from kummergen.verify.linked.reference import Terms
from kummergen.verify.linked.turns import Turns
from kummergen.verify.linked.values import Operand

Secrecy = tuple[bool, ...]  # of each input, or of each result


class Effects(NamedTuple):
    secrecy: Secrecy  # of the results
    depth: int  # of the stack that it uses
    secret_depth: int  # of the stack in which it leaves secrets
    gaps: Gaps
    kernel_calls: int


def _has_index(graph: Graph) -> bool:
    """An index is always a number here, so such a subroutine is followed at each call."""
    return any(value.kind == SMALL for value in (*graph.inputs, *graph.outputs))


class Subroutines:
    """Those of a build, with what has been shown of them so far."""

    def __init__(self, configurations: Configurations) -> None:
        self.configurations, program = configurations, configurations.build.programs[0]
        self.field = program.field
        self.routines = {
            routine.graph: routine
            for routine in program.routines
            if routine.parameters is None and not _has_index(routine.graph)
        }
        # What the interpreter saves round a call lies below every shared area.
        saving = program.codes[INTERPRETER].instructions if INTERPRETER in program.codes else ()
        self.saved = max((instruction.depth for instruction in saving), default=0)
        # Unless a kernel wants public data, one proof for secret inputs serves all the calls.
        ports = (port for kernel in program.kernels for port in kernel.inputs)
        self.wants_public = any(port.public and port.kind != SMALL for port in ports)
        self.outcomes = cache(lambda graph: Outcomes(self.field, Terms(graph, self.routines)))
        self.results = cache(lambda *given: cache(partial(self._results, *given)))
        self.provers = cache(self._prover)

    def _prover(self, part: str | None, is_hooked: bool) -> Prover:
        links = self.configurations.links
        linked = next(each for each in links if (each.part, each.is_hooked) == (part, is_hooked))
        return Prover(self, linked)

    def _results(
        self, outcomes: Outcomes, graph: Graph, secrecy: Secrecy, *operands: Operand
    ) -> list[Operand]:
        args = [self.form_in(outcomes, *pair) for pair in zip(operands, graph.inputs, strict=True)]
        forms = outcomes.reference.find(Call(graph), args, [value.kind for value in graph.outputs])
        return list(map(self.operand, forms, graph.outputs, secrecy))

    def form_in(self, outcomes: Outcomes, operand: Operand, value: Value) -> Form:
        form, most = outcomes.value_in(operand, value.kind, "an argument or a result")
        if most > self.field.bound_of(value.kind):
            raise ExecutionError(f"passes a {value.kind} that may be as large as {most:#x}")
        return form

    def operand(self, form: Form, value: Value, is_secret: bool) -> Operand:
        size, bound = self.field.size_of(value.kind), self.field.bound_of(value.kind)
        return operand_for(form, value.kind, size, bound, is_secret)

    def read(
        self, memory: CallMemory, places: Sequence[Shared], values: Sequence[Value]
    ) -> list[Operand]:
        start = memory.floor + self.saved
        return [
            operand_in(
                memory.read((memory.stack, start + at.offset), self.field.size_of(v.kind)), v.kind
            )
            for at, v in zip(places, values, strict=True)
        ]

    def write(
        self,
        memory: CallMemory,
        routine: Routine,
        places: Sequence[Shared],
        operands: Sequence[Operand],
    ) -> None:
        """Fills a shared area. The rest of it may hold anything."""
        start = memory.floor + self.saved
        memory.write((memory.stack, start), [SECRET] * routine.shared)
        for at, operand in zip(places, operands, strict=True):
            memory.write((memory.stack, start + at.offset), cells_in(operand))


class Prover:
    """The proofs of subroutines in one configuration."""

    def __init__(self, subroutines: Subroutines, linked: Linked) -> None:
        self.subroutines, self.linked = subroutines, copy(linked)
        self.linked.image = replace(linked.image)  # which keeps all that these proofs ask of it
        self.effects = cache(self._prove)
        self._idle: list[Contracts] = []  # a new execution would have to decode everything again
        self._open: set[Routine] = set()

    def summarise(self, contracts: Contracts, linked: Linked) -> None:
        """Makes a run take each subroutine as one step. `linked` is its view of the image."""
        for routine in self.subroutines.routines.values():
            start = linked.span(routine.name, 0).start
            contracts.execution.summaries[start] = partial(self._call, contracts, routine)

    def _call(self, contracts: Contracts, routine: Routine) -> None:
        subroutines, execution, graph = self.subroutines, contracts.execution, routine.graph
        memory = execution.memory
        operands = subroutines.read(memory, routine.inputs, graph.inputs)
        skew = -memory.floor % memory.abi.call_alignment
        secrecy = tuple(not subroutines.wants_public or holds_secret(each) for each in operands)
        effects = self.effects(routine, secrecy, skew)
        contracts.rests_on.add(self.linked.image)
        contracts.count(effects.kernel_calls)
        contract = subroutines.results(contracts.outcomes, graph, effects.secrecy)
        subroutines.write(memory, routine, routine.outputs, contracts.apply(contract, operands))
        execution.processor.destroy(SECRET)
        memory.use_below(effects.secret_depth)
        memory.lowest = min(memory.lowest, memory.floor - effects.depth)
        execution.gaps.follow(effects.gaps)
        next(contracts.watcher, None)

    def _contracts(self, outcomes: Outcomes) -> Contracts:
        if self._idle:
            contracts = self._idle.pop()
        else:
            contracts = Contracts(self.linked, self.subroutines.configurations)
            self.summarise(contracts, self.linked)
        contracts.begin(outcomes, 2 * outcomes.reference.count)
        return contracts

    def _prove(self, routine: Routine, secrecy: Secrecy, skew: int) -> Effects:
        if routine in self._open:
            raise ExecutionError(f"calls {routine.name} from inside itself")
        self._open.add(routine)
        try:
            contracts = self._contracts(self.subroutines.outcomes(routine.graph))
            effects = self._run(contracts, routine, secrecy, -skew)
        finally:
            self._open.remove(routine)
        self._idle.append(contracts)  # only now, since a failure may leave it in any state
        return effects

    def _run(self, contracts: Contracts, routine: Routine, secrecy: Secrecy, floor: int) -> Effects:
        subroutines, execution, graph = self.subroutines, contracts.execution, routine.graph
        memory, outcomes, turns = execution.memory, contracts.outcomes, Turns(contracts)
        start = floor + subroutines.saved
        memory.floor, memory.stack.size, memory.left = floor, start + routine.shared, {}
        # SP may rise as far as 0, and an interrupt may then overwrite all that is below it.
        others = (*range(floor, start), *range(memory.stack.size, 0))
        kept = {at: Opaque("a byte of the caller's", is_secret=True) for at in others}
        memory.stack.cells = dict(kept)
        inputs = list(map(subroutines.operand, outcomes.reference.inputs, graph.inputs, secrecy))
        subroutines.write(memory, routine, routine.inputs, inputs)
        contracts.watcher = turns.follow(routine.steps, subroutines.routines)
        execution.call_privately(self.linked.span(routine.name, 0).start)
        turns.check_ended()
        results = subroutines.read(memory, routine.outputs, graph.outputs)
        forms = [subroutines.form_in(outcomes, *pair) for pair in zip(results, graph.outputs)]
        if forms != [*outcomes.reference.outputs]:
            raise ExecutionError(f"calls {routine.name}, which does not compute its formula")
        if not kept.items() <= memory.stack.cells.items():
            raise ExecutionError(f"calls {routine.name}, which changes its caller's bytes")
        depths = floor - memory.lowest, floor - min([floor, *memory.residue()])
        secrets = tuple(map(holds_secret, results))
        return Effects(secrets, *depths, execution.gaps, contracts.kernel_calls)
