"""The calls of kummer.h that the benchmark makes, with the model's answers."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from hashlib import shake_128
from typing import NamedTuple

from kummergen.formulas.curve import Curve
from kummergen.verify import model
from kummergen.verify.bench.meter import Meter
from kummergen.verify.sim import Buffer, Native

FUNCTIONS = {
    "dh": ("dh_public", "dh_shared"),
    "sign": ("keypair", "sign", "secret_check"),
    "verify": ("verify", "verify_init", "verify_update", "verify_final"),
    "shake": ("shake128",),
    "wipe": ("wipe",),
}
MESSAGE = bytes(range(32))
SIGNATURES = 3  # verification may take variable time, so its figure is the highest of a few
CONTEXT_SIZE = 256  # room for a kummer_verify_ctx on any target
RATE = 168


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


def run_library(meter: Meter, curve: Curve, features: Collection[str]) -> None:
    if "dh" in features:
        _exchange_keys(meter, curve)
    if "sign" in features:
        seed, public, secret, signature = _signed(0)
        meter.record("keypair", (Buffer(32), Buffer(96), seed), (public, secret))
        meter.record("sign", (Buffer(48), MESSAGE, len(MESSAGE), secret), (signature,))
        meter.record("secret_check", (secret,))
    if "verify" in features:
        for number in range(SIGNATURES):
            _verify(meter, _signed(number))
    if "sign" in features or "verify" in features:
        digest = shake_128(MESSAGE).digest(32)
        meter.record("shake128", (Buffer(32), 32, MESSAGE, len(MESSAGE)), (digest,), None)


def _exchange_keys(meter: Meter, curve: Curve) -> None:
    generator = b"".join(n.to_bytes(16, "little") for n in curve.generator)
    surface = model.Surface(
        curve.prime,
        tuple(curve.surface.theta),
        curve.order,
        generator,
        curve.cofactor,
        curve.twist_cofactor,
    )
    ours = _secret("ours")
    peer = surface.dh_public(_secret("theirs"))
    assert peer is not None
    meter.record("dh_public", (Buffer(48), ours), (surface.dh_public(ours),))
    meter.record("dh_shared", (Buffer(48), ours, peer), (surface.dh_shared(ours, peer),))


def _verify(meter: Meter, signed: Signed) -> None:
    meter.record("verify", (signed.signature, MESSAGE, len(MESSAGE), signed.public))
    begun = meter.record("verify_init", (Buffer(CONTEXT_SIZE), signed.signature, signed.public))
    fed = meter.record("verify_update", (begun.buffers[0], MESSAGE, len(MESSAGE)), returns=None)
    if not isinstance(meter.machine, Native):  # timing repeats a call, and this one ends a context
        meter.record("verify_final", (fed.buffers[0],))
        # A part that fills a block goes deeper than the one whose cycles count.
        meter.record_stack("verify_update", (begun.buffers[0], bytes(RATE), RATE))


def shake_cycles_per_byte(meter: Meter) -> float:
    """What more blocks of an aligned message add."""

    def cycles(length: int) -> int:
        message = bytes(length)
        digest = shake_128(message).digest(32)
        return meter.check("shake128", (Buffer(32), 32, message, length), (digest,), None).cycles

    return round((cycles(5 * RATE) - cycles(RATE)) / (4 * RATE), 1)
