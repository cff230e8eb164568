"""Kernels that are inlined by copying their finished code."""

from dataclasses import replace

import pytest
from builds import built

from kummergen.base.documents import Source
from kummergen.base.errors import CheckError
from kummergen.base.profile import profile_text
from kummergen.driver.checks import KERNELS, PROGRAMS
from kummergen.driver.profiles import load_profile, utmost_profile
from kummergen.driver.verification import checks
from kummergen.export import flat_files
from kummergen.ir import ops
from kummergen.machine.routine import Run, Slot
from kummergen.verify.linked import Configurations

LADDER = {"avr": 36 << 10, "cortex-m0": 11 << 10}


def copied(target, budget=None, **options):
    profile = utmost_profile(target, "mukummer")
    budget = budget or LADDER[target]
    profile = replace(profile, table=None, inline_kernels=budget, inversion="power")
    return built(target, Source("copied.yaml", profile_text(profile)), features=("dh",), **options)


@pytest.mark.parametrize(
    ("target", "curve"),
    [
        ("cortex-m0", None),
        pytest.param("avr", None, marks=pytest.mark.slow),
        pytest.param("cortex-m0", "cm-128", marks=pytest.mark.exhaustive),
        pytest.param("avr", "cm-128", marks=pytest.mark.exhaustive),
    ],
)
def test_copies_are_proved_in_their_entries(target, curve):
    made = copied(target, curve=curve)
    assert made.programs[0].inlined
    for check in checks(made, flat_files(made)):
        is_new = check.section == KERNELS and any(w in check.name for w in ("inlined", "_times_"))
        if is_new or (check.section == PROGRAMS and check.name.endswith("core_dh_shared")):
            assert check.run()


def test_a_smaller_budget_still_calls_the_longest_kernels():
    made = copied("cortex-m0", 3400)
    (inlined,) = made.programs[0].inlined
    assert inlined.code.size <= 3400
    assert "fe_mul" in inlined.code.symbols and "fe_square" not in inlined.code.symbols
    Configurations(made, flat_files(made)).prove_inlined(inlined)


def test_a_copy_that_reads_another_slot_is_refuted():
    made = copied("cortex-m0")
    inlined = max(made.programs[0].inlined, key=lambda each: each.code.size)
    product = next(s for s in inlined.steps if isinstance(s, Run) and s.kernel.name == "fe_mul")
    out, a, b = product.pointers
    other = replace(product, pointers=(out, a, Slot(b.offset + 16)))
    claimed = replace(inlined, steps=tuple(other if s is product else s for s in inlined.steps))
    with pytest.raises(CheckError, match="its kernels give another byte"):
        Configurations(made, flat_files(made)).prove_inlined(claimed)


def test_a_copy_with_a_frame_may_still_call_its_helper():
    """The helper is the first to read the factor's pointer, and runs below the frame."""
    profile = profile_text(replace(load_profile("avr", "fast", "mukummer"), inline_kernels=4400))
    made = built("avr", Source("less.yaml", profile), curve="van-wamelen-127", features=("dh",))
    inlined = made.programs[0].inlined[0]
    assert "rt_square_16" in inlined.code.symbols and "fe_square" not in inlined.code.symbols
    Configurations(made, flat_files(made)).prove_inlined(inlined)


def test_differences_take_a_product_from_its_registers():
    made = built("avr", "fast")
    (inlined,) = (each for each in made.programs[0].inlined if "lean_add" in each.code.name)
    differences = [s for s in inlined.steps if isinstance(s, Run) and s.kernel.op == ops.SUBTRACT]
    calls = [instruction.callee for instruction in inlined.code.instructions]
    assert len(differences) >= 18 and calls.count("fe_subtract") <= 2
    Configurations(made, flat_files(made)).prove_inlined(inlined)
