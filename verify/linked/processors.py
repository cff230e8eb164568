"""The two processors with their C calling conventions, and with SP under watch."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from kummergen.verify.linked.memory import Memory
from kummergen.verify.linked.values import UNKNOWN, Opaque, Value, is_secret
from kummergen.verify.proof.isa.avr import EIND, RAMPZ, SPH, SPL, SREG, Avr
from kummergen.verify.proof.isa.image import ExecutionError
from kummergen.verify.proof.isa.machine import Machine
from kummergen.verify.proof.isa.thumb import Thumb
from kummergen.verify.proof.isa.thumb_encodings import LR, SP


class Processor(Machine[Value]):
    """Every C argument is a pointer or a size_t."""

    GENERAL: ClassVar[Sequence[int]]  # every register but SP
    CALLEE_SAVED: ClassVar[Sequence[int]]
    ARGUMENTS: ClassVar[Sequence[tuple[int, ...]]]  # the registers of each, the low word first
    POINTER_SIZE: ClassVar[int]
    memory: Memory

    @abstractmethod
    def leave(self) -> None:
        """Returns from the routine that has just been called."""

    @abstractmethod
    def settle(self) -> None:
        """Looks at SP after each instruction."""

    def destroy(self, value: Opaque, keeping: Sequence[int] = ()) -> None:
        """Puts `value` in the registers; each processor does so with its flags too."""
        for number in self.GENERAL:
            if number not in keeping:
                self.registers[number] = value

    def secret_register(self) -> str | None:
        return next((f"r{n}" for n in self.GENERAL if is_secret(self.registers[n])), None)

    def argument(self, index: int) -> Sequence[Value]:
        """After `leave`, which takes the return address off the stack."""
        if index < len(self.ARGUMENTS):
            return [self.registers[number] for number in self.ARGUMENTS[index]]
        size, start = self.domain.bits // 8, (index - len(self.ARGUMENTS)) * self.POINTER_SIZE
        memory = self.memory
        offsets = range(memory.floor + start, memory.floor + start + self.POINTER_SIZE, size)
        return [memory.word_of(memory.read((memory.stack, at), size)) for at in offsets]

    def meet_convention(self) -> None:
        """Sets what C code always has, besides its callee-saved registers."""

    def check_convention(self) -> None:
        """Checks the same."""


class AvrProcessor(Avr[Value], Processor):
    GENERAL = range(32)
    CALLEE_SAVED = (*range(2, 18), 28, 29)
    ARGUMENTS = tuple((low, low + 1) for low in range(24, 7, -2))
    POINTER_SIZE = 2

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory.image, memory)
        self.memory = memory
        self.interrupts = self._callers_interrupts = Opaque("the caller's I flag")
        self._saved: dict[Opaque, dict[str, Value]] = {}
        self._written_halves: set[int] = set()  # of SP, while it has one old and one new
        self._shielded = -1  # the instruction after interrupts come back, which none precedes

    def leave(self) -> None:
        self.ret()

    def settle(self) -> None:
        if self._written_halves and self.interrupts != 0 and self.pc != self._shielded:
            raise ExecutionError("lets an interrupt in between the two halves of SP")

    def destroy(self, value: Opaque, keeping: Sequence[int] = ()) -> None:
        super().destroy(value, keeping)
        self.io[RAMPZ] = self.carry = self.transfer = value
        self.zero, self.half = (value, None), (value, value, value)
        self.signs = (self.given, value, value, value)

    def meet_convention(self) -> None:
        self.registers[1] = 0

    def check_convention(self) -> None:
        if self.registers[1] != 0:
            raise ExecutionError("leaves r1 nonzero for C code")
        if self.interrupts is not self._callers_interrupts or self.io[EIND] != 0:
            raise ExecutionError("leaves the interrupt flag or EIND changed")

    def in_(self, d: int, port: int) -> None:
        if port != SREG:
            super().in_(d, port)
            return
        flags = {name: self.flag(name) for name in self.FLAGS}
        self.registers[d] = status = Opaque("SREG", any(map(is_secret, flags.values())))
        self._saved[status] = flags

    def out(self, d: int, port: int) -> None:
        value = self.registers[d]
        if port == SREG:
            self._shielded = self.pc if self.interrupts == 0 else -1
        if port == SREG and isinstance(value, Opaque) and value in self._saved:
            for name, bit in self._saved[value].items():
                self.set_flag(name, bit)
            return
        super().out(d, port)
        if port in (SPL, SPH):
            self._written_halves |= {port}
            if len(self._written_halves) == 2:
                self._written_halves.clear()
                self.memory.move_floor(self.stack_pointer)

    def push_value(self, value: Value) -> None:
        self._step_sp(-1)
        self.memory.write((self.memory.stack, self.memory.floor), (value,))

    def pop_value(self) -> Value:
        (value,) = self.memory.read((self.memory.stack, self.memory.floor), 1)
        self._step_sp(1)
        return value

    def _step_sp(self, step: int) -> None:
        memory = self.memory
        if self._written_halves:
            raise ExecutionError("uses the stack between the two halves of SP")
        memory.set_floor(memory.floor + step)
        self.io[SPL], self.io[SPH] = memory.pointer(memory.stack, memory.floor - 1)


class ThumbProcessor(Thumb[Value], Processor):
    GENERAL = (*range(SP), LR)
    CALLEE_SAVED = range(4, 12)
    ARGUMENTS = ((0,), (1,), (2,), (3,))
    POINTER_SIZE = 4

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory.image, memory)
        self.memory = memory
        self._sp: Value = None

    def leave(self) -> None:
        self.bx(LR)

    def destroy(self, value: Opaque, keeping: Sequence[int] = ()) -> None:
        super().destroy(value, keeping)
        for name in self.FLAGS:
            self.set_flag(name, value)

    def settle(self) -> None:
        if self.registers[SP] is not self._sp:
            self._sp = self.registers[SP]
            self.memory.move_floor(self.stack_pointer)

    def from_sp(self, d: int, distance: int) -> None:
        super().from_sp(d, distance)
        self.settle()


def processor_for(memory: Memory) -> Processor:
    processor = AvrProcessor(memory) if memory.bits == 8 else ThumbProcessor(memory)
    processor.destroy(UNKNOWN)
    return processor
