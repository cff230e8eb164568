"""Compiles files one by one and caches them, so that a second link compiles only what changed."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from kummergen.verify.sim.toolchain import C_FLAGS, compiler, toolchain_of
from kummergen.verify.sim.tools import run_tool

SOURCES = ".c", ".S"


@lru_cache(maxsize=128)
def _object(target: str, name: str, text: str, headers: tuple[tuple[str, str], ...]) -> bytes:
    toolchain = toolchain_of(target)
    with tempfile.TemporaryDirectory(prefix="kummergen-") as scratch:
        folder = Path(scratch)
        for file, content in ((name, text), *headers):
            (folder / file).write_text(content, encoding="utf-8")
        flags = [*C_FLAGS, toolchain.optimisation, "-c", name, "-o", "object.o"]
        run_tool([*compiler(target), *flags], folder, toolchain.packages)
        return (folder / "object.o").read_bytes()


def compiled(target: str, files: Mapping[str, str]) -> dict[str, bytes]:
    """The object file of each .c and .S, for the target's default part, as `link` takes them."""
    headers = tuple(item for item in files.items() if not item[0].endswith(SOURCES))
    return {
        f"{name}.o": _object(target, name, text, headers if "include" in text else ())
        for name, text in files.items()
        if name.endswith(SOURCES)
    }
