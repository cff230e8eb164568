"""The proofs of the inversion's two kernels.

A batch of divsteps is proved one step at a time, from any state before it. Sample runs suggest
where in the trace each step ends. Two bits decide what a step does, and for each value of those it
is a few sums: the trace and the definition are then built in one circuit. All that the next step
learns is which bits, of the live words and of the state, were the same wire in every case. Z3
proves what the kernel does after the last step.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from random import Random
from typing import Any

import z3

from kummergen.ir.integer_ops import ROW_SPACE, Batch, Divsteps, DivstepState, Transition
from kummergen.verify.proof.algebra.reasoning import Reasoner
from kummergen.verify.proof.algebra.translation import Translation
from kummergen.verify.proof.bitvectors import Vector, satisfy, vectors, whole
from kummergen.verify.proof.circuit import Bits, Circuit, Wire
from kummergen.verify.proof.problem import Problem, UnprovedError
from kummergen.verify.proof.trace import WordGraph, WordNode, needed
from kummergen.verify.proof.wired import Wired
from kummergen.verify.proof.wiring import TraceWiring

Words = dict[Any, Bits]  # by the trace's live nodes, and by the names of the state's numbers

WIDTH = 32  # of the state's numbers as bit vectors: no bit that matters depends on a higher one
SAMPLES = 200


def _choose(bit: Vector, if_set: Any, if_clear: Any) -> Vector:
    return z3.If(bit == 1, if_set, if_clear)


def _decided(bit: Any, if_set: Any, if_clear: Any) -> Any:
    if max(wires := bit.wires(WIDTH)) > 1 or any(wires[1:]):
        raise UnprovedError("a step depends on more than g's parity and delta's sign")
    return if_set if wires[0] else if_clear


def _is_packed(batch: Batch) -> bool:
    return 2 * batch.entry_bits <= WIDTH


def _packed(batch: Batch, state: DivstepState) -> DivstepState:
    """The state as kernels hold it. Where a row fits one number, that takes the place of u or q."""
    if not _is_packed(batch):
        return state
    u, v, q, r = state[3:]
    unit = 1 << batch.entry_bits
    return state._replace(u=u + unit * v, v=0 * v, q=q + unit * r, r=0 * r)


def _slices(batch: Batch, state: DivstepState, steps: int, bits: int) -> list[tuple[Any, int]]:
    """The words in which a kernel may hold the state, each with the bits of it that count."""
    entry_bits, entries = batch.entry_bits, state[3::2] if _is_packed(batch) else state[3:]
    still_exact = (1 << entry_bits - steps) - 1
    numbers = [
        (state.f, still_exact),
        (state.g, still_exact),
        (state.g << 1, still_exact << 1),  # a trace takes single bits from before a shift
        (state.zeta, (1 << entry_bits) - 1),
        *((entry, (1 << WIDTH) - 1) for entry in entries),
    ]
    return [
        (number >> at, mask >> at & (1 << bits) - 1)
        for number, mask in numbers
        for at in range(0, mask.bit_length(), bits)
    ]


def _samples(op: Divsteps, random: Random) -> list[list[int]]:
    """Draws inputs with delta near 0, which causes many swaps, and carries between its bytes."""
    steps, bits, at = op.batch.steps, op.batch.entry_bits, 8 * op.batch.delta_at
    zetas = [random.randint(-steps, steps) % 2**bits for _ in range(SAMPLES)]
    zetas[::2] = [zeta ^ random.getrandbits(bits - 8) << 8 for zeta in zetas[::2]]
    return [[random.getrandbits(8 * op.pair.kind.length), zeta << at] for zeta in zetas]


def _cuts(op: Divsteps, trace: WordGraph) -> Iterator[list[WordNode]]:
    """Yields, after each divstep, the words that are live where the samples suggest it ends."""
    random, batch = Random(0), op.batch
    samples = _samples(op, random)
    values = trace.values(samples, lambda: random.getrandbits(trace.bits))
    states, end = [_packed(batch, DivstepState.start(op, *sample)) for sample in samples], -1
    for steps in range(1, batch.steps + 1):
        states = [state.step(batch) for state in states]
        slices = (_slices(batch, state, steps, trace.bits) for state in states)
        later = [node for node in trace.nodes if node.number > end]
        for column in zip(*slices):  # the step ends when the last of its slices first shows
            showing = (
                node.number
                for node in later
                if all((x ^ y) & mask == 0 for x, (y, mask) in zip(values[node], column))
            )
            end = max(end, next(showing, end))
        before = {node for node in trace.nodes if node.number <= end}
        yield [node for node in needed(trace.outputs[0], before.__contains__) if node in before]


def _are_within(state: DivstepState, limit: Any) -> Any:
    return z3.And([z3.And(x >= -limit, x <= limit) for x in state[3:]])


def _check_rows(batch: Batch) -> None:
    """Shows that a step at most doubles the entries, and does the same to packed rows.

    No kernel comes into this, so it holds for every step. It is on integers, since as bit vectors
    the reordered sums of a packed row are very hard.
    """
    state = DivstepState(*z3.BitVecs("zeta f g", WIDTH), *z3.Ints("u v q r"))
    after, limit = state.step(batch, _choose), z3.Int("limit")
    pairs = zip(_packed(batch, after), _packed(batch, state).step(batch, _choose))
    holds = z3.And(_are_within(after, 2 * limit), *(x == y for x, y in pairs))
    if satisfy(_are_within(state, limit), z3.Not(holds), logic="ALL") is not None:
        raise UnprovedError("its steps are not shown to keep the entries in range")


def _step(batch: Batch, bits: int, words: Words, live: Sequence[WordNode]) -> Words:
    """Takes one step. A word is a pattern of numbered unknowns, written as wires are."""
    deciding = sorted({words["g"][0] >> 1, words["zeta"][batch.magnitude_bits] >> 1} - {0})
    cases = []
    for values in product((0, 1), repeat=len(deciding)):
        circuit, count = Circuit(), max(max(word) for word in words.values()) // 2
        wires = dict(enumerate((0, *circuit.unknown(-1, count)))) | dict(zip(deciding, values))
        old = {key: tuple(wires[x >> 1] ^ x & 1 for x in word) for key, word in words.items()}
        numbers: list[Any] = [Wired.of(circuit, old.pop(name)) for name in DivstepState._fields]
        state: Sequence[Any] = DivstepState(*numbers).step(batch, _decided)
        machine = TraceWiring(circuit, bits)
        machine.values |= old
        new = *(number.wires(WIDTH) for number in state), *machine.words(live)
        cases.append([tuple(map(circuit.oldest, word)) for word in new])
    unknowns: dict[Hashable, int] = {(0,) * len(cases): 0}

    def merged(*wires: Wire) -> Wire:
        flip = wires[0] & 1
        return 2 * unknowns.setdefault(tuple(x ^ flip for x in wires), len(unknowns)) + flip

    keys = *DivstepState._fields, *live
    return {key: tuple(map(merged, *each)) for key, each in zip(keys, zip(*cases), strict=True)}


def _first_words(op: Divsteps, trace: WordGraph) -> Words:
    circuit = Circuit()
    machine = TraceWiring(circuit, trace.bits)
    inputs: list[Any] = [Wired.of(circuit, machine.whole(words)) for words in trace.inputs]
    start = _packed(op.batch, DivstepState.start(op, *inputs))
    numbers = {name: inputs[0].like(x).wires(WIDTH) for name, x in start._asdict().items()}
    return {**numbers, **machine.values}


def _vector(word: Bits) -> Vector:
    bits = [z3.BitVec(f"bit{x >> 1}", 1) if x > 1 else z3.BitVecVal(0, 1) for x in word]
    return z3.Concat(*(~bit if x & 1 else bit for bit, x in zip(bits[::-1], word[::-1])))


def prove_steps(problem: Problem) -> None:
    op, trace, bits = problem.kernel.op, problem.trace, problem.trace.bits
    assert isinstance(op, Divsteps)
    batch, words = op.batch, _first_words(op, trace)
    _check_rows(batch)
    for steps, live in enumerate(_cuts(op, trace), 1):
        words = _step(batch, bits, words, live)
        held = {0, *(x >> 1 for node in live for x in words[node])}
        if not {x >> 1 for name in ("zeta", "u", "q") for x in words[name]} <= held:
            raise UnprovedError(f"step {steps} is not shown to be right")
    state = DivstepState(*(_vector(words.pop(name)) for name in DivstepState._fields))
    given = {node: _vector(word) for node, word in words.items()}
    (output,) = trace.outputs
    terms = vectors(needed(output, given.__contains__), bits, given)
    width = bits * len(output) + WIDTH
    last = DivstepState(*state[:3], *z3.BitVecs("u v q r", WIDTH))
    known = [x == y for x, y in zip(_packed(batch, last), state)]
    known.append(_are_within(last, 1 << batch.steps))
    last = DivstepState(*(z3.SignExt(width - WIDTH, x) for x in last))
    wanted = last._replace(zeta=last.zeta & (1 << WIDTH) - 1).matrix(batch, _choose)
    if satisfy(*known, whole(output, terms, bits, width) != wanted) is not None:
        raise UnprovedError("its steps are not shown to give the right matrix")


def prove_transition(problem: Problem) -> None:
    (output,) = problem.trace.outputs
    half = len(output) // 2
    for row in range(2):
        words = output[row * half : (row + 1) * half]
        trace = replace(problem.trace, outputs=(words,), nodes=tuple(needed(words)))
        if not _is_row(replace(problem, trace=trace), row):
            raise UnprovedError(f"number {row} is not shown to be right")


def _is_row(problem: Problem, row: int) -> bool:
    """Proves one row: 2^steps * out - sum must be op.modulus times a number of `steps` bits."""
    op, trace = problem.kernel.op, problem.trace
    assert isinstance(op, Transition)
    translation = Translation(trace, [port.bound for port in problem.kernel.inputs], {})
    (pair, matrix), (output,) = trace.inputs, trace.outputs
    steps, entry_bits = op.batch.steps, op.batch.entry_bits
    offset, length, modulus = op.pair.offset, op.pair.bits // 8, 1 << op.pair.bits + steps
    excess = (translation.number(output, 0, length) - offset) * 2**steps
    for column in range(2):
        at = 8 * ROW_SPACE * row + entry_bits * column
        magnitude = translation.bit_field(matrix, at, entry_bits - 1)
        sign = translation.bit_field(matrix, at + entry_bits - 1, 1)
        number = translation.number(pair, op.pair.space * column, length) - offset
        excess -= (magnitude - 2 * sign * magnitude) * number
    is_padded = not translation.number(output, length).value
    reasoner = Reasoner(translation.words.system, [translation.word(t).value for t in output])
    reasoner.settle_dropped()
    low = excess * pow(op.modulus, -1, modulus)
    return is_padded and reasoner.reduces_to(low.value, modulus, 2**steps - 1)
