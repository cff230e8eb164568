"""What a user asks for, and what the generator makes of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from kummergen.documents import Source as Source
from kummergen.ir.graph import Graph
from kummergen.profile import Profile
from kummergen.targets.base import Program, Target

FEATURES = ("dh", "sign", "verify")
DEFAULT_CURVE = "gaudry-schost"
DEFAULT_PREFIX = "kummer"


def short_name(given: str | Source) -> str:
    return given if isinstance(given, str) else Path(given.name).name


@dataclass(frozen=True)
class Request:
    """With `formulas` and `prime`, a user's formulas; otherwise the library on `curve`."""

    target: str
    profile: str | Source = "small"
    curve: str | Source = DEFAULT_CURVE
    features: tuple[str, ...] | None = None  # None is all that the curve allows
    formulas: Source | None = None
    prime: int | None = None
    prefix: str = DEFAULT_PREFIX
    guarded: bool = False  # each target's files are empty on the others

    def option_words(self) -> list[str]:
        """The options after --target. They name users' files without their folders."""
        options = {
            "--profile": short_name(self.profile),
            "--curve": self.curve != DEFAULT_CURVE and short_name(self.curve),
            "--formulas": self.formulas and short_name(self.formulas),
            "--prime": self.prime and hex(self.prime),
            "--features": self.features and ",".join(self.features),
            "--prefix": self.prefix != DEFAULT_PREFIX and self.prefix,
        }
        return [word for flag, value in options.items() if value for word in (flag, str(value))]


@dataclass(frozen=True)
class Build:
    request: Request
    target: Target
    profile: Profile
    features: tuple[str, ...]  # none for a user's formulas
    traced: tuple[Graph, ...]  # the entries as written, before any pass
    programs: tuple[Program, ...]
    files: Mapping[str, str]  # what is generated; an export adds the runtime
