"""Builds for a command, with progress."""

from __future__ import annotations

from collections.abc import Iterable

from kummergen.build import Build, Request
from kummergen.cli.progress import track
from kummergen.pipeline import build


def builds(requests: Iterable[Request]) -> list[Build]:
    return [build(r) for r in track(requests, lambda r: f"Generating for {r.target}")]
