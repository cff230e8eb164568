"""Prints instruction lists as GNU assembly, inside a target's frame of directives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from kummergen.emit.contracts import kernel_contract, routine_contract
from kummergen.emit.templates import comment_text, render
from kummergen.ir.graph import Origin
from kummergen.machine.backend import Banner, Program
from kummergen.machine.code import (
    ENTRY,
    LABEL,
    Code,
    Instruction,
    Label,
    Operand,
    Physical,
    Symbol,
    symbol,
)
from kummergen.machine.frames import Row, Unwinding, frame_rows

Line = tuple[str, Origin | None]  # with the formula line that it came from


def instruction_text(
    instruction: Instruction, routine: str, prefix: str, registers: Sequence[str]
) -> str:
    def operand_text(operand: Operand) -> object:
        match operand:
            case Physical(number):
                return registers[number]
            case Symbol(name):
                return symbol(prefix, name)
            case Label(name):
                return f".L{routine}_{name}"
            case str():
                return operand.replace("{PREFIX}", prefix.upper())
        return operand

    opcode = instruction.opcode
    operands = opcode.syntax.format(*map(operand_text, instruction.operands))
    return operands if opcode is LABEL else f"\t{opcode.mnemonic}\t{operands}".rstrip()


def listing(
    code: Code, prefix: str, registers: Sequence[str], unwinding: Unwinding | None = None
) -> Iterator[Line]:
    """Yields a routine's lines, with call frame information if `unwinding` is given."""
    rows = frame_rows(code, unwinding) if unwinding else [{}] * (len(code.instructions) + 1)
    in_force: Row = rows[0]
    note: Origin | str = ""

    def changes(row: Row) -> Iterator[Line]:
        nonlocal in_force
        previous, in_force = in_force, row
        for column, directive in row.items() if row is not previous else ():
            if directive != previous[column]:
                yield f"\t{directive}", None

    for guard, steps in groupby(zip(code.instructions, rows[1:]), lambda step: step[0].guard):
        outside = in_force
        if guard:
            yield f"#if {guard.condition.replace('{PREFIX}', prefix.upper())}", None
        for instruction, row in steps:
            yield from changes(row)
            is_new = instruction.note not in ("", note)
            note = instruction.note or note
            origin = note if isinstance(note, Origin) else None
            if is_new:
                text = origin.comment if origin else note
                yield f"\t/* {comment_text(text)} */", origin
            yield instruction_text(instruction, code.name, prefix, registers), origin
        if guard:
            yield "#endif", None
            # What changed inside may not have been assembled, so it is said again.
            in_force = {c: said if said == outside[c] else "" for c, said in in_force.items()}


def assembly_files(
    frame: str,
    registers: Sequence[str],
    unwinding: Unwinding,
    programs: Sequence[Program],
    banner: Banner,
) -> dict[str, str]:
    """Returns the text of each assembly file. `frame` names the template of directives."""
    (program,), prefix = programs, banner.prefix
    contracts = {k.name: kernel_contract(k, registers) for k in program.kernels} | {
        r.name: routine_contract(r, prefix, program.field.bound) for r in program.routines
    }

    parts: dict[str, list[dict[str, object]]] = {}
    for code in program.codes.values():
        routine: dict[str, object] = {
            "symbol": symbol(prefix, code.name),
            "is_entry": code.name.startswith(ENTRY),
            "section": symbol(prefix, code.section or code.name),
            "banner": [code.summary, *contracts.get(code.name, ())],
            "body": "\n".join(line for line, _ in listing(code, prefix, registers, unwinding)),
        }
        own = (name for name in banner.own_files if name in (code.section or code.name))
        parts.setdefault(next(own, code.part), []).append(routine)
    constants = [
        {
            "symbol": symbol(prefix, data.name),
            "summary": data.summary,
            "links": [symbol(prefix, name) for name in data.links],
            "content": data.content[data.link_size * len(data.links) :],
        }
        for data in program.data
    ]
    contents = {part: (routines, constants[:0]) for part, routines in parts.items()}
    if constants:
        contents["constants"] = ([], constants)
    return {
        f"{prefix}_{part}.S": render(
            "assembly.S.j2",
            banner=banner,
            frame=frame,
            unwinding=unwinding,
            routines=routines,
            constants=data,
        )
        for part, (routines, data) in contents.items()
    }
