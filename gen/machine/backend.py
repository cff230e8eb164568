"""Backend and Target: the interfaces that a target implements."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kummergen.base.profile import Profile
from kummergen.ir.graph import Graph, Kind, Op, Origin
from kummergen.ir.word_ops import WordCode
from kummergen.language.decorator import Formula
from kummergen.machine.choices import Choices
from kummergen.machine.code import Code, Data, Instruction
from kummergen.machine.field import Field
from kummergen.machine.hook import BY_FLAG, UserHook
from kummergen.machine.inliner import Inliner
from kummergen.machine.interpreter import Interpreter
from kummergen.machine.kernel import Kernel
from kummergen.machine.limbs import LimbWords
from kummergen.machine.routine import Inlined, Routine, flatten
from kummergen.machine.words import Words

Strategies = Mapping[Formula[..., Any], Callable[[WordCode], Kernel]]


class Backend(ABC):
    """A code generator for one machine, one prime and one profile."""

    field: Field
    profile: Profile
    choices: Choices
    reads_flash: bool  # whether a kernel's input may point into flash
    reads_arguments = True  # whether it may point at an aligned argument of an entry
    inliner: Inliner[Any] | None = None  # if its kernels can be inlined

    @abstractmethod
    def words(self) -> Words:
        """A builder for one new kernel."""

    def limb_words(self) -> LimbWords:
        """A builder for one new kernel of word code."""
        words = self.words()
        assert isinstance(words, LimbWords)
        return words

    @abstractmethod
    def kernels(self, op: Op, kinds: tuple[Kind, ...]) -> Sequence[Kernel]:
        """The kernels for `op` on arguments of these kinds; asked once for each.

        The first takes and gives elements of at most `field.bound`. Any others are quicker,
        and take less or give more: the range analysis uses them where it can. With none, the
        passes do without: MulSmall, MulSubtract, NegateIf, Products, SelectSquare and every
        Linear but ADD and SUBTRACT are optional. Names differ between different kernels.
        """

    @abstractmethod
    def compile(self, routine: Routine, known: Mapping[str, Code]) -> Sequence[Code]:
        """The routine's code, last, after any helpers that it calls and `known` lacks.

        `known` has the kernels and routines that it calls.
        """

    def interpreter(self) -> Interpreter[Any]:
        """A builder of the interpreter, for the profile key `interpret`."""
        raise NotImplementedError

    def strategies(self) -> Strategies:
        """Tuned kernels for formulas that update one string in place, by words alone. Each
        serves any word kernel that is equal to its formula, and is proved like the compiler's."""
        return {}

    def slowest_cycles(self, instruction: Instruction) -> int:
        """Returns the cycles on the slowest core, by which the hook's calls are spaced."""
        return instruction.opcode.cycles + instruction.opcode.taken_cycles

    def prices_for(self, hook: UserHook) -> Callable[[Instruction], int]:
        """The cycles on the slowest core for which this hook's gap is promised."""
        return self.slowest_cycles


@dataclass(frozen=True)
class Program:
    """All that one backend made. Everything is listed before what calls it."""

    field: Field
    kernels: tuple[Kernel, ...]
    routines: tuple[Routine, ...]
    codes: Mapping[str, Code]
    data: tuple[Data, ...]

    @property
    def entries(self) -> list[Graph]:
        """The entries' graphs after the passes."""
        return [routine.graph for routine in self.routines if routine.parameters is not None]

    @property
    def inlined(self) -> list[Inlined]:
        steps = (step for routine in self.routines for step, _ in flatten(routine.steps))
        return [step for step in steps if isinstance(step, Inlined)]

    @property
    def flash(self) -> int:
        return sum(c.size for c in self.codes.values()) + sum(len(d.content) for d in self.data)


@dataclass(frozen=True)
class Banner:
    """What every generated file says of itself. `command` is safe inside a C comment."""

    prefix: str
    command: str
    guarded: bool = False  # the file must be empty on other targets, instead of an error
    header: str = ""  # the file that declares the entries
    assemblies: tuple[str, ...] = ()  # the targets whose assembly lies in the same folder
    documented_prefixes: tuple[str, ...] = ("kummer",)  # under which the manual names build flags
    hook: UserHook = BY_FLAG
    own_files: tuple[str, ...] = ()  # as the scheme's Family declares them


@dataclass(frozen=True)
class Target:
    name: str
    # One backend for each variant that the preprocessor picks from; reports show the first.
    backends: Callable[[int, Profile, Choices], Sequence[Backend]]
    files: Callable[[Sequence[Program], Banner], Mapping[str, str]]
    registers: tuple[str, ...] = ()  # names by number; none if the output is not assembly
    reserved: tuple[str, ...] = ()  # those of them that never hold a value
    # The cycles of an instruction, a taken branch's extra apart, on each core; the default first.
    cores: Mapping[str, Callable[[Instruction], tuple[int, int]]] | None = None
    flash_limit: int | None = None  # of the largest part, in bytes
    ram_limit: int | None = None
    # A routine's lines under a prefix, with the formula line of each, if it is not assembly.
    listing: Callable[[Code, str], Iterable[tuple[str, Origin | None]]] | None = None
    # The same target with quicker code, for each core whose multiplier takes a fixed time.
    for_core: Mapping[str, Target] = dataclasses.field(default_factory=dict)
    core: str | None = None  # the core that this is such a variant for
