"""The entries that the C layer calls, for one curve and profile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from kummergen.formulas.curve import Curve
from kummergen.formulas.exchange import Exchange
from kummergen.formulas.kummer import Kummer
from kummergen.ir.graph import Graph
from kummergen.profile import Profile


@dataclass(frozen=True)
class Library:
    curve: Curve
    entries: tuple[Graph, ...]


def library(curve: Curve, profile: Profile, features: Sequence[str]) -> Library:
    exchange = Exchange(curve, Kummer(curve.surface), trim=profile.inline)
    entries = [exchange.core_dh_public, exchange.core_dh_shared] if "dh" in features else []
    return Library(curve, tuple(entry.trace(curve.prime) for entry in entries))
