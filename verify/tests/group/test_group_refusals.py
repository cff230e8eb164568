"""Whether `group` refuses a chosen point says nothing about the scalar."""

from itertools import product
from random import Random

import pytest
from edits import edit_source

from kummergen.formulas.genus2.gaudry_schost import SURFACE
from kummergen.formulas.genus2.kummer import Kummer
from kummergen.formulas.group import FAMILY
from kummergen.formulas.group.curve_file import load_curve
from kummergen.formulas.group.laddered import LadderedGroup
from kummergen.formulas.group.scheme import TABLED
from kummergen.formulas.group.tabled import Glv4, TabledGroup
from kummergen.language import Bytes32, Table, TableShape, formula
from kummergen.verify.group.answers import plain_group
from kummergen.verify.group.model import encode

MARKS = {"glv-fkt-127": (), "generic-127": pytest.mark.slow, "glv2-fkt-128": pytest.mark.slow}
each_tabled_curve = pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=MARKS.get(name, pytest.mark.exhaustive))
        for name in FAMILY.curves
        if name != "gaudry-schost"
    ],
)


def tabled(name, table=None):
    curve = load_curve(name)
    return TABLED[curve.method](curve, table)


def string(k):
    return k.to_bytes(32, "little")


def call(group, *terms):
    """Gives the sum of each scalar times its divisor, or None for a refusal."""
    entry = (group.core_group_mul, group.core_group_mul2)[len(terms) - 1]
    arguments = [x for k, P in terms for x in (string(k), encode(*P.coordinates()))]
    out, ok = entry.evaluate(group.curve.prime, *arguments)
    return out if ok else None


def is_right(group, *terms):
    wanted = plain_group(group.curve).combination(
        *((k, encode(*P.coordinates())) for k, P in terms)
    )
    return call(group, *terms) == wanted


def linear_point(curve):
    """Gives a point of the generator's order on which the group law fails."""
    model, random = plain_group(curve), Random(0)
    while curve.order * (R := model.curve_point(random)) != model.divisor():
        pass
    return R


def running_multiples(group, k):
    """Gives the multiples of P, up to sign, that a sum without an offset passes through."""

    @formula
    def digits(k: Bytes32):
        terms = group.terms(group._odd_share(k)[0], Table("unused", [(1, 1, 1, 1)] * 8))
        return [[each[i].entry for each, _ in terms] for i in range(terms[0][0].count)]

    eigenvalue, is_glv4 = getattr(group, "eigenvalue", 1), isinstance(group, Glv4)
    a, found = 0, []
    for row in reversed(digits.evaluate(group.curve.prime, string(k))):
        a *= 2 if is_glv4 else 16
        for part, (byte,) in enumerate(row):
            images = sum((byte >> i & 1) * eigenvalue ** (i + 1) for i in range(3))
            entry = 1 + images if is_glv4 else (2 * (byte & 7) + 1) * eigenvalue**part
            a += -entry if byte & 0x80 else entry
        found.append(a % group.curve.order)
    return found


def guesses(group, k):
    """Gives [1/a]R for right guesses a: early, halfway and just before the end."""
    R, multiples = linear_point(group.curve), running_multiples(group, k)
    return [pow(multiples[at], -1, group.curve.order) * R for at in (4, len(multiples) // 2, -2)]


@each_tabled_curve
def test_a_right_guess_of_the_leading_digits_is_answered(name, monkeypatch):
    group, k = tabled(name), Random(name).getrandbits(256)
    points = guesses(group, k)
    assert all(is_right(group, (k, P)) for P in points)
    assert is_right(group, (k, points[0]), (k, points[0] + points[0]))
    edit_source(monkeypatch, TabledGroup, "_sum", "multiple(law,", "multiple(self.points.law,")
    assert call(tabled(name), (k, points[1])) is None, "the attack should work without the offset"


@each_tabled_curve
def test_the_last_steps_refuse_only_a_result_without_a_form(name):
    group, k = tabled(name), Random(name).getrandbits(256)
    curve, R = group.curve, linear_point(group.curve)
    P = pow(k, -1, curve.order) * R
    assert call(group, (k, P)) is None
    assert call(group, (k, P + P)) == encode(*(R + R).coordinates())  # R, then the cofactor


@each_tabled_curve
def test_short_scalars_and_related_points_are_answered(name):
    group = tabled(name)
    curve, model = group.curve, plain_group(group.curve)
    G, P = model.divisor.of(*curve.generator), model.random_point(Random(1))
    largest = min(curve.order, 1 << 256) - 1  # one order is longer than a scalar
    for k in (1, 2, largest, curve.order // 2, 1 << 200):
        assert is_right(group, (k, G)), k
    for terms in (((3, P), (3, P)), ((2, P), (1, -P)), ((0, G), (1, P)), ((1, G), (5, -(G + G)))):
        assert is_right(group, *terms)


def test_the_ladder_does_not_show_the_parities():
    curve = load_curve("gaudry-schost")
    group, model, random = (
        LadderedGroup(curve, None, Kummer(SURFACE, compact=True)),
        plain_group(curve),
        Random(2),
    )
    P, R, k = model.random_point(random), model.curve_point(random), random.getrandbits(240) * 2
    for Q in (R + -P, R + P):
        verdicts = {call(group, (k + i, P), (3 * k + j, Q)) is None for i, j in ((0, 0), (0, 1))}
        assert len(verdicts) == 1


def test_a_comb_that_would_meet_itself_refuses_only_zero():
    group = tabled("generic-128", TableShape(teeth=4, tables=2))
    curve, comb = group.curve, group.fixed_base.terms[0].comb
    G = plain_group(curve).divisor.of(*curve.generator)
    twice_an_entry = (2 * comb.multiple(0, n) + i for n, i in product((0, 7), (-1, 0)))
    for k in (0, 1, 2, 2**256 - 1, *twice_an_entry):
        out, ok = group.core_group_base.evaluate(curve.prime, string(k))
        assert (out == encode(*(k * G).coordinates()) and ok) if k else not ok
