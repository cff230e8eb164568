"""The 32-bit Thumb instructions in use, and the prices of a Cortex-M4 with no wait states.

Kernels are written in these, on any of fourteen registers. Once those are chosen, `narrowing`
puts in the 16-bit instructions that fit.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from kummergen.machine.code import Instruction, Opcode, Role
from kummergen.machine.forwarding import Transfers
from kummergen.targets.thumb import isa as narrow
from kummergen.targets.thumb.isa import FIXED, LR, ONES, SP

GENERAL = frozenset({*range(13), LR.number})
READ, WRITE, UPDATE = (Role(*use, GENERAL) for use in ((True, False), (False, True), (True, True)))
BASE = Role(True, False, GENERAL | {SP.number})
OFFSETS = range(-255, 4096)  # of a load or a store

SHIFTS = ("lsl", "lsr", "asr", "ror")
COMMUTATIVE = ("add", "adc", "and", "orr", "eor")


@dataclass(frozen=True)
class DataProcessing:
    """A data-processing instruction. Its operands are the result, a register unless it is `mov`
    or `mvn`, and then what `last` says: a register, an immediate, or a register and a count."""

    name: str
    last: str = "register"  # or "immediate", or one of SHIFTS
    sets_flags: bool = False

    @property
    def is_unary(self) -> bool:
        return self.name in ("mov", "mvn")


FORMS: dict[Opcode, DataProcessing] = {}  # of every opcode that `data` has made


@cache
def data(form: DataProcessing) -> Opcode:
    name, at = form.name, 1 if form.is_unary else 2
    last = {"register": f"{{{at}}}", "immediate": f"#{{{at}}}"}.get(
        form.last, f"{{{at}}}, {form.last} #{{{at + 1}}}"
    )
    if name == "mov" and form.last in SHIFTS:
        name, last = form.last, "{1}, #{2}"
    roles = {"register": (READ,), "immediate": (FIXED,)}.get(form.last, (READ, FIXED))
    # Without `.w`, an assembler may pick a 16-bit encoding. Not all accept it where none exists.
    has_twin = form.last == "register" or name in ("add", "sub", "rsb", "mov", *SHIFTS)
    opcode = Opcode(
        name + "s" * form.sets_flags + ".w" * has_twin,
        f"{{0}}, {last}" if form.is_unary else f"{{0}}, {{1}}, {last}",
        (WRITE, *[READ] * (at - 1), *roles),
        "arithmetic",
        4,
        1,
        reads_flags="C" if name in ("adc", "sbc") else "",
        writes_flags="NZCV" if form.sets_flags else "",
    )
    FORMS[opcode] = form
    return opcode


def is_immediate(value: int) -> bool:
    """Whether data processing takes it: a byte, repeated or moved anywhere."""
    repeated = any(value % step == 0 and value // step < 256 for step in (0x10001, 0x1000100))
    repeated |= value == (value & 0xFF) * 0x1010101
    return 0 <= value <= ONES and (repeated or value < 256 * (value & -value))


def _plain(mnemonic: str, *roles: Role) -> Opcode:
    syntax = ", ".join("#" * (role is FIXED) + f"{{{n}}}" for n, role in enumerate(roles))
    is_product = mnemonic in ("mul", "mla", "mls") or mnemonic.startswith("um")
    return Opcode(mnemonic, syntax, roles, "multiply" if is_product else "arithmetic", 4, 1)


MUL = _plain("mul", WRITE, READ, READ)
MLA = _plain("mla", WRITE, READ, READ, READ)
MLS = _plain("mls", WRITE, READ, READ, READ)  # takes the product from the last
UMULL = _plain("umull", WRITE, WRITE, READ, READ)
UMLAL = _plain("umlal", UPDATE, UPDATE, READ, READ)  # adds the two words as one number
UMAAL = _plain("umaal", UPDATE, UPDATE, READ, READ)  # adds each of them at the bottom
UBFX = _plain("ubfx", WRITE, READ, FIXED, FIXED)
BFI = _plain("bfi", UPDATE, READ, FIXED, FIXED)
SBFX = _plain("sbfx", WRITE, READ, FIXED, FIXED)
SHIFT_BY = {name: _plain(f"{name}.w", WRITE, READ, READ) for name in ("lsl", "lsr", "ror")}
REV = _plain("rev.w", WRITE, READ)
MOVW, MOVT = _plain("movw", WRITE, FIXED), _plain("movt", UPDATE, FIXED)
BORROW_MASK = replace(_plain("sbc.w", WRITE), syntax="{0}, {0}, {0}", reads_flags="C")
CONSTANT = replace(_plain("mov", WRITE, FIXED), category="move")  # `narrowing` spells it out
ADDRESS_SP = Opcode("addw", "{0}, sp, #{1}", (WRITE, FIXED), "move", 4, 1)

LDR = Opcode("ldr.w", "{0}, [{1}, #{2}]", (WRITE, BASE, FIXED), "load", 4, 2)
STR = Opcode("str.w", "{0}, [{1}, #{2}]", (READ, BASE, FIXED), "store", 4, 1)
LDRB = replace(LDR, mnemonic="ldrb.w")
LDR_INDEXED = Opcode("ldr.w", "{0}, [{1}, {2}]", (WRITE, BASE, READ), "load", 4, 2)
LDR_SCALED = replace(LDR_INDEXED, syntax="{0}, [{1}, {2}, lsl #2]")
LDRB_ADVANCING = Opcode("ldrb.w", "{0}, [{1}], #{2}", (WRITE, UPDATE, FIXED), "load", 4, 2)
STR_INDEXED = Opcode("str.w", "{0}, [{1}, {2}]", (READ, BASE, READ), "store", 4, 1)
JUMP = Opcode("b.w", "{0}", (FIXED,), "control", 4, 3)

TRANSFERS = Transfers(LDR, STR, CONSTANT, narrow.MOV)


@cache
def push(count: int) -> Opcode:
    """Returns the wide push, which can take high registers."""
    return replace(narrow.push(count), roles=(READ,) * count, size=4)


@cache
def _costing(opcode: Opcode, cycles: int) -> Opcode:
    return opcode if opcode.cycles == cycles else replace(opcode, cycles=cycles)


def priced(instructions: Sequence[Instruction]) -> tuple[Instruction, ...]:
    """Sets the M4's cycles, where they differ from the M0's or depend on what comes before."""
    result, follows_load = [], False
    for n, instruction in enumerate(instructions):
        opcode, ahead = instruction.opcode, instructions[n + 1 : n + 3]
        is_load = opcode.mnemonic.startswith("ldr")
        # A loop's first load is quicker in the first turn alone, so the load before it gains.
        enters_loop = is_load and [i.opcode.mnemonic[:3] for i in ahead] == ["", "ldr"]
        prices = {"str": 1, "ldr": 2 - follows_load - enters_loop, "bl": 3}
        cycles = prices.get(opcode.mnemonic[:3], opcode.cycles)
        if instruction.guard is None or instruction.guard.holds:
            follows_load = is_load
        result.append(instruction.but(opcode=_costing(opcode, cycles)))
    return tuple(result)


CORES = {"m4": lambda instruction: (instruction.opcode.cycles, instruction.opcode.taken_cycles)}
