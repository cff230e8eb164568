"""One call of a C function in a linked image, on values that stand for all inputs."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence

from kummergen.verify.linked.memory import HOME, Memory
from kummergen.verify.linked.processors import processor_for
from kummergen.verify.linked.values import UNKNOWN, Opaque, Region, Value
from kummergen.verify.proof.isa.image import ExecutionError, Image

LONGEST_STRETCH = 1_000_000  # instructions without a call of anything that is summarised
RETURNED = (2 * HOME, HOME - 1)  # the two processors' readings of HOME
# Where the stack ends, when addresses are fixed. Arguments lie above it.
STACK_TOPS = {8: 0x8000, 32: 0x20008000}
GAP = 1024


def place(image: Image, regions: Sequence[Region], skew: int = 0) -> None:
    """Fixes the addresses of arguments: far apart, and `skew` bytes off if they may be."""
    address = STACK_TOPS[image.word_bits]
    for region in regions:
        address += GAP + -address % 4
        region.address = address + skew * (region.alignment == 1)
        address += region.size


class Execution:
    """Checks every access, SP and the calling convention. Nothing may branch on a secret or use
    one in an address, so the one path that is run is the path of every input."""

    def __init__(
        self,
        image: Image,
        is_placed: bool,
        constants: Sequence[range] | None = None,
        memory_type: type[Memory] = Memory,
    ) -> None:
        top = STACK_TOPS[image.word_bits] if is_placed else None
        stack = Region("the stack", 0, alignment=image.word_bits // 8, address=top)
        self.image = image
        self.memory = memory_type(image, stack, constants)
        self.processor = processor_for(self.memory)
        # What runs instead of the routine at an address, once its call has been undone.
        self.summaries: dict[int, Callable[[], None]] = {}
        self.of_interest: Container[int] = ()  # code that a failure names, though a helper fails
        self._last_of_interest: int | None = None

    def where(self) -> str:
        describe, current, site = (
            self.processor.describe,
            self.processor.current,
            self._last_of_interest,
        )
        if site is None or site == current:
            return describe(current)
        return f"{describe(site)}, by way of {describe(current)},"

    def call(self, name: str, arguments: Sequence[Region | int]) -> None:
        processor, memory = self.processor, self.memory
        memory.arguments = [argument for argument in arguments if isinstance(argument, Region)]
        memory.lowest = 0
        processor.destroy(UNKNOWN)
        for number in processor.CALLEE_SAVED:
            processor.registers[number] = Opaque(f"r{number}")
        self._pass([self._words(argument) for argument in arguments])
        saved = {number: processor.registers[number] for number in processor.CALLEE_SAVED}
        processor.stack_pointer = memory.pointer(memory.stack, -(memory.bits == 8))
        processor.meet_convention()
        words = self.image.return_bytes * 8 // memory.bits
        processor.enter(self.image.address_of(name), memory.home[:words])
        try:
            self._run()
            if memory.floor:
                raise ExecutionError(f"returns with SP {-memory.floor} bytes too low")
            processor.check_convention()
            for number, value in saved.items():
                if processor.registers[number] != value:
                    raise ExecutionError(f"returns without restoring r{number}")
        except ExecutionError as error:
            raise ExecutionError(f"{name}: {self.where()} {error}") from None

    def _words(self, argument: Region | int) -> Sequence[Value]:
        if isinstance(argument, Region):
            return self.memory.pointer(argument)
        return argument.to_bytes(2, "little") if self.memory.bits == 8 else (argument,)

    def _pass(self, arguments: Sequence[Sequence[Value]]) -> None:
        processor, stack = self.processor, self.memory.stack
        for numbers, words in zip(processor.ARGUMENTS, arguments):
            for number, word in zip(numbers, words, strict=True):
                processor.registers[number] = word
        stacked = [word for words in arguments[len(processor.ARGUMENTS) :] for word in words]
        stack.cells = dict(enumerate(c for word in stacked for c in self.memory.cells_of(word)))
        stack.size = len(stack.cells)

    def _run(self) -> None:
        processor, summaries, of_interest = self.processor, self.summaries, self.of_interest
        prepared, settle, stretch = processor.prepared, processor.settle, 0
        while (address := processor.pc) not in RETURNED:
            if address in summaries:
                processor.leave()
                summaries[address]()
                stretch = 0
                continue
            processor.current = address
            if address in of_interest:
                self._last_of_interest = address
            action, processor.pc = prepared.get(address) or processor.prepare(address)
            action()
            settle()
            if (stretch := stretch + 1) > LONGEST_STRETCH:
                raise ExecutionError("is in a loop that does not seem to end")

    def expect_hook(self, name: str) -> None:
        """The user's hook is any C function, which may save any register on its own stack."""

        def hook() -> None:
            processor = self.processor
            processor.check_convention()
            if register := processor.secret_register():
                raise ExecutionError(f"calls the hook with a secret in {register}")
            if self.memory.bits == 32 and self.memory.floor % 8:
                raise ExecutionError("calls the hook with SP not a multiple of 8")
            processor.destroy(UNKNOWN, keeping=processor.CALLEE_SAVED)
            processor.meet_convention()

        self.summaries[self.image.address_of(name)] = hook
