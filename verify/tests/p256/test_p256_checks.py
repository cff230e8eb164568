"""The scheme's own checks hold, and see mistakes."""

from itertools import product

import pytest
from builds import built
from commands import output
from edits import edit_source
from p256_builds import PINNED

from kummergen import CheckError, InputError
from kummergen.driver.profiles import load_profile
from kummergen.driver.request import Pin
from kummergen.formulas.p256 import identities, multiples, projective, scalars
from kummergen.formulas.p256.entries import BASE
from kummergen.language import Comb, Options, TableShape, identity
from kummergen.verify.composition.exceptions import never_vanishes
from kummergen.verify.composition.numbers import Numbers
from kummergen.verify.p256 import cases, model
from kummergen.verify.p256.division import prove_division
from kummergen.verify.p256.entries import PROOFS
from kummergen.verify.p256.model import N, P
from kummergen.verify.p256.multiples import JACOBIAN, _Multiplication, prove_comb, prove_windows
from kummergen.verify.p256.scheme import checked_scheme
from kummergen.verify.schemes import check_formulas, try_entries
from kummergen.verify.symbolic.identities import check_identities


def pinned_scheme(profile):
    keys = PINNED["pin_key"].key, PINNED["pin_peer"].key
    return checked_scheme(Options(load_profile("cortex-m0", profile, "p256"), None, *keys))


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["tiny", "small", "fast"])
def test_every_entry_is_proved(profile):
    findings = check_formulas(pinned_scheme(profile).choosing(None), lambda graph: graph)
    assert all(finding.method.startswith("proved") for finding in findings)
    assert {finding.formula for finding in findings} >= set(PROOFS)


@pytest.mark.slow
def test_every_compiled_entry_agrees_with_the_model():
    made = built("c", "fast", **PINNED)
    tried = try_entries(made.scheme.model, made.programs[0].entries)
    assert {finding.formula for finding in tried} >= set(PROOFS)


def prove_shape(teeth, tables, point=BASE):
    fixed = multiples.FixedPoint("base", point, TableShape(teeth, tables))
    return prove_comb(fixed.multiple.trace(P), model.BASE, fixed.comb)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(2, 1), (3, 1), (2, 5), (3, 43), (2, 64), (5, 2)])
def test_combs_of_any_shape_are_proved(shape):
    assert prove_shape(*shape).method.startswith("proved")


def test_the_tables_of_another_point_are_refused():
    with pytest.raises(CheckError, match="is not known to be one"):
        prove_shape(3, 1, (cases.KEY[0], 2 * cases.KEY[1] % P))


def test_a_last_window_needs_its_complete_addition(monkeypatch):
    """For the scalars 2 and n - 2 it adds a point to itself."""
    graph = multiples.windowed(4).multiple.trace(P)
    assert prove_windows(graph).method.startswith("proved")

    def quick_add(proof, *terms):
        return proof._finite(proof._chord(*(proof.points.read(JACOBIAN, each) for each in terms)))

    monkeypatch.setattr(_Multiplication, "_complete_add", quick_add)
    with pytest.raises(CheckError, match="complete_add, its points may be equal or opposite"):
        prove_windows.__wrapped__(graph)


def test_a_comb_needs_each_of_its_complete_additions(monkeypatch):
    safe = Comb.covering(256, TableShape(4, 1)).safe_additions(N)
    monkeypatch.setattr(Comb, "safe_additions", lambda *_: safe + 1)
    with pytest.raises(CheckError, match="may be equal or opposite"):
        prove_shape(4, 1)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("gcd_step", "(b, a, v, u)", "(b, a, u, v)", "a is odd, and below b"),
        ("gcd_step", "is_odd & difference", "difference", "a is even"),
        ("gcd_step", "difference(v, n)", "difference(n, v)", "a is odd, and at least b"),
        ("divide", "2 * N.bit_length()", "511", "too few steps"),
        ("divide", "Bytes.of(0, 32)", "Bytes.of(1, 32)", "not given the start"),
        ("divide", "[3]", "[2]", "not the last v"),
    ],
)
def test_a_wrong_binary_gcd_is_not_proved(monkeypatch, name, old, new, cause):
    edit_source(monkeypatch, scalars, name, old, new)
    with pytest.raises(CheckError, match=cause):
        prove_division(scalars.divide, scalars.gcd_step)


@pytest.mark.parametrize("wrong", ["4 * zz", "3 * yy"])
def test_a_wrong_projective_law_is_not_proved(monkeypatch, wrong):
    edit_source(monkeypatch, projective, "projective_add", "3 * zz", wrong)
    monkeypatch.setattr(identities, "projective_add", projective.projective_add)
    chord = identity(of=projective.projective_add, given=identities._both_off_curve)(
        identities.projective_add_is_the_chord._sides.function
    )
    with pytest.raises(CheckError, match="is the chord"):
        check_identities([chord], P, lambda graph: graph)


def test_the_binary_gcd_agrees_with_integers():
    for top, bottom in ((1, 0), (N - 1, 1), (0, 5), (3, N - 1), (N - 2, 2**255), (7, N - 2**200)):
        found = scalars.divide.evaluate(P, *(x.to_bytes(32, "little") for x in (top, bottom, N)))
        assert int.from_bytes(found, "little") == top * pow(bottom, N - 2, N) % N


def test_never_vanishes_is_exact_on_distinct_powers_of_two():
    numbers = Numbers()
    bits, weights = [numbers.fresh(1) for _ in range(3)], (2, -8, 32)
    sums = {sum(w * b for w, b in zip(weights, each)) for each in product((0, 1), repeat=3)}
    for constant in range(-40, 40):
        x = sum(w * bit for w, bit in zip(weights, bits)) + constant
        assert never_vanishes(x, 13) == all((each + constant) % 13 for each in sums)
    assert not never_vanishes(bits[0] * bits[1] + 1, 13)
    assert not never_vanishes(2 * bits[0] + 3 * bits[1] + 4 * bits[2] - 5, 13)


@pytest.mark.parametrize("option", ["pin_key", "pin_peer"])
def test_a_pin_off_the_curve_is_refused(option):
    for point in cases.BAD_KEYS.values():
        with pytest.raises(InputError, match="not on P-256"):
            built("c", scheme="p256", **{option: Pin("bad", model.string(*point))})


@pytest.mark.exhaustive
def test_no_mutant_of_the_formulas_escapes():
    totals = output("mutants", "--in=formulas", "--scheme=p256", "--sample=6").split()[-7:]
    assert totals[:2] == ["all", "6"] and totals[-1] == "0"
