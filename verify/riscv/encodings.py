"""The encodings of RV32IMC, less those for the system, fences and floating point.

A compressed instruction decodes to the one that it stands for. An operation has the operands
(d, a, b, k): its second input is register b, or the constant k where b is IMMEDIATE.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from kummergen.verify.isa.encoding import DecodedInstruction, Encoding, signed

NAMES = (
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6",
)  # fmt: skip
ZERO, RA, SP, GP, TP = range(5)
IMMEDIATE = -1
EQUAL, BELOW = 0, 3  # the upper bits of a branch's function; the lowest negates it
ACTIONS = {"and": "and_", "or": "or_"}


def gather(field: int, places: str) -> int:
    """Unscrambles a field. `places` says where each bit goes, from the top, as the manual does."""
    spans = [[int(end) for end in span.split(":")] for span in places.split("|")]
    bits = [bit for span in spans for bit in range(span[0], span[-1] - 1, -1)]
    return sum((field >> n & 1) << bit for n, bit in enumerate(reversed(bits)))


def on_registers(name: str, pattern: str, operands: Callable[..., tuple[int, ...]]) -> Encoding:
    return Encoding(pattern, ACTIONS.get(name, name), name + " <{0}>, <{1}>, <{2}>", operands)


def on_constant(name: str, pattern: str, operands: Callable[..., tuple[int, ...]]) -> Encoding:
    """Encodes an operation on an immediate. `operands` gives d, a and k."""

    def all_four(**fields: int) -> tuple[int, ...]:
        d, a, k = operands(**fields)
        return d, a, IMMEDIATE, k

    mnemonic = "sltiu" if name == "sltu" else name + "i"
    return Encoding(pattern, ACTIONS.get(name, name), mnemonic + " <{0}>, <{1}>, {3}", all_four)


def access(name: str, pattern: str, operands: Callable[..., tuple[int, ...]]) -> Encoding:
    """Encodes a load or a store. `operands` gives the register, the base and the offset."""
    action = "store" if name[0] == "s" else "load_signed" if name in ("lb", "lh") else "load"
    size = {"b": 1, "h": 2, "w": 4}[name[1]]
    return Encoding(
        pattern, action, name + " <{0}>, {2}(<{1}>)", lambda **f: (*operands(**f), size)
    )


def branch(
    name: str, function: int, pattern: str, operands: Callable[..., tuple[int, ...]]
) -> Encoding:
    syntax = name + " <{0}>, <{1}>, .{2:+}"
    return Encoding(pattern, "branch", syntax, lambda **f: (*operands(**f), *divmod(function, 2)))


def jal(pattern: str, operands: Callable[..., tuple[int, ...]]) -> Encoding:
    return Encoding(pattern, "jal", "jal <{0}>, .{1:+}", operands)


def jalr(pattern: str, operands: Callable[..., tuple[int, ...]]) -> Encoding:
    return Encoding(pattern, "jalr", "jalr <{0}>, {2}(<{1}>)", operands)


def upper(name: str, pattern: str, operands: Callable[..., tuple[int, ...]]) -> Encoding:
    return Encoding(pattern, name, name + " <{0}>, {1:#x}", operands)


BASE = dict(enumerate(("add", "sll", "slt", "sltu", "xor", "srl", "or", "and")))
MULTIPLY = dict(enumerate(("mul", "mulh", "mulhsu", "mulhu", "div", "divu", "rem", "remu")))
BY_FUNCTION = {0: BASE, 1: MULTIPLY, 32: {0: "sub", 5: "sra"}}
SHIFTS = ("sll", "srl", "sra")
BRANCHES = {0: "beq", 1: "bne", 4: "blt", 5: "bge", 6: "bltu", 7: "bgeu"}

LONG = (
    *(
        on_registers(
            name, f"{high:07b} bbbbb aaaaa {low:03b} ddddd 0110011", lambda d, a, b: (d, a, b, 0)
        )
        for high, names in BY_FUNCTION.items()
        for low, name in names.items()
    ),
    *(
        on_constant(
            name, f"{high:07b} kkkkk aaaaa {low:03b} ddddd 0010011", lambda d, a, k: (d, a, k)
        )
        for high, names in BY_FUNCTION.items()
        for low, name in names.items()
        if name in SHIFTS
    ),
    *(
        on_constant(
            name,
            f"kkkkkkkkkkkk aaaaa {low:03b} ddddd 0010011",
            lambda d, a, k: (d, a, signed(k, 12)),
        )
        for low, name in BASE.items()
        if name not in SHIFTS
    ),
    *(
        access(
            name,
            f"kkkkkkkkkkkk aaaaa {low:03b} ddddd 0000011",
            lambda d, a, k: (d, a, signed(k, 12)),
        )
        for low, name in {0: "lb", 1: "lh", 2: "lw", 4: "lbu", 5: "lhu"}.items()
    ),
    *(
        access(
            name,
            f"kkkkkkk bbbbb aaaaa {low:03b} kkkkk 0100011",
            lambda b, a, k: (b, a, signed(k, 12)),
        )
        for low, name in enumerate(("sb", "sh", "sw"))
    ),
    *(
        branch(
            name,
            low,
            f"kkkkkkk bbbbb aaaaa {low:03b} kkkkk 1100011",
            lambda a, b, k: (a, b, signed(gather(k, "12|10:5|4:1|11"), 13)),
        )
        for low, name in BRANCHES.items()
    ),
    upper("lui", "k" * 20 + "ddddd 0110111", lambda d, k: (d, k)),
    upper("auipc", "k" * 20 + "ddddd 0010111", lambda d, k: (d, k)),
    jal("k" * 20 + "ddddd 1101111", lambda d, k: (d, signed(gather(k, "20|10:1|11|19:12"), 21))),
    jalr("kkkkkkkkkkkk aaaaa 000 ddddd 1100111", lambda d, a, k: (d, a, signed(k, 12))),
)


def near_jump(k: int) -> int:
    return signed(gather(k, "11|4|9:8|10|6|7|3:1|5"), 12)


# Fields of three bits name x8 to x15. The first pattern that fits counts.
SHORT = (
    on_constant("add", "000 kkkkkkkk ddd 00", lambda d, k: (d + 8, SP, gather(k, "5:4|9:6|2|3"))),
    access("lw", "010 kkk aaa kk ddd 00", lambda d, a, k: (d + 8, a + 8, gather(k, "5:3|2|6"))),
    access("sw", "110 kkk aaa kk bbb 00", lambda b, a, k: (b + 8, a + 8, gather(k, "5:3|2|6"))),
    on_constant("add", "000 k ddddd kkkkk 01", lambda d, k: (d, d, signed(k, 6))),
    jal("001 kkkkkkkkkkk 01", lambda k: (RA, near_jump(k))),
    on_constant("add", "010 k ddddd kkkkk 01", lambda d, k: (d, ZERO, signed(k, 6))),
    on_constant(
        "add", "011 k 00010 kkkkk 01", lambda k: (SP, SP, signed(gather(k, "9|4|6|8:7|5"), 10))
    ),
    upper("lui", "011 k ddddd kkkkk 01", lambda d, k: (d, signed(k, 6) % (1 << 20))),
    on_constant("srl", "100 0 00 ddd kkkkk 01", lambda d, k: (d + 8, d + 8, k)),
    on_constant("sra", "100 0 01 ddd kkkkk 01", lambda d, k: (d + 8, d + 8, k)),
    on_constant("and", "100 k 10 ddd kkkkk 01", lambda d, k: (d + 8, d + 8, signed(k, 6))),
    *(
        on_registers(name, f"100 0 11 ddd {n:02b} bbb 01", lambda d, b: (d + 8, d + 8, b + 8, 0))
        for n, name in enumerate(("sub", "xor", "or", "and"))
    ),
    jal("101 kkkkkkkkkkk 01", lambda k: (ZERO, near_jump(k))),
    *(
        branch(
            BRANCHES[n],
            n,
            f"11{n} kkk aaa kkkkk 01",
            lambda a, k: (a + 8, ZERO, signed(gather(k, "8|4:3|7:6|2:1|5"), 9)),
        )
        for n in range(2)
    ),
    on_constant("sll", "000 0 ddddd kkkkk 10", lambda d, k: (d, d, k)),
    access("lw", "010 k ddddd kkkkk 10", lambda d, k: (d, SP, gather(k, "5|4:2|7:6"))),
    jalr("100 0 aaaaa 00000 10", lambda a: (ZERO, a, 0)),
    on_registers("add", "100 0 ddddd bbbbb 10", lambda d, b: (d, ZERO, b, 0)),
    jalr("100 1 aaaaa 00000 10", lambda a: (RA, a, 0)),
    on_registers("add", "100 1 ddddd bbbbb 10", lambda d, b: (d, d, b, 0)),
    access("sw", "110 kkkkkk bbbbb 10", lambda b, k: (b, SP, gather(k, "5:2|7:6"))),
)
ENCODINGS = (*LONG, *SHORT)

# Masks and values of halfwords that fit a pattern above, but are reserved or are `c.ebreak`.
NOT_INSTRUCTIONS = ((0xFFE3, 0x0000), (0xF07F, 0x6001), (0xEF83, 0x4002), (0xEFFF, 0x8002))


def decode(halfword: Callable[[int], int]) -> DecodedInstruction | None:
    """Decodes one instruction, whose nth half is `halfword(n)`."""
    word = halfword(0)
    return _decode(word | halfword(1) << 16 if word & 3 == 3 else word)


@cache
def _decode(word: int) -> DecodedInstruction | None:
    if any(word & mask == value for mask, value in NOT_INSTRUCTIONS):
        return None
    for encoding in LONG if word & 3 == 3 else SHORT:
        if word & encoding.mask == encoding.fixed:
            found = encoding.decode(word)
            return replace(found, text=re.sub(r"<(\d+)>", lambda n: NAMES[int(n[1])], found.text))
    return None
