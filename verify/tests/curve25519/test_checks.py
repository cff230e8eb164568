"""The scheme's own checks hold, and see mistakes."""

from dataclasses import replace

import pytest
from builds import each_profile
from commands import output
from standards import PINNED

from kummergen import CheckError
from kummergen.driver.profiles import load_profile
from kummergen.formulas.curve25519 import fixed
from kummergen.formulas.curve25519.signatures import Ed25519
from kummergen.language import Options, Part, Scheme, TableShape
from kummergen.passes.entry import as_entry
from kummergen.verify.curve25519.entries import PROOFS, prove_entries
from kummergen.verify.curve25519.model import BASE, P
from kummergen.verify.curve25519.scheme import checked_scheme, standards
from kummergen.verify.schemes import check_formulas, try_entries


def options(profile):
    keys = PINNED["pin_key"].key, PINNED["pin_peer"].key
    return Options(load_profile("cortex-m0", profile, "curve25519"), None, *keys)


@pytest.mark.slow
@each_profile
def test_every_entry_is_proved_and_agrees_with_the_model(profile):
    scheme = checked_scheme(options(profile)).choosing(None)
    findings = check_formulas(scheme, lambda graph: graph)
    assert all(finding.method.startswith("proved") for finding in findings)
    entries = set(PROOFS) - (
        {"core_shorten", "core_short_equation"} if profile != "fast" else set()
    )
    assert {finding.formula for finding in findings} >= entries
    tried = try_entries(scheme.model, [as_entry(graph) for graph in scheme.graphs])
    assert {finding.formula for finding in tried} == entries


@pytest.mark.slow
def test_the_tables_of_another_point_are_refused():
    other = BASE.times(2)
    wrong = Ed25519(fixed.FixedPoint("base", (other.x, 1, other.y, 1), TableShape(3, 1)))
    formulas = replace(standards(options("small")), ed25519=wrong)
    with pytest.raises(CheckError, match=r"core_commit: .* an entry of a table is not known"):
        prove_entries(formulas, Scheme(P, (Part(entries=(wrong.core_commit,)),)), None)


@pytest.mark.parametrize(
    ("given", "public"), [((4, 1), (4, 1)), ((4, 16), (7, 2)), ((8, 64), (8, 64)), ((2, 3), (3, 1))]
)
def test_a_pinned_keys_table_is_no_larger_than_the_profiles(given, public):
    assert fixed.public_shape(TableShape(*given).entries) == TableShape(*public)


@pytest.mark.exhaustive
def test_no_mutant_of_the_formulas_escapes():
    totals = output("mutants", "--in=formulas", "--scheme=curve25519", "--sample=6").split()[-7:]
    assert totals[:2] == ["all", "6"] and totals[-1] == "0"
