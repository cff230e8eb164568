"""Finds each register's live ranges. Instruction i reads at point 2i and writes at 2i + 1."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain

from kummergen.machine.code import LABEL, Instruction, Label, Register, Virtual


def branch_targets(program: Sequence[Instruction]) -> dict[int, int]:
    """The index of each branch's label, by the branch's index."""
    labels = {i.operands[0]: n for n, i in enumerate(program) if i.opcode is LABEL}
    return {
        n: labels[operand]
        for n, i in enumerate(program)
        if i.opcode.category == "control"
        for operand in i.operands
        if isinstance(operand, Label) and operand in labels
    }


@dataclass
class Liveness:
    """The live ranges of each register (inclusive), and what is live at each branch target."""

    spans: dict[Register, list[tuple[int, int]]] = field(default_factory=dict)
    at_label: dict[int, list[Register]] = field(default_factory=dict)

    def mask(self, register: Register) -> int:
        return sum((2 << end - start) - 1 << start for start, end in self.spans[register])


def liveness(program: Sequence[Instruction], live_out: Iterable[Register]) -> Liveness:
    targets = branch_targets(program)
    at_label: dict[int, list[Register]] = {label: [] for label in targets.values()}
    while True:
        result = Liveness()
        spans = result.spans
        ends = dict.fromkeys(live_out, 2 * len(program))
        for n in reversed(range(len(program))):
            for register in at_label[targets[n]] if n in targets else ():
                ends.setdefault(register, 2 * n + 1)
            instruction, written = program[n], []
            for register, role in instruction.registers():
                if role.writes and register not in written:
                    written.append(register)
                    span = (2 * n + 1, ends.pop(register, 2 * n + 1))
                    spans.setdefault(register, []).append(span)
            for register, role in instruction.registers():
                if role.reads:
                    ends.setdefault(register, 2 * n)
            if n in at_label:
                result.at_label[n] = list(ends)
        for register, end in ends.items():
            spans.setdefault(register, []).append((0, end))
        if all(len(result.at_label[n]) == len(live) for n, live in at_label.items()):
            return result
        at_label = result.at_label


def split_webs(program: Sequence[Instruction], live_out: Iterable[Register]) -> list[Instruction]:
    """Gives each unrelated use of a virtual register a name of its own."""
    targets = branch_targets(program)
    at_label = liveness(program, live_out).at_label if targets else {}
    current: dict[Register, Virtual] = {}
    merged: dict[Virtual, Virtual] = {}
    joins: dict[tuple[int, Register], Virtual] = {}

    def root(web: Virtual) -> Virtual:
        while web in merged:
            web = merged[web]
        return web

    def web_of(register: Virtual) -> Virtual:
        if register not in current:
            raise ValueError(f"virtual register {register.name!r} is read before it is written")
        return root(current[register])

    renamed = []
    for n, instruction in enumerate(program):
        operands = [(r, role) for r, role in instruction.registers() if isinstance(r, Virtual)]
        read = {r for r, role in operands if role.reads}
        current.update({r: Virtual(r.name, r.allowed) for r, _ in operands if r not in read})
        renamed.append([web_of(o) if isinstance(o, Virtual) else o for o in instruction.operands])
        label = targets.get(n, n)
        for register in at_label.get(label, ()):
            if isinstance(register, Virtual):
                web = web_of(register)
                if (other := root(joins.setdefault((label, register), web))) is not web:
                    merged[web] = other
    return [
        i.but(operands=tuple(root(o) if isinstance(o, Virtual) else o for o in operands))
        for i, operands in zip(program, renamed)
    ]


def occupancy(spans: Mapping[Register, Sequence[tuple[int, int]]], length: int) -> list[int]:
    """How many registers hold a value at each point of a program of that length."""
    changes = [0] * (2 * length + 2)
    for start, end in chain.from_iterable(spans.values()):
        changes[start] += 1
        changes[end + 1] -= 1
    return list(accumulate(changes))


def pressure(program: Sequence[Instruction], live_out: Iterable[Register] = ()) -> list[int]:
    """How many registers hold a value at each instruction."""
    counts = occupancy(liveness(program, live_out).spans, len(program))
    return [max(counts[2 * n : 2 * n + 2]) for n in range(len(program))]
