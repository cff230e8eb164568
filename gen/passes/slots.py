"""Assigns stack slots: joins the ends of copies where it can, then packs from the top down."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from operator import itemgetter

from kummergen.passes.lifetimes import Lifetimes, lifetimes
from kummergen.passes.plan import At, Copy, Enter, Plan, Variable, walk

LiveRange = tuple[
    int, int, Variable, int
]  # first and last moment, and which cell of which variable
_FIRST, _MOMENTS = itemgetter(0), itemgetter(0, 1)
MOVES_A_CELL = 3  # the copies that one cell less of stack is worth


@dataclass(frozen=True)
class FrameLayout:
    """Cells count down from -1; the first `shared` of them are the caller's. Words lie apart."""

    cells: dict[Variable, int]
    words: dict[Variable, int]
    shared: int
    depth: int


class Cluster:
    """Variables at fixed distances from each other, with the live_ranges in each of its cells."""

    def __init__(self, times: Lifetimes) -> None:
        self.times = times
        self.members: dict[Variable, int] = {}
        self.cells: dict[int, list[LiveRange]] = defaultdict(list)
        self.calls: list[Variable] = []
        self.is_shared = self.outlives_call = False

    def live_ranges(self) -> Iterator[tuple[int, LiveRange]]:
        return (
            (cell, live_range)
            for cell, live_ranges in self.cells.items()
            for live_range in live_ranges
        )

    def during(self, cell: int, first: int, last: int) -> Iterator[LiveRange]:
        live_ranges = self.cells.get(cell, [])
        at = bisect_right(live_ranges, last, key=_FIRST)
        while at and live_ranges[at - 1][1] >= first:
            yield live_ranges[(at := at - 1)]

    def has_room(self, other: Cluster, shift: int, ignoring: Container[Variable] = ()) -> bool:
        for cell, (first, last, variable, part) in other.live_ranges():
            for start, end, tenant, tenant_part in self.during(cell + shift, first, last):
                moment = max(first, start)
                hands_over = (
                    moment == min(last, end)
                    and part == tenant_part
                    and (moment, variable, tenant) in self.times.sharing
                )
                if not hands_over and variable not in ignoring and tenant not in ignoring:
                    return False
        return True

    def add_range(self, cell: int, live_range: LiveRange) -> None:
        insort(self.cells[cell], live_range, key=_MOMENTS)

    def absorb(self, other: Cluster, shift: int) -> None:
        for cell, live_range in other.live_ranges():
            self.add_range(cell + shift, live_range)
        self.members.update((member, at + shift) for member, at in other.members.items())
        self.calls += other.calls
        self.is_shared |= other.is_shared
        self.outlives_call |= other.outlives_call

    def forget(self, variable: Variable) -> None:
        for cell in range(self.members[variable], self.members[variable] + variable.cells):
            self.cells[cell] = [
                live_range for live_range in self.cells[cell] if live_range[2] is not variable
            ]


def _clusters(plan: Plan, times: Lifetimes) -> dict[Variable, Cluster]:
    moments, shared = sorted(times.calls.values()), {*plan.inputs, *plan.outputs}
    owner: dict[Variable, Cluster] = {}
    for block in [*plan.blocks, *({variable: 0} for variable in times.spans)]:
        if next(iter(block)) in owner:
            continue
        cluster = Cluster(times)
        cluster.members = dict(block)
        for variable, at in block.items():
            owner[variable] = cluster
            cluster.calls += [variable] if variable in times.calls else []
            cluster.is_shared |= variable in shared
            for first, last in times.spans[variable]:
                cluster.outlives_call |= bisect_right(moments, first) < bisect_left(moments, last)
                for part in range(variable.cells):
                    cluster.add_range(at + part, (first, last, variable, part))
    return owner


def _coalesce(plan: Plan, owner: dict[Variable, Cluster], daring: int) -> None:
    """Merges the two ends of copies into one cluster, the hottest first.

    A call's area must lie below all that outlives the call. A lower `daring` ties less to such an
    area, which leaves packing freer; with 0 it cannot fail.
    """
    pairs: list[tuple[int, Variable, Variable, bool]] = []
    for action, runs in walk(plan.actions):
        if isinstance(action, Copy) and action.is_whole:
            assert isinstance(action.source, At) and isinstance(action.destination, At)
            pairs.append(
                (runs, action.source.variable, action.destination.variable, action.is_loan)
            )
    lenders = {copy: source for _, source, copy, is_loan in pairs if is_loan}
    for _, source, copy, is_loan in sorted(pairs, key=lambda pair: -pair[0]):
        first, second = owner[source], owner[copy]
        if first is second:
            continue
        if (first.calls or second.calls) and (
            first.is_shared
            or second.is_shared
            or (daring < 2 and (first.outlives_call or second.outlives_call))
            or (daring < 1 and first.calls and second.calls)
        ):
            continue
        shift = first.members[source] - second.members[copy]
        # A block may borrow a whole block, and then all its loans come to lie on their lenders.
        loans = {
            loan
            for loan, at in (second.members.items() if is_loan else ())
            if loan in lenders and first.members.get(lenders[loan]) == at + shift
        }
        if len(first.members) < len(second.members):
            first, second, shift = second, first, -shift
        if first.has_room(second, shift, loans):
            for loan in loans:
                owner[loan].forget(loan)
            first.absorb(second, shift)
            owner.update(dict.fromkeys(second.members, first))


def _shifts(cluster: Cluster, shared: int) -> Iterator[int]:
    """Yields a cluster's possible offsets from the top down. None straddles the return address."""
    low, high = min(cluster.cells), max(cluster.cells)
    for top in count(-1, -1):
        if top < -shared or (top - high + low >= -shared and not cluster.calls):
            yield top - high


def _pack(clusters: Iterable[Cluster], times: Lifetimes, plan: Plan) -> tuple[Cluster, int] | None:
    # Arguments rise in the order of their declaration, so one call's results often suit the next.
    ports = {port: n for n, port in enumerate((*plan.outputs, *plan.inputs))}

    def rank(cluster: Cluster) -> tuple[int, int, int]:
        first = min(live_range[0] for _, live_range in cluster.live_ranges())
        if cluster.is_shared:
            return 0, -len(cluster.cells), -max(ports.get(member, 0) for member in cluster.members)
        if cluster.calls:
            return 2, min(times.calls[area] for area in cluster.calls), 0
        if cluster.outlives_call:
            return 1, first - max(live_range[1] for _, live_range in cluster.live_ranges()), first
        return 3, -len(cluster.cells), first

    frame, shared, bottom = Cluster(times), 0, 0
    floors: dict[int, int] = {}  # at each call, the lowest cell that may be in use
    latest: dict[int, range] = {}  # a time at which each cell is taken: a quick first test

    def stays_above(cluster: Cluster, shift: int, limits: dict[int, int]) -> bool:
        return not any(
            any(cluster.during(cell, moment, moment))
            for moment, floor in limits.items()
            for cell in cluster.cells
            if cell + shift < floor
        )

    for cluster in sorted(clusters, key=rank):
        cell, (start, *_) = next(cluster.live_ranges())
        for shift in _shifts(cluster, 0 if cluster.is_shared else shared):
            if start in latest.get(cell + shift, ()):
                continue
            own = {times.calls[area]: cluster.members[area] + shift for area in cluster.calls}
            if frame.has_room(cluster, shift) and (
                not (cluster.calls or cluster.outlives_call)
                or (stays_above(cluster, shift, floors | own) and stays_above(frame, 0, own))
            ):
                break
            if max(cluster.cells) + shift < bottom:
                return None
        frame.absorb(cluster, shift)
        floors |= own
        latest.update(
            (at + shift, range(live_range[0] + 1, live_range[1]))
            for at, live_range in cluster.live_ranges()
        )
        bottom = min(bottom, min(cluster.cells) + shift)
        if cluster.is_shared:
            shared = -bottom
    return frame, shared


def _layout(plan: Plan, times: Lifetimes, daring: int) -> FrameLayout | None:
    owner = _clusters(plan, times)
    _coalesce(plan, owner, daring)
    words, large = Cluster(times), []
    for cluster in dict.fromkeys(owner.values()):
        if all(member.is_word for member in cluster.members) and not cluster.is_shared:
            words.absorb(cluster, next(n for n in count() if words.has_room(cluster, n)))
        else:
            large.append(cluster)
    if (packed := _pack(large, times, plan)) is None:
        return None
    frame, shared = packed
    return FrameLayout(frame.members, words.members, shared, -min(frame.cells, default=0))


def reach(plan: Plan, layout: FrameLayout, below: dict[str, int]) -> int:
    """The most cells in use, callees' included; `below` has what each needs under its area."""
    calls = [action for action, _ in walk(plan.actions) if isinstance(action, Enter)]
    return max([layout.depth, *(below[c.routine.name] - layout.cells[c.area] for c in calls)])


def cost(plan: Plan, layout: FrameLayout, below: dict[str, int]) -> int:
    """Stack and copies, weighed against each other."""
    moves = sum(
        runs
        for action, runs in walk(plan.actions)
        if isinstance(action, Copy)
        and isinstance(action.source, At)
        and isinstance(action.destination, At)
        and layout.cells.get(action.source.variable)
        != layout.cells.get(action.destination.variable)
    )
    return MOVES_A_CELL * reach(plan, layout, below) + moves


def layouts(plan: Plan) -> list[FrameLayout]:
    times = lifetimes(plan)
    tries = (_layout(plan, times, daring) for daring in ((2, 1, 0) if times.calls else (0,)))
    return [layout for layout in tries if layout]
