"""Keccak at speed: bit-interleaved, in a loop over two straight-line rounds.

With a lane's even bits in one word and its odd bits in another, rotations act on single words,
so that half a row fits the registers. A round gathers each half row from one copy of the state
on the stack, and stores it in one piece into another: the 25 odd words, then the 25 even.
"""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.ir.word_ops import WordCode
from kummergen.kernels import keccak
from kummergen.machine.code import Data, Physical, Symbol
from kummergen.machine.kernel import Kernel
from kummergen.targets.cortex_m0.keccak_listing import (
    CHI_INPUTS,
    CHI_OUTPUTS,
    LANE,
    POINTER,
    STATE,
    M0KeccakListing,
)
from kummergen.targets.thumb import isa
from kummergen.targets.thumb.isa import R

TABLE = "keccak_constants"
EVEN, ODD = 0, 1
HALF, HALF_ROW = STATE // 2, 20  # bytes
STARTS = (HALF, 0)  # of each half, in a copy
HIGH = R[8:13]

# The frame: the copies, three of theta's effects, then what is public.
COPIES = (0, STATE)
SECRET_BYTES = 2 * STATE + 12
NEXT_CONSTANT = SECRET_BYTES
ADDRESS = SECRET_BYTES + 4
FRAME = ADDRESS + 4
# Theta has an effect on each half of each column: (half, column). Six wait in high registers.
# The two low registers to spare each serve one column, whose other effect waits in the frame.
IN_HIGH = {(ODD, 0): HIGH[4], (ODD, 2): HIGH[1], (ODD, 3): HIGH[2]}
IN_HIGH |= {(EVEN, 0): HIGH[0], (EVEN, 2): HIGH[3], (EVEN, 3): isa.LR}
IN_FRAME = {(EVEN, 4): 2 * STATE, (ODD, 4): 2 * STATE + 4, (ODD, 1): 2 * STATE + 8}
IN_LOW = {4: R[6], 1: R[7]}
# The half rows, as (half, y), in an order that changes those two registers just three times.
HALF_ROWS = (
    *((EVEN, 3), (EVEN, 4), (ODD, 1), (ODD, 2), (EVEN, 0)),
    *((EVEN, 1), (EVEN, 2), (ODD, 3), (ODD, 4), (ODD, 0)),
)

# Between the two rounds, all lanes lie rotated right by two bits. One more word then needs no
# rotation of its own.
SKEWS = (2, 0)

# Interleaving exchanges the choice of word with each bit of the position in turn.
SHIFTS = (16, 8, 4, 2, 1)
MASKS = {8: R[3], 4: R[4], 2: R[5], 1: R[6]}


def unrolled(op: WordCode) -> Kernel:
    code = M0KeccakListing()
    code.note = "save the state's address and the constants'"
    code.emit(isa.push(1), isa.LR)
    code.emit(isa.MOV, POINTER, R[0])
    code.emit(isa.LDR_CONSTANT, R[0], Symbol(TABLE))
    code.emit(isa.push(2), R[0], POINTER)
    code.move_stack(-SECRET_BYTES)
    _convert(code, inward=True)

    code.emit(isa.ADDRESS_SP, POINTER, COPIES[0])
    code.emit(isa.ldm(5), POINTER, *CHI_OUTPUTS)
    with code.loop(keccak.ROUNDS // 2, isa.BCC):
        for turn in range(2):
            _sum_columns(code)
            _effects(code)
            _rows(code, COPIES[turn], COPIES[1 - turn], turn)
        code.note = "the word after the last constant is the only one here with bit 0 set"
        code.emit(isa.ADDS_IMM8, R[5], 2 * LANE)
        code.emit(isa.STR_SP, R[5], NEXT_CONSTANT)
        code.emit(isa.LDR, R[5], R[5], 0)
        code.emit(isa.LSRS_IMM, R[5], R[5], 1)

    code.emit(isa.LDR_SP, POINTER, ADDRESS)
    _convert(code, inward=False)
    code.move_stack(FRAME)
    return code.finish(op, FRAME, _table())


def _table() -> Data:
    words = [
        sum((constant >> (2 * j + half + SKEWS[n % 2]) % 64 & 1) << j for j in range(32))
        for n, constant in enumerate(keccak.ROUND_CONSTANTS)
        for half in (EVEN, ODD)
    ]
    content = b"".join(word.to_bytes(4, "little") for word in (*words, 1))
    return Data(TABLE, content, "Keccak's round constants, bit-interleaved, and an end mark.")


def _convert(code: M0KeccakListing, inward: bool) -> None:
    """Between the state at POINTER and the first copy, a row at a time."""
    code.note = "interleave" if inward else "undo the interleaving"
    words, spare, place, end, stride = R[:2], R[2], R[8], R[9], R[10]
    code.set(spare, HALF_ROW)
    code.emit(isa.MOV, stride, spare)
    for shift, register in MASKS.items():
        code.set(register, isa.ONES // ((1 << shift) + 1))
    for register, offset in ((place, 0), (end, HALF)):
        code.emit(isa.ADDRESS_SP, spare, COPIES[0] + offset)
        code.emit(isa.MOV, register, spare)
    with code.loop(5):
        for x in range(5):
            if inward:
                code.emit(isa.ldm(2), POINTER, *words)
                _exchange(code, SHIFTS)
            code.emit(isa.MOV, spare, place)
            for half, word in enumerate(words):
                code.emit(isa.STR if inward else isa.LDR, word, spare, STARTS[half] + 4 * x)
            if not inward:
                _exchange(code, SHIFTS[::-1])
                code.emit(isa.stm(2), POINTER, *words)
        code.emit(isa.ADD, place, stride)
        code.emit(isa.CMP_ANY, place, end)


def _exchange(code: M0KeccakListing, shifts: Sequence[int]) -> None:
    """Swaps the upper group of each two in r0 with the lower in r1, for groups of each size."""
    a, b, difference = R[:3]
    for shift in shifts:
        code.emit(isa.LSRS_IMM, difference, a, shift)
        code.emit(isa.EORS, difference, b)
        if shift in MASKS:
            code.emit(isa.ANDS, difference, MASKS[shift])
        else:
            code.emit(isa.UXTH, difference, difference)
        code.emit(isa.EORS, b, difference)
        code.emit(isa.LSLS_IMM, difference, difference, shift)
        code.emit(isa.EORS, a, difference)


def _sum_columns(code: M0KeccakListing) -> None:
    """Starts with row 0's odd bits in CHI_OUTPUTS, and POINTER just past them. Leaves the
    even sums in CHI_OUTPUTS, and the odd ones in HIGH."""
    code.note = "sum the columns"
    for half in (ODD, EVEN):
        if half == EVEN:
            for high, low in zip(HIGH, CHI_OUTPUTS):
                code.emit(isa.MOV, high, low)
            code.emit(isa.ldm(5), POINTER, *CHI_OUTPUTS)
        for word in range(0, 20, 2):
            code.emit(isa.ldm(2), POINTER, R[5], R[6])
            code.emit(isa.EORS, CHI_OUTPUTS[word % 5], R[5])
            code.emit(isa.EORS, CHI_OUTPUTS[(word + 1) % 5], R[6])


def _effects(code: M0KeccakListing) -> None:
    """Column x's odd sum goes into the odd effect on x + 1 and, rotated, into the even effect on
    x - 1. In this order, each odd effect but the first is the last use of an even sum."""
    code.note = "theta's effects"
    word, amount = IN_LOW[1], R[5]
    code.set(amount, 31)
    code.emit(isa.MOV, IN_LOW[4], CHI_OUTPUTS[0])
    for x in (3, 4, 0, 1, 2):
        odd = IN_LOW[4] if x == 3 else CHI_OUTPUTS[(x + 2) % 5]
        code.emit(isa.MOV, word, HIGH[x])
        code.emit(isa.EORS, odd, word)
        code.emit(isa.RORS, word, amount)
        code.emit(isa.EORS, word, CHI_OUTPUTS[x - 2])
        for register, effect in ((odd, (ODD, (x + 1) % 5)), (word, (EVEN, (x - 1) % 5))):
            if effect in IN_FRAME:
                code.emit(isa.STR_SP, register, IN_FRAME[effect])
            elif effect in IN_HIGH:
                code.emit(isa.MOV, IN_HIGH[effect], register)


def _rows(code: M0KeccakListing, source: int, target: int, turn: int) -> None:
    """Leaves the address of the turn's constants in r5."""
    held = {4: ODD, 1: EVEN}
    for half, y in HALF_ROWS:
        code.note = f"the {('even', 'odd')[half]} bits of row {y}"
        _gather(code, source, half + SKEWS[turn] - SKEWS[turn - 1], y, held)
        code.chi()
        spare = POINTER if (half, y) == HALF_ROWS[-1] else R[5]
        if y == 0:
            code.emit(isa.LDR_SP, R[5], NEXT_CONSTANT)
            code.emit(isa.LDR, spare, R[5], LANE * turn + 4 * half)
            code.emit(isa.EORS, CHI_OUTPUTS[0], spare)
        code.emit(isa.ADDRESS_SP, spare, target + STARTS[half] + HALF_ROW * y)
        code.emit(isa.stm(5), spare, *CHI_OUTPUTS)


def _gather(code: M0KeccakListing, source: int, bit: int, y: int, held: dict[int, int]) -> None:
    """Puts a half row in CHI_INPUTS, after theta, rho and pi: every second bit from `bit` on.
    `held` has the half of each effect that is in a low register."""
    spare = CHI_OUTPUTS[0]
    rotations: dict[int, list[Physical]] = {}
    for word, lane in zip(CHI_INPUTS, keccak.SOURCE[5 * y :]):
        (distance, part), x = divmod(bit - keccak.ROTATION[lane], 2), lane % 5
        code.emit(isa.LDR_SP, word, source + STARTS[part] + 4 * lane)
        if x not in IN_LOW:
            code.emit(isa.MOV, spare, IN_HIGH[part, x])
        elif held[x] != part:
            code.emit(isa.LDR_SP, IN_LOW[x], IN_FRAME[part, x])
            held[x] = part
        code.emit(isa.EORS, word, IN_LOW.get(x, spare))
        rotations.setdefault(distance % 32, []).append(word)
    rotations.pop(0, None)
    for distance, words in rotations.items():
        code.set(spare, distance)
        for word in words:
            code.emit(isa.RORS, word, spare)
