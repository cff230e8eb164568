"""Builds and images that tests share, made once."""

import fcntl
import hashlib
import json
import os
from functools import cache, lru_cache
from pathlib import Path
from unittest.mock import patch

import pytest

from kummergen.driver import pipeline
from kummergen.driver.compiler import compile_entries
from kummergen.driver.fitting import _as_kernels_see
from kummergen.driver.request import Request
from kummergen.export import flat_files
from kummergen.targets import ASSEMBLY_TARGETS
from kummergen.verify.sim import link, load, read_image

SHARED_FOLDER = "KUMMERGEN_TEST_BUILDS"
CHECKOUT = Path(__file__).resolve().parents[2]
HARNESSES = Path(__file__).with_name("firmware")
CORES = ASSEMBLY_TARGETS
FUNCTIONS = {
    "dh": ("dh_public", "dh_shared"),
    "sign": ("keypair", "sign", "secret_check"),
    "verify": ("verify", "verify_init", "verify_update", "verify_final"),
    "shake": ("shake128", "shake128_init", "shake128_absorb", "shake128_squeeze"),
    "bytes": ("wipe", "compare"),
}
TARGETS = (*CORES, "c")
PROFILES = ("small", "fast")

each_core = pytest.mark.parametrize("target", CORES)
each_assembly = pytest.mark.parametrize("target", ASSEMBLY_TARGETS)
each_target = pytest.mark.parametrize("target", TARGETS)
each_profile = pytest.mark.parametrize("profile", PROFILES)


@lru_cache(maxsize=48)
def _kernels_for(*what_they_depend_on):
    return {}


def _unchecked(request):
    """Without the symbolic checks, which have tests of their own.

    Kernels take a third of a build's time, so builds of shipped schemes share them, as the builds
    of --flash do. test_builds.py shows that no byte changes.
    """

    def compile_sharing(scheme, backend, hook):
        machine = request.target, request.core, backend.field, repr(backend.choices.saved)
        kernels = _kernels_for(*machine, _as_kernels_see(backend.profile))
        return compile_entries(scheme, backend, kernels if request.shipped else None, hook)

    with patch.object(pipeline, "compile_entries", compile_sharing):
        return pipeline.build(request, check=False)


_usual_build, _recent_build = cache(_unchecked), lru_cache(maxsize=32)(_unchecked)


def build_once(request):
    """Only builds without options are kept for the whole run: all would not fit in memory."""
    is_usual = request == Request(request.target, str(request.profile), scheme=request.scheme)
    return (_usual_build if is_usual else _recent_build)(request)


def built(target, profile="small", **options):
    return build_once(Request(target, profile, **options))


def made_once(key, make):
    """The bytes that `make` gives. Of all the workers of a run, only the first to ask calls it."""
    name = hashlib.sha256(repr(key).encode()).hexdigest()
    with (Path(os.environ[SHARED_FOLDER]) / name).open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        if not (content := file.read()):
            file.write(content := make())
    return content


def files_of(target, profile="small", **options):
    """A build's flat files."""
    request = Request(target, profile, **options)
    text = made_once(request, lambda: json.dumps(flat_files(build_once(request))).encode())
    return json.loads(text)


@lru_cache(maxsize=32)
def machine_for(target, profile="small", *flags, part=None, **options):
    """The whole library, linked with these compiler flags and ready to be called."""
    files = files_of(target, profile, **options)
    elf = made_once((files, flags, part), lambda: link(target, files, flags=flags, part=part).elf)
    return load(read_image(target, part, elf))


def relaxation(build):
    """The most bytes that a linker may save on the sizes stated: RISC-V's shortens near calls."""
    codes = build.programs[0].codes.values()
    calls = sum(i.callee is not None for code in codes for i in code.measured)
    return 2 * calls if build.target.name == "rv32" else 0


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def manual_example(page):
    """The first Python on a page of the manual."""
    return (CHECKOUT / "docs" / f"{page}.md").read_text().split("```python\n")[1].split("```")[0]
