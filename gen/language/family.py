"""A Family: a shipped scheme, as a function of its options."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from kummergen.base.documents import Source, read_source
from kummergen.base.errors import InputError
from kummergen.base.profile import Profile, Setting

DEFAULT_PREFIX = "kummer"
PINNED_VERIFY, PINNED_DH = "pinned-verify", "pinned-dh"


@dataclass(frozen=True)
class Family:
    """What the command line must know before it builds the scheme."""

    prefix: str = DEFAULT_PREFIX
    curve_folder: Path | None = None  # of YAML files; without one, --curve is refused
    default_curve: str | None = None
    settings: tuple[Setting, ...] = ()  # its own keys in a profile
    has_chain: bool = False  # it heeds a profile's `chain`
    reserved_names: tuple[str, ...] = ()  # C names that users' formulas would clash with
    # Assembly with one of these in its name goes in `<prefix>_<that>.S`, which builds may list.
    own_files: tuple[str, ...] = ()

    @property
    def curves(self) -> tuple[str, ...]:
        files = self.curve_folder.glob("*.yaml") if self.curve_folder else ()
        return tuple(sorted(path.stem for path in files))

    def curve_file(self, name: str) -> Source:
        if self.curve_folder is None or name not in self.curves:
            names = ", ".join(self.curves)
            raise InputError(f"unknown curve {name!r}: choose {names}, or a YAML file")
        return read_source(self.curve_folder / f"{name}.yaml")


@dataclass(frozen=True)
class Options:
    """The options that a scheme's formulas may depend on. The target is not one of them."""

    profile: Profile
    curve: str | Source | None = None  # a name or a user's file, if the family has curves
    pin_key: bytes | None = None  # a verifying key as on the wire, for the feature PINNED_VERIFY
    pin_peer: bytes | None = None  # an exchange key, for PINNED_DH
