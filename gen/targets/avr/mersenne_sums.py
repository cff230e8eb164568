"""Sums and differences modulo 2^(8n - 1) - 1, with one operand in the registers of a product.

Each is a tail: it takes its other operand at Z, and stores at X. A kernel loads the registers and
jumps to its tail. Inlined code calls the tail directly if they hold that operand already.
"""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.machine.code import Code, Register
from kummergen.targets.avr import isa
from kummergen.targets.avr.chains import ChainListing
from kummergen.targets.avr.isa import X, Z
from kummergen.targets.avr.stages import stage

CORE = "fe_mul_core"  # whose result's registers these are
ADD, SUBTRACT, SUBTRACT_FROM = "fe_add_tail", "fe_subtract_tail", "fe_subtract_from_tail"


def store(code: ChainListing, x: Sequence[Register]) -> None:
    code.note = "store"
    for byte in x:
        code.emit(isa.ST_NEXT[X], byte, *X)


def sum_bound(size: int) -> int:
    return (1 << 8 * size - 1) + 2


def _add(code: ChainListing, x: Sequence[Register]) -> Sequence[Register]:
    code.add(x, code.loads(Z, range(len(x))))
    excess = code.carry_bit()
    code.double([x[-1], excess])
    code.emit(isa.LSR, x[-1])
    code.add(x, [excess])
    return x


def _unwrap(code: ChainListing, x: Sequence[Register]) -> Sequence[Register]:
    """Setting the top bit keeps a wrapped difference positive while two things are taken off:
    2 for a borrow, and 1 if that bit was clear."""
    excess, top_bit = code.new(isa.CARRY_MASK), code.new(isa.LDI, 0x80)
    code.emit(isa.ANDI, excess, 2)
    code.emit(isa.CP, x[-1], top_bit)
    code.emit(isa.OR, x[-1], top_bit)
    code.subtract(x, [excess], carry=True)
    return x


def _subtract(code: ChainListing, x: Sequence[Register]) -> Sequence[Register]:
    code.subtract(x, code.loads(Z, range(len(x))))
    return _unwrap(code, x)


def _subtract_from(code: ChainListing, x: Sequence[Register]) -> Sequence[Register]:
    rest = []
    for n, byte in enumerate(x):
        rest.append(code.load(Z, n))
        code.subtract(rest[-1:], [byte], carry=n > 0)
    return _unwrap(code, rest)


_TAILS = {
    ADD: (_add, "plus the one at Z, in place and at X"),
    SUBTRACT: (_subtract, "less the one at Z, in place and at X"),
    SUBTRACT_FROM: (_subtract_from, "taken from the one at Z, at X"),
}


def tail(name: str, x: Sequence[Register]) -> Code:
    compute, what = _TAILS[name]

    def body(code: ChainListing, _: Sequence[Register]) -> Sequence[Register]:
        store(code, compute(code, x))
        return ()

    return stage(name, f"The element in the registers of {CORE}, {what}.", 0, body).code
