"""Settings for the whole suite."""

import gc
import os
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from builds import CHECKOUT, SHARED_FOLDER
from hypothesis import settings
from resuming import Resuming

from kummergen.cli import YOUNG_OBJECTS
from kummergen.driver import proving
from kummergen.report import summary

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(YOUNG_OBJECTS)

# What the list of passed tests depends on, as git's patterns.
TESTED = "gen verify templates runtime examples benchmarks :!*.md :!*/released_records.txt"
# Files that take far longer than the number of their tests suggests.
LONG_FILES = "test_installed.py", "test_footprints.py", "test_flash.py", "test_mistakes.py"


def tested_files():
    listing = ["git", "ls-files", "-zco", "--exclude-standard", *TESTED.split()]
    names = subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0")
    return [CHECKOUT / name for name in names if (CHECKOUT / name).is_file()]


def pytest_addoption(parser):
    parser.addoption("--resume", type=Path, help="a list of the tests that have passed, to skip")


def pytest_configure(config):
    if passed := config.getoption("resume"):
        config.pluginmanager.register(Resuming(config, passed, tested_files()))
    config.option.loadscopereorder = False  # `start_with_the_longest` knows better
    config.addinivalue_line("markers", "slow: builds whole projects; CI runs these apart")
    config.addinivalue_line("markers", "proves: its exports prove their assembly, as a user's do")
    config.addinivalue_line("markers", "exhaustive: the rest of a matrix that CI samples")
    config.addinivalue_line(
        "markers", "sampled: CI runs a fixed sample with each parameter's values"
    )
    # Workers inherit the folder from the process that starts them.
    if not hasattr(config, "workerinput"):
        folder = os.environ[SHARED_FOLDER] = tempfile.mkdtemp(prefix="kummergen-tests-")
        os.environ["KUMMERGEN_CACHE"] = f"{folder}/cache"
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
        if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):  # or each process compiles its imports
            os.environ["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
    else:  # the other cores are busy, and a child would lose all that it cached
        os.environ.setdefault("KUMMERGEN_JOBS", "1")


@pytest.fixture(autouse=True, scope="session")
def assembly_checks():
    """Exports in this process leave their assembly unproved, which saves minutes."""
    with pytest.MonkeyPatch.context() as patch:
        real = proving.assembly_checks
        patch.setattr(proving, "assembly_checks", lambda build, records: ([], []))
        yield real


@pytest.fixture(autouse=True)
def _proves_if_marked(request, assembly_checks, monkeypatch):
    if request.node.get_closest_marker("proves"):
        monkeypatch.setattr(proving, "assembly_checks", assembly_checks)


@pytest.fixture(autouse=True, scope="session")
def features_alone():
    """Reports in this process do not build each feature alone too, which triples their time."""
    with pytest.MonkeyPatch.context() as patch:
        real = summary.features_alone
        patch.setattr(summary, "features_alone", lambda builds: [[] for _ in builds])
        yield real


def settings_of(item):
    """Each parameter with its value. A tuple of names counts name by name."""
    for name, value in item.callspec.params.items():
        if isinstance(value, tuple) and all(isinstance(part, str) for part in value):
            yield from ((name, part) for part in value)
        else:
            yield name, repr(value)


def covering(items):
    """A few of the cases that between them have every setting, each about equally often."""
    uses, rest = Counter(), {item: set(settings_of(item)) for item in items}
    wanted = set().union(*rest.values())
    while wanted - set(uses):
        item = min(rest, key=lambda each: (len(rest[each] & set(uses)), total(uses, rest[each])))
        uses.update(rest.pop(item))
        yield item


def total(uses, chosen):
    return sum(uses[setting] for setting in chosen)


def start_with_the_longest(items):
    """Each worker takes whole files, so a long one that starts late would leave the others idle."""
    weights = Counter()
    for item in items:
        is_slow = item.get_closest_marker("slow") or item.get_closest_marker("exhaustive")
        weights[item.path] += (20 if is_slow else 1) * (20 if item.path.name in LONG_FILES else 1)
    items.sort(key=lambda item: (-weights[item.path], item.path))


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    matrices = defaultdict(list)
    for item in items:
        if item.get_closest_marker("sampled") and not item.get_closest_marker("exhaustive"):
            matrices[item.function, bool(item.get_closest_marker("slow"))].append(item)
    for cases in matrices.values():
        for item in set(cases) - set(covering(cases)):
            item.add_marker(pytest.mark.exhaustive)
    yield  # to the choice by markers
    start_with_the_longest(items)
