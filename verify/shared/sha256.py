"""The feature `sha256`, with Python's own hashlib and hmac as its model."""

from __future__ import annotations

import hmac
from collections.abc import Collection, Iterable, Iterator, Mapping
from hashlib import sha256
from math import isqrt

from kummergen.formulas.shared.sha256 import BLOCK as BLOCKS_ENTRY
from kummergen.formulas.shared.sha256 import FEATURE, START, parts
from kummergen.language import CONTEXT, Case, Invocation, Model, Room, Scheme
from kummergen.language.model import Script, Specification
from kummergen.language.scheme import Finding, Transform
from kummergen.verify.behaviour.shared import OK, lengths_around, message, pieces
from kummergen.verify.common import MESSAGE, streamed
from kummergen.verify.shared import SharedFeature

BLOCK, LENGTH_AT = 64, 56
INITIAL_STATE = sum(
    isqrt(prime << 64) % 2**32 << 32 * n for n, prime in enumerate((2, 3, 5, 7, 11, 13, 17, 19))
)
KEY, TEXT = bytes(range(100, 132)), (MESSAGE, len(MESSAGE))


def mac(key: bytes, text: bytes) -> bytes:
    return hmac.digest(key, text, "sha256")


def hkdf(size: int, secret: bytes, salt: bytes, info: bytes = b"") -> bytes:
    key, blocks = mac(salt, secret), [b""]
    for number in range(1, -(-size // 32) + 1):
        blocks.append(mac(key, blocks[-1] + info + bytes([number])))
    return b"".join(blocks)[:size]


def _sha256(script: Script) -> None:
    text = message(script, lengths_around(LENGTH_AT, BLOCK + LENGTH_AT, 2 * BLOCK))
    script.call("sha256", text, gives=[sha256(text).digest()])


def _sha256_in_pieces(script: Script) -> None:
    """The longest message takes the count of its blocks into a second byte."""
    text = message(script, (BLOCK + 8, 0, BLOCK, 3 * BLOCK + 8, 257 * BLOCK))
    script.call("sha256_init")
    for piece in pieces(script, text, BLOCK):
        for start in range(0, len(piece) + 1, 12 * BLOCK):
            script.call("sha256_update", piece[start : start + 12 * BLOCK])
    script.call("sha256_final", gives=[sha256(text).digest()], wipes=True)


def _key(script: Script) -> bytes:
    return script.string(script.choose("a key of length", (32, 0, BLOCK, BLOCK + 1, 300)))


def _hmac(script: Script) -> None:
    key, text = _key(script), message(script, (32, 0, LENGTH_AT, 2 * BLOCK + 1))
    script.call("hmac_sha256", text, key, gives=[mac(key, text)])


def _hmac_in_pieces(script: Script) -> None:
    key, text = _key(script), script.string(BLOCK + 8)
    script.call("hmac_sha256_init", key)
    script.call("hmac_sha256_update", text[:5])
    script.call("hmac_sha256_update", text[5:])
    script.call("hmac_sha256_final", gives=[mac(key, text)], wipes=True)


def _hkdf(script: Script) -> None:
    salt, secret = _key(script), script.string(48)
    info = script.string(script.choose("an info of length", (10, 0, 31, 80)))
    size = script.choose("an output of length", (65, 0, 1, 31, 32, 33))
    script.call(
        "hkdf_sha256", secret, salt, info, gives=[hkdf(size, secret, salt, info)], returns=OK
    )


def _in_pieces(name: str, result: bytes, *key: bytes | int) -> Iterator[Invocation]:
    start = Invocation(f"{name}_init", (CONTEXT, *key), returns=None)
    end = Invocation(f"{name}_final", (CONTEXT, Room(32)), (result,), None)
    return streamed(start, f"{name}_update", end, BLOCK)


def _hash(text: bytes) -> Invocation:
    return Invocation("sha256", (Room(32), text, len(text)), (sha256(text).digest(),), None)


class Sha256Answers(Model):
    def cases(self, entry: str) -> Iterator[Case]:
        if entry == START:
            yield Case("nothing", (), (INITIAL_STATE,))
            return
        yield Case("no blocks", (INITIAL_STATE, b""), (INITIAL_STATE,))
        for text in (b"", b"\xff" * 55, bytes(range(119))):
            padded = text + b"\x80" + bytes((55 - len(text)) % BLOCK)
            padded += (8 * len(text)).to_bytes(8, "big")
            digest = sha256(text).digest()
            state = int.from_bytes(bytes(digest[n ^ 3] for n in range(32)), "little")
            yield Case(f"a message of {len(text)} bytes", (INITIAL_STATE, padded), (state,))

    def specifications(self) -> Mapping[str, Specification]:
        return {
            "sha256": _sha256,
            "sha256_init": _sha256_in_pieces,
            "hmac_sha256": _hmac,
            "hmac_sha256_init": _hmac_in_pieces,
            "hkdf_sha256": _hkdf,
        }

    def invocations(self, functions: Collection[str]) -> Iterator[Invocation]:
        if "sha256" in functions:
            yield _hash(MESSAGE)
            yield from _in_pieces("sha256", sha256(MESSAGE).digest())
            yield Invocation("hmac_sha256", (Room(32), *TEXT, KEY, 32), (mac(KEY, MESSAGE),), None)
            yield from _in_pieces("hmac_sha256", mac(KEY, MESSAGE), KEY, 32)
            derived = hkdf(32, MESSAGE, KEY, b"info")
            yield Invocation("hkdf_sha256", (Room(32), 32, *TEXT, KEY, 32, b"info", 4), (derived,))

    def bulk_calls(self, length: int, functions: Collection[str]) -> Iterator[Invocation]:
        if "sha256" in functions:
            yield _hash(bytes(length))


def _is_the_standard(built: Scheme, transform: Transform) -> Iterable[Finding]:
    from kummergen.verify.symbolic import hashes

    (graph,) = (graph for graph in built.graphs if graph.name == BLOCKS_ENTRY)
    hashes.prove_hash(graph.name, graph, hashes.sha2, bits=32)
    return [hashes.prove_hash(graph.name, transform(graph), hashes.sha2, bits=32)]


SHA256 = SharedFeature(FEATURE, parts, Sha256Answers(), (_is_the_standard,))
