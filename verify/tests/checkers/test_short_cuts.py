"""The proof of an entry replays turns of loops, and proves each subroutine once. That must show
what a run of every instruction shows, and miss no fault that only one turn or one call meets."""

import re

import pytest
from builds import built, each_core

from kummergen.base.documents import Source
from kummergen.base.errors import CheckError
from kummergen.export import flat_files
from kummergen.verify.linked.contracts import Outcomes
from kummergen.verify.linked.execution import LinkedExecution
from kummergen.verify.linked.formulas import _EntryRun
from kummergen.verify.linked.images import Configurations
from kummergen.verify.linked.reference import Reference
from kummergen.verify.linked.subroutines import Subroutines
from kummergen.verify.linked.tape import Tape

TURNS = 270  # more than a byte counts
FORMULAS = Source(
    "mix.py",
    f"""
from kummergen import Bytes, Fe, formula, ladder, select

@formula(inline=False)
def step(x: Fe, y: Fe) -> Fe:
    return x * y - x

@formula
def mix(k: Bytes[40], x: Fe) -> Fe:
    return step(x, ladder(k, x + 1, lambda y, bit: select(bit, step(x, y), y), high={TURNS - 1}))
""",
)
GLUE = "kummer_formulas.S"


def usage(target, profile="small", edit=None, in_full=False):
    """Of one run of `mix` with the hook, with no second try."""
    build = built(target, profile, formulas=FORMULAS, prime=2**127 - 1)
    files = flat_files(build)
    if edit:
        within, pattern, replacement = edit
        head, mark, tail = files[GLUE].partition(within)
        tail, count = re.subn(pattern, replacement, tail, count=1)
        assert count == 1
        files[GLUE] = head + mark + tail
    configurations, (program,) = Configurations(build, files), build.programs
    configurations.timings.kernels = {k.name: 100 + n for n, k in enumerate(program.kernels)}
    (routine,) = (routine for routine in program.routines if routine.name == "entry_mix")
    linked, subroutines = configurations.links[1], Subroutines(configurations)
    if in_full:
        outcomes = Outcomes(program.field, Reference(routine.graph))
        return _EntryRun(linked, routine, outcomes, configurations).run()
    return _EntryRun(linked, routine, subroutines.outcomes(routine.graph), configurations).run(
        subroutines
    )


def spy(monkeypatch, owner, name):
    results, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: results.append(r := real(*args)) or r)
    return results


@each_core
@pytest.mark.parametrize("profile", ["small", pytest.param("tiny", marks=pytest.mark.slow)])
def test_the_short_cuts_are_taken_and_change_no_figure(monkeypatch, target, profile):
    replays = spy(monkeypatch, Tape, "repeat")
    proofs = spy(monkeypatch, LinkedExecution, "call_privately")
    assert usage(target, profile) == usage(target, profile, in_full=True)
    assert sum(count for count, _ in replays) >= TURNS - 6
    assert 1 <= len(proofs) <= 2  # one for each alignment of SP


def in_turn(index, fault):
    """Runs the fault in one turn alone, just after the loop has stored its index from r0."""
    return "kummer_mix:", r"loop1:.*\n.*", rf"\g<0>\ncmp r0, #{index}\nbne 9f\n{fault}\n9:"


def in_step(fault):
    return "kummer__f_step:", r"(?=pop\s)", f"{fault}\n"


X, Y, INDEX = "[sp, #96]", "[sp, #80]", "[sp, #116]"  # in the frame of `mix`


@pytest.mark.parametrize("index", [0, 100])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (f"ldr r1, {X}\ncmp r1, #0\nbeq 9f", "branches on a secret"),
        (f"str r0, {Y}", "that is no Fe"),
        ("add r0, sp, #80\nmov r1, r0\nmov r2, r0\nbl kummer__fe_mul", "is not the formula's"),
        ("sub sp, #400\nadd sp, #400\nldr r1, [sp, #900]", "the caller's frame"),
    ],
)
def test_a_fault_in_one_turn_is_caught(index, fault, message):
    with pytest.raises(CheckError, match=message):
        usage("cortex-m0", edit=in_turn(index, fault))


def test_a_turn_that_is_left_out_is_caught():
    with pytest.raises(CheckError):
        usage("cortex-m0", edit=in_turn(100, f"movs r0, #99\nstr r0, {INDEX}"))


def test_an_index_that_is_wrong_without_a_branch_is_caught():
    """Only the turns from 64 to 127 take the wrong bit."""
    edit = "kummer_mix:", r"(?=bl\s+\w+bit_at)", "movs r1, #64\nbics r3, r1\n"
    with pytest.raises(CheckError, match="is not the formula's"):
        usage("cortex-m0", edit=edit)


@pytest.mark.parametrize(
    "edit",
    [
        in_turn(100, "sub sp, #400\nadd sp, #400\nmovs r1, #200\n8: subs r1, #1\nbne 8b"),
        in_step("sub sp, #400\nadd sp, #400\nmovs r1, #200\n8: subs r1, #1\nbne 8b"),
    ],
)
def test_the_stack_and_the_time_of_a_detour_are_counted(edit):
    plain, longer = usage("cortex-m0"), usage("cortex-m0", edit=edit)
    assert longer == usage("cortex-m0", edit=edit, in_full=True)
    assert longer.stack >= 400 > plain.stack
    assert longer.gaps.longest > plain.gaps.longest


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (in_step("str r0, [sp, #36]"), "writes the caller's frame"),
        (in_step("str r0, [sp, #20]"), "that is no Fe"),
        (in_step("ldr r1, [sp]\nsub sp, #8\nstr r1, [sp]"), "another SP"),
        (in_step("sub sp, #400\npush {r0}\nadd sp, #404"), "leaves a secret"),
        (("kummer__f_step:", r"(?=push\s)", "cmp r4, #0\nbeq 9f\n9: "), "branches on a secret"),
        (("kummer__f_step:", r"(add\s+r2, sp), #4\b", r"\1, #20"), "does not compute its formula"),
    ],
)
def test_a_fault_in_a_subroutine_is_caught(edit, message):
    with pytest.raises(CheckError, match=message):
        usage("cortex-m0", edit=edit)


def test_a_subroutine_may_not_change_what_the_interpreter_has_saved():
    edit = "kummer__f_step:", r"LANDING_PAD", r"\g<0>\nstr r0, [sp]"
    with pytest.raises(CheckError, match="its caller's bytes"):
        usage("cortex-m0", "tiny", edit)
