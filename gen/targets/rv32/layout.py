"""The last passes over a routine: far branches, the wait after a load, and compressed sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate

from kummergen.machine.code import LABEL, Instruction, Label, Opcode, Register
from kummergen.machine.liveness import branch_targets
from kummergen.machine.reordering import Pipeline, reordered
from kummergen.targets.rv32 import isa
from kummergen.targets.rv32.compression import is_compressed

BRANCH_REACH = 4096
PIPELINE = Pipeline(lambda load, following: _needs_load(load, following), reach=8)


def lay_out(instructions: Sequence[Instruction]) -> tuple[Instruction, ...]:
    program = list(_within_reach(reordered(instructions, PIPELINE)))
    targets, starts = branch_targets(program), _starts(program)
    distances = {n: starts[label] - starts[n] for n, label in targets.items()}
    return tuple(
        i.but(opcode=_priced(i.opcode, _waits(program, n), is_compressed(i, distances.get(n))))
        for n, i in enumerate(program)
    )


@cache
def _priced(opcode: Opcode, waits: bool, is_short: bool) -> Opcode:
    if not (waits or is_short):
        return opcode
    return replace(opcode, cycles=opcode.cycles + waits, size=2 if is_short else opcode.size)


def _starts(program: Sequence[Instruction]) -> list[int]:
    """The furthest that each can lie: with nothing compressed, and no call relaxed."""
    sizes = (8 if i.opcode.mnemonic in ("call", "tail") else i.opcode.size for i in program)
    return [0, *accumulate(sizes)]


def _within_reach(program: Sequence[Instruction]) -> Iterator[Instruction]:
    """Lengthens the branches that fall short, since not every assembler does so."""
    targets, starts = branch_targets(program), _starts(program)
    for n, branch in enumerate(program):
        ends = sorted((n, targets.get(n, n)))
        growth = 4 * sum(ends[0] <= other <= ends[1] for other in targets) if n in targets else 0
        if starts[ends[1]] - starts[ends[0]] + growth < BRANCH_REACH:
            yield branch
            continue
        *compared, label = branch.operands
        assert isinstance(label, Label)
        past, leaves = Label(f"{label.name}_end"), branch.runs - branch.taken
        opposite = isa.OPPOSITE[branch.opcode]
        yield replace(branch, opcode=opposite, operands=(*compared, past), taken=leaves)
        yield replace(branch, opcode=isa.J, operands=(label,), runs=branch.taken, taken=0)
        yield replace(branch, opcode=LABEL, operands=(past,), runs=leaves, taken=0)


def _reads(instruction: Instruction) -> set[Register]:
    implicit: set[Register] = {isa.RA} if instruction.opcode is isa.RET else set()
    return implicit | {register for register, role in instruction.registers() if role.reads}


def _needs_load(first: Instruction, second: Instruction) -> bool:
    return first.opcode.category == "load" and first.operands[0] in _reads(second)


def _waits(program: Sequence[Instruction], n: int) -> bool:
    if program[n].opcode.category != "load":
        return False
    following = (program[at] for at in range(n + 1, len(program)) if program[at].opcode.size)
    return _needs_load(program[n], next(following))
