"""Powers with constant exponents, as addition chains, or as loops where flash counts."""

from __future__ import annotations

import re
from functools import cache, reduce
from itertools import pairwise
from math import isqrt, log

from kummergen.ir.graph import Graph
from kummergen.ir.ops import Invert, Power
from kummergen.language.control import ladder, repeat, select
from kummergen.language.decorator import Formula
from kummergen.language.values import Bit, Bytes, Fe

LONG_RUN = 8  # of leading ones, from which they get a chain of their own
FIVEFOLD = 5  # a run whose length is a power of this is a few like loops
MANY_ONES = 12  # from which a table of odd powers pays
LONGEST_PLAIN_RUN = 128  # of ones, that a loop takes one at a time
SQUARES_A_TURN = 3  # within a block, since an interpreter is slow to end a loop's turn
MOST_RUNS = 4  # of ones, beyond which a loop over the exponent's bits is shorter


def square_times(x: Fe, count: int) -> Fe:
    if count > 3:
        return repeat(count - 1, x * x, lambda y: y * y)
    for _ in range(count):
        x = x * x
    return x


def star_chain(target: int) -> tuple[int, ...]:
    """Returns a chain from 1 in which each term adds an earlier one to the
    last (Knuth's power tree)."""
    chains: dict[int, tuple[int, ...]] = {1: (1,)}
    level = [1]
    while target not in chains:
        following = []
        for last in level:
            for term in (last + earlier for earlier in chains[last]):
                if term <= target and term not in chains:
                    chains[term] = (*chains[last], term)
                    following.append(term)
        level = following
    return chains[target]


def _lengthened(run: Fe, width: int) -> Fe:
    """Takes x to the power of `width` ones, and gives it for FIVEFOLD times as many."""
    return repeat(FIVEFOLD - 1, run, lambda y: repeat(width, y, lambda z: z * z) * run)


@cache
def _run_of_ones(length: int, spares_flash: bool) -> Formula[[Fe], Fe]:
    """Returns the routine for x^(2^length - 1), which inverses and roots often share."""

    def ones(x: Fe) -> Fe:
        widths = [FIVEFOLD**n for n in range(round(log(length, FIVEFOLD)))]
        if spares_flash and FIVEFOLD * widths[-1] == length:  # a loop costs one product more
            return reduce(_lengthened, widths, x)
        chain, runs = star_chain(length), {1: x}
        for last, term in pairwise(chain):
            runs[term] = square_times(runs[last], term - last) * runs[term - last]
        return runs[length]

    return Formula(ones, False, f"power_{length}_ones", Power(2**length - 1))


def _power(x: Fe, exponent: int, spares_flash: bool) -> Fe:
    digits = f"{exponent:b}"
    run = len(digits) - len(digits.lstrip("1"))
    run = run if run >= LONG_RUN else 1
    result, tail = _run_of_ones(run, spares_flash)(x) if run > 1 else x, digits[run:]
    odd = {1: x}
    if tail.count("1") >= MANY_ONES:
        square = x * x
        for small in (3, 5, 7):
            odd[small] = odd[small - 2] * square
    for window in re.findall("0*1[01]?1|0*1|0+" if len(odd) > 1 else "0*1|0+", tail):
        result = square_times(result, len(window))
        if "1" in window:
            result = result * odd[int(window, 2)]
    return result


@cache
def power_graph(prime: int, exponent: int, spares_flash: bool = False) -> Graph:
    """Returns x^exponent, for an exponent above 2."""
    if exponent.bit_length() >= LONG_RUN and exponent & exponent + 1 == 0:
        return _run_of_ones(exponent.bit_length(), spares_flash).trace(prime)

    def power(x: Fe) -> Fe:
        return _power(x, exponent, spares_flash)

    if exponent == prime - 2:
        return Formula(power, False, "invert", Invert()).trace(prime)
    if exponent.bit_length() < LONG_RUN:
        return Formula(power, True).trace(prime)
    return Formula(power, False, f"power_{exponent.bit_length()}_bits", Power(exponent)).trace(
        prime
    )


def _append_runs(y: Fe, x: Fe, width: int, count: int) -> Fe:
    """Appends `count` runs of `width` ones to y's exponent, given x to the power of one run."""
    turns, rest = divmod(width - 1, SQUARES_A_TURN)

    def append(y: Fe) -> Fe:
        if turns > 1:
            begun = square_times(y, rest + 1)
            return repeat(turns, begun, lambda z: square_times(z, SQUARES_A_TURN)) * x
        return square_times(y, width) * x

    return append(y) if count == 1 else repeat(count, y, append)


@cache
def _looped_ones(length: int) -> Formula[[Fe], Fe]:
    """Returns x^(2^length - 1). A long run goes in blocks, which saves most of its products."""

    def ones(x: Fe) -> Fe:
        width = isqrt(length) if length > LONGEST_PLAIN_RUN else 1
        width = max(n for n in range(1, width + 1) if length % n == 0)
        block = _append_runs(x, x, 1, width - 1)
        return _append_runs(block, block, width, length // width - 1)

    return Formula(ones, None, f"power_{length}_ones")


@cache
def looped_power_graph(prime: int, exponent: int) -> Graph:
    """Returns x^exponent in the fewest operations, for up to twice the products of a chain."""
    first, *runs = re.findall("1+|0+", f"{exponent:b}")

    def power(x: Fe) -> Fe:
        def step(y: Fe, bit: Bit) -> Fe:
            square = y * y
            return select(bit, square * x, square)

        if len(runs) >= 2 * MOST_RUNS:
            return ladder(Bytes.of_number(exponent), x, step, high=exponent.bit_length() - 2)
        y = _looped_ones(len(first))(x)
        for run in runs:
            y = _append_runs(y, x, 1, len(run)) if "1" in run else square_times(y, len(run))
        return y

    if exponent.bit_length() < LONG_RUN:
        return power_graph(prime, exponent)
    name = "invert" if exponent == prime - 2 else f"power_{exponent.bit_length()}_bits"
    return Formula(power, False, name, Power(exponent)).trace(prime)
