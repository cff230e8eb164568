"""Scalars, combs and divsteps: formulas against Python's integers, and kernels in simulation."""

import random
from dataclasses import replace
from itertools import pairwise, product

import pytest
from builds import each_target
from kernel_contracts import PREFIX, Rig, backends_for, check_contract, run_and_compare

from kummergen import InputError
from kummergen.ir import integer_ops as ops
from kummergen.ir.evaluate import evaluate
from kummergen.ir.graph import FE, SMALL, byte_string
from kummergen.ir.ops import Affine, Bitwise, IndexBytes, Reverse
from kummergen.language import Comb, Tables, inversion
from kummergen.language.integers import sized_formula
from kummergen.language.scalars import Scalars
from kummergen.verify.proof import divsteps, picked_bits, sampling
from kummergen.verify.proof.kernels import place, problems
from kummergen.verify.proof.problem import UnprovedError, WrongResultError

P = 2**127 - 1
NARROW, WIDE = ops.NARROW_BATCH, ops.WIDE_BATCH
PAIR = ops.Pair.above(127)
N = 2**250 - 0x334D69820C75294D2C27FC9F9A154FF47730B4B840C05BD
ORDERS = (
    N,
    361850278866531870644657474375793908062332565172509431488359127778261331091,
    7237005577332262215080031836658877787354274212851606663878680202836635096291,
    2**256 - 189,
    1000003,
)


def traced(function, **lengths):
    return sized_formula("test", function, **lengths).trace(P)


def strings(length, modulus):
    top, chance = 256**length - 1, random.Random(length)
    centres = (0, modulus, 2 * modulus, top // modulus * modulus, top, top >> 8 * (length // 2))
    edges = {centre + step for centre in centres for step in (-1, 0, 1)}
    edges |= {top ^ (1 << n) - 1 for n in range(0, 8 * length, 32)}
    return sorted(x for x in edges if 0 <= x <= top) + [chance.randint(0, top) for _ in range(10)]


@pytest.mark.parametrize("n", ORDERS)
def test_scalars(n):
    s = Scalars(n)
    for length in (3, 32, 48, 64, 70):
        graph = traced(lambda x: (s.reduce(x), s.is_reduced(x)), x=length)
        for x in strings(length, n):
            assert evaluate(graph, x) == (x % n, x < n)
    graph = traced(lambda x: (s.even(x), s.multiple_of(80, x), s.multiply(16, x)), x=32)
    for x in strings(32, n):
        even = n - x % n if x % n % 2 else x % n
        assert evaluate(graph, x) == (even, 80 * (x * pow(80, -1, n) % n), 16 * x % n)
    graph = traced(lambda r, h, d: s.subtract(s.reduce(r), s.multiply(h, d)), r=32, h=16, d=32)
    for r, d in zip(strings(32, n), reversed(strings(32, n))):
        for h in (0, 1, 2**128 - 1, d >> 128):
            assert evaluate(graph, r, h, d) == ((r - h * d) % n,)


@pytest.mark.parametrize("comb", [Comb(6, 7, 6), Comb(2, 1, 125), Comb(8, 4, 8), Comb(5, 50, 1)])
def test_a_combs_terms_add_up_to_the_scalar(comb):
    tables = Tables("numbers", [range(comb.entries)] * comb.tables)
    places = [(table, row) for table in range(comb.tables) for row in range(comb.rows)]

    def terms(k):
        digits = comb.recode(k)
        return [(digits[at].is_negative, tables[at[0]][digits[at]]) for at in places]

    graph = traced(terms, k=32)
    for k in (1, 3, N, N - 2, 2**250 - 1, random.Random(1).getrandbits(250) | 1):
        flat = evaluate(graph, k)
        found = zip(places, flat[::2], flat[1::2])
        assert sum((-1) ** minus * comb.multiple(t, e) << r for (t, r), minus, e in found) == k


@pytest.mark.parametrize(
    ("p", "steps", "batch"),
    [(P, 293, NARROW), (P, 293, WIDE), (2**255 - 19, 588, NARROW), (2**255 - 19, 588, WIDE)],
)
def test_divsteps_invert(p, steps, batch):
    graph, chance, k = inversion.divsteps_inverse(p, batch), random.Random(2), p.bit_length()
    special = [0, 1, 2, 3, p - 1, p - 2, p // 2, p // 3, *(1 << n for n in range(7, k, 7))]
    for x in special + [chance.randrange(p) for _ in range(100)]:
        assert evaluate(graph, x) == (pow(x, p - 2, p),)
    assert inversion.batches(k, batch) * batch.steps >= inversion.steps_needed(k) == steps


def some_tables(count, entries):
    chance = random.Random(3)

    def point():
        return tuple(chance.choice([0, P - 1, chance.randrange(P)]) for _ in range(4))

    return tuple(tuple(point() for _ in range(entries)) for _ in range(count))


def wide_operations():
    transitions = [ops.Transition.modulo(modulus, WIDE) for modulus in (P, ORDERS[-1])]
    return [(op, (op.pair.kind, WIDE.kind)) for op in (ops.Divsteps(PAIR, WIDE), *transitions)]


def operations():
    sized = byte_string
    digits = [ops.CombDigit(*shape) for shape in ((6, 7, 6), (2, 1, 125), (8, 32, 1))]
    shapes = [some_tables(3, 32), some_tables(1, 2)]
    return [
        *((ops.Difference(n), (sized(n), sized(n))) for n in (4, 32, 36)),
        *((ops.Total(n), (sized(n), sized(n))) for n in (4, 36)),
        *((Bitwise(gate), (sized(n), sized(n))) for gate, n in (("xor", 33), ("and", 2))),
        *((Reverse(n), (sized(n),)) for n in (8, 32)),
        *((Affine(factor), (SMALL, SMALL)) for factor in (0, 1, 5, 300, 0xFFFF, 0xFFFC)),
        (IndexBytes(), (SMALL,)),
        (ops.WindowDigit(5, 7), (sized(16), SMALL)),
        (ops.TableEntry(some_tables(5, 1), False, "five"), (SMALL,)),
        (ops.TableEntry(some_tables(2, 16), True, "of_sixteen"), (SMALL, ops.DIGIT)),
        (ops.Lookup(8, True), (ops.DIGIT, *[FE] * 8)),
        (ops.Lookup(4, True), (ops.DIGIT, *[sized(35)] * 4)),
        (ops.Lookup(4, False), (ops.DIGIT, *[FE] * 4)),
        (ops.Lookup(3, False), (SMALL, *[FE] * 3)),
        *((ops.Halve(), (sized(n),)) for n in (4, 32)),
        (ops.HornerStep(48, 44, 4, 0), (sized(48), sized(32))),
        (ops.HornerStep(36, 32, 4, 0), (sized(36), sized(32))),
        (ops.HornerStep(68, 60, 5, 32), (sized(68), sized(24))),
        (ops.HornerStep(68, 60, 5, 24), (sized(68), sized(32))),
        *((op, (sized(op.length), SMALL, SMALL)) for op in digits),
        *(
            (ops.TableEntry(t, secret, f"of_{len(t)}"), (SMALL, ops.DIGIT))
            for t in shapes
            for secret in (False, True)
        ),
        (ops.Divsteps(PAIR), (PAIR.kind, NARROW.kind)),
        (ops.Transition(127), (PAIR.kind, NARROW.kind)),
        *((op, (op.pair.kind, NARROW.kind)) for op in map(ops.Transition.modulo, ORDERS[2:])),
    ]


@pytest.mark.sampled
@pytest.mark.parametrize("profile", ["small", "fast"])
@each_target
def test_kernels(target, profile):
    chance, wanted = (
        random.Random(4),
        operations() + wide_operations() * (target in ("cortex-m4", "c")),
    )
    for backend in backends_for(target, P, profile):
        kernels = [kernel for op, kinds in wanted for kernel in backend.kernels(op, kinds)]
        assert len(kernels) >= len(wanted)
        rig = Rig(target, backend, kernels)
        for kernel in kernels:
            check_contract(rig, kernel, examples=10, corners=30)
            for _ in range(40):
                run_and_compare(rig, kernel, [chance.randint(0, p.bound) for p in kernel.inputs])


@pytest.mark.parametrize("target", ["avr", "cortex-m0", "rv32"])
def test_wide_divsteps_are_refused_without_whole_products(target):
    (backend,) = backends_for(target, P, "fast")
    for op, kinds in wide_operations():
        with pytest.raises(InputError, match="wide-divsteps needs a whole product"):
            backend.kernels(op, kinds)


@pytest.mark.parametrize(
    ("target", "op"),
    [
        *product(["avr", "cortex-m0"], [ops.Transition(127), ops.Transition(255, 19)]),
        ("cortex-m4", ops.Transition(255, 19, WIDE)),
    ],
    ids=str,
)
def test_a_transition_is_proved_against_its_own_prime_only(target, op):
    (backend,) = backends_for(target, abs(op.modulus), "fast")
    (kernel,) = backend.kernels(op, (op.pair.kind, op.batch.kind))
    image = Rig(target, backend, [kernel]).machine.image
    (problem,) = problems(place(kernel, image, PREFIX), backend.field)
    divsteps.prove_transition(problem)
    other = replace(kernel, op=replace(op, k=op.k - 1))
    with pytest.raises(UnprovedError):
        divsteps.prove_transition(replace(problem, kernel=other))


@pytest.mark.parametrize(
    ("target", "batch"),
    [
        ("cortex-m0", NARROW),
        pytest.param("avr", NARROW, marks=pytest.mark.slow),
        pytest.param("cortex-m4", WIDE, marks=pytest.mark.slow),
    ],
)
def test_divsteps_with_a_rare_fault_are_not_proved(monkeypatch, target, batch):
    """The definition is changed for one value of delta, which no sample has."""
    (problem,) = problems_of(target, ops.Divsteps(PAIR, batch), (PAIR.kind, batch.kind))
    divsteps.prove_steps(problem)
    step = ops.DivstepState.step

    def faulty(state, *others):
        after = step(state, *others)
        is_rare = ((state.zeta ^ 0x1280) - 1) >> 16 & 1
        return after._replace(zeta=after.zeta ^ is_rare)

    monkeypatch.setattr(ops.DivstepState, "step", faulty)
    with pytest.raises(UnprovedError):
        divsteps.prove_steps(problem)


def problems_of(target, op, kinds):
    (backend,) = backends_for(target, P, "fast")
    kernel = backend.kernels(op, kinds)[0]
    image = Rig(target, backend, [kernel]).machine.image
    return list(problems(place(kernel, image, PREFIX), backend.field))


def wrong_traces(problem, count):
    """Changes one operation of the trace at a time, and yields while samples show the fault."""
    others = {"sum": "difference", "difference": "sum", "xor": "or", "and": "or", "or": "and"}
    nodes = [node for node in problem.trace.nodes if node.operation in others]
    for node in random.Random(0).sample(nodes, min(count, len(nodes))):
        right, node.operation = node.operation, others[node.operation]
        try:
            sampling.search(problem, 64)
        except WrongResultError:
            yield node
        node.operation = right


@pytest.mark.slow
@pytest.mark.parametrize("target", ["avr", "cortex-m4"])
def test_wrong_divsteps_are_not_proved(target):
    (problem,) = problems_of(target, ops.Divsteps(PAIR), (PAIR.kind, NARROW.kind))
    refused = 0
    for _ in wrong_traces(problem, 8):
        with pytest.raises(UnprovedError):
            divsteps.prove_steps(problem)
        refused += 1
    assert refused >= 3


@pytest.mark.parametrize("target", ["avr", "cortex-m0", "cortex-m4", "rv32"])
@pytest.mark.parametrize("op", [ops.CombDigit(4, 2, 3), ops.WindowDigit(4, 5, 2)], ids=str)
def test_a_digit_is_proved_on_wires_at_its_own_position_only(target, op):
    found = problems_of(target, op, (byte_string(op.length), *[SMALL] * len(op.counts)))
    for problem, other in pairwise(found):
        picked_bits.prove(problem)
        (port,) = problem.kernel.outputs
        narrow = replace(problem.kernel, outputs=(replace(port, bound=127),))
        for wrong in (replace(problem, known=other.known), replace(problem, kernel=narrow)):
            with pytest.raises(UnprovedError):
                picked_bits.prove(wrong)
    for _ in wrong_traces(found[0], 20):
        with pytest.raises(UnprovedError):
            picked_bits.prove(found[0])
