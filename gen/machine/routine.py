"""A formula after lowering: kernel calls and copies on stack slots.

Only inside an Inlined step do values stay in registers.
From low addresses to high, the stack holds
the routine's `frame` (Slot), what the target saves, the return address, and the `shared`
area (Shared), which lies in the caller's frame and holds inputs and outputs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kummergen.ir.graph import Graph, Kind, Origin
from kummergen.machine.code import Code, Data
from kummergen.machine.kernel import Kernel


@dataclass(frozen=True)
class Slot:
    """Bytes from the low end of the frame. Elements and strings start at multiples of the
    field's size; bits and smalls lie above them, at multiples of the word's."""

    offset: int


@dataclass(frozen=True)
class Shared:
    offset: int


@dataclass(frozen=True)
class Argument:
    """An address behind C's argument `index`. Only a Move touches it, unless its parameter is in
    place."""

    index: int
    offset: int = 0
    is_aligned: bool = False  # whether the argument itself is


@dataclass(frozen=True, kw_only=True)
class Streamed(Argument):
    """An address in a Stream's current blocks. A Move or a kernel's InBlocks uses them."""

    cursor: Slot


@dataclass(frozen=True)
class Flash:
    """A word-aligned constant: a Move's source, or a kernel's input if the target allows."""

    data: Data


Local = Slot | Shared
Address = Slot | Shared | Argument | Flash


@dataclass(frozen=True)
class Run:
    """Calls a kernel. `values` has a constant, or the place to load from, for each input
    that goes in registers, and `results` the place to store each such output. Stores fill
    the kind's whole size."""

    kernel: Kernel
    pointers: tuple[Address, ...]
    values: tuple[int | Local, ...]
    results: tuple[Local, ...]
    origin: Origin


@dataclass(frozen=True)
class Move:
    """Copies bytes between places that do not overlap."""

    destination: Address
    source: Address
    length: int
    origin: Origin


@dataclass(frozen=True)
class Invoke:
    """Calls a routine whose shared area starts at `area`. All of the frame below it is dead,
    and the target gives that back to the stack for the length of the call."""

    routine: Routine
    area: Slot
    origin: Origin


@dataclass(frozen=True)
class Repeat:
    """Runs `body` with `counter`, a Small, going from `high` down to `low`, both included."""

    counter: Slot
    high: int
    low: int
    body: tuple[Step, ...]
    origin: Origin

    @property
    def turns(self) -> int:
        return self.high - self.low + 1

    @property
    def counters(self) -> tuple[Slot, ...]:
        return (self.counter,)


@dataclass(frozen=True)
class Stream:
    """Runs `body` on the blocks at the C argument `argument`, whose count is the next argument.

    Each turn takes `most` blocks of `size` bytes, or as many as are left; with none there is no
    turn. The slots each hold one pointer or size_t: `cursor` has the turn's first block, `left`
    the count after the turn, and `piece` the turn's own count, if the body is a kernel that
    takes blocks. Cycles are counted for one block. A map writes as many blocks at `output`.
    """

    argument: int
    size: int
    most: int
    cursor: Slot
    left: Slot
    piece: Slot
    state: tuple[tuple[Slot | Argument, Kind], ...]  # the carried values: a hint for the proof
    body: tuple[Step, ...]
    origin: Origin
    output: Streamed | None = None

    @property
    def turns(self) -> int:
        return 1

    @property
    def counters(self) -> tuple[Slot, ...]:
        return self.cursor, self.left, self.piece, *([self.output.cursor] if self.output else [])


@dataclass(frozen=True)
class Hook:
    """Calls the user's `void f(void)` if the macro PREFIX_HOOK names one; else it is nothing."""

    origin: Origin


@dataclass(frozen=True, eq=False)
class Inlined:
    """Calls `code`, which holds copies of the kernels of `steps` and does what those steps do,
    except that the words at the offsets `temporary` may end as anything. Here the shared area is
    more of the frame, so every place is a Slot or in Flash."""

    code: Code
    steps: tuple[Run | Move, ...]
    temporary: frozenset[int]
    origin: Origin


@dataclass(frozen=True)
class Interpreted:
    """Calls `starter` with a `number`, to run codes that do what `steps` do. Only the routines that
    a back end is given to compile have such steps."""

    starter: str
    number: int
    steps: tuple[Step, ...]
    origin: Origin


Step = Run | Move | Invoke | Repeat | Stream | Hook | Inlined | Interpreted


@dataclass(frozen=True)
class Parameter:
    """One pointer of an entry's C prototype. Blocks that are read are followed by their count."""

    name: str
    kind: Kind
    length: int
    is_output: bool
    public: bool = False
    in_place: bool = False  # an output that holds an input at first, and is aligned to a word

    @property
    def is_aligned(self) -> bool:
        return self.in_place or self.kind.is_aligned

    @property
    def has_count(self) -> bool:
        return self.kind.name == "blocks" and not self.is_output


@dataclass(frozen=True, eq=False)
class Routine:
    """An entry, which has `parameters`, follows the C ABI as `void f(outputs..., inputs...)`,
    and clears the registers and all the stack that it and its callees used. Any other routine
    follows the private convention, and may destroy every register and its whole shared area."""

    name: str
    graph: Graph
    steps: tuple[Step, ...]
    frame: int
    shared: int = 0
    inputs: tuple[Shared, ...] = ()
    outputs: tuple[Shared, ...] = ()
    parameters: tuple[Parameter, ...] | None = None
    runs: int = 1  # about the most times that it runs in one call of an entry

    @property
    def arguments(self) -> int:
        """How many arguments C passes."""
        return sum(1 + parameter.has_count for parameter in self.parameters or ())


def flatten(steps: Sequence[Step], runs: int = 1) -> Iterator[tuple[Step, int]]:
    """Yields each step, also in loops and inlined stretches, with the number of times it runs."""
    for step in steps:
        yield step, runs
        if isinstance(step, Repeat | Stream):
            yield from flatten(step.body, runs * step.turns)
        elif isinstance(step, Inlined | Interpreted):
            yield from flatten(step.steps, runs)


def reads_counter(steps: Sequence[Step], counter: Slot) -> bool:
    """Whether the steps may read a loop's counter."""
    for step, _ in flatten(steps):
        match step:
            case Run(values=values) if counter in values:
                return True
            case Move(source=Slot(start), length=size) | Invoke(Routine(shared=size), Slot(start)):
                if start <= counter.offset < start + size:
                    return True
    return False
