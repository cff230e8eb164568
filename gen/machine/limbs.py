"""LimbWords: the operations that word kernels need of a target, beyond `Words`.

A limb is the part of a formula's word that fits one register.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from kummergen.machine.words import Pointer, Term, Word, Words


@dataclass(frozen=True)
class Traits:
    """The facts about a core from which the compiler chooses how to represent words."""

    registers: int  # for limbs, pointers and counters together
    parking: int = 0  # more registers, which can only hold a limb that waits
    two_address: bool = False  # a result replaces the first operand
    carry_flag: bool = True  # else a carry takes a register
    and_not: bool = False  # there is an instruction for it
    rotates: bool = False  # there is an instruction that rotates a limb by any count
    shifts_operands: bool = False  # an instruction shifts or rotates its last operand for free
    accumulates: bool = False  # an instruction adds a product to a pair of limbs
    batches_loads: bool = False  # a load takes a cycle less just after another
    shares_loops: bool = False  # a loop can be a subroutine, by `subroutine` and `call`
    barrel_shifter: bool = True  # else the target moves a whole word at once, by `move_bits`
    has_pointer_registers: bool = False  # pointers and counters take none of `registers`
    spare_in_long_code: int = 0  # registers to leave to an allocator that cannot spill


class LimbWords(Words):
    """A builder that can also make the kernels of word code."""

    traits: Traits

    @abstractmethod
    def is_immediate(self, operation: str, value: int) -> bool:
        """Whether "add", "sub", "mul", "and", "or" or "xor" takes the constant as it is."""

    def temporaries(self, name: str, amount: int) -> int:
        """The registers that a step needs for a moment, besides those of its operands."""
        return int(name in ("mul_wide", "element"))

    @abstractmethod
    def repeat_given(self, count: Sequence[Word]) -> AbstractContextManager[None]:
        """A loop with a public count of at least 1. Its cycles are stated for one turn."""

    def repeat_over(
        self, count: Sequence[Word], blocks: Pointer, size: int
    ) -> AbstractContextManager[None]:
        """`repeat_given`, for a body that moves a pointer on by `size` bytes."""
        return self.repeat_given(count)

    @abstractmethod
    def load_byte(self, pointer: Pointer, offset: int) -> Word: ...

    def cursor(self, pointer: Pointer, offset: int) -> Pointer | None:
        """A new pointer for a loop to move, `offset` bytes further on. None declines, and the
        loop then moves `pointer` itself, and moves it back afterwards."""
        return None

    def load_indexed(self, pointer: Pointer, offsets: Sequence[int], index: Word) -> list[Word]:
        """The limbs at these offsets of scratch, each a public `index` bytes further on."""
        cursor = self.cursor(pointer, offsets[0])
        assert cursor is not None
        self.advance(cursor, [index])
        return [self.load(cursor, offset - offsets[0]) for offset in offsets]

    def park(self, word: Term, place: Word | None) -> Word:
        """Copies a limb to a parking register, a new one if `place` is None, and gives that."""
        raise NotImplementedError

    def subroutine(self) -> tuple[LimbWords, Pointer]:
        """A builder for a subroutine, and its pointer to its caller's first scratch. It is asked
        only with the trait `shares_loops`."""
        raise NotImplementedError

    def call(self, subroutine: LimbWords, title: str, summary: str) -> None:
        """Finishes the subroutine, and calls it. Its name is `title` and a hash of its code, so
        that kernels share equal ones."""
        raise NotImplementedError

    def accumulate(self, a: Word, b: Word, low: Word, high: Word) -> tuple[Word, Word]:
        """Adds a * b to a number of two limbs, which wraps. It is asked only with that trait."""
        raise NotImplementedError

    def and_not(self, a: Word, b: Word) -> Word:
        """a & ~b."""
        return self.and_(a, self.xor(b, self.ones))

    def rotate_left(self, a: Word, count: int) -> Word:
        """Rotates by a count from 1 to one less than the limb's size."""
        return self.or_(self.shift_left(a, count), self.shift_right(a, self.bits - count))

    def reverse_bytes(self, a: Word) -> Word:
        """Reverses a limb of four bytes."""
        mask = self.constant(0xFF00FF)
        even, odd = self.and_(a, mask), self.and_(self.shift_right(a, 8), mask)
        return self.rotate_left(self.or_(self.shift_left(even, 8), odd), 16)

    def move_bits(self, limbs: Sequence[Word], count: int, wraps: bool) -> Sequence[Word]:
        """Rotates or shifts these limbs as one number: to the left by `count`, or to the right if
        that is negative, by less than a limb. It is asked only without a barrel shifter."""
        raise NotImplementedError
