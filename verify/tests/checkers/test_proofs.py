"""Kernel proofs: of other curves and primes, and of kernels that break their contracts."""

from dataclasses import replace
from functools import cache
from itertools import cycle, islice

import pytest
from builds import CORES, built, each_core

from kummergen.base.documents import Source
from kummergen.base.errors import CheckError
from kummergen.formulas.mukummer.curve import curve_names
from kummergen.verify.mutation.campaign import EQUIVALENT, ESCAPED, Campaign
from kummergen.verify.mutation.mutants import KINDS
from kummergen.verify.proof.kernels import derive, place, problems, prove_kernel
from kummergen.verify.proof.problem import UnprovedError
from kummergen.verify.sim import link

FORMULAS = Source(
    "sums.py",
    "from kummergen import Fe, formula\n"
    "@formula\n"
    "def f(x: Fe, y: Fe) -> Fe:\n"
    "    return (x * y + 3 * y * y - x) * 121665\n",
)
PRIMES = {
    "mersenne": 2**61 - 1,
    "2^k - c": 2**130 - 5,
    "x25519": 2**255 - 19,
    "p-256": 2**256 - 2**224 + 2**192 + 2**96 - 1,
    "montgomery": 0x84A5E6FFBBEB508F4A900615,
}


def prove_all(build, wanted=""):
    program, image = build.programs[0], link(build.target.name, build.files)
    kernels = [kernel for kernel in program.kernels if kernel.name.startswith(wanted)]
    assert len(kernels) > 4
    for kernel in kernels:
        prove_kernel(kernel, program.field, image, "kummer")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("curve", "target"), [*zip((n for n in curve_names() if "gaudry" not in n), cycle(CORES))]
)
def test_the_field_kernels_of_named_curves_are_proved(target, curve):
    """`make prove-all` does so for the other targets."""
    prove_all(built(target, "fast", curve=curve), "fe_")


@pytest.mark.sampled
@pytest.mark.slow
@each_core
@pytest.mark.parametrize("shape", PRIMES)
def test_the_kernels_of_other_primes_are_proved(target, shape):
    prove_all(built(target, formulas=FORMULAS, prime=PRIMES[shape]))


@cache
def subject(target, name, before=""):
    """A kernel, and an image in which it starts with the given instructions."""
    build = built(target, formulas=FORMULAS, prime=2**127 - 1)
    label = f"\nkummer__{name}:\n"
    files = {file: text.replace(label, f"{label}{before}\n") for file, text in build.files.items()}
    (kernel,) = (kernel for kernel in build.programs[0].kernels if kernel.name == name)
    return kernel, build.programs[0].field, link(target, files)


@pytest.mark.parametrize(
    ("target", "before", "complaint"),
    [
        ("avr", "inc r28\ndec r28\nnop", None),
        ("avr", "subi r28, -8\nsbiw r28, 8", "address that depends on an unknown"),
        ("avr", "ldd r0, Y+16", "holds none of its values"),
        ("avr", "ld r0, Y\nst Y, r0", "none of its outputs"),
        ("avr", "ld r0, Y\ncpse r0, r1\nnop", "branches on a secret"),
        ("avr", "sei", "interrupt flag"),
        ("avr", "push r0\npop r0\n" + "push r0\n" * 99, "bytes of stack"),
        ("avr", "in r0, 0x3d\ndec r0\nout 0x3d, r0", "lets an interrupt in"),
        ("avr", "lpm", "above 64 KiB"),
        ("cortex-m0", "adds r1, #4\nsubs r1, #4\nnop", None),
        ("cortex-m0", "adds r1, #2\nldr r7, [r1]", "not be aligned"),
        ("cortex-m0", "ldr r7, [sp]", "the caller's frame"),
        ("cortex-m0", "mov r7, sp\nsubs r7, #4\nstr r7, [r7]", "below SP"),
        ("cortex-m0", "ldrb r7, [r1]\nldrb r7, [r2, r7]", "secret"),
        ("cortex-m0", "str r7, [r0]", "may lie on it"),
        ("cortex-m0", "mov lr, r7", "jumps to an unknown"),
        ("cortex-m0", "bx lr", "not written"),
        ("cortex-m0", "1: b 1b", "has not returned"),
        ("cortex-m0", "svc #0", "unknown opcode"),
        ("cortex-m4", "ldr r8, [r1], #4\nsub.w r1, r1, #4", None),
        ("cortex-m4", "ldr.w r8, [r1, #2]", "not be aligned"),
        ("cortex-m4", "str r8, [sp, #-4]", "below SP"),
        ("cortex-m4", "ldr r7, [r1]\ncmp r7, #0\nit eq\nmoveq r8, r7", "branches on a secret"),
        ("cortex-m4", "ldr r7, [r1]\ncbz r7, 1f\nnop\n1:", "branches on a secret"),
        ("cortex-m4", "udiv r8, r8, r8", "unknown opcode"),
        ("cortex-m4", ".fpu fpv4-sp-d16\nvmov s0, r8", "unknown opcode"),
        ("rv32", "addi a1, a1, 4\naddi a1, a1, -4\nnop", None),
        ("rv32", "lw t0, 2(a1)", "not be aligned"),
        ("rv32", "sw t0, -4(sp)", "below SP"),
        ("rv32", "addi sp, sp, -4\naddi sp, sp, 4", "not a multiple of 16"),
        ("rv32", "mv t0, gp\nli gp, 0\nmv gp, t0", "changes gp"),
        ("rv32", "addi tp, tp, 0", "changes tp"),
        ("rv32", "lw t0, 0(a1)\nbltz t0, 1f\n1:", "branches on a secret"),
        ("rv32", "lw t0, 0(a1)\nsll t0, t0, t0", "count that is not public"),
        ("rv32", "lw t0, 0(a1)\ndivu t0, t0, t0", "divides"),
        ("rv32", "mv ra, t0", "jumps to an unknown"),
        ("rv32", "ebreak", "unknown opcode"),
    ],
)
def test_each_rule_of_the_contract_is_enforced(target, before, complaint):
    arguments = (*subject(target, "fe_add", before), "kummer")
    if complaint is None:
        assert prove_kernel(*arguments) == "polynomials"
    else:
        with pytest.raises(CheckError, match=f"kummer__fe_add: .*{complaint}"):
            prove_kernel(*arguments)


@pytest.mark.slow
@each_core
@pytest.mark.parametrize("name", ["fe_add", "fe_mul"])
def test_a_contract_that_claims_too_much_has_no_proof(target, name):
    kernel, field, image = subject(target, name)
    (output,) = kernel.outputs
    lies = [
        (replace(kernel, outputs=(replace(output, bound=field.prime - 1),)), field),
        (kernel, replace(field, prime=field.prime - 24)),
    ]
    for claimed, stored in lies:
        (problem,) = problems(place(claimed, image, "kummer"), stored)
        with pytest.raises(UnprovedError, match="not shown"):
            derive(problem)


@pytest.mark.slow
@each_core
def test_mutants_of_every_kind_are_caught(target):
    judgements = list(islice(Campaign(built(target), seed=0).judgements(), 7))
    assert ESCAPED not in {judgement.verdict for judgement in judgements}
    assert len({j.mutant.kind for j in judgements if j.verdict != EQUIVALENT}) >= len(KINDS) - 1
