"""Calls of the C functions that schemes share, with their answers."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from hashlib import shake_128

from kummergen.language import CONTEXT, Invocation, Room

MESSAGE = bytes(range(32))
SHAKE128_RATE = 168


def shake128(message: bytes) -> Invocation:
    digest = shake_128(message).digest(32)
    return Invocation("shake128", (Room(32), 32, message, len(message)), (digest,), None)


def streamed(start: Invocation, update: str, end: Invocation, block: int) -> Iterator[Invocation]:
    """Yields the calls that take MESSAGE through a context, for a hash with blocks of this size."""
    # A part that fills a block goes deeper than the one whose cycles count.
    yield start
    yield Invocation(update, (CONTEXT, bytes(block), block), returns=None, measures="stack")
    yield start
    yield Invocation(update, (CONTEXT, MESSAGE, len(MESSAGE)), returns=None)
    yield replace(end, is_repeatable=False)


def common_invocations(functions: Collection[str]) -> Iterator[Invocation]:
    if "shake128" in functions:
        yield shake128(MESSAGE)
        yield Invocation("shake128_init", (CONTEXT,), returns=None)
        yield Invocation("shake128_absorb", (CONTEXT, MESSAGE, len(MESSAGE)), returns=None)
        digest = shake_128(MESSAGE).digest(32)
        yield Invocation("shake128_squeeze", (CONTEXT, Room(32), 32), (digest,), None)
