"""The kernels, helpers and routines of a whole function, ranked by the cycles spent in each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from kummergen.machine.cycles import Cycles
from kummergen.machine.routine import Run


@dataclass
class Rank:
    """The cost of one piece of code, over all its callers. All `own` add up to the function's."""

    calls: int = 0
    inlined: int = 0  # those of the calls that run a copy
    own: Counter[str] = field(default_factory=Counter)  # by category
    with_callees: int = 0

    def add(self, other: Rank, times: int) -> None:
        self.calls += other.calls * times
        self.inlined += other.inlined * times
        self.own.update({category: n * times for category, n in other.own.items()})
        self.with_callees += other.with_callees * times


class Ranking:
    def __init__(self, cycles: Cycles) -> None:
        self.cycles = cycles
        self._inlined = {step.code.name: step for step in cycles.program.inlined}
        self._known: dict[str, dict[str, Rank]] = {}

    def of(self, names: Iterable[str]) -> dict[str, Rank]:
        """Ranks the code that one call of each named routine runs, the costliest first."""
        ranks: dict[str, Rank] = {}
        for name in names:
            self._add(ranks, name, 1)
        return dict(sorted(ranks.items(), key=lambda item: (-item[1].own.total(), item[0])))

    def _add(self, ranks: dict[str, Rank], name: str, times: int) -> None:
        if name not in self._known:
            self._known[name] = self._one_call(name)
        for piece, rank in self._known[name].items():
            ranks.setdefault(piece, Rank()).add(rank, times)

    def _one_call(self, name: str) -> dict[str, Rank]:
        ranks = {name: Rank(1, with_callees=self.cycles.tree(name).cycles)}
        measured = self.cycles.program.codes[name].measured
        steps = self._inlined[name].steps if name in self._inlined else ()
        # A stretch may copy a kernel in one place, and call it in another.
        copies = Counter(step.kernel.name for step in steps if isinstance(step, Run))
        copies -= Counter(i.callee for i in measured if i.callee and not i.copy_of)
        ranks.update((kernel, Rank(count, count)) for kernel, count in copies.items())
        owner, callees = name, Counter[str]()
        for instruction in measured:
            # What the allocator added, such as a spill, counts with the copy that it is in.
            if instruction.copy_of is not None:
                owner = instruction.copy_of or name
            spent = self.cycles.own(instruction)
            if spent:
                ranks[owner].own[instruction.opcode.category] += spent
            if owner != name:
                ranks[owner].with_callees += self.cycles.of_instruction(instruction)
            if instruction.callee:
                callees[instruction.callee] += instruction.runs
        for callee, runs in callees.items():
            self._add(ranks, callee, runs)
        return ranks
