"""Products modulo 2^(16h - 1) - 1, by one level of Karatsuba on halves of h bytes.

With W = 2^(8h), so that W^2 = 2, and with L = a0 b0, H = a1 b1 and D = (a1 - a0)(b0 - b1):

    a b = (1 + W)(L + W H) + W D.

Folding L + W H into T0 + W T1 makes the first term U + W S, with S = T0 + T1 and U = S + T1.
A second level needs more registers than there are, and would spend its gain on reloads.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from kummergen.machine.code import Register
from kummergen.targets.avr import blocks, isa
from kummergen.targets.avr.chains import ChainListing, Factor
from kummergen.targets.avr.isa import X, Y, Z

LARGEST_SHORT = 21  # its products with the halves' last bytes, and a carry, fit in a byte


def product_bound(size: int) -> int:
    return (1 << 8 * size - 1) + (1 << 8 * size - 15) - 1


@contextmanager
def result_aside(code: ChainListing) -> Iterator[None]:
    """Frees X, the result's pointer, for a product. An inliner drops the pushes and pops."""
    code.each(isa.PUSH_RESULT, X)
    code.depth += len(X)
    code.deepest = max(code.deepest, code.depth)
    yield
    code.each(isa.POP_RESULT, X[::-1])
    code.depth -= len(X)


def multiply(code: ChainListing, half: int, bands: Sequence[int], kept: int) -> list[Register]:
    """The product of the elements at Y and Z.

    Each of the three products takes as many rows at a time as `bands` says. `kept` bytes of L
    stay in registers.
    """
    low, high = range(half), range(half, 2 * half)

    def spilling(pushes: int, rest: list[Register]) -> Callable[[Register], None]:
        limit = code.depth + pushes
        return lambda byte: code.push(byte) if code.depth < limit else rest.append(byte)

    code.note = "L = a0 b0"
    l0: list[Register] = []
    a, b = list(code.loads(Y, low)), [code.loader(Z, n) for n in low]
    l1 = blocks.product(code, a, b, (), spilling(half - kept, l0), bands[0])

    code.note = "T1 + W H1 = L1 + a1 b1"
    t1: list[Register] = []
    a, b = list(code.loads(Y, high)), [code.loader(Z, n) for n in high]
    h1 = blocks.product(code, a, b, l1, spilling(half - 2, t1), bands[1])

    code.note = "|a1 - a0|"
    flipped = code.distance(a, code.loads(Y, low))

    code.note = "T0 = L0 + 2 H1"
    code.read_sp(Y)
    slots = range(2 * half - 2 - kept, half - 2, -1)  # where L0 waits
    code.double(h1)
    s = [*h1, code.carry_bit()]
    code.add(s, chain(code.loads(Y, slots), l0))

    code.note = "S = T0 + T1, U = S + T1"
    u = [*code.pop(half - 2), *t1]
    code.add(s, u)
    code.add(u, s)
    for byte, slot in zip(u, slots):
        code.emit(isa.STD[Y], byte, *Y, slot)
    code.push(*u[len(slots) :])
    u_top = code.new(isa.MOV, s[-1])
    code.add([u_top], (), carry=True)
    code.push(u_top, s.pop())

    code.note = "b0 - b1 with the sign of a1 - a0: -x is the complement of x - 1"
    difference = list(code.loads(Z, low))
    code.emit(isa.CP, code.zero, flipped)
    code.subtract(difference, code.loads(Z, high), carry=True)
    negative = code.new(isa.CARRY_MASK)
    code.each(isa.EOR, [*difference, negative], flipped)
    code.push(negative)

    code.note = "S + D"
    upper: list[Register] = []
    d1 = blocks.product(code, a, difference, s, upper.append, bands[2])
    [negative] = code.pop(1)
    code.each(isa.AND, a, negative)
    code.subtract(d1, a)
    d1.append(code.new(isa.CARRY_MASK))

    code.note = "U + 2 D1"
    *u, s_top = code.pop(half + 2)
    code.double(d1)
    code.add(u, d1)
    return _fold(code, u, [*upper, s_top])


def square(
    code: ChainListing,
    a1: Sequence[Register],
    lone_rows: Sequence[bool],
    kept: int,
    reloaded: int,
    held: int,
) -> list[Register]:
    """The square of the element at Z, whose high half is in `a1`, as `settle` takes it.

    `lone_rows` says in which of the three squares the first row goes alone. `kept` bytes of H0,
    and later `held` bytes of S, stay in registers; `reloaded` bytes of a0 give way and are read
    again. The square's D is minus the product's. T1 is W too large and D is W + 2 too large,
    which cancel, and keep both halves of the result positive.
    """
    half = len(a1)
    code.note = "H = a1^2"
    h = blocks.square(code, a1, (), lone_rows[0])
    code.push(*h[kept:half][::-1])

    code.note = "T0 + W T1 = a0^2 + 2 H1 + W H0"
    a = list(code.loads(Z, range(half)))
    t = blocks.square(code, a, h[half:], lone_rows[1])
    s, u = t[:half], t[half:]
    code.add(u, chain(h[:kept], code.pops(half - kept)))
    u.append(code.new(isa.LDI, 1))
    code.add(u[-1:], (), carry=True)

    code.note = "S = T0 + T1, U = S + T1"
    code.add(s, u)
    s.append(code.new(isa.MOV, u[-1]))
    code.add(s[-1:], (), carry=True)
    code.add(u, s)
    code.push(*u[::-1], *s[: held - 1 if held else None : -1])

    code.note = "D = (a0 - a1)^2"
    a[:reloaded] = code.loads(Z, range(reloaded))
    code.distance(a, code.loads(Z, range(half, 2 * half)))
    d = blocks.square(code, a, (), lone_rows[2], biased=True)

    code.note = "S - D0, U - 2 D1"
    s[held:] = code.pop(half + 1 - held)[::-1]
    code.subtract(s, d[:half])
    u = code.pop(half + 1)[::-1]
    code.subtract(u, d[half:])
    code.subtract(u, d[half:])
    return [*u, *s]


def _halves(x: Sequence[Register]) -> tuple[Sequence[Register], Sequence[Register]]:
    return x[: len(x) // 2], x[len(x) // 2 :]


def settle(code: ChainListing, x: Sequence[Register]) -> list[Register]:
    """An element from two halves that each end in one more byte, small and not negative."""
    code.note = "fold"
    low, (*body, excess) = _halves(x)
    code.double([body[-1], excess])
    code.emit(isa.LSR, body[-1])
    code.add(low, [excess])
    code.add(body, low[-1:])
    return [*low[:-1], *body]


def double_halves(code: ChainListing, x: Sequence[Register]) -> None:
    code.note = "double"
    for half in _halves(x):
        code.double(half)


def _fold(code: ChainListing, low: Sequence[Register], high: Sequence[Register]) -> list[Register]:
    """low + W high, where each ends in a small signed byte.

    The top is folded first. It lends a unit of its second byte, which keeps it positive
    whatever the low half carries into it.
    """
    code.note = "fold"
    *body, excess = high
    code.emit(isa.SEC)
    code.subtract(high[-3:], (), carry=True)
    code.double(high[-2:])
    sign = code.new(isa.CARRY_MASK)
    code.emit(isa.LSR, body[-1])
    code.add(low, [excess, *[sign] * len(body)])
    sign = code.sign_mask(low[-1])
    code.add(body[:-2], [low[-1], *[sign] * len(body)])
    code.emit(isa.INC, sign)
    code.add(body[-2:], [sign], carry=True)
    return [*low[:-1], *body]


def select(code: ChainListing, size: int, bit: Register) -> list[Register]:
    """The element at Y if the bit is set, else that at Z: in registers, and at X. Z becomes X."""
    code.note = "select, into the result's place"
    mask = code.new(isa.MOV, bit)
    code.emit(isa.NEG, mask)
    selected = []
    for offset in range(size):
        change, byte = code.load(Y, offset), code.load(Z, offset)
        code.emit(isa.EOR, change, byte)
        code.emit(isa.AND, change, mask)
        code.emit(isa.EOR, byte, change)
        code.emit(isa.ST_NEXT[X], byte, *X)
        selected.append(byte)
    code.add_constant(X, -size)
    code.emit(isa.MOVW, *Z, *X)
    return selected


def scale(
    code: ChainListing, x: Sequence[Register], multiplier: Register, settles: bool, is_short: bool
) -> list[Register]:
    """x times a multiplier below 252. Both x and the result have a top byte of at most 128.

    If it `settles`, x is as `settle` takes it. `is_short` says that the multiplier is then at most
    LARGEST_SHORT.
    """
    code.note = "scale, the top two bytes first"
    excesses: dict[int, Register] = {}
    if settles:
        low, high = _halves(x)
        x = [*low[:-1], *high[:-1]]
        excesses = {len(x) // 2: low[-1], len(x): high[-1]}

    def take_excess(position: int, carry: Register) -> None:
        if position in excesses and is_short:
            code.add([carry], code.multiply(excesses[position], multiplier))

    def times(pair: Sequence[Register], carry: Register | None) -> list[Register]:
        high = code.keep(code.multiply(pair[1], multiplier))
        low = code.multiply(pair[0], multiplier)
        result = [carry or code.new(isa.MOV, low[0]), *high]
        code.add(*((result, low) if carry else (high, low[1:])))
        return result

    *top, carry = times(x[-2:], None)
    take_excess(len(x), carry)
    wrapped = [carry]
    if excesses and not is_short:
        wrapped = code.keep(code.multiply(excesses[len(x)], multiplier))
        code.add(wrapped, [carry])
    code.double([top[1], *wrapped])
    code.emit(isa.LSR, top[1])
    carry = wrapped[0]
    result: list[Register] = []
    for n in range(0, len(x) - 2, 2):
        take_excess(n, carry)
        *digits, carry = times(x[n : n + 2], carry)
        if n == 0 and wrapped[1:]:
            code.add([digits[1], carry], wrapped[1:])
        if n in excesses and not is_short:
            code.add([*digits, carry], code.multiply(excesses[n], multiplier))
        result += digits
    code.add(top, [carry])
    return [*result, *top]


def scale_by_255(code: ChainListing, x: Sequence[Register]) -> list[Register]:
    """256 x - x, with no product. x is within `product_bound`, and the result as `scale` gives."""
    code.note = "times 255, the top two bytes first"
    *low, second, excess = x
    top = [code.new(isa.CLR), second]
    code.subtract([*top, excess], [second, excess])
    code.double([second, excess])
    code.emit(isa.LSR, second)
    *result, carry = shifted = [excess, *low]
    code.subtract(shifted, low)
    code.add(top, [carry])
    return [*result, *top]


def scale_by_word(code: ChainListing, size: int, factor: Sequence[Register]) -> None:
    """The element at Y times a factor below 2^15, at X. A loop, since it has to be small."""
    code.note = "the top four bytes, and what they carry to the bottom"
    top: list[Register] = []
    digits: Sequence[Factor] = [code.loader(Y, offset) for offset in range(size - 4, size)]
    carry = blocks.product(code, factor, digits, (), top.append)
    code.double([top[-1], *carry])
    code.emit(isa.LSR, top[-1])

    def store(byte: Register) -> None:
        code.emit(isa.ST_NEXT[X], byte, *X)

    code.note = "the rest, two bytes a turn"
    with code.repeat(size // 2 - 2):
        digits = [code.new(isa.LD_NEXT[Y], *Y) for _ in range(2)]
        code.copy(carry, blocks.product(code, factor, digits, carry, store))
    code.add(top, carry)
    for byte in top:
        store(byte)
