"""A growing list of AVR instructions, with the idioms that every routine needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kummergen.machine.code import (
    Instruction,
    Opcode,
    Register,
    Symbol,
    Virtual,
)
from kummergen.machine.listing import Listing
from kummergen.targets.avr import isa
from kummergen.targets.avr.isa import Pair, R


class AvrListing(Listing):
    def call(self, name: str, depth: int, opcode: Opcode = isa.CALL) -> None:
        """Emits a call. `depth` is the caller's stack at this moment, with its return address."""
        self.instructions.append(
            Instruction(opcode, (Symbol(name),), self.note, self.runs, 0, name, depth, self.guard)
        )

    @contextmanager
    def loop(self, count: int, branch: Opcode = isa.BRNE) -> Iterator[None]:
        """A body that runs `count` times, and ends by setting the flag that `branch` tests."""
        top = self.begin_loop(count)
        yield
        self.end_loop(branch, top, count)

    @contextmanager
    def repeat(self, count: int, counter: Sequence[Register] = ()) -> Iterator[None]:
        """A counted loop. Its counter takes one upper register, or two past 256 turns."""
        counter = counter or [Virtual("turns") for _ in range(1 if count <= 256 else 2)]
        for n, register in enumerate(counter):
            self.emit(isa.LDI, register, count >> 8 * n & 0xFF)
        with self.loop(count):
            yield
            if len(counter) == 1:
                self.emit(isa.DEC, counter[0])
            else:
                self.subtract_constant(counter, 1)

    def subtract_constant(self, registers: Sequence[Register], value: int) -> None:
        for n, register in enumerate(registers):
            self.emit(isa.SBCI if n else isa.SUBI, register, value >> 8 * n & 0xFF)

    def add(self, pair: Sequence[Register], other: Sequence[Register]) -> None:
        self.emit(isa.ADD, pair[0], other[0])
        self.emit(isa.ADC, pair[1], other[1])

    def add_constant(self, pair: Pair, value: int) -> None:
        """Adds a constant to a pair of upper registers, and destroys the carry."""
        if value and abs(value) <= isa.REACH and pair[0].number >= 24:
            self.emit(isa.ADIW if value > 0 else isa.SBIW, *pair, abs(value))
        elif value:
            self.subtract_constant(pair, -value)

    def add_expression(self, pair: Pair, expression: str) -> None:
        """Adds a constant that only the assembler knows."""
        self.emit(isa.SUBI, pair[0], f"lo8(-({expression}))")
        self.emit(isa.SBCI, pair[1], f"hi8(-({expression}))")

    def copy(self, targets: Sequence[Register], sources: Sequence[Register]) -> None:
        for target, source in zip(targets, sources, strict=True):
            self.emit(isa.MOV, target, source)

    def read_sp(self, pair: Sequence[Register]) -> None:
        self.emit(isa.IN, pair[0], isa.SPL)
        self.emit(isa.IN, pair[1], isa.SPH)

    def write_sp(self, pair: Sequence[Register]) -> None:
        """Sets SP with interrupts off, and destroys r0. The XMEGA and later families need the low
        half first."""
        self.emit(isa.IN, R[0], isa.SREG)
        self.emit(isa.CLI)
        self.emit(isa.OUT, isa.SPL, pair[0])
        self.emit(isa.OUT, isa.SPH, pair[1])
        self.emit(isa.OUT, isa.SREG, R[0])

    def return_to(self, address: Sequence[Register]) -> None:
        """Jumps to an address of three bytes, the low one first, by a return."""
        self.emit(isa.PUSH, address[0])
        self.emit(isa.PUSH, address[1])
        with self.guarded(isa.LONG_RETURN):
            self.emit(isa.PUSH, address[2])
        self.emit(isa.RET)

    def read_bank(self, register: Register) -> None:
        """Reads RAMPZ, or 0 on a part with no flash above 64 KiB."""
        self.emit(isa.CLR, register)
        with self.guarded(isa.FAR_FLASH):
            self.emit(isa.IN_OVER, register, isa.RAMPZ)

    def write_bank(self, register: Register) -> None:
        with self.guarded(isa.FAR_FLASH):
            self.emit(isa.OUT, isa.RAMPZ, register)

    def clear_bank(self, scratch: Register) -> None:
        """Clears RAMPZ after a read of flash: on some XMEGAs, ld and st through Z use it too."""
        with self.guarded(isa.FAR_FLASH):
            self.emit(isa.CLR, scratch)
            self.emit(isa.OUT, isa.RAMPZ, scratch)

    def move_sp(self, distance: int, pair: Pair) -> None:
        """Leaves the new SP in `pair`."""
        self.read_sp(pair)
        self.add_constant(pair, distance)
        self.write_sp(pair)
