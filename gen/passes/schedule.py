"""Orders nodes so that few values are alive at once: each one costs stack."""

from __future__ import annotations

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from kummergen.base.errors import InputError
from kummergen.ir import ops
from kummergen.ir.graph import Call, Fold, Graph, Loop, Node, Value, inner_graph
from kummergen.machine.code import ENTRY
from kummergen.machine.field import Field

MOST_ALIVE = 16 * 1024
SEARCHED = 500  # graphs of up to this many nodes are also improved by trial
TRIALS_A_NODE = 12
COPY_WEIGHT = 2


class Scheduler:
    """Remembers each graph's peak, which its callers must have room for."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.peaks: dict[Graph, int] = {}

    def candidates(self, graph: Graph, callees: Mapping[Graph, Graph]) -> list[Graph]:
        """The graph and its loops in a few good orders, calling the graphs in `callees`.

        Fewest values alive is not always best, because kernels want some of them side by side.
        """
        orders: list[Callable[[_Problem], list[Node]]] = [_Problem.leanest]
        if len(graph.nodes) <= SEARCHED:
            orders += [_Problem.in_lockstep, _Problem.greedy]
        graphs = [self._ordered(graph, order, callees) for order in orders]
        if (peak := self.peaks[graphs[0]]) > MOST_ALIVE:
            raise InputError(
                f"{graph.origin}: the values alive at once take {peak:,} bytes of RAM, "
                f"and the limit is {MOST_ALIVE:,}: keep fewer"
            )
        return graphs

    def _ordered(
        self,
        graph: Graph,
        order: Callable[[_Problem], list[Node]],
        callees: Mapping[Graph, Graph],
        is_body: bool = False,
    ) -> Graph:
        constants, nodes = list[Node](), list[Node]()
        for node in graph.nodes:
            op = node.op
            if isinstance(op, Loop | Fold):
                op = replace(op, body=self._ordered(op.body, order, callees, True))
            elif isinstance(op, Call):
                op = Call(callees[op.graph])
            (constants if isinstance(op, ops.Constant) else nodes).append(replace(node, op=op))
        sizes = {v: self.field.size_of(v.kind) for node in nodes for v in node.results}
        is_fetched = graph.name.startswith(ENTRY)  # each input only when it is needed
        sizes |= {v: 0 if is_fetched else self.field.size_of(v.kind) for v in graph.inputs}
        sizes |= {node.results[0]: 0 for node in constants}
        carried = list(zip(graph.inputs[1:], graph.outputs)) if is_body else []
        problem = _Problem(graph, nodes, sizes, self.peaks, carried)
        ordered = order(problem)
        result = replace(graph, nodes=(*constants, *ordered))
        self.peaks[result] = max(problem.heights(ordered))
        return result


class _Problem:
    def __init__(
        self,
        graph: Graph,
        nodes: Sequence[Node],
        sizes: Mapping[Value, int],
        peaks: Mapping[Graph, int],
        carried: Sequence[tuple[Value, Value]],
    ) -> None:
        self.graph, self.nodes, self.sizes = graph, nodes, sizes
        self.carried = carried
        self.maker = {result: node for node in nodes for result in node.results}
        self.args = {node: list(dict.fromkeys(node.args)) for node in nodes}
        self.users: dict[Value, list[Node]] = defaultdict(list)
        for node in nodes:
            for arg in self.args[node]:
                self.users[arg].append(node)
        self.uses = Counter({value: len(users) for value, users in self.users.items()})
        self.uses.update(graph.outputs)
        self.made = {n: sum(sizes[r] for r in n.results if self.uses[r]) for n in nodes}
        self.needs = {
            node: max(self.made[node], peaks[inner] if (inner := inner_graph(node.op)) else 0)
            for node in nodes
        }
        self._steps = {
            n: (self.made[n], self.needs[n], [(arg, sizes[arg]) for arg in self.args[n]])
            for n in nodes
        }

    def heights(self, order: Sequence[Node]) -> list[int]:
        """The bytes alive at the start, and during each node. It works back from the end."""
        alive, steps, found = set(self.graph.outputs), self._steps, []
        live = sum(self.sizes[value] for value in alive)
        for node in reversed(order):
            made, needs, args = steps[node]
            live -= made
            found.append(live + needs)
            for arg, size in args:
                if arg not in alive:
                    alive.add(arg)
                    live += size
        return [live, *reversed(found)]

    def cost(self, order: Sequence[Node]) -> tuple[int, int]:
        """The most bytes alive, and for how many steps. A loop's next value costs a copy, and
        so counts too, if it is made while the last one is still needed."""
        heights = self.heights(order)
        position = dict(zip(order, count())) if self.carried else {}
        copies = sum(
            COPY_WEIGHT * self.sizes[last]
            for last, following in self.carried
            if following in self.maker
            and any(position[user] > position[self.maker[following]] for user in self.users[last])
        )
        return (peak := max(heights)) + copies, heights.count(peak)

    def _makers(self, node: Node) -> list[Node]:
        return list(dict.fromkeys(self.maker[arg] for arg in node.args if arg in self.maker))

    def on_demand(self) -> list[Node]:
        """Orders each node just before its first user."""
        done: dict[Node, None] = {}
        stack = [self.maker[out] for out in reversed(self.graph.outputs) if out in self.maker]
        while stack:
            if missing := [maker for maker in self._makers(stack[-1]) if maker not in done]:
                stack += reversed(missing)
            else:
                done[stack.pop()] = None
        return list(done)

    def in_lockstep(self) -> list[Node]:
        """Orders greedily, with independent chains of work advancing side by side."""
        depth: dict[Node, int] = {}
        for node in self.nodes:
            depth[node] = 1 + max((depth[maker] for maker in self._makers(node)), default=0)
        return self.greedy(sorted(self.nodes, key=depth.__getitem__))

    def leanest(self) -> list[Node]:
        starts = (list(self.nodes), self.greedy(), self.on_demand(), self.in_lockstep())
        best = min(starts, key=self.cost)
        return self.improved(best) if len(best) <= SEARCHED else best

    def greedy(self, start: Sequence[Node] = ()) -> list[Node]:
        """Keeps the written order, but runs a node early if it frees as much space as it takes."""
        nodes = start or self.nodes
        position = {node: n for n, node in enumerate(nodes)}
        waiting = {node: len(self._makers(node)) for node in self.nodes}
        left, done, ready = dict(self.uses), dict[Node, None](), list[tuple[bool, int]]()

        def offer(node: Node) -> None:
            if node not in done and not waiting[node]:
                freed = sum(self.sizes[arg] for arg in self.args[node] if left[arg] == 1)
                heapq.heappush(ready, (freed < self.needs[node], position[node]))

        for node in self.nodes:
            offer(node)
        while ready:
            node = nodes[heapq.heappop(ready)[1]]
            if node in done:
                continue
            done[node] = None
            for user in dict.fromkeys(u for result in node.results for u in self.users[result]):
                waiting[user] -= 1
                offer(user)
            for arg in self.args[node]:
                left[arg] -= 1
                for user in self.users[arg] if left[arg] == 1 else ():
                    offer(user)
        return list(done)

    def improved(self, start: list[Node]) -> list[Node]:
        """Moves single nodes at random, within their dependencies, while no worse."""
        if len(start) < 4:
            return start
        chance, order, cost = random.Random(0), start, self.cost(start)
        best, least = start, cost[0]
        for _ in range(min(TRIALS_A_NODE * len(start), 150_000 // len(start))):
            trial = list(order)
            node = trial.pop(old := chance.randrange(len(trial)))
            earliest = max((trial.index(maker) + 1 for maker in self._makers(node)), default=0)
            users = [trial.index(user) for result in node.results for user in self.users[result]]
            trial.insert(new := chance.choice((earliest, min(users, default=len(trial)))), node)
            if new != old and (trial_cost := self.cost(trial)) <= cost:
                order, cost = trial, trial_cost
                if cost[0] < least:
                    best, least = order, cost[0]
        return best
