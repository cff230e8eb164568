"""Builds the interpreter of bytecode.py's codes. A target gives the short sequences.

The frame is at the stack pointer, as for compiled code. The interpreter keeps its own state in
registers, and pushes it round each call: where to return to, the table, and the next code. A
routine's shared area therefore lies `STATE` bytes higher than it otherwise would.

Every branch depends only on the code at hand, or on a loop's counter, and is given with a rule that
says when it is taken. `path` follows those rules, so each code's cycles are known exactly.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import gcd
from typing import ClassVar, Generic, Literal, TypeVar

from kummergen.machine.bytecode import FIRST_CALL, LONG, UNIT, Action, Bytecode
from kummergen.machine.code import (
    INTERPRETER,
    LABEL,
    Code,
    Instruction,
    Label,
    Opcode,
    Operand,
    Symbol,
)
from kummergen.machine.field import Field
from kummergen.machine.listing import Listing
from kummergen.machine.routine import Routine

L = TypeVar("L", bound=Listing)

LARGEST_CELL = 128
FETCH = Label("fetch")

Sign = Literal["negative", "not negative", "not zero"]
Rule = Callable[[Bytecode, int], bool]  # of a code, and of how often the branch has been met


def jump_to(name: str, opcode: Opcode) -> Instruction:
    return Instruction(opcode, (Symbol(name),), callee=name)


def bits_of(power_of_two: int) -> int:
    return power_of_two.bit_length() - 1


class Interpreter(ABC, Generic[L]):
    POINTERS: ClassVar[Sequence[tuple[int, ...]]]  # the registers of a call's three pointers
    VALUES: ClassVar[Sequence[tuple[int, ...]]]  # of V and W
    RESULT: ClassVar[tuple[int, ...]]  # of a kernel's result
    STATE: ClassVar[int]
    STACK: ClassVar[int]  # the most that the interpreter itself uses
    ALIGNMENT: ClassVar[int]  # of the stack pointer
    LINK_SIZE: ClassVar[int]  # of a callee's address in a table
    NUMBERS: ClassVar[int] = 256  # of stretches, that one instruction can set
    SHIFT_BIAS: ClassVar[int] = 0  # what is added to a SHIFT's units to make k
    BRANCHES_REACH: ClassVar[bool] = True  # across the whole interpreter
    JUMP: ClassVar[Opcode]  # within a section
    RETURN: ClassVar[Opcode]

    def __init__(self, out: L, field: Field) -> None:
        self.out = out
        # A power of two that divides an element's size, so that every element starts a cell.
        self.cell = max(UNIT, gcd(field.size, LARGEST_CELL))
        self.helpers: dict[str, Code] = {}  # which are part of the interpreter
        self._rules: dict[Operand, Rule] = {}
        self._taken_off = 0  # from the operation's register, at this place

    # What lies outside the interpreter.

    @abstractmethod
    def frame_of(self, routine: Routine) -> tuple[int, Sequence[int]]:
        """For compiled code: the offset of the shared area, and those of an entry's arguments."""

    @abstractmethod
    def starter(self, table: str) -> Sequence[Instruction]:
        """Goes on to the interpreter, with the address of this table."""

    @abstractmethod
    def start(self, number: int, starter: str) -> Sequence[Instruction]:
        """The whole of a routine whose codes have this number. It lies near its starter."""

    @abstractmethod
    def hook(self) -> Code: ...

    @abstractmethod
    def finish(self) -> tuple[Instruction, ...]: ...

    # The sequences. Those of the Actions from ADD down end by going on to the next code.

    @abstractmethod
    def begin(self, spacing: int) -> None:
        """Finds the first code, whose number counts `spacing` bytes from the table."""

    @abstractmethod
    def fetch(self) -> None:
        """Reads the operation and k, and clears z."""

    @abstractmethod
    def fetch_z(self) -> None: ...

    @abstractmethod
    def subtract(self, amount: int) -> None:
        """Takes this off the operation's register."""

    @abstractmethod
    def branch_on(self, sign: Sign, label: Label) -> None:
        """Tests what `subtract` has left."""

    @abstractmethod
    def call(self) -> None:
        """Calls the table's entry that the operation's register counts."""

    @abstractmethod
    def call_hook(self) -> None: ...

    def begin_action(self) -> None:
        """What all Actions need, and calls do not."""

    @abstractmethod
    def push_number(self) -> None: ...

    @abstractmethod
    def point_at_flash(self) -> None: ...

    @abstractmethod
    def point_at_frame(self) -> None: ...

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def add(self) -> None: ...

    @abstractmethod
    def store(self) -> None: ...

    @abstractmethod
    def next(self) -> None: ...

    @abstractmethod
    def copy_cell(self) -> None: ...

    @abstractmethod
    def copy(self) -> None: ...

    @abstractmethod
    def shift(self) -> None: ...

    @abstractmethod
    def go_back(self) -> None: ...

    # For the sequences.

    def label(self, is_taken: Callable[[Bytecode], object]) -> Label:
        """A label for one branch, which is taken for these codes."""
        label = self.out.label()
        self._rules[label] = lambda code, _: bool(is_taken(code))
        return label

    def loop(self, turns: Callable[[Bytecode], int]) -> Label:
        """Begins a loop, which one branch to the label ends."""
        label = self.out.label()
        self._rules[label] = lambda code, met: met < turns(code)
        self.out.emit(LABEL, label)
        return label

    def restart(self) -> None:
        self.out.emit(self.JUMP, FETCH)

    def emit_call(self, opcode: Opcode, callee: Code, depth: int) -> None:
        self.out.emit(opcode, Symbol(callee.name))
        self.out.instructions[-1] = replace(
            self.out.instructions[-1], callee=callee.name, depth=depth
        )

    # The whole.

    def _skip(self, sign: Sign, operation: int) -> Label:
        """Branches to the label if the code's operation less this one has that sign."""
        signs = {"negative": (-1,), "not negative": (0, 1), "not zero": (-1, 1)}[sign]
        label = self.label(lambda c: (c.operation > operation) - (c.operation < operation) in signs)
        self.subtract(operation - self._taken_off)
        self._taken_off = operation
        self.branch_on(sign, label)
        return label

    @contextmanager
    def _unless(self, sign: Sign, operation: int, note: str) -> Iterator[None]:
        """Code that does not fall through."""
        label, self.out.note = self._skip(sign, operation), note
        yield
        self.out.emit(LABEL, label)
        self._taken_off = operation

    def _restart_at(self, labels: Sequence[Label], is_reached: bool) -> None:
        """Makes these labels lead to the next code, and this place too if it `is_reached`."""
        program = self.out.instructions
        top = next(n for n, i in enumerate(program) if i.operands == (FETCH,))
        at = top if self.BRANCHES_REACH else len(program)
        program[at:at] = [Instruction(LABEL, (label,), runs=0) for label in labels]
        if is_reached or not self.BRANCHES_REACH:
            self.restart()

    def _pushes(self, used: Collection[int]) -> None:
        out, guard = self.out, self.hook().instructions[0].guard
        assert guard is not None
        with out.guarded(guard), self._unless("not zero", Action.HOOK, "call the hook"):
            self.call_hook()
            self.restart()
        self.push_number()
        done = [self._skip("negative", Action.FLASH)]
        if Action.FLASH in used:
            with self._unless("not zero", Action.FLASH, "point at a constant"):
                self.point_at_flash()
                self.restart()
        out.note = "point into the frame, or load from it"
        self.point_at_frame()
        done.append(self._skip("not zero", Action.LOAD))
        self.load()
        self._restart_at(done, is_reached=True)

    def codes(self, used: Collection[int], spacing: int) -> list[Code]:
        """The interpreter for these operations, after its helpers. Its own figures count only the
        way to the first code."""
        out = self.out
        self.begin(spacing)
        out.runs, out.note = 0, "read a code"
        out.emit(LABEL, FETCH)
        self.fetch()
        self.subtract(LONG)
        self.branch_on("not negative", short := self.label(lambda code: not code.z))
        self.subtract(-LONG)
        self.fetch_z()
        out.emit(LABEL, short)
        with self._unless("negative", FIRST_CALL, "call a kernel or a routine"):
            self.call()
            self.restart()
        self.begin_action()
        with self._unless("negative", Action.HOOK, "put a number in V"):
            self._pushes(used)
        for action, note, sequence in (
            (Action.ADD, "add to V", self.add),
            (Action.STORE, "store V", self.store),
            (Action.NEXT, "end a turn of a loop", self.next),
            (Action.COPY_CELL, "copy to a cell", self.copy_cell),
            (Action.COPY, "copy bytes", self.copy),
        ):
            if action in used or action == Action.COPY:
                with self._unless("not zero", action, note):
                    sequence()
        out.note = "move the stack pointer, and perhaps return"
        self.shift()
        stay = self._skip("not negative", Action.SHIFT)
        self.go_back()
        self._restart_at([stay], is_reached=False)
        summary = "runs codes of two or three bytes; a routine's comments say what each does"
        self._code = Code(INTERPRETER, "formulas", summary, self.finish(), self.STACK)
        return [self.hook(), *self.helpers.values(), self._code]

    def path(self, code: Bytecode, is_hooked: bool) -> tuple[Instruction, ...]:
        """The instructions that one run of a code takes, without those of its callee."""
        program = self._code.instructions
        places = {i.operands[0]: n for n, i in enumerate(program) if i.opcode is LABEL}
        runs, taken, at = Counter[int](), Counter[int](), places[FETCH]
        while not runs[at] or at != places[FETCH]:
            instruction, n, at = program[at], at, at + 1
            if instruction.guard and not (instruction.guard.holds or is_hooked):
                continue
            runs[n] += 1
            opcode, label = instruction.opcode, (instruction.operands or ("",))[-1]
            if (opcode.mnemonic, opcode.syntax) == (self.RETURN.mnemonic, self.RETURN.syntax):
                break
            is_branch = opcode.category == "control" and isinstance(label, Label)
            if is_branch and (not opcode.taken_cycles or self._rules[label](code, runs[n])):
                at, taken[n] = places[label], taken[n] + bool(opcode.taken_cycles)
        found = []
        for n, count in runs.items():
            helper = self.helpers.get(program[n].callee or "")
            found.append(program[n].but(runs=count, taken=taken[n]))
            found += [i.but(runs=count) for i in helper.measured] if helper else []
        return tuple(instruction for instruction in found if instruction.opcode.size)
