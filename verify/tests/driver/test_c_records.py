"""The records of the C layer's checks: which builds share them, and what makes them run again."""

import json
from dataclasses import replace

import pytest
from builds import built

from kummergen.base.errors import CheckError
from kummergen.driver import c_checks, fingerprints
from kummergen.driver.assembly_checks import AssemblyProofs
from kummergen.driver.checks import Records, require
from kummergen.export import flat_files
from kummergen.language import Invocation, Model
from kummergen.machine.hook import UserHook
from kummergen.verify.linked.c_layer import follow_c_layer
from kummergen.verify.linked.c_paths import Paths
from kummergen.verify.linked.gaps import Gaps


def exchange(target="cortex-m4", profile="small", **options):
    return built(target, profile, features=("dh",), **options)


def checks_of(build, files=None):
    files = files or flat_files(build)
    found = c_checks.c_layer_checks(AssemblyProofs(build, files))
    return {check.name: check for check in [*found, c_checks.behaviour_check(build, files)]}


def keys(build, files=None):
    found = checks_of(build, files)
    return [found[name].key for name in (c_checks.PLAIN, c_checks.HOOKED, "the C functions")]


def changed(build):
    assert None not in keys(build)
    return [new != old for new, old in zip(keys(build), keys(exchange()))]


def with_scheme(build, **changes):
    return replace(build, scheme=replace(build.scheme, **changes))


def with_each(build, field, change):
    parts = (
        replace(p, **{field: tuple(map(change, getattr(p, field)))}) for p in build.scheme.parts
    )
    return with_scheme(build, parts=tuple(parts))


def with_file(build, name, line):
    return replace(build, files={**build.files, name: build.files[name] + line})


def with_public_inputs(build):
    def public(routine):
        parameters = routine.parameters and [replace(p, public=True) for p in routine.parameters]
        return replace(routine, parameters=parameters)

    program = build.programs[0]
    return replace(build, programs=(replace(program, routines=[*map(public, program.routines)]),))


def with_other_sources(build):
    """Each output of an entry is then its first input."""
    traced = (replace(g, outputs=g.inputs[:1] * len(g.outputs)) for g in build.traced)
    return replace(build, traced=tuple(traced))


class Walking(Model):
    def cases(self, entry):
        return ()

    def walks(self, functions):
        yield [Invocation("wipe", (b"", 0))]


ALL, FOLLOWED, TESTED = [True] * 3, [True, True, False], [False, False, True]
EDITS = {
    "C": (lambda b: with_each(b, "sources", lambda s: replace(s, text=s.text + ";")), ALL),
    "header": (lambda b: with_file(b, "kummer_core.h", "#define X\n"), ALL),
    "assembly": (lambda b: with_file(b, "kummer_field.S", "\tnop\n"), TESTED),
    "function": (lambda b: with_each(b, "functions", lambda f: replace(f, is_public=True)), ALL),
    "parameter": (with_public_inputs, ALL),
    "sources": (with_other_sources, FOLLOWED),
    "readings": (lambda b: with_scheme(b, reads_once=False), FOLLOWED),
    "walk": (lambda b: with_scheme(b, model=Walking()), FOLLOWED),
    "core": (lambda b: replace(b, target=replace(b.target, core="any")), FOLLOWED),
    "target": (lambda b: replace(b, target=replace(b.target, name="cortex-m0")), ALL),
    "hook": (lambda b: replace(b, hook=UserHook("feed", b.hook.gap)), ALL),
    "curve": (lambda b: replace(b, request=replace(b.request, curve="cm-128")), TESTED),
}


@pytest.mark.parametrize("what", EDITS)
def test_a_key_covers_what_its_check_reads(what):
    edit, expected = EDITS[what]
    assert changed(edit(exchange())) == expected


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("verify.linked.walks", [True, True]),
        ("verify.thumb.semantics", ALL),
        ("verify.sim.toolchain", ALL),
        ("verify.behaviour.rig", TESTED),
        ("verify.mukummer.specification", TESTED),
    ],
)
def test_a_key_covers_its_checker(module, expected, monkeypatch):
    before, source, name = keys(exchange()), fingerprints._source, f"kummergen.{module}"
    monkeypatch.setattr(fingerprints, "_source", lambda m: source(m) + "\n" * (m == name))
    assert [new != old for new, old in zip(keys(exchange()), before)][: len(expected)] == expected


@pytest.mark.parametrize("name", ["kummer_dh.c", "kummer_core.h", "kummer_field.S"])
def test_edited_files_have_no_keys(name):
    files = flat_files(exchange())
    assert keys(exchange(), files | {name: files[name] + "\n"}) == [None] * 3


def test_another_profile_and_prime_share_the_run_and_keep_their_own_stack(tmp_path, monkeypatch):
    monkeypatch.setenv("KUMMERGEN_CACHE", str(tmp_path))
    first, other = exchange(), exchange(profile="tiny", curve="cm-128")
    wanted = follow_c_layer(other, flat_files(other)).describe_stack(other)
    require([checks_of(first)[c_checks.PLAIN]], Records())
    monkeypatch.setattr(c_checks, "follow_c_layer", None)
    stacks = []
    for checks in map(checks_of, (first, other)):
        require([checks[c_checks.PLAIN]], Records())
        stacks += checks["the stack"].run()
    assert stacks[0] != stacks[1] == ("the stack", wanted)
    monkeypatch.setattr(c_checks, "_c_tools", lambda target: "another compiler")
    assert Records().recall(checks_of(first)[c_checks.PLAIN]) is None


def test_gaps_add_up_within_a_stretch_and_not_across_a_hook():
    stretches = [[(10, "hooked"), (20, "plain"), (30, "hooked"), (1, "")], [(5000, "")]]
    paths = Paths(*json.loads(json.dumps(Paths({}, {"f": stretches}))))
    entries = {"hooked": Gaps(head=1000, inner=7, tail=2000), "plain": Gaps(tail=4000)}
    assert "every 7,050 cycles" in paths.check_gaps(exchange(), entries)


def test_the_c_is_followed_into_edited_assembly():
    build = exchange()
    files = flat_files(build)
    files["kummer_dh.c"] = "#define kummer__release mine\n" + files["kummer_dh.c"]
    files["kummer_field.S"] += ".text\n.global mine\n.thumb_func\nmine: ldrb r0, [r1]\n"
    files["kummer_field.S"] += "cbz r0, 1f\nnop\n1: bx lr\n"
    with pytest.raises(CheckError, match="branches on a secret"):
        follow_c_layer(build, files)
