"""The monitor: a processor on symbolic memory, which checks SP and the calling convention.

A firmware's link may put the sections in any order, at any addresses. So in assembly no address of
code or of a constant is ever a number, and control leaves a section only by a jump to a symbol or
by a return. Running off a section's end, or reaching another by an offset, fails.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Container, Sequence
from typing import ClassVar

from kummergen.verify.isa.domain import join
from kummergen.verify.isa.image import ExecutionError, Relocation
from kummergen.verify.isa.memory import UNKNOWN, Opaque, SymbolicMemory, Value
from kummergen.verify.isa.processor import Processor

Action = Callable[[], None]
LINK_DEPENDENT = "has an operand that depends on the link"


class Monitor(Processor[Value]):
    """A processor that checks each step. An instruction set's monitor derives from this class, and
    then from its semantics."""

    KEPT_FLAGS: ClassVar[str] = ""  # those that a routine must leave as it found them
    # Kinds of relocation: of jumps whose reach is too short to leave a section in every link, of
    # jumps and calls that may, and those that change nothing.
    NEAR_JUMPS: ClassVar[Container[int]] = ()
    FAR_JUMPS: ClassVar[Container[int]] = ()
    HINTS: ClassVar[Container[int]] = (0,)

    def __init__(self, memory: SymbolicMemory) -> None:
        super().__init__(memory.image, memory)
        self.memory, self.abi = memory, memory.abi
        self._reserved = {number: Opaque(self.abi.names[number]) for number in self.abi.reserved}
        for number, value in self._reserved.items():
            self.registers[number] = value
        self._settled: tuple[Value, ...] = ()
        self._section = range(0)  # the addresses of the section that is running
        self._return_addresses: dict[tuple[int, ...], tuple[Value, ...]] = {}
        self.destroy(UNKNOWN)

    @abstractmethod
    def go_back(self) -> None:
        """Acts as the return instruction does."""

    def leave(self) -> None:
        """Returns from the routine that has just been called."""
        self.go_back()
        self.memory.has_jumped_by_symbol = False

    def begin(self, address: int, floor: int = 0) -> None:
        """Calls the routine there, with SP at this offset in the stack."""
        memory = self.memory
        memory.has_returned = memory.has_jumped_by_symbol = False
        memory.set_floor(floor)
        memory.lowest, self._settled = floor, ()
        self.stack_pointer = memory.pointer(memory.stack, floor - self.abi.empty_stack)
        self.enter(address, memory.home)

    def settle(self) -> None:
        """Looks at PC and SP after each instruction."""
        self.watch_section()
        if (words := self.stack_pointer) != self._settled:
            self._settled = words
            self.memory.move_floor(words)

    def watch_section(self) -> None:
        memory = self.memory
        if memory.has_jumped_by_symbol:
            memory.has_jumped_by_symbol = False
        elif memory.is_relocatable and not (
            self.current in self._section and self.pc in self._section
        ):
            section = self.image.section(self.current)
            self._section = section.addresses
            if self.pc not in self._section:
                raise ExecutionError(f"runs out of {section.name}, into whatever a link puts there")

    def prepare(self, address: int) -> tuple[Action, int]:
        action, following = super().prepare(address)
        if self.memory.is_relocatable:
            section = self.image.section(address)
            if section.alignment % self.image.isa.code_alignment(self.image):
                raise ExecutionError(f"is in {section.name}, which a link may leave unaligned")
            found = self.relocations(address, following - address)
            if found and (found[1:] or found != self.relocations(address, 1)):
                raise ExecutionError(LINK_DEPENDENT)
            action = self.linked(address, found[0] if found else None, action)
            self.prepared[address] = action, following
        return action, following

    def relocations(self, address: int, size: int) -> list[Relocation]:
        found = self.image.relocations(address, size)
        return [each for each in found if each.kind not in self.HINTS] if found else []

    def linked(self, address: int, found: Relocation | None, action: Action) -> Action:
        """Gives the action that the instruction at this address has in every link, or refuses its
        relocation."""
        if found is None:
            return action
        if found.kind in self.NEAR_JUMPS and found.section == self.image.section(address):
            return action
        if found.kind not in self.FAR_JUMPS or found.section is None:
            raise ExecutionError(LINK_DEPENDENT)
        addresses = found.section.addresses

        def jump() -> None:
            action()
            self.arrive(addresses)

        return jump

    def arrive(self, addresses: range) -> None:
        """Ends a jump to a symbol of the section that has these addresses."""
        if self.pc not in addresses:
            raise ExecutionError("jumps outside its symbol's section, which depends on the link")
        self.memory.has_jumped_by_symbol = True

    def return_address(self, words: Sequence[Value]) -> Sequence[Value]:
        """Gives the symbol that a call saves in place of a numeric return address. `pc` must still
        be the address of the next instruction."""
        if not self.memory.is_relocatable or not isinstance(words[0], int):
            return words
        if (key := tuple(words)) not in self._return_addresses:
            saved = self._return_addresses[key] = tuple(Opaque("a return address") for _ in key)
            is_inside = self.pc in self.image.section(self.current).addresses
            self.memory.returns[saved] = join(key, self.memory.bits) if is_inside else None
        return self._return_addresses[key]

    def enter(self, address: int, return_address: Sequence[Value]) -> None:
        super().enter(address, self.return_address(return_address))  # type: ignore[safe-super]

    def destroy(self, value: Opaque, keeping: Container[int] = ()) -> None:
        """Puts `value` in the registers, and in whatever else a routine may change."""
        registers = self.registers
        for number in self.abi.general:
            if number not in keeping:
                registers[number] = value
        self.destroy_flags(value)

    def destroy_flags(self, value: Opaque) -> None:
        for name in self.FLAGS:
            self.set_flag(name, value)

    def secret_register(self) -> str | None:
        secret = (n for n in self.abi.general if self.memory.is_secret(self.registers[n]))
        return next((self.abi.names[number] for number in secret), None)

    def argument(self, index: int) -> Sequence[Value]:
        """Gives the words of a call's argument. Use it after `leave`, which takes the return
        address off the stack."""
        abi, memory = self.abi, self.memory
        if index < len(abi.arguments):
            return [self.registers[number] for number in abi.arguments[index]]
        start = memory.floor + (index - len(abi.arguments)) * abi.pointer_bytes
        offsets = range(start, start + abi.pointer_bytes, abi.word_bytes)
        return [memory.word_of(memory.read((memory.stack, at), abi.word_bytes)) for at in offsets]

    def check_kept(self) -> None:
        """Checks the state that no routine may change, not even a kernel."""
        for number, value in self._reserved.items():
            if self.registers[number] is not value:
                raise ExecutionError(f"changes {value.name}")

    def meet_convention(self) -> None:
        """Sets the registers in which C code expects fixed values."""
        for number, value in self.abi.constants.items():
            self.registers[number] = value

    def check_convention(self) -> None:
        """Checks that the registers hold the fixed values that C code expects."""
        for number, value in self.abi.constants.items():
            if self.registers[number] != value:
                name = self.abi.names[number]
                raise ExecutionError(f"leaves {name} other than {value} for C code")
        self.check_kept()
