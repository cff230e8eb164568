"""What the C functions of a session must do, given the scheme's entries for key exchange."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from kummergen.language.model import Script, Specification
from kummergen.verify.behaviour.shared import BAD_KEY, BAD_STATE, OK
from kummergen.verify.shared.noise import PATTERNS, Side, Transcript, has_key, needs
from kummergen.verify.shared.random import BLANKS

BAD_MESSAGE, SHORT_BUFFER, OUT_OF_TURN, EXHAUSTED, REPLAYED = -5, -7, -8, -9, -10
UNTRUSTED, EARLY_PAYLOAD, BAD_CONFIG = -11, -12, -13
ROLES = [(pattern, initiator) for pattern in PATTERNS for initiator in (True, False)]
# The counts of datagrams in the order in which they arrive, and whether each is accepted.
ARRIVALS = [(0, True), (0, False), (2, True), (1, True), (1, False), (2, False), (33, True)]
ARRIVALS += [(2, False), (3, True), (65, True), (33, False), (34, True), (64, True), (0, False)]
ARRIVALS += [(2**8 + 65, True), (2**16 + 65, True), (2**32 - 1, True), (2**32 - 1, False)]
ARRIVALS += [(2**32 - 32, True), (2**32 - 33, False), (1, False)]


@dataclass(frozen=True)
class Curve:
    name: str  # in Noise
    size: int  # of a public key
    zeroes_refusals: bool  # whether the C layer does that, and not the entry


class Talk:
    """One side's calls. The other side's keys are random strings."""

    def __init__(self, script: Script, curve: Curve, pattern: str, initiator: bool) -> None:
        self.script, self.curve, self.is_usable = script, curve, True
        random, secret, psk, prologue = (script.string(size) for size in (32, 32, 32, 5))
        own, self.peer_ephemeral = script.string(curve.size), script.string(curve.size)
        peer = script.string(curve.size - 1)
        peer += peer[:1]  # so that the adapter's `user` is the same in every run
        given = needs(pattern, initiator) | {"public_key"}
        self.side = Side(pattern, initiator, given, random, secret, own, peer, psk, prologue)

    def exchange(self, entry: str, *inputs: bytes) -> bytes:
        value, *flags = self.script.entry(entry, *inputs)
        self.is_usable &= all(flags)
        return bytes(value if all(flags) or not self.curve.zeroes_refusals else len(value))

    def start(self, returns: int = OK, side: Side | None = None) -> None:
        inputs = (side or self.side).inputs()
        self.script.call("session_init", *inputs, returns=returns, wipes=returns != OK)
        if returns == OK:
            functions = (partial(self.exchange, f"core_dh_{name}") for name in ("public", "shared"))
            self.noise = Transcript(self.side, self.curve.name, self.peer_ephemeral, *functions)

    def carry(self, writes: bool, payload: bytes, message: bytes, *hidden: bytes) -> None:
        name, given, made = ("write", payload, message) if writes else ("read", message, payload)
        gives = made, len(made).to_bytes(2, "little")
        self.script.call(f"session_{name}", given, gives=gives, returns=OK, hides=hidden)

    def refuse(self, writes: bool, given: bytes, capacity: int, result: int) -> None:
        name, gives = "session_write" if writes else "session_read", (bytes(capacity), bytes(2))
        self.script.call(name, given, gives=gives, returns=result, keeps=True)

    def ask(self, name: str, value: bytes, result: int) -> None:
        gives = [value if result == OK else bytes(len(value))]
        self.script.call(f"session_{name}", gives=gives, returns=result, keeps=True)

    def slip(self, writes: bool, payload: bytes, message: bytes, has_tag: bool = True) -> None:
        """Calls that must change nothing, before the right one."""
        if writes:
            self.refuse(True, payload, len(message) - 1, SHORT_BUFFER)
            return
        self.refuse(False, message[: len(message) - len(payload) - 1], 8, BAD_MESSAGE)
        if payload:
            self.refuse(False, message, len(payload) - 1, SHORT_BUFFER)
        if has_tag:
            self.refuse(False, message[:-1] + bytes([message[-1] ^ 1]), len(payload), BAD_MESSAGE)

    def handshake(self, payload: bytes = b"", slips: bool = False, trusts: bool = True) -> bool:
        """Gives False once a call has been refused for good."""
        side = self.side
        known_beforehand, messages = PATTERNS[side.pattern]
        peer = OK if (not side.initiator) in known_beforehand else OUT_OF_TURN
        peer = peer if has_key(side.pattern, not side.initiator) else BAD_KEY
        for step, (writes, message) in enumerate(self.noise.handshake(payload)):
            self.ask("peer", side.peer, peer)
            if slips:
                self.script.call("session_ready", returns=0)
                self.ask("hash", self.noise.hash, OUT_OF_TURN)
                self.refuse(not writes, message, 8, OUT_OF_TURN)
                self.slip(writes, payload, message, has_tag=bool(self.noise.key))
            if not side.early_payloads:
                result = EARLY_PAYLOAD if writes else BAD_MESSAGE
                self.refuse(writes, b"!" if writes else message + b"!", len(message) + 1, result)
            brings_key = not writes and "s" in messages[step].split()
            if not self.is_usable or (brings_key and not trusts):
                result = UNTRUSTED if self.is_usable else BAD_KEY if writes else BAD_MESSAGE
                self.refuse(writes, payload if writes else message, len(message), result)
                return False
            is_last = step == len(messages) - 1
            spent = [side.random] * (is_last or (step == 1 and side.initiator))
            self.carry(writes, payload, message, *spent, *[side.secret, self.noise.chain] * is_last)
            peer = OK if brings_key else peer
        self.script.call("session_ready", returns=1)
        self.ask("peer", side.peer, peer)
        self.ask("hash", self.noise.hash, OK)
        return True

    def transport(self, payload: bytes, slips: bool = False) -> None:
        for count in range(2):
            for writes in (True, False):
                message = self.noise.transport(writes, count, payload)
                if slips and not count:
                    self.slip(writes, payload, message)
                self.carry(writes, payload, message)


def _with_slips(curve: Curve, pattern: str, initiator: bool, script: Script) -> None:
    """An initiator has datagrams and a callback. A responder has a stream, and pins its peer."""
    talk = Talk(script, curve, pattern, initiator)
    talk.side = side = replace(talk.side, datagrams=initiator, early_payloads=True)
    if initiator:
        trusts = script.choose("a callback that says", (True, False))
        talk.side = replace(side, given=side.given - {"peer"} | {"accept"}, accepts=trusts)
        talk.start()
    else:
        trusts = script.matches(side.peer, pinned := script.string(curve.size))
        talk.start(side=replace(side, peer=pinned))
    payload = script.string(script.choose("a payload of length", (7, 0, 300)))
    if talk.handshake(payload, slips=True, trusts=trusts):
        talk.transport(payload, slips=True)


def _every_role(curve: Curve, script: Script) -> None:
    talk = Talk(script, curve, *script.choose("the role", ROLES))
    if has_key(talk.side.pattern, talk.side.initiator):
        own = talk.exchange("core_dh_public", talk.side.secret)
        talk.side = replace(talk.side, public_key=own, given=talk.side.given - {"public_key"})
    talk.start(OK if talk.is_usable else BAD_KEY)
    if talk.is_usable and talk.handshake():
        talk.transport(script.string(3))


def _configurations(curve: Curve, script: Script) -> None:
    talk = Talk(script, curve, *script.choose("the role", ROLES))
    side, (known_beforehand, _) = talk.side, PATTERNS[talk.side.pattern]
    needed = needs(side.pattern, side.initiator)
    talk.start()
    for name in sorted(needed | {"peer", "psk"}):
        talk.start(BAD_CONFIG, replace(side, given=side.given ^ {name}))
    for number in (0, len(PATTERNS) + 1):
        talk.start(BAD_CONFIG, replace(side, pattern=str(number)))
    for name in sorted(needed & {"random", "secret", "psk"}):
        for blank in BLANKS:
            secrets = {"random": side.random, "secret": side.secret, "psk": side.psk, name: blank}
            random, secret, psk = secrets.values()
            talk.start(BAD_KEY, replace(side, random=random, secret=secret, psk=psk))
    asking = replace(side, given=side.given | {"accept"})
    is_known = (not side.initiator) in known_beforehand
    is_sent = "peer" in needed and not is_known
    talk.start(OK if is_sent else BAD_CONFIG, replace(asking, given=asking.given - {"peer"}))
    talk.start(OK if "peer" in needed else BAD_CONFIG, asking)
    if is_known:
        talk.start(UNTRUSTED, replace(asking, accepts=False))


def _without_a_start(curve: Curve, script: Script) -> None:
    talk = Talk(script, curve, "KK", True)
    script.call("session_ready", returns=0)
    talk.ask("peer", talk.side.peer, BAD_STATE)
    talk.ask("hash", bytes(32), BAD_STATE)
    for writes in (True, False):
        talk.refuse(writes, talk.peer_ephemeral, 100, BAD_STATE)


def _window(curve: Curve, script: Script) -> None:
    talk = Talk(script, curve, "NNpsk0", False)
    talk.side = replace(talk.side, datagrams=True)
    talk.start()
    if talk.handshake():
        for count, is_fresh in ARRIVALS:
            message = talk.noise.transport(False, count, payload := script.string(2))
            if is_fresh:
                talk.carry(False, payload, message)
            else:
                talk.refuse(False, message, len(payload), REPLAYED)


def specifications(curve: Curve) -> Mapping[str, Specification]:
    return {
        "session_write": partial(_with_slips, curve, "XX", True),
        "session_read": partial(_with_slips, curve, "IK", False),
        "session_peer": partial(_every_role, curve),
        "session_init": partial(_configurations, curve),
        "session_ready": partial(_without_a_start, curve),
        "session_hash": partial(_window, curve),
    }
