"""The inputs that are tried on μKummer's entries and C functions, with the model's answers."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from hashlib import shake_128
from typing import NamedTuple

from kummergen.formulas.mukummer.curve import Curve
from kummergen.language import CONTEXT, Blinds, Case, Invocation, Model, Room
from kummergen.language.model import Specification
from kummergen.verify.common import MESSAGE, SHAKE128_RATE, common_invocations, shake128, streamed
from kummergen.verify.mukummer import model, pinned_cases
from kummergen.verify.mukummer.blinded_cases import BLINDED_CASES, blinded_cases, blinds
from kummergen.verify.mukummer.cases import cases_of, model_surface
from kummergen.verify.mukummer.specification import SPECIFICATIONS

RANDOM = bytes(range(32, 64))
SIGNATURES = 3  # verification may take variable time, so its figure is the highest of a few


class Signed(NamedTuple):
    seed: bytes
    public: bytes
    secret: bytes
    signature: bytes


def _secret(label: str) -> bytes:
    return shake_128(label.encode()).digest(32)


@cache
def _signed(number: int) -> Signed:
    seed = _secret(f"seed {number}")
    public, secret = model.keypair(seed)
    return Signed(seed, public, secret, model.sign(MESSAGE, secret))


class Answers(Model):
    hash_block = SHAKE128_RATE

    def __init__(self, curve: Curve, key: bytes | None = None, peer: bytes | None = None) -> None:
        self.curve, self.key, self.peer = curve, key, peer

    def cases(self, entry: str) -> list[Case]:
        if entry == "core_pinned_commitment" and self.key:
            return pinned_cases.key_cases(self.curve, self.key)
        if entry == "core_dh_pinned" and self.peer:
            return pinned_cases.peer_cases(self.curve, self.peer)
        return (blinded_cases if entry in BLINDED_CASES else cases_of)(self.curve, entry)

    def blinds(self, entry: str) -> Blinds | None:
        return blinds(self.curve, entry)

    def specifications(self) -> Mapping[str, Specification]:
        return SPECIFICATIONS

    def invocations(self, functions: Collection[str]) -> Iterator[Invocation]:
        if "dh_shared" in functions:
            yield from self._exchange("dh_shared_blinded" in functions)
        if "sign" in functions:
            seed, public, secret, signature = _signed(0)
            yield Invocation("keypair", (Room(32), Room(96), seed), (public, secret))
            yield Invocation("sign", (Room(48), MESSAGE, len(MESSAGE), secret), (signature,))
            yield Invocation("secret_check", (secret,))
        if "sign_blinded" in functions:
            seed, public, secret, _ = _signed(0)
            yield Invocation(
                "keypair_blinded", (Room(32), Room(96), seed, RANDOM), (public, secret)
            )
            arguments = Room(48), MESSAGE, len(MESSAGE), secret, RANDOM
            yield Invocation("sign_blinded", arguments, (model.sign(MESSAGE, secret, RANDOM),))
        if "verify" in functions:
            for number in range(SIGNATURES):
                yield from _verification(_signed(number))
        if "verify_pinned" in functions:
            yield from pinned_cases.key_invocations()
        if "dh_pinned" in functions and self.peer:
            yield from pinned_cases.peer_invocations(self.curve, self.peer)
        yield from common_invocations(functions)

    def hashing(self, length: int, functions: Collection[str]) -> Invocation | None:
        return shake128(bytes(length)) if "shake128" in functions else None

    def _exchange(self, is_blinded: bool) -> Iterator[Invocation]:
        surface, ours = model_surface(self.curve), _secret("ours")
        public, peer = surface.dh_public(ours), surface.dh_public(_secret("theirs"))
        assert public is not None and peer is not None
        shared = surface.dh_shared(ours, peer)
        assert shared is not None
        yield Invocation("dh_public", (Room(48), ours), (public,))
        yield Invocation("dh_shared", (Room(48), ours, peer), (shared,))
        if is_blinded:
            yield Invocation("dh_public_blinded", (Room(48), ours, RANDOM), (public,))
            yield Invocation("dh_shared_blinded", (Room(48), ours, peer, RANDOM), (shared,))


def _verification(signed: Signed) -> Iterator[Invocation]:
    yield Invocation("verify", (signed.signature, MESSAGE, len(MESSAGE), signed.public))
    start = Invocation("verify_init", (CONTEXT, signed.signature, signed.public))
    end = Invocation("verify_final", (CONTEXT,))
    yield from streamed(start, "verify_update", end, SHAKE128_RATE)
