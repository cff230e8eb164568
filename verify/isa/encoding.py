"""Instruction encodings, written as the manuals' bit patterns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby


@dataclass(frozen=True)
class DecodedInstruction:
    action: str  # the machine's method
    operands: tuple[int, ...]
    size: int
    text: str


def signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)


class Encoding:
    """One encoding. `pattern` has 16 or 32 bits, first halfword first; equal letters form a field.

    `operands` takes the fields by their letters, and `syntax` formats what it returns.
    """

    def __init__(
        self, pattern: str, action: str, syntax: str, operands: Callable[..., tuple[int, ...]]
    ) -> None:
        self.bits = pattern.replace(" ", "")
        self.action, self.syntax, self.operands = action, syntax, operands
        self.size = len(self.bits) // 8
        self.mask = int("".join("1" if bit in "01" else "0" for bit in self.bits), 2)
        self.fixed = int("".join(bit if bit in "01" else "0" for bit in self.bits), 2)
        self._runs: list[tuple[str, int, int]] = []  # of one letter, with its width and its shift
        shift = len(self.bits)
        for letter, run in groupby(self.bits):
            shift -= (width := len([*run]))
            self._runs += [(letter, width, shift)] * (letter not in "01")
        self.decode = cache(self._decode)

    def _decode(self, word: int) -> DecodedInstruction:
        fields: dict[str, int] = {}
        for letter, width, shift in self._runs:
            fields[letter] = fields.get(letter, 0) << width | word >> shift & (1 << width) - 1
        operands = self.operands(**fields)
        return DecodedInstruction(self.action, operands, self.size, self.syntax.format(*operands))


@cache
def _fitting(table: tuple[Encoding, ...], first: int) -> list[Encoding]:
    """The encodings whose first halfword this may be."""
    return [e for e in table if first & e.mask >> 8 * e.size - 16 == e.fixed >> 8 * e.size - 16]


def decode(table: Sequence[Encoding], halfword: Callable[[int], int]) -> DecodedInstruction | None:
    """Decodes by the first encoding that fits. `halfword(n)` gives the instruction's nth half."""
    for encoding in _fitting(tuple(table), first := halfword(0)):
        word = first if encoding.size == 2 else first << 16 | halfword(1)
        if word & encoding.mask == encoding.fixed:
            return encoding.decode(word)
    return None
