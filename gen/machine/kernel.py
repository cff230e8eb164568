"""A kernel: the code for one operation, with the contract that callers and proofs rely on."""

from __future__ import annotations

from dataclasses import dataclass

from kummergen.ir.graph import FE, NO_PRIME, Kind, Op
from kummergen.machine.code import Code, Data, Instruction, Register
from kummergen.machine.field import Field


@dataclass(frozen=True)
class InMemory:
    """A place behind a kernel's word-aligned pointer, at a multiple of the field's size."""

    pointer: int
    offset: int = 0


@dataclass(frozen=True)
class InRegisters:
    """A place in registers, the low word first. Bits and Smalls use it, and nothing else."""

    registers: tuple[int, ...]


@dataclass(frozen=True)
class InBlocks:
    """Blocks behind a pointer, aligned as their kind says. Their count, a public Small of at least
    1, is in `registers`. The port's size is one block's, and the kernel's cycles count one block.

    An output has no count of its own. It may lie exactly on the blocks that are read.
    """

    pointer: int
    registers: tuple[int, ...] = ()


@dataclass(frozen=True)
class Port:
    """An input or output: an unsigned little-endian integer of `size` bytes, at most `bound`."""

    kind: Kind
    place: InMemory | InRegisters | InBlocks
    size: int
    bound: int
    public: bool = False  # an address may depend on it


SCRATCH = "scratch"  # in a Body, the base of the words that it keeps on the stack


@dataclass(frozen=True)
class Body:
    """A kernel's arithmetic on virtual registers, for inlining. It is straight-line code, in
    which a pointer is only ever the base of a load or a store of the target's `Transfers`."""

    instructions: tuple[Instruction, ...]
    pointers: tuple[Register, ...]
    values: tuple[tuple[Register, ...], ...]  # the words of each input that is in registers
    results: tuple[tuple[Register, ...], ...]  # and of each such output


@dataclass(frozen=True, eq=False)
class Kernel:
    """Computes `op` on stored values: a stored Fe is congruent to its element times the field's
    radix. A kernel may destroy every register, except one that the target's convention keeps.

    An output at the place of an input replaces it. Otherwise outputs overlap nothing, except
    that output o may lie exactly on input i for (o, i) in `aliases`. Inputs behind different
    pointers may coincide.
    """

    op: Op
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    pointers: tuple[tuple[int, ...], ...]  # the registers of each, the low word first
    code: Code
    aliases: frozenset[tuple[int, int]] = frozenset()
    data: tuple[Data, ...] = ()  # tables that the code names
    helpers: tuple[Code, ...] = ()  # routines that the code calls
    body: Body | None = None  # if it can be inlined

    def seen(self, field: Field) -> Field:
        """The field that its proof is given. Without elements, one proof serves every prime."""
        has_elements = any(port.kind == FE for port in (*self.inputs, *self.outputs))
        return field if has_elements else Field(NO_PRIME, field.word, NO_PRIME)

    @property
    def name(self) -> str:
        return self.code.name
