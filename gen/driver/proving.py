"""Checks a build's formulas and all of its assembly, before a user gets it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from kummergen.base.errors import CheckError
from kummergen.driver.assembly_checks import AssemblyProofs, TextProofs
from kummergen.driver.checks import Check, Records, require
from kummergen.driver.formula_checks import formula_checks
from kummergen.driver.lowering_checks import lowering_checks
from kummergen.driver.pipeline import build as make_build
from kummergen.driver.request import Build, Request
from kummergen.emit.runtime import flat_files


@dataclass(frozen=True)
class Unproved:
    """A target whose assembled bytes could not be proved here, for want of a toolchain."""

    target: str
    cause: str
    packages: str  # Debian's, which would cure it

    @staticmethod
    def summary(unproved: Sequence[Unproved]) -> str:
        if not unproved:
            return ""
        targets = ", ".join(f"{each.target} ({each.cause})" for each in unproved)
        return f"Not proved: the machine code for {targets}. Only its text was."


def find_unproved(build: Build, proofs: Sequence[Check], records: Records) -> list[Unproved]:
    if all(map(records.recall, proofs)):
        return []
    from kummergen.verify.sim.availability import obstacle
    from kummergen.verify.sim.toolchain import toolchain_of

    target = build.target.name
    cause = obstacle(target)
    return [Unproved(target, cause, toolchain_of(target).packages)] if cause else []


def _check_gap(prover: AssemblyProofs) -> str:
    """Checks that the gap of --hook-every also holds across the C between the entries."""
    from kummergen.verify import linked

    build = prover.build
    try:
        return linked.check_hook(build, flat_files(build), linked.entry_gaps(prover.configurations))
    except CheckError as error:
        raise CheckError(f"--hook-every {build.hook.gap} cannot be met: {error}") from None


def assembly_checks(build: Build, records: Records) -> tuple[list[Check], list[Unproved]]:
    if not build.target.registers:
        return lowering_checks(build), []
    prover = AssemblyProofs(build, build.files)
    proofs = prover.checks()
    if build.request.hook_every is not None and build.scheme.functions:
        proofs.append(prover.check("the hook", partial(_check_gap, prover), stage=2))
    unproved = find_unproved(build, proofs, records)
    return (TextProofs(build, build.files).checks() if unproved else proofs), unproved


def export_checks(builds: Sequence[Build], records: Records) -> tuple[list[Check], list[Unproved]]:
    """The checks of an export, and what they leave unproved."""
    planned, unproved = [], []
    for build in builds:
        proofs, left = assembly_checks(build, records)
        planned += formula_checks(build, is_shipped=bool(build.request.shipped)) + proofs
        unproved += left
    return planned, unproved


def export_checks_again(requests: Sequence[Request]) -> list[Check]:
    """Rebuilds the requests and lists an export's checks, for a worker that was not forked."""
    builds = [make_build(request, check=False) for request in requests]
    return export_checks(builds, Records.for_builds())[0]


def prove_assembly(build: Build) -> list[Unproved]:
    """Proves a build's assembly in this process, or raises CheckError."""
    records = Records.for_builds()
    proofs, unproved = assembly_checks(build, records)
    require(proofs, records)
    return unproved
