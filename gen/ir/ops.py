"""The operations on field elements, bits and byte strings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, mul, or_, xor
from typing import ClassVar, Literal

from kummergen.ir.graph import Op

Rows = tuple[tuple[int, ...], ...]
Gate = Literal["and", "or", "xor"]
GATES = {"and": and_, "or": or_, "xor": xor}


def combine(rows: Rows, terms: Sequence[int], prime: int) -> tuple[int, ...]:
    if rows and len(rows[0]) != len(terms):
        raise ValueError("the matrix does not fit its terms")
    return tuple([sum(map(mul, row, terms)) % prime for row in rows])


@dataclass(frozen=True)
class Constant(Op):
    """() -> a value of any kind."""

    value: int

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (self.value,)


@dataclass(frozen=True)
class Linear(Op):
    """Fe... -> Fe..., by a matrix of signed integers: sums, constant factors, Hadamards."""

    rows: Rows

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return combine(self.rows, args, prime)


ADD = Linear(((1, 1),))
SUBTRACT = Linear(((1, -1),))
NEGATE = Linear(((-1,),))
HADAMARD = Linear(((1, 1, 1, 1), (1, 1, -1, -1), (1, -1, 1, -1), (1, -1, -1, 1)))


def hadamard_factors(rows: Rows) -> tuple[int, ...] | None:
    """The signed c for which `rows` computes H(c0*x, c1*y, c2*z, c3*t), if there is one."""
    scaled = tuple(tuple(s * c for s, c in zip(signs, rows[0])) for signs in HADAMARD.rows)
    return rows[0] if len(rows[0]) == 4 and rows == scaled else None


def is_hadamard(rows: Rows) -> bool:
    """Whether `rows` computes a Hadamard transform of scaled terms, up to each result's sign."""
    scaled = (tuple(s * c for s, c in zip(signs, rows[0])) for signs in HADAMARD.rows)
    negated = (tuple(-c for c in row) for row in rows)
    is_square = len(rows) == len(rows[0]) == len(HADAMARD.rows)
    return is_square and all(row in both for row, *both in zip(scaled, rows, negated))


@dataclass(frozen=True)
class Mul(Op):
    """Fe, Fe -> Fe."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0] * args[1] % prime,)


@dataclass(frozen=True)
class Square(Op):
    """Fe -> Fe."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0] * args[0] % prime,)


@dataclass(frozen=True)
class MulSmall(Op):
    """Fe, Small -> Fe: one kernel for all small constants, where flash counts."""

    plus: int = 0  # the factor is the Small plus this

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0] * (args[1] + self.plus) % prime,)


@dataclass(frozen=True)
class MulSubtract(Op):
    """Fe a, Fe b, Fe c -> a - b * c."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return ((args[0] - args[1] * args[2]) % prime,)


@dataclass(frozen=True)
class Products(Op):
    """Fe... -> Fe...: a matrix applied to the products of the given pairs of arguments."""

    pairs: tuple[tuple[int, int], ...]
    rows: Rows

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return combine(self.rows, [args[i] * args[j] for i, j in self.pairs], prime)


@dataclass(frozen=True)
class Power(Op):
    """Fe -> Fe, for an exponent above 2. Passes spell it out as an addition chain."""

    exponent: int

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (pow(args[0], self.exponent, prime),)


@dataclass(frozen=True)
class Invert(Op):
    """Fe -> Fe, and 0 for 0. Passes spell it out."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (pow(args[0], prime - 2, prime),)


@dataclass(frozen=True)
class Select(Op):
    """Bit, a, b -> a if the bit is set, else b. The two are both Fe or equally long Bytes."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[1] if args[0] else args[2],)


@dataclass(frozen=True)
class SelectSquare(Op):
    """Bit, Fe, Fe -> `factor` times the square of the selected one."""

    factor: int = 1

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (self.factor * (args[1] if args[0] else args[2]) ** 2 % prime,)


@dataclass(frozen=True)
class NegateIf(Op):
    """Bit, Fe -> its negative if the bit is set, else itself."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[1] * (-1 if args[0] else 1) % prime,)


@dataclass(frozen=True)
class Swap(Op):
    """Bit, a, b -> (b, a) if the bit is set, else (a, b)."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[2], args[1]) if args[0] else (args[1], args[2])


@dataclass(frozen=True)
class BlindedSwap(Op):
    """Bit, a, b, a random Fe -> as Swap. The Fe changes only the words on the way there."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return Swap().apply(prime, args[:3])


@dataclass(frozen=True)
class Logic(Op):
    """Bit, Bit -> Bit."""

    gate: Gate

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (GATES[self.gate](*args),)


@dataclass(frozen=True)
class Bitwise(Op):
    """Bytes, Bytes -> Bytes, all equally long."""

    gate: Gate

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (GATES[self.gate](*args),)


@dataclass(frozen=True)
class Reverse(Op):
    """Bytes[length] -> the same bytes, last first."""

    UNIT: ClassVar[int] = 8  # the length is a multiple of it, and so whole words on any machine
    length: int

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        shifts = range(0, 8 * self.length, 8)
        return (reduce(or_, ((args[0] >> a & 0xFF) << b for a, b in zip(shifts, shifts[::-1]))),)


@dataclass(frozen=True)
class Affine(Op):
    """Small x, Small y -> the Small factor * x + y, wrapped round."""

    factor: int

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (self.factor * args[0] + args[1] & 0xFFFF,)


@dataclass(frozen=True)
class IndexBytes(Op):
    """Small -> Bytes[2]."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0],)


@dataclass(frozen=True)
class FromBytes(Op):
    """Bytes, no longer than an element -> Fe: their integer, divided by `radix`.

    `radix` is 1 as traced, and the field's after the passes. Either way the stored result is
    congruent to the input, so the kernel only brings any slot's content into the working range.
    """

    radix: int = 1

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0] * pow(self.radix, -1, prime) % prime,)


@dataclass(frozen=True)
class Canonical(Op):
    """Fe -> Bytes: the element times `radix` (as in FromBytes), fully reduced."""

    radix: int = 1

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0] * self.radix % prime,)


@dataclass(frozen=True)
class IsZero(Op):
    """Bytes -> Bit."""

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (int(args[0] == 0),)


@dataclass(frozen=True)
class BitAt(Op):
    """Bytes, Small -> Bit. The position is public and inside the string."""

    @property
    def addresses(self) -> tuple[int, ...]:
        return (1,)

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0] >> args[1] & 1,)


@dataclass(frozen=True)
class WithBit(Op):
    """Bytes, Bit -> the same Bytes with the bit at `position` replaced."""

    position: int

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0] & ~(1 << self.position) | args[1] << self.position,)


@dataclass(frozen=True)
class Slice(Op):
    """Bytes -> Bytes. Needs no kernel."""

    start: int
    length: int

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (args[0] >> 8 * self.start & (1 << 8 * self.length) - 1,)


@dataclass(frozen=True)
class Join(Op):
    """Bytes... -> Bytes, the first at the lowest address. Needs no kernel."""

    lengths: tuple[int, ...]

    def apply(self, prime: int, args: Sequence[int]) -> tuple[int, ...]:
        return (sum(x << 8 * sum(self.lengths[:i]) for i, x in enumerate(args)),)
