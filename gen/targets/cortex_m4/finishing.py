"""Allocates the registers of a kernel or an entry, and finishes its code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from kummergen.machine.allocate import allocate
from kummergen.machine.code import Code, Instruction, Part, Physical
from kummergen.machine.dead_code import without_dead_code
from kummergen.machine.forwarding import IsTemporary, Spot, forward
from kummergen.machine.forwarding_inliner import FRAME
from kummergen.machine.kernel import SCRATCH
from kummergen.machine.liveness import pressure
from kummergen.machine.registers import OutOfRegistersError, RegisterFile, Spilling
from kummergen.machine.reordering import Pipeline, reordered
from kummergen.targets.cortex_m4 import isa
from kummergen.targets.cortex_m4.narrowing import narrowed
from kummergen.targets.thumb import isa as narrow
from kummergen.targets.thumb.isa import LR, PC, SP, WORD_BYTES
from kummergen.targets.thumb.layout import has_far_jump, lay_out
from kummergen.targets.thumb.listing import ThumbListing

SPILLS = "spills"
SPILLING = Spilling(
    store=lambda register, slot: Instruction(isa.STR, (register, SPILLS, slot)),
    load=lambda register, slot: Instruction(isa.LDR, (register, SPILLS, slot)),
)
REGISTERS = len(isa.GENERAL)  # the last is lr, which costs three cycles to save
PIPELINE = Pipeline(lambda _, i: -(i.opcode.category == "load"), reach=60, pointers_differ=True)
FRAME_REACH = isa.OFFSETS.stop - 1024  # leaves room for the stack of inlined code itself


@dataclass(frozen=True)
class Allocated:
    """Instructions on physical registers, whose own stack takes `frame` bytes from sp."""

    instructions: tuple[Instruction, ...]
    frame: int
    spills: int
    virtual: tuple[Instruction, ...]

    def code(self, name: str, part: Part, summary: str, whole: ThumbListing, stack: int) -> Code:
        # A far jump must not be a `bl`, since lr may hold a value.
        laid_out = lay_out(narrowed(whole.instructions), is_thumb2=True)
        final = isa.priced(
            [replace(i, opcode=isa.JUMP) if has_far_jump([i]) else i for i in laid_out]
        )
        return Code(name, part, summary, final, stack, self.spills, virtual=self.virtual)


def _is_scratch(spot: Spot) -> bool:
    return spot[0] == SCRATCH


def allocated(
    program: Sequence[Instruction],
    registers: int = REGISTERS,
    results: Sequence[Physical] = (),
    reserved: int = 0,
    is_temporary: IsTemporary = _is_scratch,
    for_order: int = REGISTERS,
) -> Allocated:
    """Scratch and spills get the words that they still need, above `reserved` bytes. A better
    order may keep up to `for_order` registers busy."""
    program = forward(program, isa.TRANSFERS, registers, results, is_temporary)
    program = reordered(program, PIPELINE, min(registers, for_order), results)
    usable = RegisterFile(tuple(sorted(isa.GENERAL))[:registers], SPILLING, narrow.LOW)
    allocation = allocate(program, usable, [r.number for r in results])
    placed, frame = _on_own_stack(allocation.instructions, reserved)
    return Allocated(placed, frame, allocation.spills, tuple(program))


def _on_own_stack(
    program: Sequence[Instruction], start: int
) -> tuple[tuple[Instruction, ...], int]:
    """Gives scratch and spills their offsets, and the frame's size. Going back from the end, a
    cell is taken at a load; unless a loop may need it again, it is free before its store."""
    has_loops = any(instruction.opcode.taken_cycles for instruction in program)
    offsets: dict[Spot, int] = {}
    placed, frame = list(program), start
    for n, instruction in reversed(list(enumerate(program))):
        spot = isa.TRANSFERS.spot(instruction)
        if spot and spot[0] in (SCRATCH, SPILLS):
            free = (at for at in count(start, WORD_BYTES) if at not in offsets.values())
            offset = offsets.setdefault(spot, next(free))
            placed[n] = replace(instruction, operands=(instruction.operands[0], SP, offset))
            frame = max(frame, offset + WORD_BYTES)
            if instruction.opcode is isa.STR and not has_loops:
                del offsets[spot]
    return tuple(placed), frame


def saves_link(body: Allocated) -> bool:
    return any(LR in instruction.operands for instruction in body.instructions)


def leaf_code(name: str, part: Part, summary: str, body: Allocated) -> Code:
    """Adds the frame and the return, by the private convention."""
    out, is_pushed = ThumbListing(), saves_link(body)
    if is_pushed:
        out.emit(narrow.push(1), LR)
    out.move_stack(-body.frame)
    out.instructions += body.instructions
    out.move_stack(body.frame)
    if is_pushed:
        out.emit(narrow.pop(1, returns=True), PC)
    else:
        out.emit(narrow.RETURN)
    return body.code(name, part, summary, out, body.frame + WORD_BYTES * is_pushed)


def kernel_code(
    name: str,
    summary: str,
    program: Sequence[Instruction],
    results: Sequence[Physical],
    reserved: int,
    register_counts: Sequence[int],
    for_order: int,
) -> Code:
    """The quickest code that keeps words in one of these numbers of registers."""
    codes = []
    for registers in register_counts:
        try:
            body = allocated(program, registers, results, reserved, for_order=for_order)
        except OutOfRegistersError:
            if registers >= REGISTERS - 1:
                raise
            continue  # the low registers alone do not hold what its loops carry
        codes.append(leaf_code(name, "field", summary, body))
        if max(pressure(body.virtual, results), default=0) < registers - 1:
            break
    return min(codes, key=lambda code: sum(i.runs * i.opcode.cycles for i in code.instructions))


def inlined_code(
    name: str, summary: str, program: Sequence[Instruction], is_temporary: IsTemporary
) -> Code:
    body = allocated(without_dead_code(program, ()), is_temporary=is_temporary)
    below = body.frame + WORD_BYTES * saves_link(body)

    def placed(instruction: Instruction) -> Instruction:
        match instruction.operands:
            case (register, str(base), int(offset)) if base == FRAME:
                return replace(instruction, operands=(register, SP, below + offset))
        return instruction

    body = replace(body, instructions=tuple(map(placed, body.instructions)))
    return leaf_code(name, "formulas", summary, body)
