"""Proves a kernel's bytes against its contract, for every input and every allowed overlap.

Start here. `lifting` runs the bytes on symbols, once for each value of the public inputs, and gives
a trace of word operations. A trace with few inputs is tried on all of them. Any other goes to the
methods that know its operation, and a word kernel's goes to `word_kernels`. Sampled inputs prove
nothing here: they only find an example for the error message.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import product
from math import prod

from kummergen.base.errors import CheckError
from kummergen.ir.graph import Graph
from kummergen.ir.integer_ops import Divsteps, Transition
from kummergen.ir.word_ops import WordCode
from kummergen.machine.code import stack_depth, symbol
from kummergen.machine.field import Field
from kummergen.machine.kernel import InBlocks, Kernel
from kummergen.verify.isa.image import Image
from kummergen.verify.proof import bitvectors, divsteps, picked_bits, sampling
from kummergen.verify.proof.algebra import proof as algebra
from kummergen.verify.proof.algebra import specification
from kummergen.verify.proof.block_kernels import Gates, prove_blocks
from kummergen.verify.proof.lifting import Placed, ignored_bits, lift
from kummergen.verify.proof.problem import Problem, UnprovedError, takes_blocks
from kummergen.verify.proof.word_kernels import prove_words

# Each method with the operations that it knows, in the order in which they are tried.
METHODS: tuple[tuple[str, tuple[type, ...], Callable[[Problem], None]], ...] = (
    ("polynomials", specification.OPERATIONS, algebra.prove),
    ("a circuit of adders", picked_bits.OPERATIONS, picked_bits.prove),
    ("bit vectors", bitvectors.OPERATIONS, bitvectors.prove),
    ("a circuit of adders, step by step", (Divsteps,), divsteps.prove_steps),
    ("polynomials", (Transition,), divsteps.prove_transition),
)
MOST_PUBLIC_CASES = 1 << 16
GLANCE, SEARCH = 32, 4096  # inputs tried before a proof, and after one that fails


def place(kernel: Kernel, image: Image, prefix: str) -> Placed:
    """Finds the kernel in the image. Of its Code, only the name and the stack figure count."""
    address = image.address(symbol(prefix, kernel.name))
    tables = []
    for data in kernel.data:
        start = image.address(symbol(prefix, data.name))
        tables.append(range(start, start + len(data.content)))
    codes = {code.name: code for code in (*kernel.helpers, kernel.code)}
    stack = stack_depth(kernel.name, codes) - image.spare_stack
    return Placed(kernel, image, address, tuple(tables), stack)


def problems(placed: Placed, field: Field) -> Iterator[Problem]:
    """Yields one problem for each value of the public inputs."""
    kernel = placed.kernel
    ports = {n: port for n, port in enumerate(kernel.inputs) if port.public}
    public = {n: port.bound - ignored_bits(kernel, port) + 1 for n, port in ports.items()}
    if prod(public.values()) > MOST_PUBLIC_CASES:
        raise UnprovedError("its public inputs have too many values")
    for values in product(*map(range, public.values())):
        known = dict(zip(public, values))
        yield Problem(kernel, field, lift(placed, known), known)


def derive(problem: Problem) -> str:
    """Proves a problem by the first method that can, and returns that method's name."""
    if sampling.is_small(problem):
        sampling.exhaust(problem)
        return "every case"
    failures = []
    for name, operations, prove in METHODS:
        if type(problem.kernel.op) in operations:
            try:
                prove(problem)
            except UnprovedError as failure:
                failures.append(failure)
            else:
                return name
    raise failures[0] if failures else UnprovedError("no method knows its operation")


def solve(problem: Problem, glances: bool = True) -> str:
    """Proves it as `derive` does, but a failure names an input that goes wrong, if one is found.

    A glance at a few inputs first spares most wrong code a long search for a proof.
    """
    if glances and not sampling.is_small(problem):
        sampling.search(problem, GLANCE)
    try:
        return derive(problem)
    except UnprovedError:
        sampling.search(problem, SEARCH)
        raise


@dataclass
class Ledger:
    """What the proofs of one kernel have found, in all the images that it was given."""

    solved: dict[Hashable, str] = field(default_factory=dict)  # each graph needs one proof
    gates: Gates = field(default_factory=Gates)
    cycles: int = 0  # the most that a call can take


def _prove_word_kernel(placed: Placed, graph: Graph, ledger: Ledger) -> str:
    promised = [(p.bound + 1, isinstance(p.place, InBlocks)) for p in placed.kernel.outputs]
    if promised != [(256**out.kind.length, out.kind.name == "blocks") for out in graph.outputs]:
        raise UnprovedError("its contract promises more than its graph does")
    if takes_blocks(placed.kernel):
        try:
            ledger.cycles = max(ledger.cycles, prove_blocks(placed, graph, ledger.gates))
        except CheckError:
            prove_words(lift(placed, {}), graph)  # a mistake in one block is easier to name
            raise
        return "a circuit of adders, by induction on the blocks"
    trace = lift(placed, {})
    if (key := trace.shape) not in ledger.solved:
        prove_words(trace, graph)
    ledger.cycles = max(ledger.cycles, trace.cycles)
    return ledger.solved.setdefault(key, "a circuit of adders")


def prove_kernel(
    kernel: Kernel, field: Field, image: Image, prefix: str, ledger: Ledger | None = None
) -> str:
    """Says how it was proved, or raises a CheckError that names the routine."""
    ledger, methods = ledger or Ledger(), set()
    try:
        placed = place(kernel, image, prefix)
        if isinstance(kernel.op, WordCode):
            return _prove_word_kernel(placed, kernel.op.graph, ledger)
        for problem in problems(placed, kernel.seen(field)):
            if (key := (*problem.known.items(), problem.trace.shape)) not in ledger.solved:
                ledger.solved[key] = solve(problem, glances=not ledger.solved)
            methods.add(ledger.solved[key])
            ledger.cycles = max(ledger.cycles, problem.trace.cycles)
    except CheckError as error:
        raise type(error)(f"{symbol(prefix, kernel.name)}: {error}") from None
    return " and ".join(sorted(methods))
