"""A scheme as a value: all that `export`, `report`, `bench` and `verify` know of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from kummergen.base.documents import Source, read_source
from kummergen.base.errors import InputError
from kummergen.ir.graph import Graph
from kummergen.language.decorator import Formula
from kummergen.language.identities import Identity
from kummergen.language.interface import Function
from kummergen.language.model import Model
from kummergen.language.project import own_file

T = TypeVar("T")
RUNTIME = Path(__file__).parent.parent / "runtime"
COMMON_INCLUDE = re.compile(r'^#include "\.\./common/(\w+\.h)"\r?\n', re.MULTILINE)

Transform = Callable[[Graph], Graph]  # the compiler's passes


@dataclass(frozen=True)
class Finding:
    """A claim that holds, and how that was shown."""

    formula: str
    identity: str
    method: str


@dataclass(frozen=True)
class Feature:
    """A word of --features. The C layer sees it as `KUMMER_HAS_<NAME>`."""

    name: str
    implies: tuple[str, ...] = ()
    is_default: bool = True
    obstacle: str | None = None  # why these options cannot have it
    goes_with: tuple[str, ...] = ()  # it adds nothing unless one of these is chosen


@dataclass(frozen=True)
class Part:
    """What a build gains if it has every feature in `needs`."""

    needs: tuple[str, ...] = ()
    entries: tuple[Formula[..., Any], ...] = ()
    functions: tuple[Function, ...] = ()
    sources: tuple[Source, ...] = ()  # C, written with the prefix `kummer`


# Each raises CheckError if what it is about is false.
Claims = Callable[["Scheme", Transform], Iterable[Finding]]


@dataclass(frozen=True)
class AsWritten:
    """Claims that never see the passes, so that one record of them serves every target."""

    claims: Claims

    def __call__(self, scheme: Scheme, transform: Transform) -> Iterable[Finding]:
        return self.claims(scheme, lambda graph: graph)


@dataclass(frozen=True)
class Scheme:
    """A prime, with formulas and their C layer. With no sources, the entries are the interface."""

    prime: int
    parts: tuple[Part, ...]
    features: tuple[Feature, ...] = ()
    summary: str = "Constant-time field arithmetic"
    constants: Mapping[str, int] = field(default_factory=dict)  # names for the output to use
    identities: tuple[Identity, ...] = ()
    model: Model | None = None
    claims: tuple[Claims, ...] = ()  # checked by every export, as the identities are
    reads_once: bool = False  # `verify` holds its C functions to each Input's `readings`
    switches: tuple[str, ...] = ()  # settings that turn the C's `#define KUMMER_<NAME> 0` to 1
    chosen: tuple[str, ...] = ()  # the features of this build; see `choosing`
    companions: tuple[Source, ...] = ()  # the files that loading a user's formula file took in

    def choosing(self, names: Sequence[str] | None) -> Scheme:
        """Returns the scheme with these features and all that they imply, or the default ones."""
        known = {feature.name: feature for feature in self.features}
        if names is None:
            names = [f.name for f in self.features if f.is_default and not f.obstacle]
        elif not known:
            raise InputError("--features picks parts of a scheme, and these formulas declare none")
        elif not names:
            names = [""]
        wanted = list(names)
        for name in wanted:
            if name not in known:
                raise InputError(f"--features: {name!r} is not one of {', '.join(known)}")
            if obstacle := known[name].obstacle:
                raise InputError(obstacle)
            wanted += [implied for implied in known[name].implies if implied not in wanted]
        for name in wanted:
            if (others := known[name].goes_with) and not set(others) & set(wanted):
                raise InputError(f"--features: {name} needs {' or '.join(others)} beside it")
        return replace(self, chosen=tuple(name for name in known if name in wanted))

    def _gathered(self, of: Callable[[Part], Iterable[T]]) -> tuple[T, ...]:
        present = (part for part in self.parts if set(part.needs) <= set(self.chosen))
        return tuple(dict.fromkeys(thing for part in present for thing in of(part)))

    @property
    def entries(self) -> tuple[Formula[..., Any], ...]:
        return self._gathered(lambda part: part.entries)

    @property
    def functions(self) -> tuple[Function, ...]:
        """The C functions of all the parts. If two parts declare one, the later counts."""
        return tuple({f.name: f for f in self._gathered(lambda part: part.functions)}.values())

    @property
    def sources(self) -> tuple[Source, ...]:
        return self._gathered(lambda part: part.sources)

    def functions_of(self, feature: str) -> list[str]:
        """Returns the names of those that need this feature and no other."""
        parts = (part for part in self.parts if part.needs == (feature,))
        return [function.name for part in parts for function in part.functions]

    @cached_property
    def graphs(self) -> tuple[Graph, ...]:
        """Returns the entries as written, before any pass."""
        return tuple(entry.trace(self.prime) for entry in self.entries)


def c_layer(folder: str | Path, *names: str) -> tuple[Source, ...]:
    """Returns C files for a Part. A relative folder is one of those in kummergen's own `runtime`.

    An export is one flat folder, so `#include "../common/NAME"` gives way to the text of that
    header in `runtime/common`.
    """
    return tuple(_flattened(name, read_source(RUNTIME / folder / name).text) for name in names)


def own_c_layer(*names: str) -> tuple[Source, ...]:
    """Works like `c_layer`, for files under the folder of the file that --formulas names."""
    return tuple(_flattened(Path(name).name, own_file(name).text) for name in names)


def _flattened(name: str, text: str) -> Source:
    def common(found: re.Match[str]) -> str:
        return read_source(RUNTIME / "common" / found[1]).text

    return Source(name, COMMON_INCLUDE.sub(common, text))
