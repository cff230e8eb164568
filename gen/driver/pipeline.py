"""From a request to files: load and trace, check, compile, emit."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace

from kummergen.base.errors import InputError
from kummergen.driver.checks import Records, require
from kummergen.driver.compiler import compile_entries as compile_entries
from kummergen.driver.formula_checks import formula_checks
from kummergen.driver.hook_options import check_hook_is_free, check_hook_options
from kummergen.driver.profiles import profile_of
from kummergen.driver.request import Build, Request
from kummergen.driver.schemes import load_scheme
from kummergen.driver.tuning import saved_choices
from kummergen.emit.header import header_file
from kummergen.emit.templates import comment_text
from kummergen.ir.graph import stated_prime
from kummergen.language import Scheme
from kummergen.machine.backend import Banner, Program, Target
from kummergen.machine.choices import Choices
from kummergen.machine.code import ENTRY, stack_depth
from kummergen.machine.registers import OutOfRegistersError
from kummergen.passes.entry import as_entry
from kummergen.targets import ASSEMBLY_TARGETS, find_target


def build(
    request: Request,
    *,
    check: bool = True,
    scheme: Scheme | None = None,
    tuning: Mapping[str, int] | None = None,
) -> Build:
    """Compiles a request. Without `check`, only the passes and the allocation are checked."""
    check_prefix(prefix := request.symbol_prefix)
    check_hook_options(request)
    hook = request.hook
    target = find_target(request.target, request.core)
    profile = profile_of(request)
    is_shipped = scheme is None and request.formulas is None
    scheme = scheme or load_scheme(request, profile)
    if request.formulas is not None:
        request = replace(request, prime=stated_prime(scheme.prime), companions=scheme.companions)
    saved = saved_choices(request, profile, scheme.prime) if tuning is None else tuning
    backends = target.backends(scheme.prime, profile, Choices(saved))
    try:
        programs = tuple(compile_entries(scheme, backend, hook=hook) for backend in backends)
    except OutOfRegistersError:
        if profile.tuning is None:
            raise
        raise InputError(f"the tuning in {profile.name} does not suit this: tune again") from None
    _check_fits(programs[0], target)
    header = f"{prefix}_core.h" if scheme.sources else f"{prefix}.h"
    assemblies = tuple(name for name in ASSEMBLY_TARGETS if request.guarded or name == target.name)
    command, documented = comment_text(_command(request)), ("kummer", request.family.prefix)
    own = request.family.own_files
    banner = Banner(prefix, command, request.guarded, header, assemblies, documented, hook, own)
    files = {**target.files(programs, banner), **header_file(programs[0], banner)}
    traced = tuple(map(as_entry, scheme.graphs))
    made = Build(scheme, target, profile, prefix, traced, programs, files, hook, request)
    check_hook_is_free(made)
    if check:
        require(formula_checks(made, is_shipped), Records.for_builds())
    return made


def check_prefix(prefix: str) -> None:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", prefix):
        raise InputError(f"the prefix {prefix!r} must be a C name that starts with a letter")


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
