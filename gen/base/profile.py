"""A profile: what a build should spend flash on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import yaml

from kummergen.base.documents import Document, Source

PROFILE_NAMES = ("tiny", "small", "fast")
MOST_USED_FIRST = ("small", "fast", "tiny")
DEFAULT_PROFILE = MOST_USED_FIRST[0]
INVERSIONS = ("power", "divsteps", "wide-divsteps")
MOST_TEETH, MOST_TABLES = 8, 64
OPTIONAL_FLAGS = ("chain", "interpret", "compact_kernels", "compact_formulas", "word_products")


@dataclass(frozen=True)
class TableShape:
    """A signed comb: each of `tables` tables holds 2^(teeth - 1) points."""

    teeth: int
    tables: int

    @property
    def entries(self) -> int:
        return self.tables << self.teeth - 1

    @staticmethod
    def within(entries: int) -> list[TableShape]:
        """Lists the largest shape with no more entries, for each number of teeth that has one."""
        shapes = (TableShape(teeth, entries >> teeth - 1) for teeth in range(2, MOST_TEETH + 1))
        return [shape for shape in shapes if 1 <= shape.tables <= MOST_TABLES]


@dataclass(frozen=True)
class Tuning:
    """What `tune` has chosen for one target: a number for each open decision of a strategy."""

    target: str
    choices: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Setting:
    """An integer that one scheme reads from a profile, under its own key."""

    name: str
    default: int
    low: int
    high: int
    # It changes the C, and not every target's own profiles have it. So an export for all targets,
    # which has one C layer, takes it only from a user's profile.
    is_for_one_target: bool = False


@dataclass(frozen=True)
class Profile:
    name: str
    flash: int  # the budget that `tune` keeps to, in bytes
    inline: bool  # copy short formulas into their callers
    fuse: bool  # make kernels for particular constants and combinations
    inversion: str  # one of INVERSIONS
    unroll: bool  # spend flash on the rounds of hashes and ciphers
    table: TableShape | None  # None multiplies the base point with the ladder
    inline_kernels: int = 0  # the bytes that copies of kernels may take, in the hottest code
    chain: bool = False  # with no table, multiply the base point by a two-dimensional chain
    interpret: bool = False  # store routines as codes for an interpreter, not as calls
    compact_kernels: bool = False  # make few kernels, as loops
    compact_formulas: bool = False  # take a scheme's shortest formulas, not its quickest
    word_products: bool = False  # even without `unroll`, write out Poly1305's products in words
    tuning: Tuning | None = None  # None takes the choices that kummergen ships
    settings: tuple[tuple[str, int], ...] = ()  # the schemes' own keys that are not at default

    def setting(self, wanted: Setting) -> int:
        return dict(self.settings).get(wanted.name, wanted.default)

    @property
    def spares_flash(self) -> bool:
        """Whether it copies nothing for speed."""
        return not (self.inline or self.inline_kernels)


def read_profile(profile: Source, settings: Sequence[Setting] = ()) -> Profile:
    document = Document(profile)
    document.require_format(1)
    # Profiles that releases up to 0.2.0 stored say `keccak: unrolled` for `unroll: true`.
    unroll = "keccak" if document.has("keccak") and not document.has("unroll") else "unroll"
    keys = (f.name for f in fields(Profile) if f.name not in ("name", "unroll", "settings"))
    document.allow_only(("format", unroll, *keys, *(each.name for each in settings)))
    copies = document.integer("inline_kernels") if document.has("inline_kernels") else 0
    if copies < 0:
        raise document.error("inline_kernels", "expected a number of bytes, or 0")
    if document.integer("flash") <= 0:
        raise document.error("flash", "expected a positive number of bytes")
    given = [
        (s, _within(document, s.name, s.low, s.high)) for s in settings if document.has(s.name)
    ]
    flags: dict[str, Any] = {key: document.flag(key) for key in OPTIONAL_FLAGS if document.has(key)}
    if flags.get("chain") and document.has("table"):
        raise document.error("chain", "it takes the place of a table: say `table: none`")
    return Profile(
        name=Path(profile.name).stem,
        flash=document.integer("flash"),
        inline=document.flag("inline"),
        fuse=document.flag("fuse"),
        inversion=document.choice("inversion", INVERSIONS),
        unroll=document.flag(unroll)
        if unroll == "unroll"
        else document.choice(unroll, ("compact", "unrolled")) == "unrolled",
        table=_table_shape(document.section("table")) if document.has("table") else None,
        inline_kernels=copies,
        tuning=_tuning(document.section("tuning")) if document.has("tuning") else None,
        settings=tuple((each.name, n) for each, n in given if n != each.default),
        **flags,
    )


def _tuning(tuning: Document) -> Tuning:
    tuning.allow_only(("target", "choices"))
    choices = tuning.section("choices")
    numbers = tuple((key, choices.integer(key)) for key in choices)
    return Tuning(tuning.text("target").lower(), numbers)


def _table_shape(table: Document) -> TableShape:
    table.allow_only(("teeth", "tables"))
    teeth = _within(table, "teeth", 2, MOST_TEETH)
    return TableShape(teeth, _within(table, "tables", 1, MOST_TABLES))


def _within(document: Document, key: str, low: int, high: int) -> int:
    if not low <= (value := document.integer(key)) <= high:
        raise document.error(key, f"expected {low} to {high}, found {value}")
    return value


def profile_text(profile: Profile) -> str:
    """A file that reads back as this profile."""
    keys = {k: v for k, v in asdict(profile).items() if k not in ("name", "settings", "tuning")}
    keys |= dict(profile.settings)
    if tuning := profile.tuning:
        keys["tuning"] = {"target": tuning.target, "choices": dict(tuning.choices)}
    return yaml.safe_dump({"format": 1, **keys}, sort_keys=False)
