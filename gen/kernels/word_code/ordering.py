"""Proposes three orders for the steps of a block, since no one order suits every hash.

A cipher's round is best left as it was written. In a round of a sponge, the formula does one thing
to all the lanes and then the next, and it is far better to finish one row at a time.

Each order is a list of goals, and a step runs only when a goal needs it. The goals are the values
with several uses; or the results of each stage, the nearest first; or the steps as written. A
chain, which is a run of steps that pass a carry, moves as a whole.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from kummergen.kernels.word_code.steps import ON_DEMAND, Chain, Limb, Step, overwritten
from kummergen.machine.schedule import Access, list_schedule

MANY_USES = 4  # a limb with so many is made before any of its users
LARGEST_STAGE = 8000  # steps; the search for goals that lie near each other is quadratic


class _Flow:
    """Which chains feed which. A chain is known by its position."""

    def __init__(self, chains: Sequence[Chain], outputs: Iterable[Limb]) -> None:
        self.stages = [chain[0].stage for chain in chains]
        maker = {limb: n for n, c in enumerate(chains) for step in c for limb in step.results}
        self.eager = [n for n, stage in enumerate(self.stages) if stage != ON_DEMAND]
        self.outputs = {maker[limb] for limb in outputs if limb in maker}
        self.sources: list[list[int]] = []
        self.users: list[list[int]] = [[] for _ in chains]
        readers: dict[Limb, int] = {}
        for n, chain in enumerate(chains):
            limbs = dict.fromkeys(limb for step in chain for limb in step.limbs if limb in maker)
            self.sources.append(list(dict.fromkeys(maker[limb] for limb in limbs)))
            readers.update((limb, readers.get(limb, 0) + 1) for limb in limbs)
            for source in self.sources[n]:
                self.users[source].append(n)
        self.uses = [max(readers.get(x, 0) for s in c for x in s.results) for c in chains]
        # The largest expression goes first, while the most registers are free.
        sizes: list[int] = []
        for sources in self.sources:
            sources.sort(key=lambda source: -sizes[source])
            sizes.append(1 + sum(sizes[source] for source in sources if self.uses[source] < 2))

    def on_demand(self, goals: Iterable[int]) -> dict[int, int]:
        """Ranks the chains so that each runs only when one of the goals needs it."""
        ranks: dict[int, int] = {}
        for goal in (*goals, *sorted(self.outputs)):
            path = [goal]
            while path:
                missing = next((n for n in self.sources[path[-1]] if n not in ranks), None)
                if missing is None:
                    ranks.setdefault(path.pop(), len(ranks))
                else:
                    path.append(missing)
        return ranks

    def shared(self) -> Iterator[int]:
        return (n for n in self.eager if self.uses[n] > 1 or n in self.outputs)

    def nearest_first(self, reuses: bool) -> Iterator[int]:
        """Yields goals stage by stage, always the one that needs the fewest further steps."""
        for stage, group in groupby(self.eager, self.stages.__getitem__):
            members = list(group)
            if len(members) > LARGEST_STAGE:
                yield from members
                continue
            needs: dict[int, int] = {}  # each a set of members, as bits
            for n in members:
                needs[n] = 1 << n - members[0]
                for source in self.sources[n]:
                    needs[n] |= needs.get(source, 0)
            popular = [n for n in members if self.uses[n] >= MANY_USES]
            leaving = [
                n
                for n in members
                if n in self.outputs or any(self.stages[u] != stage for u in self.users[n])
            ]
            reused = popular if reuses else ()
            behind = {
                n: [p for p in reused if needs[n] >> p - members[0] & 1]
                for n in (*popular, *leaving)
            }
            yield from _nearest((popular, leaving), needs, behind)


def _nearest(
    groups: Sequence[list[int]], needs: Mapping[int, int], behind: Mapping[int, Sequence[int]]
) -> Iterator[int]:
    """Yields each group's goals, the nearest first. Of equally near ones, it takes the one whose
    popular limbs, those `behind` it, were used last: they are likely to be in registers still."""
    lacking, recent = -1, list[int]()

    def distance(n: int) -> tuple[int, int]:
        recency = sum(recent.index(p) for p in behind.get(n, ()) if p in recent)
        return (needs[n] & lacking).bit_count(), -recency

    for goals in groups:
        while goals:
            goals.remove(goal := min(goals, key=distance))
            lacking &= ~needs[goal]
            used = behind.get(goal, ())
            recent = [*(p for p in recent if p not in used), *used]
            yield goal


def _access(chain: Chain) -> Access:
    limbs = [limb for step in chain for limb in step.limbs]
    results = [limb for step in chain for limb in step.results]
    stored = overwritten(chain[0].homes) if chain[0].name == "store" else ()
    loaded = chain[0].homes if chain[0].name == "load_once" else ()
    homes = (limb.home for limb in limbs if limb.home)
    return Access([*limbs, *homes, *loaded], [*results, *stored])


def orders(
    chains: Sequence[Chain], stores: Sequence[Step], last: Step, reuses: bool
) -> Iterator[list[Step]]:
    """Yields three orders of the live steps. A store runs once its cell's old limb is read.
    With `reuses`, ties go to the goals that read the same limbs as the last ones."""
    outputs = [limb for step in (*stores, last) for limb in step.limbs]
    needed, live = set(outputs), list[Chain]()
    for chain in reversed(chains):
        if any(limb in needed for step in chain for limb in step.results):
            needed.update(limb for step in chain for limb in step.limbs)
            live.append(chain)
    flow = _Flow(live[::-1], outputs)
    items = [*live[::-1], *([store] for store in stores)]
    accesses = [_access(chain) for chain in items]
    for goals in (flow.shared(), flow.nearest_first(reuses), flow.eager):
        ranks = flow.on_demand(goals)
        order = list_schedule(accesses, lambda n: ranks.get(n, -1))  # noqa: B023
        yield [*(step for n in order for step in items[n]), last]
