"""The specifications of runtime/common, and the pieces that schemes build their own from."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import shake_128

from kummergen.language.model import Script, Specification

OK, BAD_KEY, BAD_SIGNATURE, BAD_STATE, MESSAGE_CHANGED = 0, -1, -2, -3, -4
SNAPSHOT = 64  # signing copies a message of up to this length, and reads a longer one twice
RATE = 168  # of SHAKE128
MESSAGE_LENGTHS = (32, 0, 1, SNAPSHOT - 1, SNAPSHOT, SNAPSHOT + 1, 2 * SNAPSHOT, 300)


def shake(size: int, *parts: bytes) -> bytes:
    return shake_128(b"".join(parts)).digest(size)


def message(script: Script, lengths: Sequence[int] = MESSAGE_LENGTHS) -> bytes:
    return script.string(script.choose("a message of length", lengths))


def lengths_around(*edges: int) -> list[int]:
    """Short lengths, and those at each edge of a hash's buffering and at the limit of a byte."""
    near = (edge + step for edge in (32, 64, 256, *edges) for step in (0, -1, 1))
    return list(dict.fromkeys([*near, *range(6)]))


def pieces(script: Script, string: bytes, block: int) -> list[bytes]:
    """The string in three parts, of which the middle one is empty."""
    cut = script.choose("a first piece of length", (5, 0, 4, block - 1, block, block + 1))
    return [string[:cut], b"", string[cut:]]


def released(script: Script, name: str, *inputs: bytes, gives: Sequence[bytes], ok: bool) -> None:
    """Adds a call that must give these outputs if `ok`, and otherwise zeros and BAD_KEY."""
    outputs = [output if ok else bytes(len(output)) for output in gives]
    script.call(name, *inputs, gives=outputs, returns=OK if ok else BAD_KEY)


def one_entry(name: str, *sizes: int) -> Specification:
    """The specification of a function that passes its inputs to `core_<name>`, and obeys that
    entry's flag if it has one."""

    def specification(script: Script) -> None:
        inputs = [script.string(size) for size in sizes]
        output, *flags = script.entry(f"core_{name}", *inputs)
        released(script, name, *inputs, gives=[output], ok=all(flags))

    return specification


class SignedMessage:
    """A message whose last byte may change between signing's two hashes, during `entry`."""

    def __init__(self, script: Script, entry: str) -> None:
        lengths = [f"{n}" for n in MESSAGE_LENGTHS] + [f"{n} that changes" for n in (64, 65, 300)]
        length, *changes = script.choose("a message of length", lengths).split()
        self.script, self.first = script, script.string(int(length))
        self.changes = (entry, len(self.first) - 1) if changes else None
        self.is_refused = bool(changes) and len(self.first) > SNAPSHOT
        self.second = (
            self.first[:-1] + bytes([self.first[-1] ^ 1]) if self.is_refused else self.first
        )

    def sign(self, name: str, *others: bytes, signature: bytes, ok: bool) -> None:
        result = BAD_KEY if not ok else MESSAGE_CHANGED if self.is_refused else OK
        gives = [signature if result == OK else bytes(len(signature))]
        self.script.call(
            name, self.first, *others, gives=gives, returns=result, changes=self.changes
        )


def verification(
    script: Script, name: str, sig: bytes, text: bytes, *key: bytes, early: int, is_valid: bool
) -> None:
    """Adds the calls of verification, whole and in pieces. `early` is the result before the message
    is read."""
    verdict = OK if is_valid else BAD_SIGNATURE
    script.call(name, sig, text, *key, returns=early or verdict)
    script.call(f"{name}_init", sig, *key, returns=early, wipes=early != OK)
    for piece in (text[:7], b"", text[7:]):
        script.call("verify_update", piece, wipes=early != OK)
    script.call("verify_final", returns=BAD_STATE if early else verdict, wipes=True)
    script.call("verify_update", text[:1], wipes=True)
    script.call("verify_final", returns=BAD_STATE, wipes=True)


def _wipe(script: Script) -> None:
    script.call("wipe", gives=[bytes(script.choose("a length of", (33, 0, 1, 300)))])


def _compare(script: Script) -> None:
    first, second = script.string(10), script.string(10)
    script.call("compare", first, second, returns=0 if script.matches(first, second) else -1)
    if script.choose("a length of", (10, 300)) == 300:
        script.call("compare", b"", b"", returns=0)
        script.call("compare", 30 * first, 29 * first + script.string(10), returns=-1)


def _shake(script: Script) -> None:
    text = message(script, lengths_around(RATE, 2 * RATE))
    size = script.choose("an output of length", (32, 0, 1, RATE, RATE + 1, 2 * RATE + 1))
    script.call("shake128", text, gives=[shake(size, text)])


def _shake_in_pieces(script: Script) -> None:
    text = message(script, (RATE + 8, 0, RATE, 2 * RATE, 3 * RATE + 8))
    script.call("shake128_init")
    for piece in pieces(script, text, RATE):
        script.call("shake128_absorb", piece)
    for piece in pieces(script, shake(RATE + 8, text), RATE):
        script.call("shake128_squeeze", gives=[piece])


BYTES: dict[str, Specification] = {"wipe": _wipe, "compare": _compare}
SHAKE128: dict[str, Specification] = {"shake128": _shake, "shake128_init": _shake_in_pieces}
