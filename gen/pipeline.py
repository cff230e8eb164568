"""From a request to files: load and trace, check, compile, emit."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping

from kummergen.build import Build, Request
from kummergen.choices import Choices
from kummergen.compiler import compile_entries as compile_entries
from kummergen.compiler import optimise
from kummergen.emit.header import header_file
from kummergen.emit.templates import comment_text
from kummergen.errors import InputError
from kummergen.machine.code import ENTRY, stack_depth
from kummergen.passes.entry import as_entry
from kummergen.passes.menu import Menu
from kummergen.profile import load_profile
from kummergen.subject import Subject, load_subject
from kummergen.targets import find_target
from kummergen.targets.base import Banner, Program, Target
from kummergen.tuning import saved_choices


def build(
    request: Request,
    *,
    check: bool = True,
    subject: Subject | None = None,
    tuning: Mapping[str, int] | None = None,
) -> Build:
    """Without `check`, the identities are skipped; the passes are still checked."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", request.prefix):
        raise InputError(
            f"the prefix {request.prefix!r} must be a C name that starts with a letter"
        )
    target, profile = find_target(request.target), load_profile(request.target, request.profile)
    subject = subject or load_subject(request, profile)
    saved = saved_choices(request, subject.prime) if tuning is None else tuning
    backends = target.backends(subject.prime, profile, Choices(saved))
    if check:
        menu = Menu(backends[0])
        subject.check(lambda graph: optimise([graph], menu)[0])
    programs = tuple(
        compile_entries(subject.graphs, backend, subject.hashes) for backend in backends
    )
    _check_fits(programs[0], target)
    header = f"{request.prefix}_core.h" if subject.features else f"{request.prefix}.h"
    banner = Banner(request.prefix, comment_text(_command(request)), request.guarded, header)
    files = {**target.files(programs, banner), **header_file(programs[0], banner)}
    traced = tuple(map(as_entry, subject.graphs))
    return Build(request, target, profile, subject.features, traced, programs, files)


def _check_fits(program: Program, target: Target) -> None:
    stack = max(
        stack_depth(name, program.codes) for name in program.codes if name.startswith(ENTRY)
    )
    for need, limit, memory, cure in (
        (program.flash, target.flash_limit, "flash", "use loops, or @formula(inline=False)"),
        (stack, target.ram_limit, "RAM", "keep fewer values alive at once"),
    ):
        if limit is not None and need > limit:
            raise InputError(
                f"this needs {need:,} bytes of {memory}, and the largest {target.name} part "
                f"has {limit:,}: {cure}"
            )


def _command(request: Request) -> str:
    """The command that gives these files. It names users' files without their folders."""
    words = request.option_words()
    is_committed = words == Request(request.target, request.profile).option_words()
    verb = "generate" if is_committed and isinstance(request.profile, str) else "export"
    return shlex.join(["kummergen", verb, "--target", request.target, *words])
