"""From a kernel's instructions on virtual registers to its finished code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from kummergen.machine.allocate import allocate
from kummergen.machine.code import Code, Instruction, Physical, Register
from kummergen.machine.liveness import liveness
from kummergen.machine.registers import RegisterFile, Spilling
from kummergen.targets.cortex_m0 import isa
from kummergen.targets.cortex_m0.layout import has_far_jump, lay_out
from kummergen.targets.cortex_m0.stream import Stream


def register_file(scratch: int) -> RegisterFile:
    """Spills go to the high registers, and then above `scratch` bytes of stack."""

    def offset(slot: int) -> int:
        assert scratch + isa.WORD_BYTES * slot <= isa.STACK_REACH, "a spill is out of reach"
        return scratch + isa.WORD_BYTES * slot

    spilling = Spilling(
        store=lambda register, slot: Instruction(isa.STR_SP, (register, offset(slot))),
        load=lambda register, slot: Instruction(isa.LDR_SP, (register, offset(slot))),
        parking=isa.HIGH,
        park=lambda to, source: Instruction(isa.MOV, (to, source)),
    )
    return RegisterFile(tuple(sorted(isa.LOW)), spilling)


def kernel_code(
    name: str,
    summary: str,
    instructions: Sequence[Instruction],
    scratch: int = 0,
    results: Sequence[Physical] = (),
) -> Code:
    """Allocates registers, and adds the frame and the return. Scratch starts at sp."""
    program = _commute(_without_dead_code(instructions, results), results)
    allocation = allocate(program, register_file(scratch), [r.number for r in results])
    frame = scratch + isa.WORD_BYTES * allocation.slots
    if program[-1].opcode is isa.pop(1, returns=True):
        assert not frame, "a kernel that pushes cannot spill"
        pushed = sum(len(i.operands) for i in program if i.opcode.mnemonic == "push")
        final, stack = lay_out(allocation.instructions), isa.WORD_BYTES * pushed
        return Code(name, "field", summary, final, stack, allocation.spills, virtual=tuple(program))
    parks_in_link = any(isa.LR in i.operands for i in allocation.instructions)
    saves_link = parks_in_link or has_far_jump(lay_out(allocation.instructions))
    out = Stream()
    if saves_link:
        out.emit(isa.push(1), isa.LR)
    out.move_stack(-frame)
    out.instructions += allocation.instructions
    out.move_stack(frame)
    if saves_link:
        out.emit(isa.pop(1, returns=True), isa.PC)
    else:
        out.emit(isa.RETURN)
    stack = frame + isa.WORD_BYTES * saves_link
    final = lay_out(out.instructions)
    return Code(name, "field", summary, final, stack, allocation.spills, virtual=tuple(program))


def _without_dead_code(
    program: Sequence[Instruction], results: Sequence[Register]
) -> list[Instruction]:
    at_label = {
        program[n].operands[0]: live for n, live in liveness(program, results).at_label.items()
    }
    needed: set[Register | str] = set(results)
    kept = []
    for instruction in reversed(program):
        opcode, registers = instruction.opcode, list(instruction.registers())
        if opcode.taken_cycles:
            needed.update(at_label[instruction.operands[0]])
        written = {*(r for r, role in registers if role.writes), *opcode.writes_flags}
        if opcode.category in ("store", "control", "none") or written & needed:
            needed -= written
            needed.update((r for r, role in registers if role.reads), opcode.reads_flags)
            kept.append(instruction)
    return kept[::-1]


def _commute(program: Sequence[Instruction], results: Sequence[Register]) -> list[Instruction]:
    """In `mov d, a; op d, b`, swaps a and b if only b dies there: the copy is then idle."""
    spans = liveness(program, results).spans
    deaths = {(register, end) for register, ranges in spans.items() for _, end in ranges}
    swapped = list(program)
    for n, (copy, operation) in enumerate(pairwise(program)):
        if copy.opcode is isa.MOV and any(operation.opcode is c for c in isa.COMMUTATIVE):
            (result, a), (updated, b) = copy.operands, operation.operands
            is_better = (b, 2 * n + 2) in deaths and (a, 2 * n) not in deaths
            if result is updated and b is not result and is_better and _is_low(a):
                swapped[n] = replace(copy, operands=(result, b))
                swapped[n + 1] = replace(operation, operands=(result, a))
    return swapped


def _is_low(register: object) -> bool:
    if isinstance(register, Physical):
        return register.number in isa.LOW
    return (getattr(register, "allowed", None) or isa.LOW) <= isa.LOW
