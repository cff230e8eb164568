"""Loads the profile that a request names."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import yaml

from kummergen.base.documents import Source, read_source
from kummergen.base.errors import InputError
from kummergen.base.profile import PROFILE_NAMES, Profile, read_profile
from kummergen.driver.request import Request
from kummergen.formulas import DEFAULT_SCHEME, all_settings
from kummergen.targets import ASSEMBLY_TARGETS, target_folder


def profile_of(request: Request) -> Profile:
    profile = load_profile(request.target, request.profile, request.shipped, bool(request.core))
    if not (request.guarded and isinstance(request.profile, str)):
        return profile
    own = {setting.name for setting in all_settings() if setting.is_for_one_target}
    return replace(profile, settings=tuple(s for s in profile.settings if s[0] not in own))


def load_profile(
    target: str, profile: str | Source, scheme: str = DEFAULT_SCHEME, has_core: bool = False
) -> Profile:
    """Loads one of the target's own profiles by name, or a user's file.

    A scheme's tables and code have their own sizes, so `NAME.SCHEME.yaml` may replace some keys.
    With --core, so may `NAME.SCHEME.core.yaml`.
    """
    if isinstance(profile, str):
        if profile not in PROFILE_NAMES:
            raise InputError(
                f"unknown profile {profile!r}: choose {', '.join(PROFILE_NAMES)}, or a YAML file"
            )
        profile = _merged(target, [scheme, f"{scheme}.core"] if has_core else [scheme], profile)
    loaded = read_profile(profile, all_settings())
    if loaded.tuning and loaded.tuning.target not in ASSEMBLY_TARGETS:
        names = ", ".join(ASSEMBLY_TARGETS)
        raise InputError(f"{profile.name}: tuning: its target must be one of {names}")
    return loaded


def utmost_profile(target: str, scheme: str) -> Profile:
    """Returns `fast`, with what the target's `utmost.yaml` adds for parts with more flash."""
    return read_profile(_merged(target, [scheme], "fast", "utmost"), all_settings())


def _merged(target: str, variants: list[str], *names: str) -> Source:
    """Returns the first of these profiles, with the keys that later files replace."""
    first, *others = (
        target_folder(target) / f"{name}{middle}.yaml"
        for name in names
        for middle in ("", *(f".{variant}" for variant in variants))
    )
    merged = read_source(first)
    for path in filter(Path.is_file, others):
        keys = yaml.safe_load(merged.text) | yaml.safe_load(read_source(path).text)
        merged = Source(merged.name, yaml.safe_dump(keys))
    return merged
