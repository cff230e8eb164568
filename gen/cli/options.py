"""The options that say what to build, shared by the commands."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from kummergen.build import DEFAULT_CURVE, Request
from kummergen.documents import Source, read_source
from kummergen.errors import InputError
from kummergen.expression import parse_integer
from kummergen.formulas.curve import curve_names
from kummergen.profile import PROFILE_NAMES
from kummergen.targets import TARGET_NAMES, package_of

F = TypeVar("F", bound=Callable[..., Any])
ASSEMBLY_TARGETS = ("avr", "cortex-m0")

_OPTIONS = (
    click.option("--target", metavar="T", help=f"One of {', '.join(TARGET_NAMES)}."),
    click.option("--profile", metavar="P", help="small, fast, or a profile's YAML file."),
    click.option("--curve", metavar="C", help="A shipped curve's name, or a curve's YAML file."),
    click.option("--formulas", metavar="FILE.py", help="Your own formulas, not the library."),
    click.option("--prime", metavar="EXPR", help='Their prime, such as "2**255 - 19".'),
)


def build_options(command: F) -> F:
    """Adds target, profile, curve, formulas and prime, to be passed on to `requests`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def name_or_file(text: str, names: Collection[str]) -> str | Source:
    path = Path(text)
    is_file = path.suffix.lower() in (".yaml", ".yml") or len(path.parts) > 1 or path.is_file()
    return read_source(path) if is_file and text not in names else text.lower()


def requests(
    target: str | None = None,
    profile: str | None = None,
    curve: str | None = None,
    formulas: str | None = None,
    prime: str | None = None,
    *,
    targets: Sequence[str] = TARGET_NAMES,
    profiles: Sequence[str] = PROFILE_NAMES,
) -> list[Request]:
    """One request for each target and profile; `targets` and `profiles` are the defaults."""
    if target is not None:
        package_of(target := target.lower())
    if (formulas is None) != (prime is None):
        raise InputError('--formulas and --prime go together: --formulas f.py --prime "2**127 - 1"')
    if formulas is not None and curve is not None:
        raise InputError("--curve builds the library and --formulas replaces it: give only one")
    try:
        modulus = None if prime is None else parse_integer(prime)
    except ValueError as error:
        raise InputError(f"--prime: {error}") from None
    chosen = profiles if profile is None else [name_or_file(profile, PROFILE_NAMES)]
    surface = DEFAULT_CURVE if curve is None else name_or_file(curve, curve_names())
    source = None if formulas is None else read_source(formulas)
    return [
        Request(name, each, surface, formulas=source, prime=modulus)
        for name in (targets if target is None else [target])
        for each in chosen
    ]
