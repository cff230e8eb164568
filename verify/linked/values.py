"""What a register or a byte of memory holds when the inputs are not known.

An `int` is the same in every run. Data can be moved but not computed on, and an address can be
moved along. Any other operation gives a word of which only its secrecy is known.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

from kummergen.verify.proof.isa.domain import Arithmetic, Integers
from kummergen.verify.proof.pointers import Pointers

Value = Any  # an int, a part of an address, or one of the classes below


@dataclass(frozen=True, eq=False)
class Opaque:
    """A word that equals only itself. A secret one may depend on the contents of an argument."""

    name: str
    is_secret: bool = False


SECRET = Opaque("a secret", is_secret=True)
UNKNOWN = Opaque("an unknown value")


@dataclass(eq=False)
class Region:
    """An argument or the stack. Without an `address` it may be anywhere that is so aligned."""

    name: str
    size: int
    is_writable: bool = True
    alignment: int = 1
    address: int | None = None
    cells: dict[int, Value] = field(default_factory=dict)


class Piece(NamedTuple):
    """One byte of a 32-bit word, or of an element."""

    word: Value
    number: int


class Bundle(NamedTuple):
    """A 32-bit word, as its four bytes."""

    cells: tuple[Value, ...]


class DataByte(NamedTuple):
    """A byte of a string, or a bit, by its normal form."""

    form: str
    bound: int


@dataclass(frozen=True, eq=False)
class Bits:
    """A word of Keccak's, by the normal form of each bit, the low one first."""

    sums: tuple[int, ...]


class Element:
    """A stored field element, by its normal form."""

    is_secret = True

    def __init__(self, form: Any, bound: int, size: int) -> None:
        self.form, self.bound = form, bound
        self.cells = list(map(Piece._make, zip(repeat(self), range(size))))


def is_secret(value: Value) -> bool:
    kind = type(value)
    if kind is int:
        return False
    if kind is Piece:
        return is_secret(value.word)
    if kind is Bundle:
        return any(map(is_secret, value.cells))
    return kind in (DataByte, Bits) or (kind in (Opaque, Element) and value.is_secret)


def describe(values: Sequence[Value]) -> str:
    return SECRET.name if any(map(is_secret, values)) else UNKNOWN.name


def _mixed(*values: Value) -> Opaque:
    return SECRET if any(map(is_secret, values)) else UNKNOWN


class Values(Arithmetic[Value]):
    def __init__(self, bits: int) -> None:
        super().__init__(bits)
        self._known, self.pointers = Integers(bits), Pointers(bits)

    def cells_of(self, word: Value) -> Sequence[Value]:
        if self.bits == 8:
            return (word,)
        if isinstance(word, int):
            return word.to_bytes(4, "little")
        return word.cells if isinstance(word, Bundle) else [Piece(word, n) for n in range(4)]

    def word_of(self, cells: Sequence[Value]) -> Value:
        """The word that starts with these bytes, and has zeros above them."""
        first = cells[0]
        if self.bits == 8:
            return first
        if all(isinstance(cell, int) for cell in cells):
            return int.from_bytes(bytes(cells), "little")
        is_word = isinstance(first, Piece) and not isinstance(first.word, Element)
        if is_word and list(cells) == self.cells_of(first.word):
            return first.word
        return Bundle((*cells, 0, 0, 0)[:4])

    def pointer(self, region: Region, offset: int = 0) -> tuple[Value, ...]:
        """An address in words, the low one first."""
        if region.address is not None:
            address = region.address + offset
            return (address & 0xFF, address >> 8) if self.bits == 8 else (address,)
        return self.pointers.address(region, offset)

    def add(self, a: Value, b: Value, carry: Value) -> tuple[Value, Value]:
        if isinstance(a, int) and isinstance(b, int) and isinstance(carry, int):
            return self._known.add(a, b, carry)
        return self._moved(a, b, carry, 1)

    def subtract(self, a: Value, b: Value, borrow: Value) -> tuple[Value, Value]:
        if isinstance(a, int) and isinstance(b, int) and isinstance(borrow, int):
            return self._known.subtract(a, b, borrow)
        return self._moved(a, b, borrow, -1)

    def _moved(self, a: Value, b: Value, carry: Value, sign: int) -> tuple[Value, Value]:
        if moved := self.pointers.move(a, b, carry, sign):
            return moved[0], UNKNOWN if moved[1] is None else moved[1]
        return _mixed(a, b, carry), _mixed(a, b, carry)

    def multiply(self, a: Value, b: Value) -> tuple[Value, Value]:
        if isinstance(a, int) and isinstance(b, int):
            return self._known.multiply(a, b)
        return _mixed(a, b), _mixed(a, b)

    def and_(self, a: Value, b: Value) -> Value:
        return a & b if isinstance(a, int) and isinstance(b, int) else _mixed(a, b)

    def or_(self, a: Value, b: Value) -> Value:
        return a | b if isinstance(a, int) and isinstance(b, int) else _mixed(a, b)

    def xor(self, a: Value, b: Value) -> Value:
        return a ^ b if isinstance(a, int) and isinstance(b, int) else _mixed(a, b)

    def field(self, a: Value, start: int, width: int, to: int) -> Value:
        return self._known.field(a, start, width, to) if isinstance(a, int) else _mixed(a)
