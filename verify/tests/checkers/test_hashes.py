"""The second transcriptions of the hashes are the standards', and catch a wrong formula."""

import hashlib
import struct

import pytest
from builds import built
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from kummergen import SHA512_INITIAL_STATE, CheckError, Formula
from kummergen.formulas.curve25519.hashing import core_sha512_block
from kummergen.formulas.hashes import chacha20 as chacha20_formula
from kummergen.formulas.hashes import keccak as keccak_formula
from kummergen.formulas.hashes import sha2 as sha2_formula
from kummergen.ir.graph import NO_PRIME, Loop
from kummergen.verify.shared.sha256 import INITIAL_STATE
from kummergen.verify.symbolic.hashes import Terms, absorb, chacha20, keccak, prove_hash, sha2


def test_the_transcriptions_agree_with_hashlib():
    state, output = (0x1F, *[0] * 19, 1 << 63, 0, 0, 0, 0), b""
    for _ in range(2):
        state = keccak(Terms(), state)
        output += struct.pack("<21Q", *state[:21])
    assert output == hashlib.shake_128().digest(len(output))
    state = sha2(Terms(), struct.unpack("<8Q", SHA512_INITIAL_STATE), (0x80, *[0] * 15))
    assert struct.pack(">8Q", *state) == hashlib.sha512().digest()
    start = struct.unpack("<8I", INITIAL_STATE.to_bytes(32, "little"))
    state = sha2(Terms(32), start, (0x80, *[0] * 15))
    assert struct.pack(">8I", *state) == hashlib.sha256().digest()


def test_the_transcription_of_chacha20_agrees_with_openssl():
    given = bytes(range(48))
    stream = Cipher(algorithms.ChaCha20(given[:32], given[32:]), None).encryptor().update(bytes(64))
    lanes = chacha20(Terms(32), (*struct.unpack("<12I", given), 2**32 - 1), (0,) * 16)
    assert struct.pack("<16I", *lanes[13:]) == stream


def test_a_wrong_formula_on_32_bit_words_is_not_proved(monkeypatch):
    monkeypatch.setattr(sha2_formula, "sigma", sha2_formula.big_sigma)
    monkeypatch.setattr(chacha20_formula, "ROUNDS", 18)
    for entry, standard in (
        (Formula(sha2_formula.core_sha256_blocks.function), sha2),
        (chacha20_formula.ChaCha20(is_compact=True).core_chacha20, chacha20),
    ):
        with pytest.raises(CheckError, match="not shown"):
            prove_hash(entry.name, entry.trace(NO_PRIME), standard, bits=32)


@pytest.mark.parametrize(
    ("entry", "standard", "module", "name", "mistake"),
    [
        (keccak_formula.keccak_permute, keccak, keccak_formula, "ROUNDS", 23),
        (keccak_formula.keccak_absorb, absorb, keccak_formula, "ROUNDS", 23),
        (core_sha512_block, sha2, sha2_formula, "sigma", sha2_formula.big_sigma),
    ],
)
def test_only_the_right_formula_is_proved(entry, standard, module, name, mistake, monkeypatch):
    assert "proved" in prove_hash(entry.name, entry.trace(NO_PRIME), standard).method
    monkeypatch.setattr(module, name, mistake)
    with pytest.raises(CheckError, match="not shown"):
        prove_hash(entry.name, Formula(entry.function).trace(NO_PRIME), standard)


def test_a_permutation_that_a_hook_splits_is_proved():
    build = built("cortex-m4", features=("hash",), hook_name="feed", hook_every=10_000)
    (entry,) = build.programs[0].entries
    assert any(isinstance(node.op, Loop) for node in entry.nodes)
    assert "proved" in prove_hash(entry.name, entry, keccak).method
