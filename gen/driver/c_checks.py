"""The checks of a build's C layer, as this machine's compiler builds it, with their keys.

Edited files get no keys, and nor does a test against a user's model.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial

from kummergen.driver.assembly_checks import AssemblyProofs
from kummergen.driver.checks import PROGRAMS, Check, Row, title
from kummergen.driver.fingerprints import (
    files_fingerprint,
    fingerprint,
    module_fingerprint,
    source_fingerprint,
)
from kummergen.driver.formula_checks import shipped_context
from kummergen.driver.request import Build
from kummergen.emit.compiled import Compiled
from kummergen.emit.runtime import flat_files
from kummergen.verify import linked
from kummergen.verify.adapters import adapter_files
from kummergen.verify.behaviour.checks import Behaviour
from kummergen.verify.behaviour.script import entry_parameters
from kummergen.verify.isa import FOLDERS
from kummergen.verify.linked.c_layer import follow_c_layer, followed_from
from kummergen.verify.linked.c_paths import Paths
from kummergen.verify.sim import link
from kummergen.verify.sim.availability import compiler_version
from kummergen.verify.sim.tools import ToolError

PLAIN, HOOKED = "the C layer", "the C layer with the hook"
IMPLICIT_CALLS = ("memcpy", "memmove", "memset", "memcmp")  # which GCC may put into any C


@cache
def _c_tools(target: str) -> str:
    """The compiler's version, and the code that it may take from the C library."""
    try:
        library = fingerprint(link(target, {}, keep=IMPLICIT_CALLS).rom)
    except ToolError:  # then the check fails too, and says why
        library = ""
    return f"{compiler_version(target)} {library}"


def _key(build: Compiled, checker: str, *subjects: object) -> str:
    folder = FOLDERS[build.target.name]
    source = source_fingerprint(checker, f"kummergen.verify.{folder}"), module_fingerprint(__name__)
    others = (f"verify/{each}/*.{kind}" for each in ("sim", folder) for kind in ("c", "h", "ld"))
    return fingerprint(source, files_fingerprint(*others), subjects)


def behaviour_check(build: Build, files: Mapping[str, str]) -> Check:
    def run() -> list[Row]:
        behaviour = Behaviour(build)
        return [
            ("the C functions", behaviour.check_specifications(files)),
            ("the whole library", behaviour.check_invocations(files)),
        ]

    key, target = None, build.target.name
    if build.request.shipped and build.target.registers and files == flat_files(build):
        model = shipped_context(build.request), build.profile
        declared = target, build.prefix, build.hook, build.scheme.functions, entry_parameters(build)
        key = _key(build, Behaviour.__module__, model, declared, files, adapter_files(build))
    return Check(title(build), PROGRAMS, "the C functions", run, key, partial(_c_tools, target))


def c_layer_checks(proofs: AssemblyProofs) -> list[Check]:
    """The first two follow the C, and leave its paths among the timings. The others add the
    entries' figures to those, which is so quick that they need no records."""
    build, files, timings = proofs.build, proofs.files, proofs.timings
    is_edited = files != flat_files(build)
    subject = None if is_edited else _key(build, linked.__name__, followed_from(build, files))

    def follow(name: str) -> list[Row]:
        timings[name] = follow_c_layer(build, files, is_hooked=name == HOOKED)
        return [(name, "constant time, and within its buffers")]

    def following(name: str) -> Check:
        key, tool = subject and fingerprint(subject, name), partial(_c_tools, build.target.name)
        return Check(title(build), PROGRAMS, name, partial(follow, name), key, tool, timings, 1)

    def paths(name: str) -> Paths:
        if name not in timings:
            follow(name)
        return Paths(*timings[name])

    def hook() -> str:
        return paths(HOOKED).check_gaps(build, linked.entry_gaps(proofs.configurations))

    stack = proofs.check("the stack", lambda: paths(PLAIN).describe_stack(build), 2)
    return [following(PLAIN), stack, following(HOOKED), proofs.check("the hook", hook, 2)]
