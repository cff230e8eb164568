"""Register allocation: spill where needed, colour, and check the result."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from kummergen.machine.check import check_data_flow, check_encodable
from kummergen.machine.code import Instruction, Physical, Register, Virtual
from kummergen.machine.colouring import Colouring
from kummergen.machine.liveness import Liveness, liveness, occupancy, split_webs
from kummergen.machine.registers import Allocation, OutOfRegistersError, RegisterFile, Spilling
from kummergen.machine.spilling import BRING_BACK, SET_ASIDE, relieve

FIRST_SLOT = 1000  # until the last step, stack slots are registers with numbers from here
MOST_SLACK = 4


def allocate(
    instructions: Sequence[Instruction], registers: RegisterFile, live_out: Iterable[int] = ()
) -> Allocation:
    """Returns the instructions in the same order on physical registers, less needless copies."""
    results = [Physical(number) for number in live_out]
    program = split_webs(instructions, results)
    live, allowed = liveness(program, results), _allowed(program, registers)
    named = {r.number for r in live.spans if isinstance(r, Physical)}
    most = max(occupancy(live.spans, len(program))[: 2 * len(program)], default=0)
    known = named.union(*allowed.values())
    # Colouring is slow to give up, so it is not tried where counting rules it out.
    for slack in range(MOST_SLACK + 1 if registers.spilling else int(most <= len(known))):
        candidate = program
        if registers.spilling:
            fixed = {r: frozenset({r.number}) for r in live.spans if isinstance(r, Physical)}
            classes: dict[Register, frozenset[int]] = dict([*fixed.items(), *allowed.items()])
            if len(relieved := relieve(program, live, classes, slack)) > len(program):
                candidate = split_webs(relieved, results)
        ranges = live if candidate is program else liveness(candidate, results)
        numbers = _colour(candidate, ranges, registers)
        if numbers is not None:
            break
    else:
        raise OutOfRegistersError(f"no allocation found, with up to {most} values alive")
    placed = [
        i.but(operands=tuple(numbers[o] if isinstance(o, Virtual) else o for o in i.operands))
        for i in candidate
    ]
    placed = [i for i in placed if not _is_idle_copy(i)]
    check_data_flow(instructions, placed, results)
    final = tuple(_spill_instruction(i, registers.spilling) for i in placed)
    check_encodable(final)
    slots = max([FIRST_SLOT - 1, *(r.number for r in numbers.values())]) + 1 - FIRST_SLOT
    return Allocation(final, slots, sum(i.opcode is SET_ASIDE for i in placed))


def _is_idle_copy(instruction: Instruction) -> bool:
    return instruction.opcode.is_copy and instruction.operands[0] == instruction.operands[1]


def _allowed(
    program: Sequence[Instruction], registers: RegisterFile
) -> dict[Virtual, frozenset[int]]:
    """The registers that each virtual one may be. Homes of spilled values are left out."""
    usable, allowed = frozenset(registers.usable), dict[Virtual, frozenset[int]]()
    for instruction in program:
        for register, role in instruction.registers():
            if isinstance(register, Virtual) and register.allowed != frozenset():
                options = allowed.get(register, register.allowed or usable)
                allowed[register] = options & role.allowed if role.allowed else options
                if not allowed[register]:
                    raise OutOfRegistersError(
                        f"no register suits every use of {register.name!r}: "
                        f"{instruction.opcode.mnemonic} needs a copy"
                    )
    return allowed


def _colour(
    program: Sequence[Instruction], live: Liveness, registers: RegisterFile
) -> dict[Virtual, Physical] | None:
    allowed = _allowed(program, registers)
    for coalesce in (True, False):
        colouring = Colouring(program, live, allowed, registers.usable, registers.compact)
        if colouring.solve(coalesce):
            chosen = {r: n for r in allowed if (n := colouring.number(r)) is not None}
            homes = [r for r in live.spans if isinstance(r, Virtual) and r not in allowed]
            parking = sorted(registers.spilling.parking) if registers.spilling else []
            chosen |= _settle(homes, live, colouring.busy, parking)
            return {register: Physical(number) for register, number in chosen.items()}
    return None


def _settle(
    homes: Sequence[Virtual], live: Liveness, taken: Mapping[int, int], parking: Sequence[int]
) -> dict[Virtual, int]:
    """Places spilled values: the shortest-lived in parking registers, the rest in few slots."""
    busy, chosen = dict(taken), dict[Virtual, int]()
    masks = {home: live.mask(home) for home in homes}
    by_length = sorted(homes, key=lambda home: masks[home].bit_count())
    by_start = sorted(homes, key=lambda home: masks[home] & -masks[home])
    for order, places in ((by_length, parking), (by_start, range(FIRST_SLOT, 2 * FIRST_SLOT))):
        for home in order:
            place = next((p for p in places if not busy.get(p, 0) & masks[home]), None)
            if home not in chosen and place is not None:
                chosen[home] = place
                busy[place] = busy.get(place, 0) | masks[home]
    return chosen


def _spill_instruction(copy: Instruction, spilling: Spilling | None) -> Instruction:
    if spilling is None or (copy.opcode is not SET_ASIDE and copy.opcode is not BRING_BACK):
        return copy
    target, source = copy.operands
    assert isinstance(target, Physical) and isinstance(source, Physical)
    if target.number >= FIRST_SLOT:
        real = spilling.store(source, target.number - FIRST_SLOT)
    elif source.number >= FIRST_SLOT:
        real = spilling.load(target, source.number - FIRST_SLOT)
    else:
        assert spilling.park is not None
        real = spilling.park(target, source)
    assert not real.opcode.writes_flags, "a spill may stand inside a carry chain"
    return real.but(note=copy.note, runs=copy.runs)
