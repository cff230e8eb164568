"""--flash. The figures that it rests on are tested with the report."""

import json
import re
from dataclasses import replace
from functools import cache
from random import Random

import pytest
from commands import output, refusal, run
from known_answers import SIGN

from kummergen import InputError
from kummergen.cli.flash import parse_size
from kummergen.driver import fitting
from kummergen.driver.pipeline import build
from kummergen.driver.profiles import load_profile
from kummergen.driver.request import Pin, Request
from kummergen.driver.schemes import load_scheme
from kummergen.export import flat_files
from kummergen.verify.bench import measure
from kummergen.verify.sim import link


@pytest.mark.parametrize("text", ["26K", "26624", "26 KiB", "26kb", "0x6800", "26.0k"])
def test_sizes_as_people_write_them(text):
    assert parse_size(text) == 26624


@pytest.mark.parametrize("text", ["", "0", "-1", "26.624", "26,624", "26G", "2**15", "٢٦"])
def test_what_is_no_size(text):
    with pytest.raises(InputError, match="is no size"):
        parse_size(text)


def test_what_cannot_be_honoured_is_refused(tmp_path):
    export = "export", "--out", tmp_path / "out", "--flash=26K"
    assert "only one" in refusal(*export, "--target=avr", "--profile=fast")
    assert "only your compiler" in refusal(*export, "--target=c")


def made_up_costs(seed):
    """Costs with no regularity, except that each upgrade takes some flash."""

    @cache
    def costs(profile):
        chance = Random(f"{seed} {profile}")
        ups = [not getattr(profile, key) for key in fitting.OF_TINY]
        ups += [profile.inline, profile.fuse, profile.unroll, profile.chain]
        ups += [profile.inversion == "divsteps", profile.inline_kernels / 5000]
        ups += [fitting.SHAPES.index(profile.table) + 1 if profile.table else 0]
        steps = sum(ups)
        return int(1e7 * 0.8 ** (steps + chance.random())), int(2000 * (steps + chance.random()))

    return lambda _, profile: fitting.Fit(profile, (), *costs(replace(profile, flash=1)))


@pytest.mark.parametrize("seed", range(3))
def test_a_larger_size_is_never_slower(monkeypatch, seed):
    monkeypatch.setattr(fitting._GreedySearch, "_compile", made_up_costs(seed))
    fits = {n: fitting.fit(Request("cortex-m0"), n)[1] for n in range(2000, 46_000, 997)}
    assert all(each.flash <= size for size, each in fits.items())
    cycles = [each.cycles for each in fits.values()]
    assert cycles == sorted(cycles, reverse=True) and len(set(cycles)) > 10


@pytest.mark.slow
def test_the_least_size_is_named(monkeypatch):
    compile_anew, done = fitting._GreedySearch._compile, {}

    def compile_once(self, profile):
        key = replace(profile, flash=1)
        done[key] = done.get(key) or compile_anew(self, profile)
        return replace(done[key], profile=profile)

    monkeypatch.setattr(fitting._GreedySearch, "_compile", compile_once)
    request = Request("cortex-m0", features=("dh",))
    with pytest.raises(InputError, match="nothing fits 1,000 bytes") as caught:
        fitting.fit(request, 1000)
    least = int(re.search(r"--flash (\d+)", str(caught.value))[1])
    with pytest.raises(InputError, match="nothing fits"):
        fitting.fit(request, least - 1)
    chosen = fitting.fit(request, least)[1]
    assert chosen.flash == least and chosen.profile.interpret


def fitted_build(request, size):
    """The build, and the flash of a real link of the functions that count."""
    request, chosen = fitting.fit(request, size)
    made = build(request, check=False)
    keep = [f"kummer_{name}" for name in chosen.functions]
    flash = link(request.target, flat_files(made), keep=keep).flash
    assert flash <= chosen.flash <= size
    return made, chosen, flash


@pytest.mark.slow
def test_a_pinned_key_fills_8k_and_the_hash_functions_do_not_count():
    key = Pin("key", SIGN[0]["public"])
    request = Request("cortex-m0", features=("pinned-verify",), pin_key=key)
    _, chosen, flash = fitted_build(request, 8192)
    assert flash > 7000 and "verify_update" in chosen.functions
    assert not any("shake" in name for name in chosen.functions)


@pytest.mark.parametrize(
    ("features", "unasked"),
    [(("session",), "aead_seal"), (("session", "aead"), "sha256"), (None, "shake128")],
)
def test_only_implied_features_are_left_out(features, unasked):
    request = Request("avr", features=features)
    scheme = load_scheme(request, load_profile("avr", "small"))
    left_out = fitting._unasked(request, scheme)
    asked = [name for each in features or ("dh", "sign") for name in scheme.functions_of(each)]
    assert unasked in left_out and not left_out & {*asked, "wipe"}


@pytest.mark.parametrize(
    ("target", "kib", "features", "function", "limit"),
    [
        pytest.param("avr", 26, None, "sign", 4_400_000, marks=pytest.mark.slow),
        pytest.param("cortex-m0", 16, None, "sign", 1_350_000, marks=pytest.mark.exhaustive),
        pytest.param("cortex-m0", 64, ("dh",), "dh_shared", 1_400_000, marks=pytest.mark.slow),
        pytest.param("avr", 128, ("dh",), "dh_shared", 5_950_000, marks=pytest.mark.exhaustive),
    ],
)
def test_limits(target, kib, features, function, limit):
    made, _, _ = fitted_build(Request(target, features=features), kib << 10)
    assert measure(made).functions[f"kummer_{function}"].cycles <= limit


@pytest.mark.slow
def test_a_fitted_export_says_what_it_chose_and_is_proved(tmp_path):
    result = run("export", "--target=cortex-m0", "--features=dh", "--flash=6K", "--out", tmp_path)
    assert "of 6,144 bytes" in result.stderr and "inversion:" in result.stderr
    assert "--flash 6144" in (tmp_path / "kummer_core.h").read_text()
    options = json.loads((tmp_path / "kummergen.json").read_text())["builds"][0]["options"]
    assert "fuse:" in options["profile"]["text"]
    assert "checks passed" in output("verify", "--dir", tmp_path)
