"""What a register or a byte of memory holds when the inputs are not known.

An `int` is the same in every run. Data can be moved but not computed on, and an address can be
moved along. Any other operation gives a word of which only its secrecy is known. Whatever derives
from a secret is secret, and nothing else is.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from kummergen.verify.isa.domain import KnownWords, join
from kummergen.verify.isa.image import Image
from kummergen.verify.isa.memory import (
    SECRET,
    UNKNOWN,
    Opaque,
    Piece,
    Region,
    SymbolicMemory,
    Value,
    pieces,
)
from kummergen.verify.isa.pointers import AddressPart


class Bundle(NamedTuple):
    """A 32-bit word, as its four bytes."""

    cells: tuple[Value, ...]


class Shifted(NamedTuple):
    """An address whose low bits are 0, shifted right to drop them."""

    address: AddressPart
    bits: int


class DataByte(NamedTuple):
    """A byte of a string, or a bit, by its normal form."""

    form: str
    bound: int
    is_secret: bool


class Element:
    """A stored field element, by its normal form."""

    def __init__(self, form: Any, bound: int, size: int, is_secret: bool) -> None:
        self.form, self.bound, self.size, self.is_secret = form, bound, size, is_secret

    @cached_property
    def cells(self) -> list[Piece]:
        return pieces(self, self.size)


Operand = Element | tuple[Value, ...]  # what a kernel takes or gives: an element, or any bytes


def is_secret(value: Value) -> bool:
    kind = type(value)
    if kind is int:
        return False
    if kind is Piece:
        return is_secret(value.word)
    if kind is Bundle:
        return any(map(is_secret, value.cells))
    return kind in (Opaque, DataByte, Element) and value.is_secret


def _mixed(*values: Value) -> Opaque:
    return SECRET if any(map(is_secret, values)) else UNKNOWN


class Values(SymbolicMemory):
    """The arithmetic of a `CallMemory`."""

    def __init__(
        self, image: Image, constants: Sequence[range] | None, stack_top: int | None
    ) -> None:
        super().__init__(image, constants, stack_top)
        self._known = KnownWords(self.bits)
        # These depend on their arguments alone, and a run asks the same again and again.
        for name in ("add", "subtract", "multiply", "and_", "or_", "xor", "field"):
            setattr(self, name, lru_cache(maxsize=None, typed=True)(getattr(self, name)))

    def is_secret(self, value: Value) -> bool:
        return is_secret(value)

    def cells_of(self, word: Value) -> Sequence[Value]:
        return word.cells if isinstance(word, Bundle) else super().cells_of(word)

    def word_of(self, cells: Sequence[Value]) -> Value:
        first = cells[0]
        if self.word_bytes == 1:
            return first
        if type(first) is int and {*map(type, cells)} == {int}:
            return int.from_bytes(bytes(cells), "little")
        is_word = isinstance(first, Piece) and not isinstance(first.word, Element)
        if is_word and list(cells) == self.cells_of(first.word):
            return first.word
        return Bundle((*cells, 0, 0, 0)[:4])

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

    def _rounded(self, a: Value, unit: int) -> AddressPart | None:
        """An address, rounded down to a power of two that its region is aligned to."""
        is_whole = isinstance(a, AddressPart) and self.abi.pointer_words == 1
        if is_whole and isinstance(a.base, Region) and a.base.alignment % unit == 0:
            return self.pointers.part(a.base, a.offset & -unit, 0)
        return None

    def and_(self, a: Value, b: Value) -> Value:
        if not isinstance(b, int):
            return _mixed(a, b)
        return a & b if isinstance(a, int) else self._rounded(a, self.ones + 1 - b) or _mixed(a)

    def or_(self, a: Value, b: Value) -> Value:
        return a | b if isinstance(a, int) and isinstance(b, int) else _mixed(a, b)

    def xor(self, a: Value, b: Value) -> Value:
        return a ^ b if isinstance(a, int) and isinstance(b, int) else _mixed(a, b)

    def field(self, a: Value, start: int, width: int, to: int) -> Value:
        if isinstance(a, int):
            return self._known.field(a, start, width, to)
        if type(a) is Bundle:  # a compiler may load a byte too many, and shift it out
            used = a.cells[start // 8 : (start + width + 7) // 8]
            if all(isinstance(cell, int) for cell in used):
                return self._known.field(join(used, 8), start % 8, width, to)
            return _mixed(*used)
        if to == 0 and start + width == self.bits and (rounded := self._rounded(a, 1 << start)):
            return Shifted(rounded, start)
        if isinstance(a, Shifted) and (start, width, to) == (0, self.bits - a.bits, a.bits):
            return a.address
        return _mixed(a)
