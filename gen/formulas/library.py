"""The entries that the C layer calls, for one curve and profile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from kummergen.errors import InputError
from kummergen.formulas.comb import FixedBase
from kummergen.formulas.curve import Curve
from kummergen.formulas.exchange import Exchange, TabledExchange
from kummergen.formulas.jacobian import Jacobian
from kummergen.formulas.kummer import Kummer
from kummergen.formulas.signatures import Signatures
from kummergen.ir.graph import Graph
from kummergen.language.formula import Formula
from kummergen.profile import Profile, TableShape


@dataclass(frozen=True)
class Library:
    curve: Curve
    entries: tuple[Graph, ...]
    exchange: Exchange
    signatures: Signatures | None


@cache
def _formulas(
    curve: Curve, compact: bool, table: TableShape | None
) -> tuple[Exchange, Signatures | None]:
    kummer = Kummer(curve.surface, compact)
    if curve.rosenhain is None:
        return Exchange(curve, kummer), None
    jacobian = Jacobian(curve.surface, curve.rosenhain)
    if table is None:
        return Exchange(curve, kummer), Signatures(curve, kummer, jacobian, None)
    fixed_base = FixedBase(curve, curve.rosenhain, table)
    return (
        TabledExchange(curve, kummer, jacobian, fixed_base),
        Signatures(curve, kummer, jacobian, fixed_base),
    )


def library(curve: Curve, profile: Profile, features: Sequence[str]) -> Library:
    exchange, signatures = _formulas(curve, not profile.inline, profile.table)
    offered: dict[str, list[Formula[..., Any]]] = {
        "dh": [exchange.core_dh_public, exchange.core_dh_shared]
    }
    if signatures:
        offered["sign"] = [
            signatures.core_key_scalar,
            signatures.core_nonce,
            signatures.core_base,
            signatures.core_response,
        ]
        offered["verify"] = [signatures.core_commitment]
    for feature in features:
        if feature not in offered:
            raise InputError(f"curve {curve.name} offers {', '.join(offered)}, not {feature}")
    chosen = [entry for feature in offered if feature in features for entry in offered[feature]]
    entries = tuple(entry.trace(curve.prime) for entry in chosen)
    return Library(curve, entries, exchange, signatures)
