"""The `c` target, run on the host."""

from __future__ import annotations

import ctypes
import tempfile
from pathlib import Path

from kummergen.verify.sim.calls import Arena, Argument, Result
from kummergen.verify.sim.image import Image


class Native:
    def __init__(self, image: Image) -> None:
        self.image = image
        with tempfile.TemporaryDirectory(prefix="kummergen-") as scratch:
            library = Path(scratch) / "image.so"
            library.write_bytes(image.elf)
            self.library = ctypes.CDLL(str(library))

    def call(self, symbol: str, *arguments: Argument) -> Result:
        self.image.address(symbol)
        arena = Arena(arguments)
        memory = ctypes.create_string_buffer(arena.content, len(arena.content))
        words = map(ctypes.c_size_t, arena.words(ctypes.addressof(memory)))
        value = self.library[symbol](*words)
        return Result(value, arena.buffers(symbol, memory.raw))
