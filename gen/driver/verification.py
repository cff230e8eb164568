"""Lists every check that `verify` makes of a build, in order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from kummergen.driver.assembly_checks import AssemblyProofs
from kummergen.driver.c_checks import behaviour_check, c_layer_checks
from kummergen.driver.checks import PROGRAMS, SOURCE, Check, Row, title
from kummergen.driver.formula_checks import formula_checks
from kummergen.driver.lowering_checks import lowering_checks
from kummergen.driver.pipeline import build as make_build
from kummergen.driver.request import Build, Request
from kummergen.emit.runtime import flat_files
from kummergen.verify.behaviour.checks import Behaviour
from kummergen.verify.isa import find_isa
from kummergen.verify.linked.text import check_conditionals, check_same_c


def checks(build: Build, files: Mapping[str, str]) -> list[Check]:
    """Lists the checks of a build. `files` are its flat files, which someone may have edited."""
    check = partial(Check, title(build))
    found = formula_checks(build, is_shipped=bool(build.request.shipped))
    found.append(check(SOURCE, "files", partial(_same_source, build, files)))
    if build.scheme.functions:
        found.append(behaviour_check(build, files))
    if not build.target.registers:
        compiled = check(PROGRAMS, "the entries", partial(_compiled_entries, build, files))
        return [*found, *lowering_checks(build), compiled]
    found.append(check(SOURCE, "conditionals", partial(_conditionals, build, files)))
    proofs = AssemblyProofs(build, files)
    found += proofs.checks()
    return found + c_layer_checks(proofs) if build.scheme.functions else found


def checks_again(given: Sequence[tuple[Request, Mapping[str, str]]]) -> list[Check]:
    """Rebuilds the requests and lists their checks, for a worker that was not forked."""
    builds = ((make_build(request, check=False), files) for request, files in given)
    return [check for build, files in builds for check in checks(build, files)]


def _compiled_entries(build: Build, files: Mapping[str, str]) -> list[Row]:
    return [("the entries", Behaviour(build).check_entries(files))]


def _conditionals(build: Build, files: Mapping[str, str]) -> list[Row]:
    isa = find_isa(build.target.name)
    conditions = (*isa.conditions, f"defined({build.prefix.upper()}_HOOK)")
    for name, text in build.files.items():
        if name.endswith(".S"):
            check_conditionals(name, text, files[name], conditions)
    parts = ", ".join(dict.fromkeys(chip.part for chip in isa.chips))
    return [("every .S", f"checked below for {parts}, with the hook and without")]


def _same_source(build: Build, files: Mapping[str, str]) -> list[Row]:
    check_same_c(flat_files(build), files)
    return [
        ("every .c and .h", "not proved: only the same as generated, comments and spacing apart")
    ]
