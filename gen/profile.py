"""A profile: what a build should spend flash on."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kummergen.documents import Document, Source, read_source
from kummergen.errors import InputError

PROFILE_NAMES = ("small", "fast")


@dataclass(frozen=True)
class TableShape:
    """A signed comb: each of `tables` tables holds 2^(teeth - 1) points."""

    teeth: int
    tables: int


@dataclass(frozen=True)
class Profile:
    name: str
    flash: int  # the budget that `tune` keeps to, in bytes
    inline: bool  # copy short formulas into their callers
    fuse: bool  # make kernels for particular constants and combinations
    inversion: Literal["power", "divsteps"]
    keccak: Literal["compact", "unrolled"]
    table: TableShape | None  # None multiplies the base point with the ladder


def target_folder(target: str) -> Path:
    return Path(__file__).parent / "targets" / target.replace("-", "_")


def load_profile(target: str, profile: str | Source) -> Profile:
    """One of the target's own profiles by name, or a user's file."""
    if isinstance(profile, str):
        if profile not in PROFILE_NAMES:
            raise InputError(
                f"unknown profile {profile!r}: choose {' or '.join(PROFILE_NAMES)}, or a YAML file"
            )
        profile = read_source(target_folder(target) / f"{profile}.yaml")
    document = Document(profile)
    document.require_format(1)
    document.allow_only(("format", "flash", "inline", "fuse", "inversion", "keccak", "table"))
    if document.integer("flash") <= 0:
        raise document.error("flash", "expected a positive number of bytes")
    by_power = document.choice("inversion", ("power", "divsteps")) == "power"
    is_compact = document.choice("keccak", ("compact", "unrolled")) == "compact"
    return Profile(
        name=Path(profile.name).stem,
        flash=document.integer("flash"),
        inline=document.flag("inline"),
        fuse=document.flag("fuse"),
        inversion="power" if by_power else "divsteps",
        keccak="compact" if is_compact else "unrolled",
        table=_table_shape(document.section("table")) if document.has("table") else None,
    )


def _table_shape(table: Document) -> TableShape:
    table.allow_only(("teeth", "tables"))
    for key, low, high in (("teeth", 2, 8), ("tables", 1, 64)):
        if not low <= table.integer(key) <= high:
            raise table.error(key, f"expected {low} to {high}, found {table.integer(key)}")
    return TableShape(table.integer("teeth"), table.integer("tables"))
