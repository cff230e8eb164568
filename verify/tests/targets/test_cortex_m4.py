"""What only the Cortex-M4 back end has: passes of umaal, two sizes of instruction, and inlining."""

import re
from dataclasses import replace
from itertools import islice, product

import pytest
from builds import built, each_profile
from kernel_contracts import PREFIX, Rig, backends_for, check_contract

from kummergen import CheckError, InputError
from kummergen.base.documents import Source
from kummergen.base.profile import profile_text
from kummergen.driver.profiles import load_profile
from kummergen.emit.runtime import flat_files
from kummergen.ir import ops
from kummergen.ir.evaluate import evaluate
from kummergen.ir.graph import BIT, FE, SMALL
from kummergen.machine.code import symbol
from kummergen.machine.cycles import default_cycles
from kummergen.machine.routine import Inlined
from kummergen.passes.arithmetic import scaled_hadamard
from kummergen.passes.ranges import kernel_cycles
from kummergen.targets.cortex_m4.folding import FACTORS_LIMIT, LARGEST_C
from kummergen.verify.linked import Configurations, checks
from kummergen.verify.mutation.campaign import ESCAPED, WRONG, Campaign
from kummergen.verify.proof.inlined import prove_inlined
from kummergen.verify.proof.kernels import prove_kernel
from kummergen.verify.sim import Buffer, link, load

TARGET = "cortex-m4"
FOUR = (FE,) * 4
MERSENNE = 2**127 - 1


def check(backend, operations):
    kernels = [kernel for op, kinds in operations for kernel in backend.kernels(op, kinds)]
    assert len(kernels) >= len(operations)
    rig = Rig(TARGET, backend, kernels)
    for kernel in kernels:
        check_contract(rig, kernel, examples=3, corners=20)
        prove_kernel(kernel, backend.field, rig.machine.image, PREFIX)


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


@pytest.mark.parametrize(
    "prime", [2**63 - 165, *slow(2**95 - 211, 2**159 - 91, 2**223 - 235, 2**287 - 115)], ids=hex
)
def test_folding_at_every_length_and_up_to_the_largest_factor(prime):
    (backend,) = backends_for(TARGET, prime)
    most = FACTORS_LIMIT // backend.field.residue(LARGEST_C) - 1
    binary, unary = (ops.Mul(), ops.ADD, ops.SUBTRACT), (ops.Square(), ops.NEGATE)
    operations = [(op, (FE, FE)) for op in binary] + [(op, (FE,)) for op in unary]
    operations += [(ops.Linear(((most,),)), (FE,)), (ops.MulSmall(), (FE, SMALL))]
    check(backend, [*operations, (ops.Select(), (BIT, FE, FE)), (ops.Swap(), (BIT, FE, FE))])


@each_profile
@pytest.mark.parametrize("prime", [2**63 - 165, *slow(MERSENNE)], ids=hex)
def test_hadamards_with_every_pattern_of_signs(prime, profile):
    (backend,) = backends_for(TARGET, prime, profile)
    most = FACTORS_LIMIT // backend.field.residue(LARGEST_C) - 1
    sizes = [(most,) * 4, (3, 1, 5, 1), (2, 7, 1, most), (1, 1, 1, 1)]
    patterns = list(product((1, -1), repeat=4))[profile == "small" :: 1 if prime < 2**64 else 3]
    factors = [[s * n for s, n in zip(signs, sizes[k % 4])] for k, signs in enumerate(patterns)]
    check(backend, [(ops.HADAMARD, FOUR), *((scaled_hadamard(each), FOUR) for each in factors)])
    assert not backend.kernels(scaled_hadamard((most + 1, 1, 1, 1)), FOUR)


def test_a_hadamard_whose_results_are_only_squared_may_lose_their_signs():
    (backend,) = backends_for(TARGET, 2**63 - 165, "fast")
    signed = scaled_hadamard((3, -5, -7, -9))
    unsigned = ops.Linear((signed.rows[0], *(tuple(-c for c in row) for row in signed.rows[1:])))
    check(backend, [(unsigned, FOUR)])
    quick, slower = (kernel_cycles(backend.kernels(op, FOUR)[0]) for op in (unsigned, signed))
    assert quick < slower


@each_profile
def test_sizes_are_the_assemblers(profile):
    build = built(TARGET, profile)
    extents = link(TARGET, build.files).extents
    for code in build.programs[0].codes.values():
        assert code.size == len(extents.get(symbol("kummer", code.name), ())), code.name


STEPS = Source(
    "steps.py",
    """
from kummergen import Bit, Bytes, Fe, formula, ladder, select, swap

@formula(inline=False)
def mix(bit: Bit, x: Fe, y: Fe) -> tuple[Fe, Fe, Bit]:
    x, y = swap(bit, x * y + 3**70, x - 5 * y * y)
    return y, x, ~bit

@formula
def walk(k: Bytes[1], x: Fe, y: Fe) -> tuple[Fe, Fe]:
    def step(state: tuple[Fe, Fe], bit: Bit) -> tuple[Fe, Fe]:
        u, v, other = mix(bit, *state)
        return select(other ^ k.bit(0), u * x, -v), u + v * v

    return ladder(k, (x, y), step, high=7, low=0)
""",
)


def with_budget(budget, target=TARGET, prime=MERSENNE):
    profile = replace(load_profile(TARGET, "fast", scheme="own"), inline_kernels=budget)
    return built(target, Source("own.yaml", profile_text(profile)), formulas=STEPS, prime=prime)


def walked(build, prime):
    length, values = -(-prime.bit_length() // 8), (0xA6, 3**99 % prime, prime - 2)
    inputs = [x.to_bytes(n, "little") for x, n in zip(values, (1, length, length))]
    machine = load(link(TARGET, build.files))
    result = machine.call("kummer_walk", Buffer(length), Buffer(length), *inputs)
    outputs = tuple(int.from_bytes(buffer, "little") for buffer in result.buffers[:2])
    assert outputs == evaluate(build.traced[-1], *values)
    assert (
        result.cycles == default_cycles(build.programs[0], build.target).tree("entry_walk").cycles
    )
    return result.cycles


@pytest.mark.parametrize("prime", [MERSENNE, 2**130 - 5, 0x84A5E6FFBBEB508F4A900615], ids=hex)
def test_inlining_keeps_to_its_budget_saves_time_and_is_proved(prime):
    cycles = []
    for budget in (1, 700, 20_000):
        build = with_budget(budget, prime=prime)
        spent = sum(step.code.size for step in build.programs[0].inlined)
        assert spent <= budget and bool(spent) == (budget > 1)
        cycles.append(walked(build, prime))
    assert cycles[0] > cycles[1] > cycles[2]
    proofs = dict(checks(Configurations(build, flat_files(build))))
    assert "equals its formula" in proofs["kummer_walk"]()


def test_a_target_that_cannot_inline_refuses_the_key():
    with pytest.raises(InputError, match="inline_kernels"):
        with_budget(1000, "c")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (r"\tumaal\t", r"\tnop\n\tumaal\t", None),
        (r"\tumaal\t", r"\tumull\t", "its kernels"),
        (r"\tumaal\t", r"\tcmp r0, r1\n\tit eq\n\tnopeq\n\tumaal\t", "branches on"),
        (r"\tumaal\t", r"\tstr.w r0, [sp, #2000]\n\tumaal\t", "the caller's frame"),
        (r"\tpop\t", r"\tsub sp, #400\n\tpop\t", "stack"),
    ],
)
def test_an_edit_of_inlined_code_meets_the_proof_of_its_entry(old, new, complaint):
    build = with_budget(20_000)
    files, name = flat_files(build), symbol("kummer", build.programs[0].inlined[0].code.name)
    before, label, after = files["kummer_formulas.S"].partition(f"\n{name}:\n")
    files["kummer_formulas.S"] = before + label + re.sub(old, new, after, count=1)
    prove = dict(checks(Configurations(build, files)))["kummer_walk"]
    if complaint is None:
        assert "equals its formula" in prove()
    else:
        with pytest.raises(CheckError, match=f"{name}: .*{complaint}"):
            prove()


def test_what_the_compiler_says_of_a_stretch_is_not_trusted():
    build = with_budget(20_000)
    program = build.programs[0]
    routine = next(r for r in program.routines if any(isinstance(s, Inlined) for s in r.steps))
    (honest,) = (step for step in routine.steps if isinstance(step, Inlined))
    image = link(TARGET, build.files)
    for lie in (replace(honest, steps=honest.steps[1:]), replace(honest, temporary=frozenset())):
        with pytest.raises(CheckError, match="byte"):
            prove_inlined(lie, program, image, "kummer")

    result = {routine.frame + 4 + routine.outputs[0].offset}
    careless = replace(honest, temporary=honest.temporary | result)
    prove_inlined(careless, program, image, "kummer")
    routines = [replace(r, steps=(careless,)) if r is routine else r for r in program.routines]
    lying = replace(build, programs=(replace(program, routines=tuple(routines)),))
    with pytest.raises(CheckError, match="something that is no Fe"):
        dict(checks(Configurations(lying, flat_files(build))))["kummer_walk"]()


@pytest.mark.slow
def test_mutants_of_inlined_code_are_caught():
    judgements = islice(Campaign(with_budget(20_000), seed=0).judgements(), 20)
    verdicts = {j.verdict for j in judgements if "inlined" in j.mutant.site.routine}
    assert WRONG in verdicts and ESCAPED not in verdicts
