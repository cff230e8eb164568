"""The model as a scheme needs it: cases by entry, and the calls that `bench` makes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from hashlib import sha256

from kummergen.language import CONTEXT, Case, Invocation, Model, Room
from kummergen.language.model import Specification
from kummergen.verify.common import MESSAGE, streamed
from kummergen.verify.p256 import cases, model
from kummergen.verify.p256.model import Point, multiple, number, string
from kummergen.verify.p256.specification import SPECIFICATIONS

BLOCK = 64
TEXT, DIGEST = (MESSAGE, len(MESSAGE)), sha256(MESSAGE).digest()


@cache
def _cases(entry: str, key: bytes, peer: bytes) -> tuple[Case, ...]:
    makers: dict[str, Callable[[], Iterable[Case]]] = {
        "core_secret": cases.seeds,
        "core_public_key": cases.public_keys,
        "core_dh_shared": cases.shared_values,
        "core_dh_pinned": lambda: cases.exchanges(model.pair(peer)),
        "core_decompress": cases.decompressions,
        "core_reduce": cases.digests,
        "core_zero_key": cases.zero_keys,
        "core_sign": cases.signatures,
        "core_is_key": cases.keys,
        "core_is_signature": cases.ranges,
        "core_verify": cases.verifications,
        "core_verify_pinned": lambda: cases.verifications(model.pair(key)),
    }
    return tuple(makers[entry]())


def _secret(label: str) -> int:
    return number(sha256(label.encode()).digest())


def _verification(name: str, sig: bytes, key: Point, *given: bytes) -> Iterator[Invocation]:
    verdict = model.verify(*model.pair(sig), number(DIGEST), key)
    yield Invocation(name, (sig, *TEXT, *given), returns=verdict)
    yield Invocation(f"{name}_digest", (sig, DIGEST, *given), returns=verdict)
    start = Invocation(f"{name}_init", (CONTEXT, sig, *given))
    end = Invocation("verify_final", (CONTEXT,), returns=verdict)
    yield from streamed(start, "verify_update", end, BLOCK)


@dataclass(frozen=True)
class P256Answers(Model):
    key: bytes  # these two are empty unless they are pinned
    peer: bytes

    def cases(self, entry: str) -> Iterable[Case]:
        return _cases(entry, self.key, self.peer)

    def specifications(self) -> Mapping[str, Specification]:
        return SPECIFICATIONS

    def invocations(self, functions: Collection[str]) -> Iterator[Invocation]:
        return (call for call in self._invocations(functions) if call.function in functions)

    def _invocations(self, functions: Collection[str]) -> Iterator[Invocation]:
        ours, signer, peer = _secret("ours"), _secret("seed"), multiple(_secret("theirs"))
        secret, seed, key = string(ours), string(signer), multiple(signer)
        yield Invocation("keypair", (Room(64), Room(32), seed), (string(*key), seed))
        yield Invocation("dh_public", (Room(64), secret), (string(*multiple(ours)),))
        shared = string(multiple(ours, peer)[0])
        yield Invocation("dh_shared", (Room(32), secret, string(*peer)), (shared,))
        if "dh_pinned" in functions:
            shared = string(multiple(ours, model.pair(self.peer))[0])
            yield Invocation("dh_pinned", (Room(32), secret), (shared,))
        compressed = bytes([2 + key[1] % 2]) + string(key[0])
        yield Invocation("decompress", (Room(64), compressed), (string(*key),))
        r, s = model.sign(number(DIGEST), signer)
        sig, der = string(r, s), model.to_der(r, s)
        yield Invocation("sign", (Room(64), *TEXT, seed), (sig,))
        yield Invocation("sign_digest", (Room(64), DIGEST, seed), (sig,))
        if "verify" in functions:
            yield from _verification("verify", sig, key, string(*key))
        if "verify_pinned" in functions:
            # Only the key's owner has a valid signature, and another's takes the same steps.
            yield from _verification("verify_pinned", sig, model.pair(self.key))
        yield Invocation("signature_from_der", (Room(64), der, len(der)), (sig,))
