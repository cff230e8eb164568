"""Operations on strings read as integers, and on tables.

Each is defined for every input, unless it says otherwise. Strings are a multiple of
`BLOCK` bytes long, so that they are whole words on every machine.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from kummergen.ir.graph import Op

BLOCK = 4


def whole_blocks(length: int) -> int:
    return -(-length // BLOCK) * BLOCK


@dataclass(frozen=True)
class Difference(Op):
    """a, b: Bytes[length] -> a - b, wrapped round, and the Bit a < b."""

    length: int

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        a, b = args
        return (a - b) % 256**self.length, int(a < b)


@dataclass(frozen=True)
class Halve(Op):
    """Bytes -> the same Bytes, shifted right by one bit."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0] >> 1,)


@dataclass(frozen=True)
class HornerStep(Op):
    """state: Bytes[length], x: Bytes -> the next state, wrapped round.

    The `digit` bytes above the state's first `kept` are taken out. What is kept moves up by
    one block, and the digit times x is added at byte `offset`.
    """

    length: int
    kept: int
    digit: int
    offset: int

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        state, x = args
        digit = (state >> 8 * self.kept) % 256**self.digit
        total = state % 256**self.kept * 256**BLOCK + digit * x * 256**self.offset
        return (total % 256**self.length,)


SIGN_BIT = 7  # of a comb's digit; the bits below it number the entry


@dataclass(frozen=True)
class CombDigit(Op):
    """Bytes, Small table, Small row -> Bytes[1]. Table and row are public and in range.

    Each tooth is the bit just above its position. SIGN_BIT is set if the top
    tooth is clear, and bit i is set if tooth i equals the top one.
    """

    teeth: int
    tables: int
    rows: int

    def positions(self, table: int, row: int) -> list[int]:
        return [row + self.rows * (table + self.tables * i) for i in range(self.teeth)]

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        *lower, top = (args[0] >> position + 1 & 1 for position in self.positions(*args[1:]))
        return (sum((bit ^ top ^ 1) << i for i, bit in enumerate(lower)) + ((top ^ 1) << SIGN_BIT),)


Tables = tuple[tuple[tuple[int, ...], ...], ...]  # by table, entry and coordinate


@dataclass(frozen=True)
class TableEntry(Op):
    """Small table, Bytes[1] digit -> an entry's Fe... The table's number is public and in range.

    Each table has a power of two of entries, and the digit counts modulo that. If the digit is
    `secret` the whole table is scanned; otherwise it is public, and the entry is fetched.
    """

    tables: Tables = field(repr=False)
    secret: bool

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        entries = self.tables[args[0]]
        return tuple(x % prime for x in entries[args[1] % len(entries)])
