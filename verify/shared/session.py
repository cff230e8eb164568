"""The feature `session`, with the calls that are measured and followed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256

from kummergen.formulas.shared.session import FEATURE, part
from kummergen.language import CONTEXT, Case, Invocation, Model, Room
from kummergen.language.model import Specification
from kummergen.verify.behaviour.shared import BAD_KEY, OK
from kummergen.verify.common import MESSAGE
from kummergen.verify.shared import SharedFeature
from kummergen.verify.shared.noise import Side, Transcript, has_key, needs
from kummergen.verify.shared.session_specification import REPLAYED, Curve, specifications

LENGTH_ROOM = Room(8)  # for a size_t
LONG_PAYLOAD = bytes(300)


def _secret(label: str) -> bytes:
    return sha256(label.encode()).digest()


def _carrying(writes: bool, payload: bytes, message: bytes) -> Invocation:
    name, given, made = ("write", payload, message) if writes else ("read", message, payload)
    arguments = CONTEXT, Room(len(made)), len(made), LENGTH_ROOM, given, len(given)
    return Invocation(f"session_{name}", arguments, (made,), is_repeatable=writes)


@dataclass(frozen=True)
class SessionAnswers(Model):
    curve: Curve
    public: Callable[[bytes], bytes]  # the model's key exchange
    shared: Callable[[bytes, bytes], bytes]

    def cases(self, entry: str) -> Sequence[Case]:
        return ()

    def specifications(self) -> Mapping[str, Specification]:
        return specifications(self.curve)

    def _side(self, pattern: str, initiator: bool) -> Side:
        random, secret, theirs, psk = map(_secret, ("random", "ours", "theirs", "psk"))
        given, keys = needs(pattern, initiator) | {"public_key"}, map(self.public, (secret, theirs))
        return Side(pattern, initiator, given, random, secret, next(keys), next(keys), psk)

    def _calls(self, side: Side, payload: bytes = b"") -> tuple[list[Invocation], list[Invocation]]:
        """Those up to the end of the handshake, and some for afterwards, with a read last."""
        ephemeral = self.public(_secret("their random"))
        noise = Transcript(side, self.curve.name, ephemeral, self.public, self.shared)
        steps = [
            _carrying(writes, payload, message) for writes, message in noise.handshake(payload)
        ]
        peer = OK if has_key(side.pattern, not side.initiator) else BAD_KEY
        return [side.start(), *steps], [
            Invocation("session_ready", (CONTEXT,), returns=1),
            Invocation("session_peer", (CONTEXT, Room(self.curve.size)), returns=peer),
            Invocation("session_hash", (CONTEXT, Room(32)), (noise.hash,)),
            *(
                _carrying(ours, MESSAGE, noise.transport(ours, 0, MESSAGE))
                for ours in (True, False)
            ),
        ]

    def invocations(self, functions: Collection[str]) -> Iterator[Invocation]:
        """The rows of `session_write` and `session_read` have the cycles of a short datagram."""
        if "session_init" not in functions:
            return
        for role, initiator in (("initiator", True), ("responder", False)):
            (start, *steps), rest = self._calls(
                replace(self._side("XX", initiator), datagrams=True)
            )
            total = f"session, XX as {role}"
            yield replace(start, total=total)
            yield from (replace(step, measures="stack", total=total) for step in steps)
            yield from rest
        yield replace(self._side("NNpsk0", True).start(), measures="stack")

    def walks(self, functions: Collection[str]) -> Iterator[Sequence[Invocation]]:
        """Between them these take every token in both directions, and both kinds of trust."""
        if "session_init" not in functions:
            return
        side = self._side("XX", True)
        asking = replace(side, given=side.given - {"peer"} | {"accept"}, datagrams=True)
        handshake, rest = self._calls(asking)
        yield [*handshake, *rest, replace(rest[-1], returns=REPLAYED)]
        side = self._side("IK", False)
        side = replace(side, given=side.given - {"public_key"}, early_payloads=True)
        handshake, rest = self._calls(side, LONG_PAYLOAD)
        yield [*handshake, *rest]
        side = self._side("KK", True)
        known = replace(side, given=side.given | {"accept"}, prologue=MESSAGE)
        yield [known.start(), *self._calls(self._side("NNpsk0", True))[0][:2]]


def session(
    curve: Curve, public: Callable[[bytes], bytes], shared: Callable[[bytes, bytes], bytes]
) -> SharedFeature:
    """`public` and `shared` are the scheme's key exchange, by its model."""
    parts = (part(curve.name, curve.size),)
    answers = SessionAnswers(curve, cache(public), cache(shared))  # few keys serve all the calls
    return SharedFeature(FEATURE, lambda profile: parts, answers)
