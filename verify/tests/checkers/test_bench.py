"""The benchmark, and the limits that the library promises to stay within."""

import json
from dataclasses import replace
from functools import cache

import pytest
from builds import built, each_core, each_profile
from click.testing import CliRunner

from kummergen import CheckError
from kummergen.cli import main
from kummergen.verify.bench import measure

KIB = 1024
LIMITS = {
    ("avr", "small"): {
        "dh_shared cycles": 7_800_000,
        "dh_shared stack": 400,
        "keypair cycles": 8_400_000,
        "sign cycles": 8_700_000,
        "verify cycles": 13_500_000,
        "any stack": 850,
        "all flash": 18.5 * KIB,
        "dh flash": 9 * KIB,
    },
    ("avr", "fast"): {
        "dh_shared cycles": 5_950_000,
        "dh_public cycles": 2_600_000,
        "keypair cycles": 3_200_000,
        "sign cycles": 2_720_000,
        "verify cycles": 5_600_000,
        "any stack": 1_000,
        "all flash": 64 * KIB,
    },
    ("cortex-m0", "small"): {
        "dh_shared cycles": 2_000_000,
        "dh_shared stack": 512,
        "keypair cycles": 2_150_000,
        "sign cycles": 2_250_000,
        "verify cycles": 3_500_000,
        "any stack": 1_100,
        "all flash": 12 * KIB,
        "dh flash": 4.5 * KIB,
    },
    ("cortex-m0", "fast"): {
        "dh_shared cycles": 1_435_000,
        "dh_public cycles": 645_000,
        "keypair cycles": 830_000,
        "sign cycles": 695_000,
        "verify cycles": 1_410_000,
        "any stack": 1_300,
        "all flash": 36 * KIB,
    },
    ("cortex-m4", "small"): {
        "dh_shared cycles": 450_000,
        "sign cycles": 550_000,
        "verify cycles": 800_000,
        "any stack": 1_050,
        "all flash": 10.4 * KIB,
        "dh flash": 4 * KIB,
    },
    ("cortex-m4", "fast"): {
        "dh_shared cycles": 305_000,
        "dh_public cycles": 150_000,
        "sign cycles": 185_000,
        "verify cycles": 318_000,
        "any stack": 1_200,
        "all flash": 36 * KIB,
    },
    ("rv32", "small"): {
        "dh_shared cycles": 1_600_000,
        "sign cycles": 1_750_000,
        "verify cycles": 2_600_000,
        "any stack": 1_120,
        "all flash": 14 * KIB,
        "dh flash": 6 * KIB,
    },
    ("rv32", "fast"): {
        "dh_shared cycles": 1_120_000,
        "dh_public cycles": 535_000,
        "sign cycles": 580_000,
        "verify cycles": 1_125_000,
        "any stack": 1_100,
        "all flash": 45 * KIB,
    },
    ("rv32 hazard3", "small"): {
        "dh_shared cycles": 1_150_000,
        "sign cycles": 1_300_000,
        "verify cycles": 1_950_000,
        "any stack": 1_120,
        "all flash": 14 * KIB,
        "dh flash": 6 * KIB,
    },
    ("rv32 hazard3", "fast"): {
        "dh_shared cycles": 750_000,
        "dh_public cycles": 392_000,
        "sign cycles": 430_000,
        "verify cycles": 770_000,
        "any stack": 1_100,
        "all flash": 40 * KIB,
    },
}
FORMULAS = """
from kummergen import Bit, Fe, formula, select

@formula
def pick(bit: Bit, x: Fe, y: Fe) -> tuple[Fe, Fe]:
    return select(bit, x, y), x * y
"""


@cache
def figures(target, profile):
    target, _, core = target.partition(" ")
    return measure(built(target, profile, core=core or None))


def bench(*arguments):
    result = CliRunner().invoke(main, ["bench", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "profile", "what"), [(*build, what) for build in LIMITS for what in LIMITS[build]]
)
def test_limit(target, profile, what):
    measured = figures(target, profile)
    found = {
        "any stack": max(cost.stack for cost in measured.functions.values()),
        "all flash": measured.flash,
        "dh flash": measured.flash_only["dh"],
    }
    for symbol, cost in measured.functions.items():
        name = symbol.removeprefix("kummer_")
        found |= {f"{name} cycles": cost.cycles, f"{name} stack": cost.stack}
    assert 0 < found[what] <= LIMITS[target, profile][what]


@each_profile
@each_core
def test_there_is_no_static_ram(target, profile):
    assert figures(target, profile).static_ram == 0


def test_a_wrong_answer_is_not_measured():
    build = built("c", features=("dh",))
    wrong = "int kummer_dh_public(void) { return 0; }\nint kummer_dh_shared(void) { return 0; }\n"
    with pytest.raises(CheckError, match="kummer_dh_public on c gave"):
        measure(replace(build, files={**build.files, "kummer_dh.c": wrong}))


def test_another_curve_as_json():
    text = bench("--target=cortex-m0", "--profile=small", "--curve=cm-128", "--format=json")
    document = json.loads(text)
    [build] = document["builds"]
    assert (document["format"], build["target"], build["profile"]) == (1, "cortex-m0", "small")
    assert list(build["functions"]) == ["kummer_dh_public", "kummer_dh_shared"]
    assert build["functions"]["kummer_dh_shared"]["cycles"] > 1_000_000


@pytest.mark.parametrize(("target", "unit"), [("avr", "Cycles"), ("c", "Microseconds")])
def test_formulas_as_text(tmp_path, target, unit):
    (tmp_path / "pick.py").write_text(FORMULAS)
    text = bench(f"--target={target}", f"--formulas={tmp_path / 'pick.py'}", "--prime=2**61 - 1")
    assert all(word in text for word in (unit, "kummer_pick", f"{target} small", f"{target} fast"))
