"""Keeps words in the registers that are free, and so spares their loads and stores.

A strategy may load an operand each time that it needs it, and store all that has to wait. Between
two accesses to one cell, the word could stay in a register instead. The shortest such live ranges
are granted first, for as long as registers last. The same serves for constants, and for what one
inlined kernel leaves to the next.

Cells with different bases are taken to be different. Kernels' contracts allow that: where an
output may lie on an input, the input is never read after that store.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from kummergen.machine.code import Instruction, Opcode, Operand, Register
from kummergen.machine.liveness import liveness, occupancy

Spot = tuple[Operand, Operand]  # a base and an offset
IsTemporary = Callable[[Spot], bool]  # whether nothing reads it after these instructions


@dataclass(frozen=True)
class Transfers:
    """A target's instructions that move one word, and keep the flags.

    A base is a register, or a string that stands for a place on the stack.
    """

    load: Opcode  # register, base, offset
    store: Opcode  # the same
    constant: Opcode  # register, value
    copy: Opcode  # to, from

    def spot(self, instruction: Instruction) -> Spot | None:
        opcode, operands = instruction.opcode, instruction.operands
        if opcode is self.load or opcode is self.store:
            return operands[1], operands[2]
        return ("constants", operands[1]) if opcode is self.constant else None

    def is_barrier(self, instruction: Instruction) -> bool:
        """Whether it leaves straight-line code, or stores to a place that is not known."""
        category = instruction.opcode.category
        is_other_store = category == "store" and instruction.opcode is not self.store
        return is_other_store or category in ("control", "none")


def _written(instruction: Instruction) -> list[Register]:
    return [register for register, role in instruction.registers() if role.writes]


def _moved(transfer: Instruction) -> Register:
    return next(transfer.registers())[0]


def _live_ranges(program: Sequence[Instruction], transfers: Transfers) -> Iterator[tuple[int, int]]:
    """Pairs each load with the last access to its cell, if that register still holds the word."""
    writes = Counter(register for i in program for register in _written(i))
    latest: dict[Spot, int] = {}
    naming: dict[Operand, list[tuple[Spot, int]]] = defaultdict(list)  # accesses, by register
    for n, instruction in enumerate(program):
        spot, is_store = transfers.spot(instruction), instruction.opcode is transfers.store
        if transfers.is_barrier(instruction):
            latest.clear()
        elif spot and (is_store or writes[_moved(instruction)] == 1):
            if spot in latest and not is_store:
                yield latest[spot], n
            latest[spot] = n
            for operand in (spot[0], instruction.operands[0]):
                naming[operand].append((spot, n))
        for register in _written(instruction):
            for other, at in naming.pop(register, ()) if writes[register] > 1 else ():
                if latest.get(other) == at:
                    del latest[other]


def _dead_stores(
    program: Sequence[Instruction], transfers: Transfers, is_temporary: IsTemporary
) -> set[int]:
    loaded = {transfers.spot(i) for i in program if i.opcode is transfers.load}
    needed: dict[Spot, bool] = {}  # as far as the next access says
    is_last_stretch, dead = True, set[int]()
    for n in reversed(range(len(program))):
        instruction = program[n]
        spot = transfers.spot(instruction)
        if transfers.is_barrier(instruction):
            needed, is_last_stretch = {}, False
        elif spot and isinstance(spot[0], str):
            is_store = instruction.opcode is transfers.store
            may_be_read = not is_temporary(spot) or (not is_last_stretch and spot in loaded)
            if is_store and not needed.get(spot, may_be_read):
                dead.add(n)
            needed[spot] = not is_store
    return dead


def forward(
    program: Sequence[Instruction],
    transfers: Transfers,
    registers: int,
    results: Sequence[Register],
    is_temporary: IsTemporary,
) -> list[Instruction]:
    """Removes the loads and stores that are needless with this many registers."""
    spans = liveness(program, results).spans
    in_use = occupancy(spans, len(program))
    ranges = list(_live_ranges(program, transfers))
    # A word that waits in memory for just one load costs a store too.
    ends = {last for _, last in ranges} - {first for first, _ in ranges}
    rest = [i for n, i in enumerate(program) if n not in ends]
    kept_at = [n for n in range(len(program)) if n not in ends]
    spared = {kept_at[n] for n in _dead_stores(rest, transfers, is_temporary)}

    def gap(first: int, last: int) -> slice:
        held = _moved(program[first])
        until = max(end for start, end in spans[held] if start <= 2 * first + 1)
        return slice(until + 1, 2 * last + 1)

    def price(span: tuple[int, int]) -> float:
        return len(in_use[gap(*span)]) / (2 if span[0] in spared else 1)

    granted: dict[int, int] = {}
    for first, last in sorted(ranges, key=price):
        points = gap(first, last)
        if max(in_use[points], default=0) < registers:
            in_use[points] = [count + 1 for count in in_use[points]]
            granted[last] = first
    result = _renamed(program, transfers, granted)
    dead = _dead_stores(result, transfers, is_temporary)
    return [instruction for n, instruction in enumerate(result) if n not in dead]


def _renamed(
    program: Sequence[Instruction], transfers: Transfers, granted: dict[int, int]
) -> list[Instruction]:
    """Replaces each granted load by the register that holds its word, or by a copy of that."""
    writes = Counter(register for i in program for register in _written(i))
    names: dict[Operand, Register] = {}
    result = []
    for n, instruction in enumerate(program):
        operands = tuple(names.get(operand, operand) for operand in instruction.operands)
        if n not in granted:
            result.append(instruction.but(operands=operands))
            continue
        source = _moved(program[granted[n]])
        source = names.get(source, source)
        if writes[source] == 1:
            names[operands[0]] = source
        else:
            copy = (operands[0], source)
            result.append(instruction.but(opcode=transfers.copy, operands=copy))
    return result
