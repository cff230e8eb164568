"""Proves with Z3's bit vectors the kernels that move bits about and multiply nothing unknown.

The trace becomes one term for each output. The wanted result is the operation's own `apply`, run on
Z3's terms; `_wanted` restates the few whose `apply` branches on a value. For each choice of the Bit
inputs, Z3 must find no input in range on which the two differ.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import z3

from kummergen.ir import ops
from kummergen.ir.integer_ops import CombDigit, Halve, Lookup, WindowDigit
from kummergen.verify.proof.problem import Problem, UnprovedError
from kummergen.verify.proof.trace import Term, WordNode

Vector = Any  # z3's terms have no type annotations

OPERATIONS = (
    ops.Select, ops.Swap, ops.Logic, ops.IsZero, ops.BitAt, ops.WithBit, ops.Canonical,
    ops.Bitwise, ops.Reverse, ops.Affine, ops.IndexBytes, Halve, CombDigit, WindowDigit, Lookup,
    ops.BlindedSwap,
)  # fmt: skip
EFFORT = 200_000_000  # in z3's own units of work, so that no verdict depends on the clock


def vectors(
    nodes: Iterable[WordNode], bits: int, given: Mapping[WordNode, Vector]
) -> dict[Term, Vector]:
    """The term of each node. Inputs must be `given`, and so may any other node."""
    terms: dict[Term, Vector] = dict(given.items())

    def wide(term: Term, extra: int = 0) -> Vector:
        if isinstance(term, int):
            return z3.BitVecVal(term, bits + extra)
        return z3.ZeroExt(extra, terms[term]) if extra else terms[term]

    def halves(whole: Vector) -> tuple[Vector, Vector]:
        upper = z3.Extract(whole.size() - 1, bits, whole)
        return z3.Extract(bits - 1, 0, whole), z3.ZeroExt(bits - upper.size(), upper)

    for node in nodes:
        if node in terms:
            continue
        match node.operation, node.args:
            case "junk", _:
                term = z3.BitVec(f"junk{node.number}", bits) & node.possible
            case "sum" | "carry", (a, b, c):
                term = halves(wide(a, 1) + wide(b, 1) + wide(c, 1))[node.operation == "carry"]
            case "difference" | "borrow", (a, b, c):
                term = halves(wide(a, 1) - wide(b, 1) - wide(c, 1))[node.operation == "borrow"]
            case "low" | "high", (a, b, *addends):
                total = sum((wide(x, bits) for x in addends), wide(a, bits) * wide(b, bits))
                term = halves(total)[node.operation == "high"]
            case "and", (a, b):
                term = wide(a) & wide(b)
            case "or", (a, b):
                term = wide(a) | wide(b)
            case "xor", (a, b):
                term = wide(a) ^ wide(b)
            case "field", (a, int(start), int(width), int(to)):
                term = (z3.LShR(wide(a), start) & (1 << width) - 1) << to
            case _:
                raise ValueError(f"no term is given for an {node.operation}")
        terms[node] = term
    return terms


def whole(words: Sequence[Term], terms: Mapping[Term, Vector], bits: int, width: int) -> Vector:
    parts = [z3.BitVecVal(w, bits) if isinstance(w, int) else terms[w] for w in reversed(words)]
    return z3.Concat(z3.BitVecVal(0, width - bits * len(words)), *parts)


def satisfy(*conditions: Any, logic: str = "QF_BV") -> Any:
    """A model of the conditions, or None if there is none."""
    solver = z3.SolverFor(logic)
    solver.set("rlimit", EFFORT)
    solver.add(*conditions)
    verdict = solver.check()
    if verdict == z3.unknown:
        raise UnprovedError("z3 gave up")
    return solver.model() if verdict == z3.sat else None


def _reduced(x: Vector, bound: int, prime: int) -> Vector:
    """x modulo the prime, for x up to `bound`."""
    k = prime.bit_length()
    if (1 << k) - prime < prime >> bound.bit_length() - k + 1:
        x, bound = x - z3.LShR(x, k) * prime, 2 * prime - 1
    for shift in reversed(range((bound // prime).bit_length())):
        x = z3.If(z3.UGE(x, prime << shift), x - (prime << shift), x)
    return x


def _wanted(problem: Problem, args: Sequence[Vector], width: int) -> Sequence[Vector]:
    """The stored results. A chosen element must be an exact copy, which is more than is needed."""
    op, field = problem.kernel.op, problem.field
    if isinstance(op, ops.IsZero):
        return [z3.If(args[0] == 0, z3.BitVecVal(1, width), 0)]
    if isinstance(op, Lookup) and not isinstance(args[0], int):
        chosen, entry = args[1], z3.URem(args[0], op.count)
        for number, value in enumerate(args[2:], 1):
            chosen = z3.If(entry == number, value, chosen)
        return [chosen]
    if isinstance(op, ops.Canonical):
        if (op.radix - field.radix) % field.prime:
            raise UnprovedError("its radix is not the field's")
        return [_reduced(args[0], problem.kernel.inputs[0].bound, field.prime)]
    return op.apply(field.prime, args)


def prove(problem: Problem) -> None:
    kernel, trace, bits = problem.kernel, problem.trace, problem.trace.bits
    width = bits * max(map(len, (*trace.inputs, *trace.outputs))) + 8
    given = {
        word: z3.BitVec(f"input{word.number}", bits)
        for words in trace.inputs
        for word in words
        if isinstance(word, WordNode)
    }
    terms = vectors(trace.nodes, bits, given)
    inputs = [whole(words, terms, bits, width) for words in trace.inputs]
    outputs = [whole(words, terms, bits, width) for words in trace.outputs]
    in_range = [z3.ULE(x, port.bound) for x, port in zip(inputs, kernel.inputs)]
    for case in problem.cases():
        args = [case.get(n, x) for n, x in enumerate(inputs)]
        results = zip(kernel.outputs, outputs, _wanted(problem, args, width), strict=True)
        wrong = [z3.Or(x != wanted, z3.UGT(x, port.bound)) for port, x, wanted in results]
        fixed = [inputs[n] == value for n, value in case.items()]
        if (model := satisfy(*in_range, *fixed, z3.Or(wrong))) is not None:
            found = [model.eval(x, model_completion=True).as_long() for x in (*inputs, *outputs)]
            problem.check(found[: len(inputs)], found[len(inputs) :])
            raise UnprovedError("an element is changed where it should be copied")
