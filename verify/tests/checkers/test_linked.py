"""The checks on linked images pass on real builds, and each catches the faults that it is for."""

import re
from dataclasses import replace

import pytest
from builds import built, each_core

from kummergen.base.documents import Source
from kummergen.base.errors import CheckError
from kummergen.driver import verification as suite
from kummergen.export import flat_files
from kummergen.verify.bench import measure
from kummergen.verify.linked import check_c_layer, checks
from kummergen.verify.linked.c_layer import follow_c_layer
from kummergen.verify.linked.images import Configurations

FORMULAS = Source(
    "mix.py",
    """
from kummergen import Bit, Bytes, Fe, formula, ladder, select

@formula(inline=False)
def step(x: Fe, y: Fe) -> Fe:
    return x * y - x

@formula
def mix(k: Bytes[2], x: Fe) -> tuple[Fe, Bit]:
    y = ladder(k, x + 2**100, lambda y, bit: select(bit, step(x, y), y), high=3)
    return step(y, y), y.is_zero()

@formula
def many(a: Fe, b: Fe, c: Fe, d: Fe, e: Fe, f: Fe, g: Fe, h: Fe, i: Fe, j: Bit) -> Fe:
    return select(j, a + b + c + d, e * f + g * h) / i
""",
)
P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
GLUE = "kummer_formulas.S"


def users_build(target, profile="small", prime=2**127 - 1):
    return built(target, profile, formulas=FORMULAS, prime=prime)


def edited(build, name, pattern, replacement, within=""):
    """The build's files with one change, at the first match after the text `within`."""
    files = flat_files(build)
    head, mark, tail = files[name].partition(within) if within else ("", "", files[name])
    tail, count = re.subn(pattern, replacement, tail, count=1)
    assert count == 1, f"{name} has no {pattern}"
    return {**files, name: head + mark + tail}


def check(build, files, name="kummer_mix"):
    return dict(checks(Configurations(build, files)))[name]()


@pytest.mark.sampled
@pytest.mark.slow
@each_core
@pytest.mark.parametrize(("profile", "prime"), [("small", P256), ("fast", 2**127 - 1)])
def test_users_formulas_are_proved(target, profile, prime):
    build = users_build(target, profile, prime)
    results = {name: run() for name, run in checks(Configurations(build, flat_files(build)))}
    assert set(results) == {"kummer_step", "kummer_mix", "kummer_many"}
    assert all(result.startswith("equals its formula") for result in results.values())


def test_the_comb_equals_its_formula():
    build = built("cortex-m0", "fast")
    found = dict(checks(Configurations(build, flat_files(build))))
    assert "equals its formula" in found["kummer_core_base"]()


@each_core
def test_an_edit_that_changes_nothing_passes(target):
    build = users_build(target)
    files = edited(build, GLUE, "kummer__f_step:", "kummer__f_step:\n nop /* mine */")
    assert "equals its formula" in check(build, files)


STEP, MIX = "kummer__f_step:", "kummer_mix:"
DROPPED_CARRY = "\nin r30, 0x3d\nin r31, 0x3e\nsubi r30, 255\nld r0, Z"  # right for most SP
GLUE_FAULTS = [
    ("avr", STEP, r"(fe_)mul", r"\1add", r"kummer__f_step\+0x\w+ .* first to stray"),
    ("avr", MIX, r"ldi\s+r24, 3\b", "ldi r24, 2", "is not the formula's"),
    ("avr", STEP, "^", DROPPED_CARRY, "an address that depends on an unknown value"),
    (
        "avr",
        MIX,
        r"call\s+\w+bit_at_2",
        r"\g<0>\nsbrc r24, 0\nnop",
        "on a secret",
    ),
    ("avr", MIX, r"push\s+r1\b", "push r22", "leaves a secret"),
    ("avr", "kummer__rt_move_sp:", r"\bcli\b", "nop", "lets an interrupt in"),
    ("avr", "kummer__rt_leave:", r"pop\s+r7\b", "pop r0", "without restoring r7"),
    ("avr", "kummer__rt_leave:", r"\bret\b", "sei\nret", "interrupt flag"),
    ("avr", MIX, r"(lo8\(\w+) \+ 0", r"\1 + 1", "not that of one constant"),
    ("cortex-m0", STEP, r"(add\s+r1, sp), #\d+", r"\1, #8", "calls fe_mul, which"),
    ("cortex-m0", STEP, r"push.*", r"\g<0>\nldr r0, [sp, #4]\nldr r0, [r0]", "depends on a secret"),
    ("cortex-m0", STEP, r"push.*", r"\g<0>\nmov r0, sp\nsubs r0, #4\nstr r0, [r0]", "below SP"),
    ("cortex-m0", STEP, r"push.*", r"\g<0>\nsub sp, #400\nadd sp, #400", "bytes of stack, not"),
    ("cortex-m0", STEP, r"push.*", r"\g<0>\n1: b 1b", "does not seem to end"),
    ("cortex-m0", STEP, r"push.*", r"\g<0>\nsvc 0", r"f_step\+0x2 .*unknown opcode"),
    ("cortex-m0", MIX, r"push.*", r"strb r4, [r2]\n\g<0>", "writes to the input k"),
    ("cortex-m0", MIX, r"push.*", r"strb r4, [r0]\n\g<0>", "after out0 may replace it"),
    ("cortex-m0", MIX, r"push.*", r"ldr r0, [r3]\n\g<0>", "may not be aligned"),
    ("cortex-m0", MIX, r"push.*", r"ldrb r0, [r2, #2]\n\g<0>", "reads byte 2 of k"),
    ("cortex-m0", "kummer__rt_leave:", r"mov\s+r9, r1", "nop", "without restoring r9"),
    ("cortex-m0", "kummer__rt_leave:", r"mov\s+r12, r0", "nop", "a secret in r12"),
]


@pytest.mark.parametrize(("target", "within", "pattern", "replacement", "message"), GLUE_FAULTS)
def test_a_fault_in_a_formula_is_named(target, within, pattern, replacement, message):
    build = users_build(target)
    with pytest.raises(CheckError, match=f"kummer_mix.*{message}"):
        check(build, edited(build, GLUE, pattern, replacement, within))


def test_a_changed_constant_is_caught():
    build = users_build("cortex-m0")
    files = edited(build, "kummer_constants.S", r"(\.byte[^\n]*)0x10", r"\g<1>0x11")
    with pytest.raises(CheckError, match="is not the formula's"):
        check(build, files)


def narrowed(kernel):
    return replace(kernel, inputs=tuple(replace(port, bound=2**120) for port in kernel.inputs))


@pytest.mark.parametrize(
    ("change", "message"),
    [(narrowed, "takes at most"), (lambda k: replace(k, aliases=frozenset()), "overlap")],
)
def test_a_kernels_preconditions_are_checked(change, message):
    build = users_build("cortex-m0")
    (program,) = build.programs
    kernels = tuple(change(k) if k.name == "fe_subtract" else k for k in program.kernels)
    stricter = replace(build, programs=(replace(program, kernels=kernels),))
    with pytest.raises(CheckError, match=f"calls fe_subtract, which .*{message}"):
        check(stricter, flat_files(build))


def test_a_fetch_by_a_secret_digit_is_caught():
    build = built("cortex-m0", "fast")
    (program,) = build.programs
    fetch = next(kernel.name for kernel in program.kernels if kernel.name.endswith("_fetch"))
    files = edited(build, GLUE, r"(bl\s+kummer__)table_\w+_scan", rf"\1{fetch}")
    with pytest.raises(CheckError, match="may be a secret"):
        check(build, files, "kummer_core_base")


def test_an_edit_of_the_c_layer_fails_though_it_is_constant_time():
    build = built("cortex-m0", features=("dh",))

    def compare(files):
        (found,) = (c for c in suite.checks(build, files) if c.name == "files")
        return found.run()

    assert compare(edited(build, "kummer_dh.c", BEFORE_ENTRY, "/* mine */ "))
    with pytest.raises(CheckError, match=r"kummer_dh\.c is not what"):
        compare(edited(build, "kummer_dh.c", "shared, 48, ok", "shared, 48, 1"))


@pytest.mark.slow
@each_core
def test_the_benchmarks_stack_figures_hold_on_every_path(target):
    build = built(target)
    bounds = follow_c_layer(build, flat_files(build)).stack_by_function(build)
    figures = {name: cost.stack for name, cost in measure(build).functions.items()}
    measured = bounds.keys() - {"wipe", "compare"}
    assert figures == {f"kummer_{name}": bounds[name] for name in measured}


BEFORE_ENTRY = r"(?=kummer_core_dh_shared\()"


@pytest.mark.parametrize(
    ("target", "fault", "message"),
    [
        ("avr", "if (secret[3] & 1) kummer_wipe(shared, 1);", "branches on a secret"),
        ("cortex-m0", "shared[0] = peer[secret[0] & 7];", "address that depends on a secret"),
        ("cortex-m0", "kummer_wipe(shared, 49);", "byte 48 of shared"),
        ("avr", "static volatile uint8_t calls; calls++;", "outside its arguments and its frame"),
    ],
)
def test_a_fault_in_the_c_layer_is_named(target, fault, message):
    build = built(target, features=("dh",))
    with pytest.raises(CheckError, match=f"kummer_dh_shared: .*{message}"):
        check_c_layer(build, edited(build, "kummer_dh.c", BEFORE_ENTRY, fault))
