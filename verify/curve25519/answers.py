"""The model as a scheme needs it: cases by entry, and the calls that `bench` makes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256, sha512

from kummergen.language import CONTEXT, Case, Invocation, Model, Room
from kummergen.language.interface import AT_WORST
from kummergen.language.model import Specification
from kummergen.verify.common import MESSAGE, streamed
from kummergen.verify.curve25519 import cases, model
from kummergen.verify.curve25519.model import BASE, number, string
from kummergen.verify.curve25519.specification import SPECIFICATIONS, WITH_SHORT_SCALARS

BLOCK = 128
TEXT = MESSAGE, len(MESSAGE)


@cache
def _cases(entry: str, key: bytes, peer: bytes) -> tuple[Case, ...]:
    makers: dict[str, Callable[[], Iterable[Case]]] = {
        "core_dh_public": lambda: cases.exchanges(BASE.u),
        "core_dh_shared": cases.shared_values,
        "core_dh_pinned": lambda: cases.exchanges(number(peer)),
        "core_public_key": cases.public_keys,
        "core_commit": cases.nonces,
        "core_response": cases.responses,
        "core_is_reduced": cases.ranges,
        "core_decode": cases.decodings,
        "core_commitment": cases.commitments,
        "core_shorten": cases.shortenings,
        "core_short_equation": cases.short_equations,
        "core_pinned_key": lambda: [Case("nothing", (), (number(key),))],
        "core_pinned_commitment": lambda: cases.commitments(model.decode_key(number(key))),
        "core_sha512_start": lambda: [Case("nothing", (), (cases.INITIAL_STATE,))],
        "core_sha512_block": cases.blocks,
    }
    return tuple(makers[entry]())


def _secret(label: str) -> bytes:
    return sha256(label.encode()).digest()


def _x25519(secret: bytes, peer: bytes) -> bytes:
    return string(model.x25519(number(secret), number(peer)))


def _hash(message: bytes) -> Invocation:
    digest = sha512(message).digest()
    return Invocation("sha512", (Room(64), message, len(message)), (digest,), None)


def _verification(name: str, signature: bytes, key: bytes, *given: bytes) -> Iterator[Invocation]:
    verdict = model.verify(signature, MESSAGE, key)
    yield Invocation(name, (signature, *TEXT, *given), returns=verdict)
    start = Invocation(f"{name}_init", (CONTEXT, signature, *given))
    end = Invocation("verify_final", (CONTEXT,), returns=verdict)
    yield from streamed(start, "verify_update", end, BLOCK)


def _slowest_verification(signature: bytes, key: bytes) -> Iterator[Invocation]:
    """An R of small order is found out last, and then the plain equation is needed."""
    signature = string(model.NEUTRAL.encoding) + signature[32:]
    for call in _verification("verify", signature, key, key):
        is_slow = call.function in ("verify", "verify_final")
        yield replace(call, label=AT_WORST) if is_slow else replace(call, measures="nothing")


@dataclass(frozen=True)
class StandardAnswers(Model):
    key: bytes  # these two are empty unless they are pinned
    peer: bytes
    is_short: bool = False  # the profile has `short_scalars`
    hash_block = BLOCK

    def cases(self, entry: str) -> Iterable[Case]:
        return _cases(entry, self.key, self.peer)

    def specifications(self) -> Mapping[str, Specification]:
        return {**SPECIFICATIONS, **(WITH_SHORT_SCALARS if self.is_short else {})}

    def invocations(self, functions: Collection[str]) -> Iterator[Invocation]:
        ours, seed, base = _secret("ours"), _secret("seed"), string(BASE.u)
        public = model.public_key(seed)
        signature = model.sign(MESSAGE, seed, public)
        if "dh_shared" in functions:
            peer = _x25519(_secret("theirs"), base)
            yield Invocation("dh_public", (Room(32), ours), (_x25519(ours, base),))
            yield Invocation("dh_shared", (Room(32), ours, peer), (_x25519(ours, peer),))
        if "dh_pinned" in functions:
            yield Invocation("dh_pinned", (Room(32), ours), (_x25519(ours, self.peer),))
        if "sign" in functions:
            yield Invocation("keypair", (Room(32), Room(64), seed), (public, seed + public))
            yield Invocation("sign", (Room(64), *TEXT, seed + public), (signature,))
            yield Invocation("secret_check", (seed + public,))
            signer = model.signer(seed)
            yield Invocation("signer_init", (Room(len(signer)), seed + public), (signer,))
            yield Invocation("signer_sign", (Room(64), *TEXT, signer), (signature,))
        if "verify" in functions:
            yield from _verification("verify", signature, public, public)
            if self.is_short:
                yield from _slowest_verification(signature, public)
        if "verify_pinned" in functions:
            # Only the key's owner has a valid signature, and another's takes the same steps.
            yield from _verification("verify_pinned", signature, self.key)
        if "sha512" in functions:
            yield (whole := _hash(MESSAGE))
            start = Invocation("sha512_init", (CONTEXT,), returns=None)
            end = Invocation("sha512_final", (CONTEXT, Room(64)), whole.outputs, None)
            yield from streamed(start, "sha512_update", end, BLOCK)

    def hashing(self, length: int, functions: Collection[str]) -> Invocation | None:
        return _hash(bytes(length)) if "sha512" in functions else None
