"""The monitor for AVR. It holds assembly to the rules of every family at once.

- SP is two ports. Interrupts are off while they are written, as the ATmega needs, and the low one
  goes first, as the XMEGA and the later families need.
- On some XMEGAs, RAMPZ also extends `ld` and `st` through Z. It must then be 0, or as C left it.
- The address of a constant is a symbol, so it may lie in any bank of 64 KiB, or across two.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from kummergen.verify.avr.encodings import Z
from kummergen.verify.avr.families import has_far_flash
from kummergen.verify.avr.semantics import EIND, RAMPZ, SPH, SPL, SREG, Avr
from kummergen.verify.isa.image import ExecutionError, Image, Relocation, Section, TableEntry
from kummergen.verify.isa.memory import Opaque, SymbolicMemory, Value
from kummergen.verify.isa.monitor import LINK_DEPENDENT, Action, Monitor
from kummergen.verify.isa.pointers import AddressPart

ADDRESS_BYTES = {6: 0, 7: 1, 8: 2}  # the relocations that lo8, hi8 and hh8 make
TABLE_BYTES = {27: 0, 28: 1, 29: 2}  # and those that they make in data
TOP = 2  # the index of an address's highest byte
CALLERS_BANK = Opaque("RAMPZ")


class Halved(NamedTuple):
    """Byte `number` of half an address. It is made of that byte and the one above it, `upper`."""

    number: int
    upper: AddressPart


class LowBit(NamedTuple):
    """The carry out of a byte of an address that is being halved."""

    part: AddressPart


def table_entry(image: Image, address: int) -> TableEntry | None:
    match image.relocations(address, 1):
        case [(kind, Section() as target, offset)] if kind in TABLE_BYTES:
            return TableEntry(1, target, offset, TABLE_BYTES[kind])
    return None


class AvrMonitor(Monitor, Avr[Value]):
    KEPT_FLAGS = "I"
    NEAR_JUMPS = (2, 3)  # R_AVR_7_PCREL, R_AVR_13_PCREL
    FAR_JUMPS = (18,)  # R_AVR_CALL

    def __init__(self, memory: SymbolicMemory) -> None:
        super().__init__(memory)
        self.interrupts = self._callers_interrupts = Opaque("the caller's I flag")
        self._is_assembly = memory.is_assembly  # a compiler knows its own part's rules
        self._has_far_flash = has_far_flash(self.image)
        self._saved: dict[Opaque, dict[str, Value]] = {}
        self._written_halves = frozenset[int]()  # of SP, while it has one old and one new
        self._ports = cache(lambda floor: memory.pointer(memory.stack, floor - 1))  # of SP
        self._shielded = -1  # the instruction after interrupts come back, which none precedes

    def go_back(self) -> None:
        self._check_bank("calls")
        self.ret()

    def settle(self) -> None:
        self.watch_section()
        if self._written_halves and self.interrupts != 0 and self.pc != self._shielded:
            raise ExecutionError("lets an interrupt in between the two halves of SP")

    def destroy_flags(self, value: Opaque) -> None:
        self.io[RAMPZ] = CALLERS_BANK
        self.carry = self.transfer = value
        self.zero, self.half = (value, None), (value, value, value)
        self.signs = (self.given, value, value, value)

    def check_kept(self) -> None:
        if self.interrupts is not self._callers_interrupts:
            raise ExecutionError("leaves the interrupt flag changed")
        self._check_bank("returns")

    def _check_bank(self, does: str) -> None:
        if self._is_assembly and self.io[RAMPZ] not in (0, CALLERS_BANK):
            raise ExecutionError(f"{does} with RAMPZ set, which misleads ld and st on an XMEGA")

    def linked(self, address: int, found: Relocation | None, action: Action) -> Action:
        instruction = self.instruction(address)
        if found is None and instruction.action in ("jmp", "call"):
            raise ExecutionError(LINK_DEPENDENT)
        if found and found.section and found.kind in ADDRESS_BYTES and instruction.action == "ldi":
            part = self.memory.pointers.part(found.section, found.offset, ADDRESS_BYTES[found.kind])
            return partial(self.registers.__setitem__, instruction.operands[0], part)
        return super().linked(address, found, action)

    def pointer(self, d: int, pointer: int, step: int) -> Sequence[Value]:
        if pointer == Z:
            self._check_bank("uses RAM")
        return super().pointer(d, pointer, step)

    def lpm(self, d: int, extended: int, step: int) -> None:
        if extended and not self._has_far_flash:
            raise ExecutionError("is not an instruction of this part")
        if self._is_assembly and self._has_far_flash and not extended:
            raise ExecutionError("cannot reach a constant above 64 KiB")
        super().lpm(d, extended, step)

    # A jump through a table halves an address, since the PC counts words, and returns to that.

    def lsr(self, d: int) -> None:
        part = self.registers[d]
        super().lsr(d)
        if isinstance(part, AddressPart) and part.index == TOP:
            self.registers[d], self.carry = Halved(TOP, part), LowBit(part)

    def ror(self, d: int) -> None:
        part, carry = self.registers[d], self.carry
        super().ror(d)
        if isinstance(carry, LowBit) and (upper := carry.part).index:
            lower = self.memory.pointers.part(upper.base, upper.offset, upper.index - 1)
            if part is lower:
                self.registers[d], self.carry = Halved(lower.index, upper), LowBit(lower)

    def ret(self) -> None:
        memory, size = self.memory, self.image.return_bytes
        words = memory.read((memory.stack, memory.floor), size)[::-1]
        if not isinstance(top := words[-1], Halved):
            self._drop(size)
            self.pc = 2 * self.domain.destination(words)
            return
        section, offset = top.upper.base, top.upper.offset
        parts = memory.pointers.address(section, offset, TOP + 1)
        wanted = [Halved(n, parts[min(n + 1, TOP)]) for n in range(size)]
        if list(words) != wanted or not isinstance(section, Section) or offset % 2:
            raise ExecutionError("jumps to something that is not half of one address")
        self._drop(size)
        self.pc = memory.callee(section, offset)

    def _check_port(self, port: int) -> None:
        if port == EIND or (port == RAMPZ and not self._has_far_flash):
            raise ExecutionError("uses a port that is not its own on this part")

    def in_(self, d: int, port: int) -> None:
        if port != SREG:
            self._check_port(port)
            super().in_(d, port)
            return
        flags = {name: self.flag(name) for name in self.FLAGS}
        is_secret = any(map(self.memory.is_secret, flags.values()))
        self.registers[d] = status = Opaque("SREG", is_secret)
        self._saved[status] = flags

    def out(self, d: int, port: int) -> None:
        value = self.registers[d]
        self._check_port(port)
        if port == SPH and self._is_assembly and not self._written_halves:
            raise ExecutionError("writes SPH before SPL, which is wrong on an XMEGA")
        if port == SREG and not self._is_assembly:
            self._shielded = self.pc if self.interrupts == 0 else -1
        if port == SREG and isinstance(value, Opaque) and value in self._saved:
            for name, bit in self._saved[value].items():
                self.set_flag(name, bit)
            return
        super().out(d, port)
        if port in (SPL, SPH):
            self._written_halves |= {port}
            if len(self._written_halves) == 2:
                self._written_halves = frozenset()
                self.memory.move_floor(self.stack_pointer)

    def enter(self, address: int, return_address: Sequence[Value]) -> None:
        self.memory.push(self.return_address(return_address))
        self._follow_floor()
        self.pc = address

    def push(self, d: int) -> None:
        self.memory.push((self.registers[d],))
        self._follow_floor()

    def pop(self, d: int) -> None:
        self.registers[d] = self.memory.pop()
        self._follow_floor()

    def _drop(self, count: int) -> None:
        self.memory.set_floor(self.memory.floor + count)
        self._follow_floor()

    def _follow_floor(self) -> None:
        if self._written_halves:
            raise ExecutionError("uses the stack between the two halves of SP")
        self.io[SPL], self.io[SPH] = self._ports(self.memory.floor)
