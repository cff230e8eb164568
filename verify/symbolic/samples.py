"""Comparisons with the integer model, for what is too large to multiply out."""

from __future__ import annotations

from functools import cache, partial
from random import Random

from kummergen.formulas.comb import FixedBase
from kummergen.formulas.curve import ELEMENT, Curve
from kummergen.ir.evaluate import evaluate
from kummergen.ir.graph import Graph
from kummergen.verify.model import Surface
from kummergen.verify.model import jacobian as cantor
from kummergen.verify.model.polynomials import P as PRIME
from kummergen.verify.symbolic.algebra import Algebra, proportional
from kummergen.verify.symbolic.claims import Claim
from kummergen.verify.symbolic.definitions import Theta

PAIRS = 2
# The Jacobian has degree at most 20 in Mumford's coordinates, so a nonzero polynomial of degree
# d in two points vanishes at a share of at most 40d/p of the pairs.
SAMPLED = (
    f"tested at {PAIRS} seeded random pairs of points against Cantor's algorithm: a wrong formula "
    "of degree below 2^16 passes a random pair with probability below 2^-100"
)
KNOWN_ANSWER = "tested on one seeded input against the integer model: no error bound"


def _random_point(random: Random) -> cantor.Divisor:
    while (point := cantor.decompress(random.randbytes(32))) is None:
        pass
    return point


def group_law_claim() -> Claim:
    def holds() -> bool:
        algebra, random = Algebra(PRIME, 0), Random(0)
        theta, invariants = Theta(algebra, cantor.THETA), (cantor.LAMBDA, cantor.MU, cantor.NU)
        for _ in range(PAIRS):
            P, Q = _random_point(random), _random_point(random)
            kP, kQ, total, difference = (
                theta.project(list(map(algebra.of, X.coordinates())), *invariants)
                for X in (P, Q, P + Q, P + -Q)
            )
            if not proportional(total, theta.xadd(kP, kQ, difference)):
                return False
        return True

    return Claim("xadd", "follows the Jacobian's addition through project", SAMPLED, holds)


def table_claim(fixed_base: FixedBase) -> Claim:
    def holds() -> bool:
        comb, k = fixed_base.comb, cantor.over(-cantor.CURVE[4], 5)
        powers = [cantor.Divisor.of(*fixed_base.curve.jacobian_generator)]
        while len(powers) <= comb.bits:
            powers.append(powers[-1] + powers[-1])
        for table, entries in enumerate(fixed_base.tables):
            multiple, point = 0, cantor.Divisor()
            for entry in (n ^ n >> 1 for n in range(comb.entries)):  # neighbours differ by 2^i
                while gap := comb.multiple(table, entry) - multiple:
                    lowest = gap & -gap
                    sign = -1 if gap & 2 * lowest else 1  # whichever clears more bits
                    power = powers[lowest.bit_length() - 1]
                    point += power if sign > 0 else -power
                    multiple += sign * lowest
                q, r, s, t = point.coordinates()
                shifted = (q + 2 * k, r + k * (q + k), s, t + k * s)
                if entries[entry] != tuple(x % PRIME for x in shifted):
                    return False
        return True

    method = "proved: every entry recomputed with Cantor's algorithm"
    return Claim("comb table", "each entry is its multiple of the generator", method, holds)


def _number(string: bytes | None) -> int | None:
    return None if string is None else int.from_bytes(string, "little")


@cache
def _answers(curve: Curve, name: str) -> tuple[list[int], int | None]:
    """An entry's arguments, and its first result."""
    order, random = curve.order, Random(name)
    k, h, d = random.randrange(order), random.getrandbits(128), random.randrange(order)
    generator = b"".join(x.to_bytes(ELEMENT, "little") for x in curve.generator)
    surface = Surface(
        curve.prime, curve.surface.theta, order, generator, curve.cofactor, curve.twist_cofactor
    )
    if name.startswith("core_dh_"):
        args = [k, int.from_bytes(generator, "little")] if name == "core_dh_shared" else [k]
        return args, _number(surface.dh_public(k.to_bytes(32, "little")))
    G = cantor.Divisor.of(*curve.jacobian_generator)
    if name == "core_base":
        return [k], _number(cantor.compress(k * G))
    if name == "core_commitment":
        Q = _random_point(random)
        return [k, h, _number(cantor.compress(Q)) or 0], _number(cantor.compress(k * G + h * Q))
    return {
        "core_key_scalar": ([k << 6], 16 * (k << 6) % order),
        "core_nonce": ([k << 256 | d], (k << 256 | d) % order),
        "core_response": ([k, h, d], (k - h * d) % order),
    }[name]


def _entry_agrees(curve: Curve, entry: Graph) -> bool:
    args, wanted = _answers(curve, entry.name)
    result, *flags = evaluate(entry, *args)
    return all(flags) and result == wanted


def entry_claim(curve: Curve, entry: Graph) -> Claim:
    holds = partial(_entry_agrees, curve, entry)
    return Claim(entry.name, "agrees with the scheme", KNOWN_ANSWER, holds)
