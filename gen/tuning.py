"""The file in which `tune` keeps its choices. A missing or stale one costs only speed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from kummergen.files import write_file
from kummergen.profile import target_folder


def tuning_path(target: str) -> Path:
    # Resolved, so that an editable install's link leads to the checkout.
    return (target_folder(target) / "small.yaml").resolve().with_name("tuning.json")


def _read(target: str) -> dict[str, dict[str, int]]:
    try:
        sections = json.loads(tuning_path(target).read_bytes())
        return {key: {k: int(n) for k, n in saved.items()} for key, saved in sections.items()}
    except (OSError, ValueError, TypeError, AttributeError, OverflowError):
        return {}


def saved_choices(target: str, profile: str, prime: int) -> Mapping[str, int]:
    return _read(target).get(f"{profile} {prime:#x}", {})


def save_choices(target: str, profile: str, prime: int, choices: Mapping[str, int]) -> None:
    sections = _read(target) | {f"{profile} {prime:#x}": dict(choices)}
    write_file(tuning_path(target), json.dumps(sections, indent=1, sort_keys=True) + "\n")
