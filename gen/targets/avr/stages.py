"""Parts that several kernels share, and that pass their values on in registers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from kummergen.machine.code import (
    Code,
    Instruction,
    Opcode,
    Physical,
    Register,
    Role,
    Symbol,
    Virtual,
)
from kummergen.targets.avr import isa
from kummergen.targets.avr.chains import ChainListing
from kummergen.targets.avr.isa import X, Y, Z

BESIDE_X = isa.ANY - {register.number for register in X}
# For results that must outlive products, and the making of pointers.
LASTING = BESIDE_X - {register.number for register in (*Y, *Z, *isa.PRODUCT)}
Body = Callable[[ChainListing, Sequence[Register]], Sequence[Register]]


@dataclass(frozen=True)
class Stage:
    code: Code
    takes: Sequence[Physical]
    gives: Sequence[Physical]


def _marker(role: Role, count: int) -> Opcode:
    return Opcode("", "", (role,) * count, "none", 0, 0)


def stage(
    name: str,
    summary: str,
    count: int,
    body: Body,
    allowed: frozenset[int] = BESIDE_X,
    results: frozenset[int] = BESIDE_X,
) -> Stage:
    """Compiles `body`, which takes `count` bytes and gives some, as a helper. The allocator chooses
    their registers among `allowed` and `results`, and two empty instructions at the ends reveal
    them. X is left for a pointer."""
    code, takes = ChainListing(), [Virtual(allowed=allowed) for _ in range(count)]
    code.emit(_marker(Role(writes=True, allowed=isa.ANY), count), *takes)
    gives = body(code, takes)
    code.emit(_marker(Role(reads=True, allowed=results), len(gives)), *gives)
    whole = code.finish(name, summary)
    first, *inner, last, ret = whole.instructions
    ends = [[r for r in i.operands if isinstance(r, Physical)] for i in (first, last)]
    final = replace(whole, instructions=(*inner, ret), virtual=whole.virtual[1:-1])
    return Stage(with_tail_call(final), ends[0], ends[1])


def with_tail_call(code: Code) -> Code:
    """A call just before the return becomes a jump."""
    *body, call, _ = code.instructions
    if call.callee is None:
        return code
    jump = Instruction(isa.JMP, (Symbol(call.callee),), call.note, callee=call.callee)
    return replace(code, instructions=(*body, jump))
