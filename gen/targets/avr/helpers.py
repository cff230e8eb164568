"""The small routines that formulas share, so that their call sites stay short."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from kummergen.machine.code import Code, Guard
from kummergen.machine.hook import HOOK_CONDITION
from kummergen.targets.avr import isa
from kummergen.targets.avr.isa import RETURN_BYTES, RETURN_SIZE, R, X, Y, Z
from kummergen.targets.avr.listing import AvrListing

UNIT = 4  # bytes; a compact call site names each pointer by one byte that counts these
DISTANCE = (R[24], R[25])  # what the helpers that move SP add to it
FLASH_ADDRESS = (R[22], R[23], R[24])
SAVED = (*R[2:26], *Y)  # by an entry, from low addresses to high; its arguments are among them
HOOKED = Guard(HOOK_CONDITION, False)
_RETURN_ADDRESS = (R[26], R[27], R[1])


def _helper(name: str, summary: str, code: AvrListing, stack: int = RETURN_SIZE) -> Code:
    return Code(f"rt_{name}", "formulas", summary, tuple(code.instructions), stack)


def _clear(code: AvrListing, lows: Sequence[int]) -> None:
    """Zeroes r0, r1 and the pairs that start at `lows`."""
    code.emit(isa.CLR, R[0])
    code.emit(isa.CLR, R[1])
    for low in lows:
        code.emit(isa.MOVW, R[low], R[low + 1], R[0], R[1])
    code.emit(isa.CLT)


def _lift_return_address(code: AvrListing) -> None:
    with code.guarded(isa.LONG_RETURN):
        code.emit(isa.POP, _RETURN_ADDRESS[2])
    code.emit(isa.POP, _RETURN_ADDRESS[1])
    code.emit(isa.POP, _RETURN_ADDRESS[0])


def _add_distance_to_sp(code: AvrListing) -> None:
    code.read_sp(Z)
    code.add(Z, DISTANCE)
    code.write_sp(Z)


@cache
def move_sp() -> Code:
    code = AvrListing()
    _lift_return_address(code)
    _add_distance_to_sp(code)
    code.return_to(_RETURN_ADDRESS)
    return _helper("move_sp", "Adds r25:r24 to its caller's SP.", code)


@cache
def move_sp_by_byte(is_down: bool) -> Code:
    """Most frames are small, and this spares each call site the distance's high byte."""
    code = AvrListing()
    code.emit(isa.LDI, DISTANCE[1], 0xFF * is_down)
    code.call(move_sp().name, 0, isa.JMP)
    summary = f"Adds r24{' - 256' * is_down} to its caller's SP."
    return _helper(f"move_sp_{'down' if is_down else 'up'}", summary, code)


@cache
def close_frame() -> Code:
    code = AvrListing()
    _add_distance_to_sp(code)
    code.emit(isa.RET)
    return _helper("close_frame", "Jumped to: adds r25:r24 to SP, and returns.", code)


@cache
def enter() -> Code:
    code = AvrListing()
    _lift_return_address(code)
    for register in reversed(SAVED):
        code.emit(isa.PUSH, register)
    code.return_to(_RETURN_ADDRESS)
    summary = "Pushes Y and r25 to r2 for its caller: the callee-saved registers and the arguments."
    return _helper("enter", summary, code, len(SAVED) + RETURN_SIZE)


@cache
def leave() -> Code:
    code = AvrListing()
    _add_distance_to_sp(code)
    for register in SAVED:
        code.emit(isa.POP, register)
    _clear(code, (26, 30))
    code.emit(isa.RET)
    summary = "Jumped to: adds r25:r24 to SP, restores or clears every register, and returns to C."
    return _helper("leave", summary, code)


@cache
def hook() -> Code:
    code = AvrListing()
    with code.guarded(HOOKED):
        _clear(code, range(2, 32, 2))
        code.emit(isa.JMP, "{PREFIX}_HOOK")
    summary = "Clears the registers, which C code might push, and goes on to the user's hook."
    return _helper("hook", summary, code)


@cache
def point() -> Code:
    code, base, unit = AvrListing(), (R[20], R[21]), R[18]
    code.read_sp(base)
    code.add_expression(base, f"2 * {RETURN_BYTES} + 1")
    code.emit(isa.LDI, unit, UNIT)
    for pair in (X, Y, Z):
        code.emit(isa.MUL, pair[0], unit, *isa.PRODUCT)
        code.emit(isa.MOVW, *pair, *isa.PRODUCT)
        code.add(pair, base)
    code.emit(isa.RET)
    summary = (
        f"Turns r26, r28 and r30, which count {UNIT} bytes into the frame of its caller's caller, "
        "into the pointers X, Y and Z."
    )
    return _helper("point", summary, code)


@cache
def reach(offset: int) -> Code:
    code = AvrListing()
    code.read_sp(Z)
    code.add_expression(Z, f"{offset} + {RETURN_BYTES}")
    code.emit(isa.RET)
    return _helper(f"reach_{offset}", f"Points Z at {offset} bytes above its caller's SP.", code)


def thunk(callee: str) -> Code:
    code = AvrListing()
    code.call(point().name, RETURN_SIZE)
    code.call(callee, 0, isa.JMP)
    summary = f"Makes pointers of places in the caller's frame, and goes on to {callee}."
    return _helper(f"to_{callee.removeprefix('rt_')}", summary, code)


@cache
def copy(length: int, from_flash: bool, unrolled: bool) -> Code:
    code = AvrListing()
    if from_flash:
        code.emit(isa.MOVW, *Z, *FLASH_ADDRESS[:2])
        with code.guarded(isa.FAR_FLASH):
            code.emit(isa.OUT, isa.RAMPZ, FLASH_ADDRESS[2])

    def copy_byte() -> None:
        code.emit(isa.LPM_NEXT if from_flash else isa.LD_NEXT[Z], R[0], *Z)
        code.emit(isa.ST_NEXT[X], R[0], *X)

    if unrolled:
        for _ in range(length):
            copy_byte()
    else:
        with code.repeat(length, DISTANCE[: 1 + (length > 256)]):
            copy_byte()
    if from_flash:
        code.clear_bank(R[0])
    code.emit(isa.RET)
    name = f"{'fetch' if from_flash else 'copy'}_{length}{'_unrolled' * unrolled}"
    source = "flash at r24:r23:r22" if from_flash else "Z"
    return _helper(name, f"Copies {length} bytes from {source} to X.", code)
