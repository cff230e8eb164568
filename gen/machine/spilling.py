"""Spills values to the stack where more are alive than there are registers.

The value that is needed furthest ahead goes first. Each is copied to a `home` and back; whether
a home is a parking register or a stack slot is settled after colouring.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence

from kummergen.machine.code import LABEL, Instruction, Opcode, Register, Role, Virtual
from kummergen.machine.liveness import Liveness, branch_targets

SET_ASIDE = Opcode("", "", (Role(writes=True), Role(reads=True)), "store", 0, 0, is_copy=True)
BRING_BACK = Opcode("", "", (Role(writes=True), Role(reads=True)), "load", 0, 0, is_copy=True)


def _mentions(program: Sequence[Instruction], live: Liveness) -> list[dict[Register, bool]]:
    """The registers that each instruction needs in place, and whether it may change them.

    Both ends of a loop need all that the loop uses, so every turn starts alike.
    """
    mentions: list[dict[Register, bool]] = [{} for _ in program]
    for needed, instruction in zip(mentions, program):
        for register, role in instruction.registers():
            needed[register] = needed.get(register, False) or role.writes
    for branch, label in branch_targets(program).items():
        inside = mentions[label:branch]
        for register in live.at_label[label]:
            uses = [needed[register] for needed in inside if register in needed]
            if uses:
                mentions[label][register] = mentions[branch][register] = any(uses)
    return mentions


def _runs_before(program: Sequence[Instruction], index: int) -> int:
    if index < len(program) and program[index].opcode is not LABEL:
        return program[index].runs
    previous = [i for i in program[:index] if i.opcode is not LABEL]
    return max(1, previous[-1].runs - previous[-1].taken) if previous else 1


def relieve(
    program: Sequence[Instruction],
    live: Liveness,
    allowed: Mapping[Register, frozenset[int]],
    slack: int,
) -> list[Instruction]:
    """Adds spills until every class of registers has `slack` to spare, where that can be had."""
    mentions = _mentions(program, live)
    uses: dict[Register, list[int]] = defaultdict(list)
    for n, needed in enumerate(mentions):
        for register in needed:
            uses[register].append(n)
    starts, ends = defaultdict(list), defaultdict(list)
    for register, spans in live.spans.items():
        for start, end in spans:
            starts[start].append(register)
            ends[end].append(register)
    classes = sorted({c for c in allowed.values() if len(c) > 1}, key=lambda c: (len(c), sorted(c)))
    limits = [
        (len(c) - (slack if len(c) > 4 else 0), {r for r in allowed if allowed[r] <= c})
        for c in classes
    ]
    skipped = [(b, label) for b, label in branch_targets(program).items() if b < label]

    resident: dict[Register, None] = {}
    homes: dict[Register, Virtual] = {}  # those that hold the current value
    stores: dict[int, list[tuple[Register, Register]]] = defaultdict(list)
    loads: dict[int, list[tuple[Register, Register]]] = defaultdict(list)

    def make_room(n: int) -> None:
        for room, inside in limits:
            if len(resident) <= room or (excess := len(inside.intersection(resident)) - room) <= 0:
                continue
            gaps = [
                (uses[r][at], uses[r][at - 1], r)
                for r in resident
                if r in inside and isinstance(r, Virtual) and r not in mentions[n]
                if 0 < (at := bisect_left(uses[r], n)) < len(uses[r])
            ]
            for following, last, register in sorted(gaps, key=lambda gap: -gap[0])[:excess]:
                del resident[register]
                if register not in homes:
                    homes[register] = Virtual("home", frozenset())
                    after = next((label for b, label in skipped if b <= last < label), last)
                    stores[after + 1].append((homes[register], register))
                before = next((b for b, label in skipped if b < following <= label), following)
                loads[before].append((register, homes[register]))

    for n in range(len(program)):
        resident.update((register, None) for register, _ in loads[n])
        for point in (2 * n, 2 * n + 1):
            resident.update(dict.fromkeys(starts[point]))
            make_room(n)
            for register in ends[point]:
                resident.pop(register, None)
        for register, changes in mentions[n].items():
            if changes:
                homes.pop(register, None)

    result = []
    for n, instruction in enumerate(program):
        for opcode, copies in ((SET_ASIDE, stores[n]), (BRING_BACK, loads[n])):
            result += [
                Instruction(opcode, pair, instruction.note, _runs_before(program, n))
                for pair in copies
            ]
        result.append(instruction)
    return result
