"""Instructions as data, and the routines and constants made of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from kummergen.ir.graph import Origin


@dataclass(frozen=True, eq=False)
class Virtual:
    """A virtual register, to be given one of `allowed` if that is set. It may be written again."""

    name: str = ""
    allowed: frozenset[int] | None = None


@dataclass(frozen=True)
class Physical:
    number: int


@dataclass(frozen=True)
class Symbol:
    """A routine or a constant, by its name without the prefix."""

    name: str


@dataclass(frozen=True)
class Label:
    """A place in the same routine."""

    name: str


Register = Virtual | Physical
Operand = Register | Symbol | Label | int | str


@dataclass(frozen=True)
class Role:
    """What an instruction does with one operand. `allowed` is empty unless it is a register."""

    reads: bool = False
    writes: bool = False
    allowed: frozenset[int] = frozenset()


Category = Literal["multiply", "arithmetic", "load", "store", "move", "control", "none"]


@dataclass(frozen=True)
class Opcode:
    """One form of one instruction. `syntax` formats the operands, and leaves out implicit ones."""

    mnemonic: str
    syntax: str
    roles: tuple[Role, ...]
    category: Category
    size: int
    cycles: int
    taken_cycles: int = 0  # what a conditional branch costs more when taken
    reads_flags: str = ""  # one letter a flag
    writes_flags: str = ""
    is_copy: bool = False  # operand 0 becomes operand 1; dropped when they are one register
    pairs: tuple[tuple[int, int], ...] = ()  # operands that must be registers n and n + 1
    ascending: tuple[int, ...] = ()  # operands whose registers must rise
    distinct: tuple[tuple[int, int], ...] = ()  # operands that must not share a register


LABEL = Opcode("", "{0}:", (Role(),), "none", 0, 0)
SHOWN = Opcode("/*", "{0} */", (Role(),), "control", 0, 0)  # a comment, for `Instruction.performs`


@dataclass(frozen=True)
class Guard:
    """A preprocessor condition, in which `{PREFIX}` is the upper-case prefix. `holds` is its
    value in the build that reports and benchmarks describe."""

    condition: str
    holds: bool


@dataclass(frozen=True)
class Instruction:
    """An instruction with its share of one call of its routine. A branch has a Label operand.
    A call, or a jump that never comes back, has `callee`, and the routine's own bytes of stack
    at that moment in `depth`."""

    opcode: Opcode
    operands: tuple[Operand, ...] = ()
    note: Origin | str = ""  # printed where it changes
    runs: int = 1
    taken: int = 0
    callee: str | None = None
    depth: int = 0
    guard: Guard | None = None
    copy_of: str | None = None  # if inlined, from this kernel; "" is from a Move or a call
    # If it is SHOWN: the instructions elsewhere, such as the interpreter's, that one run takes.
    performs: tuple[Instruction, ...] | None = None
    in_table: int = 0  # the bytes of the code that it shows

    def but(self, **changes: object) -> Instruction:
        """`dataclasses.replace`, which is several times slower. A build makes very many copies."""
        copy = object.__new__(Instruction)
        fields = copy.__dict__
        fields.update(self.__dict__)
        fields.pop("_registers", None)
        fields.update(changes)
        return copy

    def registers(self) -> Iterator[tuple[Register, Role]]:
        return iter(self._registers)

    @cached_property
    def _registers(self) -> list[tuple[Register, Role]]:
        pairs = zip(self.operands, self.opcode.roles, strict=True)
        return [(operand, role) for operand, role in pairs if isinstance(operand, Register)]


Part = Literal["field", "formulas"]


@dataclass(frozen=True, eq=False)
class Code:
    """A finished routine: a kernel, a formula, or a helper of the target's."""

    name: str
    part: Part  # the file that it goes in
    summary: str
    instructions: tuple[Instruction, ...]
    stack: int  # its own peak, with a return address that its call pushes
    spills: int = 0  # stores that the allocator added
    section: str = ""  # routines that must stay within reach of each other name the same one
    virtual: tuple[Instruction, ...] = ()  # its body before register allocation

    @property
    def measured(self) -> list[Instruction]:
        """The instructions of the build that reports and benchmarks describe."""
        return [i for i in self.instructions if i.guard is None or i.guard.holds]

    @property
    def symbols(self) -> set[str]:
        """The routines and constants that it names."""
        return {o.name for i in self.measured for o in i.operands if isinstance(o, Symbol)}

    @property
    def size(self) -> int:
        return sum(i.opcode.size for i in self.measured)


@dataclass(frozen=True)
class Data:
    name: str
    content: bytes
    summary: str = ""
    links: tuple[str, ...] = ()  # routines, whose addresses the linker puts in its first bytes
    link_size: int = 0


def stack_depth(name: str, codes: Mapping[str, Code]) -> int:
    """The most stack that a call of `name` uses, callees included."""
    code = codes[name]
    calls = {(i.callee, i.depth) for i in code.measured if i.callee is not None}
    return max([code.stack, *(depth + stack_depth(callee, codes) for callee, depth in calls)])


ENTRY = "entry_"  # starts the name of every routine that C may call
INTERPRETER = "rt_interpret"


def symbol(prefix: str, name: str) -> str:
    """The linker's name. Two underscores keep private ones apart from any formula of a user's."""
    return f"{prefix}_{name.removeprefix(ENTRY)}" if name.startswith(ENTRY) else f"{prefix}__{name}"
