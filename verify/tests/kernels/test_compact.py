"""The kernels and passes of `compact_kernels`: their proofs, their sizes, and their powers."""

from dataclasses import replace

import pytest
from kernel_contracts import PREFIX, Rig, backends_for, check_contract
from primes import NAMED

from kummergen.base.documents import read_source
from kummergen.base.errors import CheckError
from kummergen.driver.pipeline import build
from kummergen.driver.profiles import load_profile
from kummergen.driver.request import Request
from kummergen.ir import ops
from kummergen.ir.evaluate import evaluate
from kummergen.ir.graph import FE, SMALL, byte_string, wire_length
from kummergen.language import Fe, formula
from kummergen.language.powers import looped_power_graph
from kummergen.passes import expand
from kummergen.passes.equivalence import check_equivalent
from kummergen.targets import ASSEMBLY_TARGETS
from kummergen.verify.proof.kernels import prove_kernel

PRIMES = {**NAMED, "spare-63": 2**63 - 25}
SAMPLE = {
    *((target, "mersenne-127") for target in ASSEMBLY_TARGETS),
    ("cortex-m0", "p-256"),
    ("cortex-m4", "25519"),
    ("rv32", "25519"),
}
# The most bytes for a product, a sum, a difference and the full reduction.
SIZES = {
    ("avr", None): {"mersenne-127": 280, "25519": 302, "p-256": 1554},
    ("cortex-m0", None): {"mersenne-127": 308, "25519": 316, "p-256": 586},
    ("cortex-m4", None): {"mersenne-127": 254, "25519": 252},
    ("rv32", "hazard3"): {"mersenne-127": 286, "25519": 302, "p-256": 1152},
}

SCALED = """from kummergen import *
@formula
def f(x: Fe) -> Fe:
    return repeat(8, x, lambda y: 114 * y)
@identity(of=f)
def scales(x: Fe):
    return f(x), 114**8 * x
"""


def basic_operations(field):
    return [
        *((op, (FE, FE)) for op in (ops.Mul(), ops.ADD, ops.SUBTRACT)),
        (ops.Canonical(field.radix), (FE,)),
    ]


def kernels_of(backend, operations):
    return [kernel for op, kinds in operations for kernel in backend.kernels(op, kinds)]


@pytest.mark.parametrize(
    ("target", "name"),
    [
        pytest.param(*case, marks=pytest.mark.slow if case in SAMPLE else pytest.mark.exhaustive)
        for case in ((target, name) for target in ASSEMBLY_TARGETS for name in PRIMES)
    ],
)
def test_compact_kernels_are_proved_and_run(target, name):
    (backend,) = backends_for(target, PRIMES[name], "tiny")
    field = backend.field
    others = [
        (ops.MulSmall(), (FE, SMALL)),
        (ops.MulSmall(plus=1), (FE, SMALL)),
        (ops.HADAMARD, (FE,) * 4),
        (ops.FromBytes(field.radix), (byte_string(wire_length(field.prime)),)),
    ]
    kernels = kernels_of(backend, basic_operations(field) + others)
    rig = Rig(target, backend, kernels)
    for kernel in kernels:
        prove_kernel(kernel, field, rig.machine.image, PREFIX)
        check_contract(rig, kernel, examples=1, corners=4)


@pytest.mark.parametrize(("target", "core"), SIZES)
def test_compact_kernels_are_few_and_small(target, core):
    for name, limit in SIZES[target, core].items():
        (backend,) = backends_for(target, NAMED[name], "tiny", core)
        kernels = kernels_of(backend, basic_operations(backend.field))
        sizes = {code.name: code.size for k in kernels for code in (k.code, *k.helpers)}
        sizes |= {data.name: len(data.content) for k in kernels for data in k.data}
        assert len(kernels) == 4
        assert sum(sizes.values()) <= limit, (name, sizes)
        assert not kernels_of(backend, [(ops.Square(), (FE,)), (ops.NEGATE, (FE,))])


@pytest.mark.parametrize("name", ["mersenne-127", "25519", "p-256", "general-126"])
def test_looped_powers_are_powers(name):
    prime = NAMED[name]
    for exponent in (prime - 2, prime // 4, 5, 255, 256, 2**131 - 1, 2**132 - 1, 2**144 - 1):
        assert evaluate(looped_power_graph(prime, exponent), 7) == (pow(7, exponent, prime),)


@pytest.mark.parametrize("name", ["25519", "general-126"])
def test_a_looped_power_is_not_taken_for_what_it_says(name, monkeypatch):
    @formula
    def inverse(x: Fe) -> Fe:
        return 1 / x

    def mislabelled(prime, exponent):
        return replace(looped_power_graph(prime, exponent - 2), meaning=ops.Power(exponent))

    traced, tiny = inverse.trace(NAMED[name]), load_profile("avr", "tiny")
    check_equivalent(traced, expand.expand_powers(traced, tiny))
    monkeypatch.setattr(expand, "looped_power_graph", mislabelled)
    with pytest.raises(CheckError, match="not the one written"):
        check_equivalent(traced, expand.expand_powers(traced, tiny))


def test_identities_hold_after_a_small_factor_is_lowered(tmp_path):
    """Its kernel takes the factor less 1, which every checker of graphs must allow for."""
    (path := tmp_path / "scaled.py").write_text(SCALED)
    request = Request("cortex-m4", "tiny", formulas=read_source(path), prime=2**127 - 1)
    (program,) = build(request, check=True).programs
    assert ops.MulSmall(plus=1) in [kernel.op for kernel in program.kernels]
