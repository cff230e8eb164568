"""One call of a C function in a linked image, on values that stand for all inputs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from kummergen.verify.isa.image import ExecutionError, Image
from kummergen.verify.isa.induction import Count
from kummergen.verify.isa.memory import SECRET, UNKNOWN, Opaque, Region, Value
from kummergen.verify.linked.gaps import Gaps
from kummergen.verify.linked.memory import CallMemory

LONGEST_STRETCH = 1_000_000  # instructions without a call of anything that is summarised
SPACING = 1024  # between arguments whose addresses are fixed

Step = tuple[Callable[[], None], int, int, bool]  # the action, the next address, cycles, interest


def place(image: Image, regions: Sequence[Region], skew: int = 0) -> None:
    """Fixes the addresses of arguments: far apart, and `skew` bytes off if they may be."""
    address = image.isa.stack_top
    for region in regions:
        address += SPACING + -address % 4
        region.address = address + skew * (region.alignment == 1)
        address += region.size


class LinkedExecution:
    """Checks every access, SP and the calling convention. Nothing may branch on a secret or use
    one in an address, so the one path that is run is the path of every input."""

    def __init__(
        self,
        image: Image,
        is_placed: bool,
        constants: Sequence[range] | None = None,
        memory_type: type[CallMemory] = CallMemory,
    ) -> None:
        self.image, self.abi = image, image.isa.abi
        self.memory = memory_type(image, constants, image.isa.stack_top if is_placed else None)
        self.processor = image.isa.monitor(self.memory)
        # What runs instead of the routine at an address, once its call has been undone.
        self.summaries: dict[int, Callable[[], None]] = {}
        self.of_interest: Collection[int] = ()  # code that a failure names, though a helper fails
        self._last_of_interest: int | None = None
        self._steps: dict[int, Step] = {}
        self.gaps = Gaps()  # of the last call; a summary adds what it stands for

    def where(self) -> str:
        describe, current, site = (
            self.processor.describe,
            self.processor.current,
            self._last_of_interest,
        )
        if site is None or site == current:
            return describe(current)
        return f"{describe(site)}, by way of {describe(current)},"

    def call(self, name: str, arguments: Sequence[Region | Count | int]) -> None:
        processor, memory = self.processor, self.memory
        memory.arguments = [argument for argument in arguments if isinstance(argument, Region)]
        self.gaps = Gaps()
        processor.destroy(UNKNOWN)
        for number in self.abi.callee_saved:
            processor.registers[number] = Opaque(self.abi.names[number])
        self._pass([self._words(argument) for argument in arguments])
        saved = {number: processor.registers[number] for number in self.abi.callee_saved}
        processor.meet_convention()
        processor.begin(self.image.address(name))
        try:
            self._run()
            if memory.floor:
                raise ExecutionError(f"returns with SP {-memory.floor} bytes too low")
            processor.check_convention()
            for number, value in saved.items():
                if processor.registers[number] != value:
                    raise ExecutionError(f"returns without restoring {self.abi.names[number]}")
        except ExecutionError as error:
            raise ExecutionError(f"{name}: {self.where()} {error}") from None

    def call_privately(self, address: int) -> None:
        """Runs a subroutine, which is promised nothing of the registers and may destroy them."""
        processor, memory, floor = self.processor, self.memory, self.memory.floor
        self.gaps, summary = Gaps(), self.summaries.pop(address)
        processor.destroy(SECRET)
        processor.begin(address, floor)
        self._run()
        self.summaries[address] = summary
        if memory.floor != floor:
            raise ExecutionError("returns with another SP")
        processor.check_kept()

    def _words(self, argument: Region | Count | int) -> Sequence[Value]:
        if isinstance(argument, Count):
            return self.memory.pointers.address(argument, 0, self.abi.pointer_words)
        if isinstance(argument, Region):
            return self.memory.pointer(argument)
        return self.abi.words(argument)

    def _pass(self, arguments: Sequence[Sequence[Value]]) -> None:
        processor, stack = self.processor, self.memory.stack
        for numbers, words in zip(self.abi.arguments, arguments):
            for number, word in zip(numbers, words, strict=True):
                processor.registers[number] = word
        stacked = [word for words in arguments[len(self.abi.arguments) :] for word in words]
        stack.cells = dict(enumerate(c for word in stacked for c in self.memory.cells_of(word)))
        stack.size = len(stack.cells)

    def _prepare(self, address: int) -> Step:
        processor = self.processor
        if is_named := address in self.of_interest:
            self._last_of_interest = address
        action, following = processor.prepare(address)
        cycles = self.image.isa.most_cycles(processor.instruction(address))
        self._steps[address] = action, following, cycles, is_named
        return self._steps[address]

    def _run(self) -> None:
        processor, memory, summaries = self.processor, self.memory, self.summaries
        steps, settle, gaps, stretch = self._steps, processor.settle, self.gaps, 0
        while not memory.has_returned:
            if (address := processor.pc) in summaries:
                processor.leave()
                summaries[address]()
                stretch = 0
                continue
            processor.current = address
            action, processor.pc, cycles, is_named = steps.get(address) or self._prepare(address)
            if is_named:
                self._last_of_interest = address
            action()  # which may change the gaps
            settle()
            gaps.tail += cycles
            if (stretch := stretch + 1) > LONGEST_STRETCH:
                raise ExecutionError("is in a loop that does not seem to end")

    def expect_hook(self, name: str) -> None:
        """The user's hook is any C function, which may save any register on its own stack."""

        def hook() -> None:
            processor = self.processor
            processor.check_convention()
            # C code cannot clear registers. It burns the stack afterwards instead.
            if self.memory.is_assembly and (register := processor.secret_register()):
                raise ExecutionError(f"calls the hook with a secret in {register}")
            if self.memory.floor % (alignment := self.abi.call_alignment):
                raise ExecutionError(f"calls the hook with SP not a multiple of {alignment}")
            processor.destroy(UNKNOWN, keeping=self.abi.callee_saved)
            processor.meet_convention()
            self.gaps.hook()

        self.summaries[self.image.address(name)] = hook
