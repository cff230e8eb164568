"""Multiples of points that are known when generating: the base point, and pinned keys."""

from __future__ import annotations

from functools import cache, partial
from typing import NamedTuple

from kummergen.formulas.curve25519 import edwards
from kummergen.formulas.curve25519.constants import BASE_X, BASE_Y, L, P
from kummergen.formulas.curve25519.edwards import (
    LAW,
    Addend,
    Completed,
    from_addend,
    negate_if,
    signed_add,
)
from kummergen.formulas.curve25519.montgomery import ladder_multiple
from kummergen.language import (
    Bytes,
    Comb,
    CombDigits,
    Fe,
    InputError,
    Tables,
    TableShape,
    comb_multiple,
    select,
    total,
)

Known = tuple[int, ...]  # the four integers of a Completed point
BITS = (2 * L).bit_length()  # of a scalar that was made odd by adding L
TOP = L.bit_length() - 1  # L is just above 2^TOP
BASE: Known = BASE_X, 1, BASE_Y, 1

_add, _double = partial(edwards.add.evaluate, P), partial(edwards.double.evaluate, P)


def _string(number: int) -> bytes:
    return number.to_bytes(32, "little")


def _negate(point: Known) -> Known:
    return -point[0] % P, *point[1:]


class FixedPoint(NamedTuple):
    """A point of order L, with the shape of its signed comb."""

    name: str
    point: Known
    shape: TableShape

    @property
    def has_head(self) -> bool:
        """Whether the comb ends just below 2^TOP. One more term ±2^TOP then spares it a row."""
        return self.shape.tables > 1 and TOP % (self.shape.teeth * self.shape.tables) == 0

    @property
    def comb(self) -> Comb:
        return Comb.covering(TOP if self.has_head else BITS, self.shape)


@cache
def _tables(fixed: FixedPoint) -> Tables:
    entry = partial(edwards.to_addend.evaluate, P)
    return fixed.comb.tabulate(
        fixed.name, fixed.point, add=_add, double=_double, negate=_negate, entry=entry
    )


@cache
def _head(fixed: FixedPoint) -> tuple[int, ...]:
    """Returns the entry that the comb's doublings turn into [2^TOP]point."""
    point = fixed.point
    for _ in range(TOP - (fixed.comb.rows - 1)):
        point = _double(point)
    return tuple(edwards.to_addend.evaluate(P, point))


def public_shape(entries: int) -> TableShape:
    """Returns the quickest shape with no more entries, for two public scalars. They need no scans,
    so more teeth cost nothing, and they share their doublings."""

    def steps(shape: TableShape) -> int:
        return FixedPoint("", BASE, shape).comb.rows * (2 * shape.tables + 1)

    return min(TableShape.within(entries), key=steps)


def fixed_multiple(*terms: tuple[Bytes, FixedPoint]) -> Completed:
    """Returns the sum of [k]point, for each k below L. The terms share their doublings."""

    combs, start = [], None
    for k, point in terms:
        if point.has_head:
            # The odd one of k and k - L is between ±2^(TOP + 1), so this bit is the head's sign.
            raised = total(k, select(k.bit(0), *(Bytes.of((2 << TOP) - n, 32) for n in (0, L))))[0]
            digits = CombDigits(point.comb, raised.resized(point.comb.op.length))
            head = ~raised.bit(TOP + 1), Addend(*map(Fe.of, _head(point)))
            start = signed_add(*head, start) if start else from_addend(negate_if(*head))
        else:
            digits = point.comb.recode(select(k.bit(0), k, total(k, L)[0]))
        combs.append((digits, _tables(point)))
    multiple: Completed = comb_multiple(LAW, *combs, start=start)
    return multiple


def negated_key(key: bytes) -> Known:
    """Returns -A, for the verifying key A."""
    decoded, is_usable = edwards.decode.evaluate(P, key)
    if not is_usable:
        raise InputError(
            "--pin-key: this Ed25519 key is off the curve, not canonical, or of small order"
        )
    _, _, Y, T = ladder_multiple.evaluate(P, _string(L), decoded)
    if Y != T:
        raise InputError(
            "--pin-key: this key has a part of small order, which no key generator gives it"
        )
    return _negate((decoded[0], 1, decoded[1], 1))


def cleared_peer(peer: bytes) -> Known:
    """Returns the peer's point without its part of small order,
    which clamped scalars remove anyway."""
    u = int.from_bytes(peer, "little") % 2**255
    y = (u - 1) * pow(u + 1, P - 2, P) % P
    decoded, is_usable = edwards.decode.evaluate(P, _string(y))
    if not is_usable:
        raise InputError(
            "--pin-peer: this point is on the twist or of small order, so it is nobody's X25519 key"
        )
    eighth = ladder_multiple.evaluate(P, _string(pow(8, -1, L)), decoded)
    return tuple(_double(_double(_double(eighth))))
