"""Runs a user's formula file, and reports whatever goes wrong at the user's own line."""

from __future__ import annotations

import re
import traceback
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from kummergen.base.errors import InputError, KummergenError
from kummergen.ir.graph import NO_PRIME, SMALL, Graph
from kummergen.language.decorator import Formula
from kummergen.language.identities import collecting_identities
from kummergen.language.project import Project
from kummergen.language.tracing import FormulaError

MIN_BITS, MAX_BITS = 61, 256
_LIBRARY_ENTRY = re.compile(r"core_\w+|keccak_(permute|absorb)")

KNOWN_PRIMES = (2**127 - 1, 2**255 - 19)  # for which no build has to load SymPy


class Prime(int):
    """An integer by which a formula file states its prime, as in `P = Prime(2**255 - 19)`."""

    def __init__(self, value: int) -> None:
        check_prime(value)


def check_prime(prime: int) -> None:
    if isinstance(prime, int) and prime in KNOWN_PRIMES:
        return
    from sympy import isprime, primefactors  # slow to import, and `key` has no need of it

    if not isinstance(prime, int):
        raise InputError(f"the modulus must be an integer, not {prime!r}")
    if prime < 0 or not MIN_BITS <= prime.bit_length() <= MAX_BITS:
        size = "is negative" if prime < 0 else f"has {prime.bit_length()} bits"
        raise InputError(f"the modulus {size}: it must be a prime of {MIN_BITS} to {MAX_BITS} bits")
    if not isprime(prime):
        factors = [f for f in primefactors(prime, limit=1 << 12) if f < prime]
        witness = f" ({factors[0]} divides it)" if factors else ""
        raise InputError(f"the modulus {prime} is composite{witness}: it must be a prime")


def prime_or_none(prime: int | None) -> int:
    """The prime to trace for, where formulas that use no Fe may leave it out."""
    if prime is None:
        return NO_PRIME
    check_prime(prime)
    return prime


@contextmanager
def blaming(paths: Collection[str]) -> Iterator[None]:
    """Turns any exception into an InputError at the innermost line of one of these files."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, SyntaxError) and error.filename in paths:
            raise InputError(f"{error.filename}:{error.lineno}: {error.msg}") from None
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in paths]
        is_placed = str(error).startswith(tuple(f"{path}:" for path in paths))
        if not frames or (isinstance(error, KummergenError) and is_placed):
            raise
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, FormulaError):
            cause = error.cause
        elif isinstance(error, KummergenError):
            cause = str(error)
        elif isinstance(error, RecursionError):
            cause = "a function calls itself without end: formulas loop with repeat() or ladder()"
        raise InputError(f"{frames[-1].filename}:{frames[-1].lineno}: {cause}") from None


def load_module(project: Project) -> ModuleType:
    module = project.start()
    with blaming(project.paths), collecting_identities(module):
        project.run(module, project.main)
    return module


def agreed_prime(project: Project, given: int | None, of_scheme: int | None = None) -> int:
    """Returns the prime that --prime, the project's files and its scheme state,
    each where it does."""
    stated = [] if given is None else [("--prime", given)]
    stated += [] if of_scheme is None else [(f"the scheme of {project.main.name}", of_scheme)]
    stated += [
        (f"{name} in {module.__file__}", value)
        for module in project.modules
        for name, value in vars(module).items()
        if isinstance(value, Prime)
    ]
    if not stated:
        return NO_PRIME
    (first, prime), *others = stated
    check_prime(prime)
    for other, value in others:
        if value != prime:
            check_prime(value)
            raise InputError(f"{first} is {prime:#x}, but {other} has the prime {value:#x}")
    return int(prime)


def exported(module: ModuleType) -> list[Formula[..., Any]]:
    """Returns the file's own formulas, except those whose names start with an underscore."""
    formulas = [
        thing
        for thing in dict.fromkeys(t for t in vars(module).values() if isinstance(t, Formula))
        if thing.path == module.__file__ and not thing.name.startswith("_")
    ]
    if not formulas:
        raise InputError(f"{module.__file__}: no formulas to export: mark functions with @formula")
    return formulas


def trace_exports(
    formulas: Sequence[Formula[..., Any]],
    prime: int,
    reserved: Collection[str],
    paths: Collection[str] = (),
    is_wrapped: bool = False,
) -> tuple[Graph, ...]:
    """Traces the formulas that C will call. Only one that a C layer wraps may be named core_*."""
    graphs: dict[str, Graph] = {}
    for formula in formulas:
        name, place = formula.name, formula.place
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
            raise FormulaError(f"{name!r} cannot name a C function: use ASCII letters", place)
        if name in reserved or (_LIBRARY_ENTRY.fullmatch(name) and not is_wrapped):
            raise FormulaError(f"the library itself uses the name {name!r}: choose another", place)
        if name in graphs:
            raise FormulaError(f"two formulas are named {name!r}: use @formula(name=...)", place)
        with blaming(paths or [formula.path]):
            graph = graphs[name] = formula.trace(prime)
        if any(value.kind == SMALL for value in (*graph.inputs, *graph.outputs)):
            raise FormulaError(f"{name} takes or gives a loop index, which C cannot pass", place)
    return tuple(graphs.values())
