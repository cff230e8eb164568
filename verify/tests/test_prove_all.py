"""The runner of `make prove-all`, with a stand-in for `kummergen verify`."""

import os
import sys
from itertools import product

import pytest
from builds import CHECKOUT

from kummergen.base.profile import PROFILE_NAMES


@pytest.fixture
def runner(monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    monkeypatch.syspath_prepend("scripts")
    monkeypatch.setenv("KUMMERGEN_JOBS", "2")
    return __import__("prove_all")


def test_the_rounds_hold_every_build_once_and_the_first_touches_everything(runner):
    first, rest = runner.rounds()
    variants = {(*m, "--profile", p) for m, p in product(runner.machines(), PROFILE_NAMES)}
    assert sorted(first + rest) == sorted(product(runner.libraries(), variants))
    assert [job.library for job in first] == list(runner.libraries())
    assert {job.variant for job in first} == variants
    assert len({job.log(CHECKOUT) for job in first + rest}) == len(first + rest)


def test_it_goes_on_after_any_failure_and_repeats_only_those(runner, tmp_path, monkeypatch, capsys):
    def verify(words, name):
        with (tmp_path / "ran").open("a") as file:
            print(*words[1:], file=file)
        if words[-1] == "dies":
            os._exit(9)
        print("the cause")
        sys.exit({"passes": 0, "fails": 1}[words[-1]])

    monkeypatch.setattr(runner.cli, "main", verify)
    ends = ("fails", "passes", "raises", "dies")
    jobs = [runner.Job((library,), (end,)) for end in ends for library in "abc"]
    bad = [job for job in jobs if job.variant != ("passes",)]
    for _ in range(2):
        assert set(runner.prove((jobs[:3], jobs[3:]), tmp_path, tmp_path / "passed")) == set(bad)
    assert sorted((tmp_path / "ran").read_text().splitlines()) == sorted(map(str, jobs + bad))
    shown = capsys.readouterr().out
    assert all(x in shown for x in ("the cause", "KeyError", "code 9", "9 of 12 builds failed"))
