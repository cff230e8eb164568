"""Passes a kernel's arguments and result, on machines where each fits one register."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from kummergen.ir.graph import Op
from kummergen.machine.code import Code, Data, Instruction, Opcode, Physical, Register, Virtual
from kummergen.machine.forwarding import Transfers
from kummergen.machine.kernel import Body, InRegisters, Kernel, Port
from kummergen.machine.listing import Listing
from kummergen.machine.words import Pointer, Term, Word, Words

MOST_POINTERS = 3


@dataclass(frozen=True, eq=False)
class RegisterPointer(Pointer):
    register: Register


def bound_of(term: Term) -> int:
    return term if isinstance(term, int) else term.bound


class RegisterWords(Words):
    """Words whose arguments are copied to virtual registers at once, so that they can be moved."""

    bits = 32
    ARGUMENTS: ClassVar[Sequence[Physical]]  # three pointers, then values; the first has the result
    COPY: ClassVar[Opcode]
    out: Listing

    def __init__(self) -> None:
        self.given: list[Register] = []  # the result, if there is one
        self.data: dict[Data, None] = {}
        self.helpers: dict[str, Code] = {}  # the subroutines that it calls
        self._pointers: list[Register] = []
        self._values: list[Register] = []

    @abstractmethod
    def allocate(self, name: str, summary: str) -> tuple[Code, Body | None]:
        """The finished code, and the body to copy if the kernel can be inlined."""

    def pointers(self, count: int) -> Sequence[RegisterPointer]:
        self._pointers = [Virtual("pointer") for _ in range(count)]
        return list(map(RegisterPointer, self._pointers))

    def receive(self, bound: int) -> tuple[Sequence[Word], InRegisters]:
        source = self.ARGUMENTS[MOST_POINTERS + len(self._values)]
        self._values.append(Virtual("argument"))
        return [Word(self._values[-1], bound)], InRegisters((source.number,))

    def give(self, words: Sequence[Word]) -> InRegisters:
        (word,) = words
        self.given = [word.register]
        return InRegisters((self.ARGUMENTS[0].number,))

    @property
    def results(self) -> Sequence[Physical]:
        """The registers that are live at the return."""
        return self.ARGUMENTS[: len(self.given)]

    def with_interface(self, program: Sequence[Instruction]) -> list[Instruction]:
        """The program, between the copies of its arguments and that of its result."""

        def copies(to: Sequence[Register], sources: Sequence[Register]) -> list[Instruction]:
            return [Instruction(self.COPY, pair) for pair in zip(to, sources)]

        arrivals = copies(self._pointers, self.ARGUMENTS)
        arrivals += copies(self._values, self.ARGUMENTS[MOST_POINTERS:])
        return [*arrivals, *program, *copies(self.results, self.given)]

    def inlinable(self, program: Sequence[Instruction], transfers: Transfers) -> Body | None:
        """The program as a body, if it has no branch and its pointers only load and store words."""
        for instruction in program:
            is_plain = instruction.opcode.category in ("arithmetic", "multiply", "move")
            if not transfers.spot(instruction) and (
                not is_plain or set(self._pointers) & set(instruction.operands)
            ):
                return None
        singly = (tuple((register,) for register in each) for each in (self._values, self.given))
        return Body(tuple(program), tuple(self._pointers), *singly)

    def finish(
        self,
        name: str,
        summary: str,
        op: Op,
        inputs: Sequence[Port],
        outputs: Sequence[Port],
        aliases: frozenset[tuple[int, int]] = frozenset(),
    ) -> Kernel:
        code, body = self.allocate(name, summary)
        pointers = tuple((r.number,) for r in self.ARGUMENTS[: len(self._pointers)])
        ports = tuple(inputs), tuple(outputs)
        data, helpers = tuple(self.data), tuple(self.helpers.values())
        return Kernel(op, *ports, pointers, code, aliases, data, helpers, body)

    def note(self, text: str) -> None:
        self.out.note = text

    def _word(self, term: Term) -> Word:
        return self.constant(term) if isinstance(term, int) else term
