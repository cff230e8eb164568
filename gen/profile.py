"""A profile: what a build should spend flash on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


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
