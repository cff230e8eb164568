"""The permutation Keccak-f[1600], in the steps and names of FIPS 202, section 3.

The lane (x, y) is word x + 5y of the state.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from kummergen.language import (
    Aligned,
    Blocks,
    Bytes,
    Index,
    InPlace,
    Table,
    Word,
    Word64,
    fold_blocks,
    formula,
    loop,
)

ROUNDS = 24
POSITIONS = [(x, y) for y in range(5) for x in range(5)]
Lanes = dict[tuple[int, int], Word]


def _offsets() -> dict[tuple[int, int], int]:
    """The rotation of each lane, by Algorithm 2."""
    offsets, (x, y) = {(0, 0): 0}, (1, 0)
    for t in range(24):
        offsets[x, y] = (t + 1) * (t + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


def _rc(t: int) -> int:
    """Bit t of the output of the shift register in Algorithm 5."""
    register = 1
    for _ in range(t % 255):
        register = register << 1 ^ (0x171 if register & 0x80 else 0)
    return register & 1


OFFSETS = _offsets()
ROUND_CONSTANTS = [sum(_rc(j + 7 * i) << 2**j - 1 for j in range(7)) for i in range(ROUNDS)]
RC = Table("keccak", [Word64.of(constant) for constant in ROUND_CONSTANTS])


def theta(a: Lanes) -> Lanes:
    c = [a[x, 0] ^ a[x, 1] ^ a[x, 2] ^ a[x, 3] ^ a[x, 4] for x in range(5)]
    d = [c[(x - 1) % 5] ^ c[(x + 1) % 5].rotate_left(1) for x in range(5)]
    return {(x, y): a[x, y] ^ d[x] for x, y in POSITIONS}


def rho(a: Lanes) -> Lanes:
    return {(x, y): a[x, y].rotate_left(OFFSETS[x, y]) for x, y in POSITIONS}


def pi(a: Lanes) -> Lanes:
    return {(x, y): a[(x + 3 * y) % 5, x] for x, y in POSITIONS}


def chi(a: Lanes) -> Lanes:
    return {(x, y): a[x, y] ^ ~a[(x + 1) % 5, y] & a[(x + 2) % 5, y] for x, y in POSITIONS}


def iota(a: Lanes, index: Index) -> Lanes:
    return a | {(0, 0): a[0, 0] ^ RC[index]}


def keccak_round(lanes: Sequence[Word], index: Index) -> tuple[Word, ...]:
    a = iota(chi(pi(rho(theta(dict(zip(POSITIONS, lanes)))))), index)
    return tuple(a[position] for position in POSITIONS)


@formula
def keccak_permute(state: InPlace[Annotated[Bytes, 200]]) -> Annotated[Bytes, 200]:
    return Bytes.from_words(loop(range(ROUNDS), state.to_words(64), keccak_round))


@formula
def keccak_absorb(
    state: InPlace[Annotated[Bytes, 200]], data: Aligned[Annotated[Blocks, 168]]
) -> Annotated[Bytes, 200]:
    """Step 6 of the sponge in section 4, at the rate of SHAKE128."""

    def step(lanes: tuple[Word, ...], block: Bytes) -> tuple[Word, ...]:
        mixed = [lane ^ word for lane, word in zip(lanes, block.to_words(64))]
        return loop(range(ROUNDS), (*mixed, *lanes[len(mixed) :]), keccak_round)

    return Bytes.from_words(fold_blocks(data, state.to_words(64), step))
