"""What a request asks to have compiled: the library on a curve, or a user's formulas."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from typing import Any

from kummergen.build import DEFAULT_CURVE, FEATURES, Request
from kummergen.errors import InputError
from kummergen.formulas.curve import load_curve
from kummergen.formulas.library import library
from kummergen.ir.graph import Graph
from kummergen.language import loader
from kummergen.language.formula import Formula
from kummergen.language.identities import Identity, identities_of
from kummergen.profile import Profile
from kummergen.verify.symbolic import Finding, Transform, check_identities, check_library


@dataclass(frozen=True)
class Subject:
    """`check` runs the symbolic checks, on the graphs as traced and as transformed."""

    prime: int
    graphs: tuple[Graph, ...]
    features: tuple[str, ...]
    check: Callable[[Transform], Sequence[Finding]]

    @property
    def hashes(self) -> bool:
        return "sign" in self.features or "verify" in self.features


def formula_subject(
    formulas: Sequence[Formula[..., Any]], identities: Sequence[Identity], prime: int
) -> Subject:
    loader.check_prime(prime)
    check = partial(check_identities, identities, prime)
    return Subject(prime, loader.trace_exports(formulas, prime), (), check)


def load_subject(request: Request, profile: Profile) -> Subject:
    if request.formulas is not None and request.prime is not None:
        if request.features is not None:
            raise InputError("--features picks parts of the library, which --formulas replaces")
        with redirect_stdout(sys.stderr):  # what the file prints must not land in a report
            module = loader.load_module(request.formulas)
            return formula_subject(loader.exported(module), identities_of(module), request.prime)
    curve = load_curve(request.curve)
    possible = FEATURES if curve.can_sign else ("dh",)
    wanted = possible if request.features is None else request.features
    if not wanted or not set(wanted) <= set(FEATURES):
        raise InputError(f"features are one or more of {', '.join(FEATURES)}")
    if not set(wanted) <= set(possible):
        raise InputError(f"signatures are for the curve {DEFAULT_CURVE} alone: use --features dh")
    features = tuple(feature for feature in FEATURES if feature in wanted)
    entries = library(curve, profile, features)
    return Subject(curve.prime, entries.entries, features, partial(check_library, entries))
