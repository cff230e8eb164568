"""Where the C functions call the entries and the hook. With the entries' own figures, that gives
each function's stack and its longest gap."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kummergen.emit.compiled import Compiled
from kummergen.machine.code import stack_depth
from kummergen.verify.linked.execution import LinkedExecution
from kummergen.verify.linked.gaps import Gaps

HOOK_CALL = ""  # in the place of an entry's name; a function's return counts as one

Stop = tuple[int, str]  # cycles of C, and the entry that it then calls


class Paths(NamedTuple):
    """Both are by function, and JSON can hold them."""

    depths: Mapping[str, Mapping[str, int]]  # the most stack at each entry's call, and in all the C
    stretches: Mapping[str, Sequence[Sequence[Stop]]]  # from each call of the hook to the next

    def stack_by_function(self, build: Compiled) -> dict[str, int]:
        codes = build.programs[0].codes
        return {
            function: max(n + (stack_depth(at, codes) if at else 0) for at, n in depths.items())
            for function, depths in self.depths.items()
        }

    def describe_stack(self, build: Compiled) -> str:
        return f"at most {max(self.stack_by_function(build).values())} bytes of stack"

    def check_gaps(self, build: Compiled, entries: Mapping[str, Gaps]) -> str:
        longest = 0
        for function, stretches in self.stretches.items():
            gaps = Gaps()
            for stretch in stretches:
                for cycles, entry in stretch:
                    gaps.tail += cycles
                    if entry != HOOK_CALL:
                        gaps.follow(entries[entry])
                gaps.hook()
            gaps.check(f"{build.prefix}_{function}", build.hook.gap)
            longest = max(longest, gaps.longest)
        return f"called at least every {longest:,} cycles, on the slowest core"


class PathsTaken:
    """Gathers the paths of one call after another."""

    def __init__(self) -> None:
        self._depths: dict[str, dict[str, int]] = defaultdict(dict)
        self._stretches: dict[str, set[tuple[Stop, ...]]] = defaultdict(set)
        self._stops: list[tuple[Stop, int]] = []  # of the call under way, each with its stack

    def reach(self, entry: str, execution: LinkedExecution) -> None:
        self._stops.append(((execution.gaps.tail, entry), -execution.memory.floor))
        execution.gaps.tail = 0

    def leave(self, function: str, execution: LinkedExecution) -> None:
        self._stops.append(((execution.gaps.tail, HOOK_CALL), -execution.memory.lowest))
        depths, stretch = self._depths[function], []
        for (cycles, entry), depth in self._stops:
            depths[entry] = max(depths.get(entry, 0), depth)
            stretch.append((cycles, entry))
            if entry == HOOK_CALL:
                self._stretches[function].add(tuple(stretch))
                stretch = []
        self._stops.clear()

    def paths(self) -> Paths:
        return Paths(dict(self._depths), {f: sorted(each) for f, each in self._stretches.items()})
