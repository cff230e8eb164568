"""Builds a simulator's C driver on first use, and loads it. Mirrors driver.h."""

from __future__ import annotations

import ctypes
import hashlib
import os
import platform
import tempfile
from ctypes import POINTER, c_char_p, c_int, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from functools import cache
from pathlib import Path

from kummergen.base.errors import InputError
from kummergen.verify.sim.tools import ToolError, require_elf_host, run_tool

HERE = Path(__file__).parent
SP, PC, FLAGS = 32, 33, 34


class Status(IntEnum):
    RETURNED = 0
    OUT_OF_STEPS = 1
    BAD_ADDRESS = 2
    MISALIGNED = 3
    BAD_INSTRUCTION = 4


class Tally(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("stop", "limit", "floor", "mark")),
        ("samples", c_void_p),
        *(
            (name, c_uint64)
            for name in (
                *("first", "watched", "is_plain"),
                *("steps", "cycles", "jumps", "multiplies", "lowest_sp", "below_stack", "digest"),
                *("last_visit", "longest_gap", "last_pc"),
            )
        ),
        ("held", c_uint32 * 32),
    )


@cache
def load_driver(source: Path, flags: tuple[str, ...], needs: str) -> ctypes.CDLL:
    """Builds and loads a driver. `needs` tells the user what to install if that fails."""
    require_elf_host("a simulator")
    headers = sorted({*HERE.glob("*.h"), *source.parent.glob("*.h")})
    texts = [path.read_text(encoding="utf-8") for path in (source, *headers)]
    key = hashlib.sha256(repr((texts, flags, platform.machine())).encode()).hexdigest()[:16]
    try:
        library = _cache_folder() / f"{source.stem}-{key}.so"
        if not library.exists():
            _build(source, flags, needs, library)
        return _declare(ctypes.CDLL(str(library)))
    except (OSError, RuntimeError):  # no home to write in, or a stale library: do without
        with tempfile.TemporaryDirectory(prefix="kummergen-") as scratch:
            library = Path(scratch) / f"{key}.so"
            _build(source, flags, needs, library)
            return _declare(ctypes.CDLL(str(library)))


def _cache_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kummergen"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


def _build(source: Path, flags: tuple[str, ...], needs: str, library: Path) -> None:
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        command = ["cc", "-O2", "-shared", "-fPIC", f"-I{HERE}", str(source), *flags]
        try:
            run_tool([*command, "-o", "driver.so"], Path(scratch))
        except ToolError as error:
            raise InputError(f"cannot build the simulator, which needs {needs}\n{error}") from None
        (Path(scratch) / "driver.so").replace(library)


def _declare(driver: ctypes.CDLL) -> ctypes.CDLL:
    for function, result, arguments in (
        (driver.sim_open, c_void_p, (c_char_p,)),
        (driver.sim_close, None, (c_void_p,)),
        (driver.sim_write_flash, None, (c_void_p, c_uint32, c_char_p, c_uint32)),
        (driver.sim_ram, c_void_p, (c_void_p, c_uint32)),
        (driver.sim_get, c_uint32, (c_void_p, c_int)),
        (driver.sim_set, None, (c_void_p, c_int, c_uint32)),
        (driver.sim_run, c_int, (c_void_p, POINTER(Tally))),
    ):
        function.restype, function.argtypes = result, arguments
    return driver
