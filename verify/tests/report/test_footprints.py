"""The cycles, stack and flash of each C function and feature, which need no compiler."""

import json
import re
import runpy
from dataclasses import replace
from functools import cache
from itertools import product

import pytest
from builds import CHECKOUT, CORES, PROFILES, build_once, built
from commands import refusal

from kummergen.base.documents import Source
from kummergen.driver import footprint
from kummergen.driver.footprint import saved_c_layer
from kummergen.driver.request import Request
from kummergen.export import flat_files
from kummergen.formulas import SCHEME_NAMES
from kummergen.report import alone
from kummergen.report import summary as summaries
from kummergen.report.changes import changes
from kummergen.report.summary import summary
from kummergen.report.text import report_text, summary_text
from kummergen.targets import ASSEMBLY_TARGETS
from kummergen.verify.bench import measure
from kummergen.verify.sim import link

STALE = "if the C has changed, run benchmarks/c_layers.py"
EXHAUSTIVE = pytest.mark.exhaustive


def sample():
    for n, scheme in enumerate(SCHEME_NAMES):
        for m, target in enumerate(ASSEMBLY_TARGETS):
            for k, profile in enumerate(("small", "fast")):
                is_sampled = (n + m + k) % 2 == 0 and (n == 0 or (n + m) % 2 == 0)
                is_sampled = is_sampled if target in CORES else n == k == 0
                mark = pytest.mark.slow if is_sampled else pytest.mark.exhaustive
                yield pytest.param(scheme, target, profile, marks=mark)


def assert_equal_to_bench(made):
    figures, prints = measure(made), summary([made])["builds"][0]["footprints"]
    functions = {f"{made.prefix}_{each['name']}": each for each in prints["functions"]}
    assert prints["has_c_layer"] and figures.functions, STALE
    start, stacks = f"{made.prefix}_", {n: cost.stack for n, cost in figures.functions.items()}
    calls = {start + function.name: function.calls for function in made.scheme.functions}
    for name, cost in figures.functions.items():
        # RFC 6979 hashes two blocks in one call, which is priced exactly only in `small`.
        is_exact = name not in ("p256_sign", "p256_sign_digest") or made.profile.name == "small"
        margin = 0 if is_exact else cost.cycles // 2000
        assert abs((functions[name]["cycles"] or 0) - cost.cycles) <= margin, (name, STALE)
        # A first step shares the code that hashes a full block, but never gets that far.
        # Nor does a middle step with a short piece, so the step that ends it shows that depth.
        later = [f.name for f in made.scheme.functions if name.removeprefix(start) in f.after]
        is_middle = not calls.get(name, True)
        stacks[name] = stacks[name.removesuffix(", at worst")]  # one bound holds for both paths
        deepest = max([stacks[name], *(stacks.get(start + n, 0) for n in later if is_middle)])
        most = prints["all"]["stack"] if name.endswith("_init") else deepest + 48
        assert cost.stack <= functions[name]["stack"] <= most, (name, STALE)
    flash = {each["name"]: each["flash"] for each in (*prints["features"], prints["all"])}
    alone = f"{made.prefix}_{prints['all']['slowest']}"
    flash[alone] = functions[alone]["flash"]
    linked = link(made.target.name, flat_files(made), keep=[alone]).flash
    for name, measured in {**figures.flash_only, "all": figures.flash, alone: linked}.items():
        # RISC-V's linker shortens calls, of which a small feature in C has many for its size.
        shortened = max(0.04 * measured, 320) if made.target.name == "rv32" else 0
        assert measured <= flash[name] <= measured + 192 + shortened, (name, STALE)
    for feature in prints["features"]:
        own = [functions[f"{made.prefix}_{n}"] for n in made.scheme.functions_of(feature["name"])]
        for figure in ("cycles", "stack"):
            assert feature[figure] == max(each[figure] or 0 for each in own)


@pytest.mark.parametrize(("scheme", "target", "profile"), list(sample()))
def test_footprints_equal_the_benchmark(scheme, target, profile):
    assert_equal_to_bench(built(target, profile, scheme=scheme))


# Each feature alone is part of two tests, and its figures are far smaller than its build.
footprints_once = cache(alone._built_footprints)


@cache
def figures_once(request):
    return measure(build_once(request))


def assert_bounds_hold(whole, monkeypatch, features_alone):
    monkeypatch.setattr(summaries, "features_alone", features_alone)
    monkeypatch.setattr(alone, "build", lambda request, check: build_once(request))
    monkeypatch.setattr(alone, "_built_footprints", footprints_once)
    monkeypatch.setenv("KUMMERGEN_JOBS", "1")
    request, prints = whole.request, summary([whole])["builds"][0]["footprints"]
    assert prints["has_c_layer"] and prints["features"], STALE
    features = {each["name"]: each for each in prints["features"]}
    functions = {f"{whole.prefix}_{each['name']}": each for each in prints["functions"]}
    # What `bench` measures of these includes the frames of an adapter and a callback.
    adapted = {f"{whole.prefix}_{each.name}" for each in whole.scheme.functions if each.adapter}
    for feature, selection in alone.least_selections(whole.scheme):
        key = request.pin_key if feature == "pinned-verify" else None
        peer = request.pin_peer if feature == "pinned-dh" else None
        real = figures_once(replace(request, features=selection, pin_key=key, pin_peer=peer))
        assert real.flash <= features[feature]["flash"], (feature, STALE)
        for name in functions.keys() & real.functions.keys() - adapted:
            for row in (functions[name], features[feature]):
                assert real.functions[name].stack <= row["stack"], (feature, name, STALE)


def bounded_builds():
    sampled = {("mukummer", "cortex-m0", "small"), ("curve25519", "cortex-m4", "small")}
    for case in product(SCHEME_NAMES, ASSEMBLY_TARGETS, PROFILES):
        yield pytest.param(*case, marks=pytest.mark.slow if case in sampled else EXHAUSTIVE)


@pytest.mark.parametrize(("scheme", "target", "profile"), list(bounded_builds()))
def test_the_bounds_hold_for_each_feature_alone(
    scheme, target, profile, monkeypatch, features_alone
):
    assert_bounds_hold(built(target, profile, scheme=scheme), monkeypatch, features_alone)


@EXHAUSTIVE
@pytest.mark.parametrize("case", [*product(SCHEME_NAMES, ASSEMBLY_TARGETS, PROFILES)], ids="-".join)
def test_and_for_the_optional_and_pinned_ones(case, monkeypatch, features_alone):
    scheme, target, profile = case
    with_everything = runpy.run_path(str(CHECKOUT / "benchmarks/c_layers.py"))["with_everything"]
    whole = build_once(with_everything(Request(target, profile, scheme=scheme)))
    assert_bounds_hold(whole, monkeypatch, features_alone)


@pytest.mark.slow
@pytest.mark.parametrize(
    "target", [pytest.param(t, marks=() if t == "cortex-m0" else EXHAUSTIVE) for t in CORES]
)
def test_the_flash_counts_the_hook_in_c_too(target):
    made = built(target, features=("verify",), hook_name="feed")
    (build,) = summary([made])["builds"]
    names = [f"kummer_{function.name}" for function in made.scheme.functions]
    linked = link(target, flat_files(made) | {"feed.c": "void feed(void) {}\n"}, keep=names).flash
    assert linked <= build["footprints"]["all"]["flash"] <= 1.03 * linked + 192, STALE
    plain = saved_c_layer(replace(made.request, hook_name=None), made.scheme)
    assert saved_c_layer(made.request, made.scheme).sections != plain.sections, STALE


def test_the_c_layer_has_a_row_that_completes_each_function():
    report = summary([exchange()])
    (build,) = report["builds"]
    whole = {each["name"]: each["cycles"] for each in build["footprints"]["functions"]}
    for function in build["functions"]:
        assert function["cycles"] + function["c_layer"] == whole[function["name"]]
    assert re.search(rf"\n\(the C layer\) +{function['c_layer']:,} ", report_text(report))


OWN = {
    "formulas": Source("f.py", "from kummergen import *\n@formula\ndef f(x: Fe): return x * x"),
    "prime": 2**127 - 1,
}


@pytest.mark.parametrize("target", ASSEMBLY_TARGETS)
def test_so_do_those_of_a_users_formulas(target):
    assert_equal_to_bench(built(target, **OWN))


def exchange(profile="small"):
    return built("cortex-m0", profile, features=("dh",))


def test_text_has_the_builds_side_by_side():
    report = summary([exchange("small"), exchange("fast")])
    tables = report_text(report).split("\n\n")[-3:]
    for table, figure in zip(tables, ("cycles", "stack", "flash"), strict=True):
        assert re.search(rf"^{figure} +small +fast$", table, re.MULTILINE)
        small, fast = (each["footprints"]["features"][0][figure] for each in report["builds"])
        assert re.search(rf"^feature dh +{small:,} +{fast:,}$", table, re.MULTILINE)


def test_a_feature_that_adds_to_others_has_its_row():
    (build,) = summary([built("cortex-m0", features=("dh", "blinded"))])["builds"]
    features = {each["name"]: each for each in build["footprints"]["features"]}
    assert build["footprints"]["has_c_layer"], STALE
    assert features["blinded"]["slowest"].endswith("_blinded")
    assert features["blinded"]["cycles"] > features["dh"]["cycles"]


def test_the_summary_is_short():
    report = summary([built("cortex-m0")])
    report["builds"] *= 3 * len(ASSEMBLY_TARGETS)
    lines = summary_text(report).splitlines()
    assert len(lines) <= 31 and max(map(len, lines)) <= 80
    assert lines[0].split()[1:4] == ["dh_shared", "sign", "verify"]
    assert f"{report['builds'][0]['footprints']['all']['flash']:,}" in lines[-2]
    assert "only your compiler" in refusal("report", "--target=c", "--format=summary")


def test_what_is_not_measured_is_said(monkeypatch):
    assert "C layer's cycles" not in report_text(whole := summary([exchange()]))
    for text in (report_text, summary_text):
        assert "those on the m0, not on the m0plus" in text(summary([exchange()], "m0plus"))
    for module in (summaries, footprint):
        monkeypatch.setattr(module, "saved_c_layer", lambda *_: None)
    bare = summary([exchange()])
    assert "leave out the C layer: `bench`" in summary_text(bare)
    (build,) = bare["builds"]
    cycles = {each["name"]: each["cycles"] for each in build["footprints"]["functions"]}
    generated = {each["name"]: each["cycles"] for each in build["functions"]}
    assert cycles == generated | {"wipe": None, "compare": None}
    assert build["footprints"]["all"]["flash"] < whole["builds"][0]["footprints"]["all"]["flash"]


def test_changes_cover_footprints_unless_the_old_report_has_none():
    new = summary([exchange()])
    old = json.loads(json.dumps(new))
    old["builds"][0]["footprints"]["features"][0]["flash"] -= 2
    ((row,),) = (each["figures"] for each in changes(old, new))
    assert (row["operation"], row["figure"], row["new"] - row["old"]) == ("(dh)", "flash", 2)
    del old["builds"][0]["footprints"]
    assert changes(old, new)[0]["figures"] == []
