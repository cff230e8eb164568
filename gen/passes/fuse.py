"""Merges neighbouring operations where the target has one kernel for them."""

from __future__ import annotations

from dataclasses import replace

from kummergen.ir import ops
from kummergen.ir.graph import Graph, Node, Op, Value
from kummergen.passes.edit import HOT, prune, use_counts
from kummergen.passes.menu import Menu


def fuse(graph: Graph, runs: int, menu: Menu) -> Graph:
    uses = use_counts(graph)
    private: dict[Value, Node] = {}  # the makers of values that one node uses

    def taken(node: Node, op: Op, args: tuple[Value, ...]) -> Node:
        is_offered = menu.take_special(op, [arg.kind for arg in args], runs >= HOT)
        return replace(node, op=op, args=args) if is_offered else node

    def fused(node: Node) -> Node:
        makers = [private[arg] for arg in node.args if arg in private]
        if node.op == ops.Square() and makers and makers[0].op == ops.Select():
            node = taken(node, ops.SelectSquare(), makers[0].args)
        elif (
            isinstance(node.op, ops.Linear)
            and ops.hadamard_factors(node.op.rows)
            and sum(maker.op in (ops.Mul(), ops.Square()) for maker in makers) == 4
        ):
            seconds = [maker for maker in makers if maker.op == ops.Mul()]
            pairs = tuple(
                (n, 4 + seconds.index(maker) if maker in seconds else n)
                for n, maker in enumerate(makers)
            )
            args = (*(maker.args[0] for maker in makers), *(maker.args[1] for maker in seconds))
            node = taken(node, ops.Products(pairs, node.op.rows), args)
        private.update((result, node) for result in node.results if uses[result] == 1)
        return node

    return prune(replace(graph, nodes=tuple(map(fused, graph.nodes))))
