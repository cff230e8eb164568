"""The verification of the profile `fast`, which shares its inversions."""

from itertools import product

import pytest
from edits import edit_source

from kummergen import CheckError
from kummergen.driver.profiles import load_profile
from kummergen.formulas.genus2.compression import WrappingDecompression
from kummergen.formulas.genus2.kummer import Kummer
from kummergen.formulas.genus2.shifted import ShiftedCurve
from kummergen.formulas.mukummer import scheme as declaration
from kummergen.formulas.mukummer.signatures import Signatures
from kummergen.language import Options
from kummergen.verify.genus2.compression import prove_wrapping
from kummergen.verify.genus2.gaudry_schost import GENERATOR, N, P, compress
from kummergen.verify.mukummer.entries import prove_entries


def fast(target="avr"):
    return declaration.protocols(Options(load_profile(target, "fast")))


@pytest.mark.parametrize("target", ["avr", "cortex-m4"])
def test_small_scalars_and_keys(target):
    """Just the structural cases are refused, and the key is never blamed for them."""
    commitment = fast(target).signatures.core_commitment
    for d, s, h in product((1, -1, 2), (0, 1, 2, N - 2), (0, 1, 2)):
        args = s.to_bytes(32, "little"), h.to_bytes(16, "little"), compress(d * GENERATOR)
        found, is_valid, is_usable = commitment.evaluate(P, *args)
        assert is_usable
        assert is_valid == (h > 1 and s not in (0, h * d % N, -h * d % N))
        if is_valid:
            assert found == compress(((s + h * d + 9) % N - 9) * GENERATOR)


def prove_the_key(formulas):
    return list(prove_wrapping(formulas.signatures.decompression))


def prove_the_entry(formulas):
    return prove_entries(formulas, declaration.scheme(formulas).choosing(["verify"]), None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("owner", "name", "old", "new", "prove"),
    [
        (WrappingDecompression, "lift_wrapped", "top - k0", "top + k0", prove_the_key),
        (WrappingDecompression, "lift_wrapped", "no_w | no_s", "no_s", prove_the_key),
        (WrappingDecompression, "root_and_inverses", "z * z * product", "z * z", prove_the_key),
        (Signatures, "_quick_commitment", "sum_if(s.bit(0)", "sum_if(s.bit(1)", prove_the_entry),
        (Signatures, "_quick_commitment", "bad_key | no_sum", "bad_key", prove_the_entry),
        (ShiftedCurve, "running", "P.z * P.z", "P.z", prove_the_entry),
        (Kummer, "ladder_run", "RUN - 1", "RUN - 2", prove_the_entry),
    ],
)
def test_a_mistake_is_refuted(monkeypatch, owner, name, old, new, prove):
    monkeypatch.setattr(declaration, "_protocols", declaration._protocols.__wrapped__)
    edit_source(monkeypatch, owner, name, old, new)
    with pytest.raises(CheckError):
        prove(fast())
