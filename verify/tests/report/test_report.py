"""Reports: their figures equal simulation, and each format says what it should."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from builds import (
    CORES,
    built,
    each_assembly,
    each_core,
    each_profile,
    machine_for,
    relaxation,
)
from click.testing import CliRunner
from commands import output, refusal

from kummergen.cli import main
from kummergen.emit.assembly import listing
from kummergen.machine.routine import Invoke, Run, flatten
from kummergen.report.drawing import drawn
from kummergen.report.registers import pressures, usable_registers
from kummergen.report.stages import find_operation, stages, traced_formulas
from kummergen.report.summary import operations_of, summary
from kummergen.report.text import report_text
from kummergen.verify.bench import measure
from kummergen.verify.sim import Buffer, link

P = ("--prime", "2**127 - 1")


def rows_of(target, profile, core=None):
    (report,) = summary([built(target, profile)], core)["builds"]
    return report, {row["name"]: row for row in report["operations"]}


@each_core
@each_profile
def test_cycles_stack_and_bytes_equal_simulation(target, profile):
    build, (report, rows) = built(target, profile), rows_of(target, profile)
    machine = machine_for(target, profile)
    for routine in (r for r in build.programs[0].routines if r.parameters):
        name, arguments = routine.name.removeprefix("entry_"), []
        for parameter in routine.parameters:  # a report counts one block
            arguments += [Buffer(parameter.length), *[1] * parameter.has_count]
        result = machine.call(f"kummer_{name}", *arguments)
        assert (rows[name]["cycles"], rows[name]["stack"]) == (result.cycles, result.stack), name
        if target == "cortex-m0":  # whose simulator counts them
            assert rows[name]["multiplications"] == result.multiplies
    padding = link(target, build.files).flash - link(target, {}).flash - report["bytes"]
    assert -relaxation(build) <= padding <= 2 * len(rows)


@pytest.mark.slow
@each_core
def test_functions_leave_out_only_the_c_layer(target):
    measured = measure(built(target, "fast")).functions
    for function in rows_of(target, "fast")[0]["functions"]:
        assert 0 < measured["kummer_" + function["name"]].cycles - function["cycles"] < 60_000
        assert sum(function["categories"].values()) == function["cycles"]


def test_other_cores():
    result = machine_for("cortex-m0", "small").call(
        "kummer_core_dh_public", *map(Buffer, (48, 1, 32))
    )

    def cycles(core):
        return rows_of("cortex-m0", "small", core)[1]["core_dh_public"]["cycles"]

    assert cycles("m0plus") == result.cycles - result.jumps
    assert cycles("m0-slow-mul") == result.cycles + 31 * result.multiplies
    assert "m0plus" in refusal("report", "--core", "m7")


@each_assembly
def test_spills_count_what_a_strategy_sets_aside_too(target):
    build = built(target, features=("dh",))
    lines = listing(build.programs[0].codes["fe_mul"], "k", build.target.registers)
    stores = re.findall(r"push\s(?!\{lr\})|s[tw].*\bsp\b", "\n".join(line for line, _ in lines))
    (row,) = (row for row in operations_of(build) if row.name == "fe_mul")
    assert row.spills == len(stores)


@pytest.mark.parametrize("name", ["ladder_step", "xdbl", "core_dh_shared"])
def test_no_edge_of_a_drawing_runs_behind_a_vertex(name):
    picture = drawn(traced_formulas(built("cortex-m0"))[name])
    arrivals, x, y = Counter(), 0, 0
    for command, text in re.findall(r"([Mcv])([^Mcv]+)", picture.edges):
        *_, sideways, down = [0, *map(int, text.split())]
        if command == "M":
            x, y = sideways, down
            continue
        left, right, top = min(x, x + sideways), max(x, x + sideways), y
        x, y = x + sideways, y + down
        arrivals[x, y] += 1
        for v in picture.vertices:
            is_beside = right < v.x - v.width / 2 or left > v.x + v.width / 2
            assert is_beside or y <= v.y - 10 or top >= v.y + 10
    assert all(arrivals[v.x, v.y - 10] == len(v.sources) for v in picture.vertices)


def test_text_lists_the_ladder_step():
    text = report_text(summary([built("avr")]))
    assert re.search(r"^xdbladd +\w+ +7 +12 +12 ", text, re.MULTILINE)


def formula_options(tmp_path, body):
    (path := tmp_path / "f.py").write_text(
        f"from kummergen import *\n@formula\ndef f(x: Fe, y: Fe):\n    return {body}\n"
    )
    return "--target", "cortex-m0", "--profile", "small", "--formulas", path, *P


def test_against_an_old_report(tmp_path):
    old = tmp_path / "old.json"
    output("report", *formula_options(tmp_path, "x * y"), "--format", "json", "--out", old)
    assert json.loads(old.read_text())["format"] == 1
    assert "no change" in output("report", *formula_options(tmp_path, "y * x"), "--against", old)
    options = formula_options(tmp_path, "x * y * y")
    assert re.search(r"f +M +1 +2 +\+1 \(\+100", output("report", *options, "--against", old))
    assert "--core m0" in refusal("report", *options, "--against", old, "--core", "m0plus")
    old.write_text('{"format": 1}')
    assert "is not from" in refusal("report", *options, "--against", old)


@pytest.mark.parametrize("target", [*CORES, "c"])
def test_show_reaches_the_code(target):
    build = built(target)
    step = dict(stages(build, *find_operation(build, "xDBLADD")))
    assert len(step) == 4
    assert any("kummer__fe_" in line for line in list(step.values())[-1])
    kernel = dict(stages(build, *find_operation(build, "mul")))
    assert target == "c" or any("%" in line for line in kernel["On virtual registers"])


def test_what_a_formula_prints_stays_out_of_the_report(tmp_path):
    options = formula_options(tmp_path, "print('tracing') or x * y")
    assert json.loads(output("report", *options, "--format", "json"))["builds"]


def test_a_narrow_locale_and_a_full_disk(tmp_path):
    options = formula_options(tmp_path, "x * y")
    (named := tmp_path / "формула.py").write_bytes((tmp_path / "f.py").read_bytes())
    narrow = CliRunner(charset="cp1252")
    renamed = [str(named if isinstance(word, Path) else word) for word in options]
    for words, text in ((["report", "--format", "html"], "формула"), (["show", "f"], "As traced")):
        result = narrow.invoke(main, [*words, *renamed])
        assert result.exit_code == 0
        assert text in result.stdout_bytes.decode()
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "kummergen", "show", "f", *options]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert (result.returncode, result.stderr.count(b"\n")) == (2, 1)


def test_show_dot_and_unknown_operations(tmp_path):
    options = formula_options(tmp_path, "x * y + 1")
    dot = output("show", "f", *options, "--format", "dot")
    assert dot.startswith('digraph "f"')
    assert dot.count("->") == 5
    assert "did you mean fe_mul" in refusal("show", "fe_mull", *options)
    assert "no graph" in refusal("show", "fe_mul", *options, "--format", "dot")


def test_a_square_is_drawn_as_one(tmp_path):
    options = formula_options(tmp_path, "x * x * y")
    labels = re.findall(r'label="(\w+)"', output("show", "f", *options, "--format", "dot"))
    assert labels == ["x", "y", "square", "mul", "out0"]
    assert "square(x)" in output("show", "f", *options).split("After the passes")[0]


@pytest.mark.slow
@each_assembly
def test_the_ranking_has_each_kernel_once_with_all_its_calls(target):
    build = built(target, "fast", features=("dh",))
    (report,) = summary([build])["builds"]
    for function in report["functions"]:
        own = [rank["cycles"] for rank in function["ranking"]]
        assert sum(own) == function["cycles"] and own == sorted(own, reverse=True)
        for category, cycles in function["categories"].items():
            assert sum(rank["categories"][category] for rank in function["ranking"]) == cycles

    def runs(routine, times):
        for step, turns in flatten(routine.steps, times):
            if isinstance(step, Invoke):
                yield from runs(step.routine, turns)
            elif isinstance(step, Run):
                yield from [step.kernel.name] * turns

    (entry,) = (r for r in build.programs[0].routines if r.name == "entry_core_dh_shared")
    ranks = {rank["name"]: rank for rank in report["functions"][1]["ranking"]}
    calls, rows = Counter(runs(entry, 1)), {row["name"]: row for row in report["operations"]}
    assert ranks["fe_mul"]["calls"] == calls["fe_mul"]
    assert all(ranks[name]["calls"] >= count for name, count in calls.items())
    copied = (rank["inlined"] for function in report["functions"] for rank in function["ranking"])
    assert any(copied) == bool(build.programs[0].inlined)
    # A copy saves loads and stores, and seldom a product.
    whole = calls["fe_mul"] * rows["fe_mul"]["cycles"]
    assert whole / 2 < ranks["fe_mul"]["with_callees"] <= 1.05 * whole
    top = report["functions"][1]["ranking"][0]
    line = rf"^{top['name']} +{top['kind']} .* {top['cycles']:,} +[\d.]+%( +\d+%){{6}}$"
    assert re.search(line, report_text({"builds": [report]}), re.MULTILINE)


@pytest.mark.slow
@each_assembly
def test_register_charts_go_through_helpers_and_leave_out_sp(target):
    build = built(target, "fast", features=("dh",))
    usable = len(usable_registers(build.target))
    assert usable == {"avr": 32, "cortex-m0": 14, "cortex-m4": 14, "rv32": 28}[target]
    rows = {row.routine: row for row in operations_of(build) if not row.site}
    charts = pressures(build.programs[0], build.target)
    assert all(max(counts) <= rows[name].registers <= usable for name, counts in charts.items())
    assert len(charts["fe_mul"]) > rows["fe_mul"].multiplications
    assert max(charts["fe_mul"]) > usable / 2
