"""What the simulated microcontrollers have in common."""

from __future__ import annotations

import ctypes
import weakref
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace

from kummergen.base.errors import InputError
from kummergen.verify.isa.domain import join
from kummergen.verify.isa.image import Image
from kummergen.verify.sim.calls import FILL, GAP, Arena, Argument, Result, SimulationError
from kummergen.verify.sim.driver import FLAGS, PC, SP, Status, Tally

STEP_LIMIT = 400_000_000
NOWHERE = 2**63
CALLERS_STACK = 32  # bytes above the call, which it must leave alone
KERNEL_STACK = 1024  # what `run` sets aside for the stack
FAULTS = {
    Status.OUT_OF_STEPS: "did not return",
    Status.BAD_ADDRESS: "used an address outside memory, or ran out of stack",
    Status.MISALIGNED: "made a misaligned access",
    Status.BAD_INSTRUCTION: "met an invalid instruction",
}


class Simulator(ABC):
    """A core with its memory. Addresses count bytes, in flash too."""

    def __init__(self, driver: ctypes.CDLL, image: Image, flash_size: int, ram: range) -> None:
        self.image, self.flash_size, self.ram = image, flash_size, ram
        self.abi, self._driver = image.isa.abi, driver
        self._handle = driver.sim_open(image.part.encode())
        if not self._handle:
            raise InputError(f"cannot simulate the part {image.part}")
        weakref.finalize(self, driver.sim_close, self._handle)
        for address, content in image.rom:
            self.write_flash(address, content)
        for address, content in image.ram:
            self.write(address, content)
        used = max((address + len(content) for address, content in image.ram), default=ram.start)
        self.scratch = used + -used % GAP  # free RAM starts here
        self._return_address = flash_size - 8
        self.step_limit = STEP_LIMIT  # instructions, after which a call has failed to return
        self.is_plain = False  # whether to do without a driver's shortcuts, to test them
        abi = self.abi
        self._preserved = sorted({*abi.callee_saved, *abi.constants, *abi.reserved})
        self._canaries = {
            number: (0x9E3779B1 * (number + 1)) % 2**abi.word_bits
            for number in (*abi.general, *abi.reserved)
        }

    @abstractmethod
    def _enter(self, return_address: int) -> None:
        """Changes the stack and the registers as a call instruction does."""

    def _argument_registers(self, words: Sequence[int]) -> dict[int, int]:
        """The registers on entry to a C function with these arguments."""
        registers = dict(self.abi.constants)
        for numbers, word in zip(self.abi.arguments, words):
            registers.update(zip(numbers, self.abi.words(word)))
        return registers

    def _returned(self) -> int:
        """The register contents that hold a C function's `int`."""
        return join([self.register(number) for number in self.abi.result], self.abi.word_bits)

    def register(self, number: int) -> int:
        return int(self._driver.sim_get(self._handle, number))

    def set_register(self, number: int, value: int) -> None:
        self._driver.sim_set(self._handle, number, value)

    @property
    def sp(self) -> int:
        return self.register(SP)

    @sp.setter
    def sp(self, value: int) -> None:
        self.set_register(SP, value)

    @property
    def pc(self) -> int:
        return self.register(PC)

    @pc.setter
    def pc(self, value: int) -> None:
        self.set_register(PC, value)

    @property
    def flags(self) -> int:
        """SREG on AVR; on a Cortex-M, N, Z, C and V in bits 31 to 28."""
        return self.register(FLAGS)

    @flags.setter
    def flags(self, value: int) -> None:
        self.set_register(FLAGS, value)

    def read(self, address: int, length: int) -> bytes:
        return ctypes.string_at(self._locate(address, length), length)

    def write(self, address: int, content: bytes) -> None:
        ctypes.memmove(self._locate(address, len(content)), bytes(content), len(content))

    def write_flash(self, address: int, content: bytes) -> None:
        if not 0 <= address <= self.flash_size - len(content):
            raise InputError(f"the image does not fit the flash of the {self.image.part}")
        self._driver.sim_write_flash(self._handle, address, content, len(content))

    def _locate(self, address: int, length: int) -> int:
        if not self.ram.start <= address <= self.ram.stop - length:
            raise InputError(
                f"{length} bytes at {address:#x} do not fit the RAM of the {self.image.part}"
            )
        return int(self._driver.sim_ram(self._handle, address))

    def step(self) -> int:
        """Runs the one instruction at `pc`, and gives its cycles."""
        run = Tally(stop=NOWHERE, limit=1, mark=NOWHERE, is_plain=True)
        self._execute("a single step", run, Status.OUT_OF_STEPS)
        return int(run.cycles)

    def run(
        self,
        symbol: str,
        registers: Mapping[int, int] | None = None,
        memory: Mapping[int, bytes] | None = None,
        *,
        sp: int | None = None,
    ) -> Result:
        """Calls a routine with a private convention; read its results from the machine.

        Put operands at `scratch` and above. `sp` is the stack pointer before the call.
        """
        self._set_registers(registers or {})
        for address, content in (memory or {}).items():
            self.write(address, content)
        top = self.ram.stop - CALLERS_STACK if sp is None else sp + self.abi.empty_stack
        return self._call(symbol, top, max(top - KERNEL_STACK, self.scratch), NOWHERE)

    def call(self, symbol: str, *arguments: Argument, mark: str | None = None) -> Result:
        """Calls a function by the C ABI, on a fresh stack. `mark` names a routine to time."""
        arena = Arena(arguments)
        top, callers = self._pass(arena), self.ram.stop - CALLERS_STACK
        before = self._preserved_state()

        floor = self.scratch + len(arena.content)
        result = self._call(symbol, top, floor, self.image.address(mark) if mark else NOWHERE)

        if self.read(callers, CALLERS_STACK) != FILL * CALLERS_STACK:
            raise SimulationError(f"{symbol} wrote to its caller's stack")
        return replace(
            result,
            value=self.returned_value(),
            buffers=arena.buffers(symbol, self.read(self.scratch, len(arena.content))),
            clobbered=tuple(
                n for n, value in self._preserved_state().items() if value != before[n]
            ),
        )

    def returned_value(self) -> int:
        sign = 1 << 8 * self.abi.pointer_bytes - 1
        return (self._returned() ^ sign) - sign

    def begin(self, symbol: str, arena: Arena) -> None:
        """Stops before the first instruction of a call. The arena lies at `scratch`."""
        self._jump(symbol, self._pass(arena))

    def resume(self, steps: int, samples: int | None = None, first: int = 0) -> Tally:
        """Runs a begun call for at most so many instructions. `has_returned` says if it ended.

        `samples` is the address of room for driver.h's samples, from instruction `first` on.
        """
        run = Tally(stop=self._return_address, limit=steps, mark=NOWHERE, first=first)
        run.samples, run.watched = samples, sum(1 << number for number in self.abi.general)
        self._execute("the call", run, Status.RETURNED, Status.OUT_OF_STEPS)
        return run

    @property
    def has_returned(self) -> bool:
        return self.pc == self._return_address

    def _pass(self, arena: Arena) -> int:
        """Lays out the arguments of a call, and gives the top of its stack."""
        words = arena.words(self.scratch)
        stacked = b"".join(
            word.to_bytes(self.abi.pointer_bytes, "little")
            for word in words[len(self.abi.arguments) :]
        )
        callers = self.ram.stop - CALLERS_STACK
        top = callers - len(stacked)
        top -= top % max(GAP, self.abi.call_alignment)
        self.write(self.scratch, arena.content.ljust(self.ram.stop - self.scratch, FILL))
        self.write(top, stacked)
        self._set_registers(self._argument_registers(words))
        return top

    def _preserved_state(self) -> dict[str, int]:
        get, names = self._driver.sim_get, self.abi.names
        return {names[number]: get(self._handle, number) for number in self._preserved}

    def _set_registers(self, given: Mapping[int, int]) -> None:
        """Sets the given registers. The others get canaries, which are the same in every call."""
        for number, canary in self._canaries.items():
            self._driver.sim_set(self._handle, number, given.get(number, canary))

    def _jump(self, symbol: str, top: int) -> None:
        self.sp = top - self.abi.empty_stack
        self._enter(self._return_address)
        self.pc = self.image.address(symbol)

    def _call(self, symbol: str, top: int, floor: int, mark: int) -> Result:
        self._jump(symbol, top)
        start = top - self.abi.empty_stack
        run = Tally(stop=self._return_address, limit=self.step_limit, floor=floor, mark=mark)
        run.lowest_sp = self.sp
        self._execute(symbol, run, Status.RETURNED)
        if self.sp != start:
            raise SimulationError(f"{symbol} moved the stack pointer by {self.sp - start}")
        depth = start - run.lowest_sp
        return Result(
            cycles=run.cycles,
            stack=depth,
            residue=self.read(top - depth, depth),
            below_stack=run.below_stack,
            digest=run.digest,
            longest_gap=run.longest_gap,
            jumps=run.jumps,
            multiplies=run.multiplies,
        )

    def _execute(self, what: str, run: Tally, *expected: Status) -> None:
        run.is_plain |= self.is_plain
        status = Status(self._driver.sim_run(self._handle, run))
        if status not in expected:
            raise SimulationError(f"{what} {FAULTS[status]}, at {self.image.locate(run.last_pc)}")
