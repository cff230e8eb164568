"""The file in which `tune` keeps its choices. A missing or stale one costs only speed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from kummergen.profile import target_folder


def tuning_path(target: str) -> Path:
    return target_folder(target) / "tuning.json"


def tuning_key(profile: str, prime: int) -> str:
    return f"{profile} {prime:#x}"


def read_tuning(path: Path) -> dict[str, dict[str, int]]:
    try:
        sections = json.loads(path.read_bytes())
        return {key: {k: int(n) for k, n in saved.items()} for key, saved in sections.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def saved_choices(target: str, profile: str, prime: int) -> Mapping[str, int]:
    return read_tuning(tuning_path(target)).get(tuning_key(profile, prime), {})
