"""P-256 as a Scheme: its features, the entries behind them, and their C functions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from kummergen.formulas.common import BYTES, pinned_features
from kummergen.formulas.p256.constants import NAMES, N, P
from kummergen.formulas.p256.entries import (
    BASE,
    Curve,
    PinnedKey,
    PinnedPeer,
    core_is_signature,
    core_reduce,
    core_zero_key,
)
from kummergen.formulas.p256.identities import IDENTITIES, PROJECTIVE_IDENTITIES
from kummergen.formulas.p256.keys import core_decompress, core_is_key, core_secret, decode
from kummergen.formulas.p256.multiples import BITS, Known, fixed_point, windowed
from kummergen.formulas.shared.sha256 import BLOCK, HASH, HMAC_BEGIN, HMAC_END, START
from kummergen.language import (
    LENGTH,
    PINNED_DH,
    PINNED_VERIFY,
    Comb,
    Context,
    Feature,
    Function,
    Input,
    InputError,
    Options,
    Output,
    Part,
    Scalars,
    Scheme,
    TableShape,
    c_layer,
)

FOLDER = "p256"
LEAST_TABLE = TableShape(teeth=4, tables=1)  # for pinned keys, where the profile has no table
NARROW, WIDE = 2, 4  # bits in a window. The wide one takes more stack, and comes with a table.

MESSAGE, DIGEST = (Input("msg"), LENGTH), Input("digest", 32)
SECRET, SIGNATURE, KEY = Input("secret", 32), Input("sig", 64), Input("pub", 64)
SHARED, STREAM = Output("shared", 32), Context("verify_ctx")
NONCES = "core_zero_key", *HMAC_BEGIN * 3, *HMAC_END * 8
SEEDS = BLOCK, BLOCK  # two of their messages take a second block


@dataclass(frozen=True)
class Formulas:
    """The formulas that depend on the options."""

    curve: Curve
    pinned_key: PinnedKey | None
    pinned_peer: PinnedPeer | None


def formulas(options: Options) -> Formulas:
    profile = options.profile
    compact, wide = profile.compact_formulas, profile.inversion == "wide-divsteps"
    return _formulas(profile.table, compact, wide, options.pin_key, options.pin_peer)


@cache
def _formulas(
    table: TableShape | None, compact: bool, wide: bool, key: bytes | None, peer: bytes | None
) -> Formulas:
    shape, order = table or LEAST_TABLE, Scalars(N, compact=compact, wide=wide)
    quick = Scalars(N, wide=wide)  # beside two combs, a binary gcd would take half of the time
    base = fixed_point("base", BASE, shape)
    return Formulas(
        Curve(
            windowed(WIDE if table else 1 if compact else NARROW), base if table else None, order
        ),
        PinnedKey(base, fixed_point("key", _pinned("--pin-key", key), _public_shape(shape)), quick)
        if key
        else None,
        PinnedPeer(fixed_point("peer", _pinned("--pin-peer", peer), shape)) if peer else None,
    )


def _pinned(option: str, key: bytes) -> Known:
    if len(key) != 64:
        raise InputError(f"{option}: a P-256 key has 64 bytes, and this one has {len(key)}")
    (x, w), is_key = decode.evaluate(P, key[:32], key[32:])
    if not is_key:
        raise InputError(f"{option}: this point is not on P-256, or a coordinate is not reduced")
    return x, w


def _public_shape(shape: TableShape) -> TableShape:
    """Returns the quickest shape with no more entries. A public scalar needs no scans, so more
    teeth cost nothing."""

    def products(shape: TableShape) -> int:
        return Comb.covering(BITS, shape).rows * (11 * shape.tables + 8)

    return min(TableShape.within(shape.entries), key=products)


def scheme(options: Options) -> Scheme:
    """Returns the scheme without the shared features, of which signatures need `sha256`."""
    chosen = formulas(options)
    parts = [
        Part(sources=c_layer(FOLDER, "kummer.h", "kummer_internal.h")),
        BYTES,
        *(_key_making(chosen.curve, feature) for feature in ("dh", "sign")),
        _exchange(chosen.curve),
        _signing(chosen.curve),
        *([_pinned_verifying(chosen.pinned_key)] if chosen.pinned_key else []),
        _verifying(chosen.curve),
        *([_pinned_exchange(chosen.pinned_peer)] if chosen.pinned_peer else []),
        *(_decompression(feature) for feature in ("dh", "verify")),
    ]
    return Scheme(
        prime=P,
        parts=tuple(parts),
        features=(
            Feature("dh"),
            Feature("sign", implies=("sha256",)),
            Feature("verify", implies=("sha256",)),
            *pinned_features("sha256", bool(options.pin_key), bool(options.pin_peer)),
        ),
        summary="ECDH key exchange and ECDSA signatures on NIST P-256",
        identities=IDENTITIES + PROJECTIVE_IDENTITIES * chosen.curve.order.compact,
        constants=NAMES,
    )


def _key_making(curve: Curve, feature: str) -> Part:
    pub, derive = Output("pub", 64), ("core_public_key",)
    pair = pub, Output("secret", 32), Input("seed", 32)
    return Part(
        needs=(feature,),
        entries=(core_secret, curve.core_public_key),
        functions=(
            Function("keypair", pair, ("core_secret", *derive)),
            Function("dh_public", (pub, SECRET), derive),
        ),
        sources=c_layer(FOLDER, "kummer_keys.c"),
    )


def _decompression(feature: str) -> Part:
    arguments = Output("pub", 64), Input("compressed", 33)
    return Part(
        needs=(feature,),
        entries=(core_decompress,),
        functions=(Function("decompress", arguments, ("core_decompress",), is_public=True),),
        sources=c_layer(FOLDER, "kummer_keys.c"),
    )


def _exchange(curve: Curve) -> Part:
    arguments = SHARED, SECRET, Input("peer", 64)
    return Part(
        needs=("dh",),
        entries=(curve.core_dh_shared,),
        functions=(Function("dh_shared", arguments, ("core_dh_shared",)),),
    )


def _pinned_exchange(peer: PinnedPeer) -> Part:
    return Part(
        needs=(PINNED_DH,),
        entries=(peer.core_dh_pinned,),
        functions=(Function("dh_pinned", (SHARED, SECRET), ("core_dh_pinned",)),),
        sources=c_layer(FOLDER, "kummer_keys.c"),
    )


def _signing(curve: Curve) -> Part:
    sig, steps = Output("sig", 64), ("core_reduce", *NONCES, "core_sign")
    return Part(
        needs=("sign",),
        entries=(core_reduce, core_zero_key, curve.core_sign),
        functions=(
            Function("sign", (sig, *MESSAGE, SECRET), (*HASH, *steps), more_blocks=SEEDS),
            Function("sign_digest", (sig, DIGEST, SECRET), steps, more_blocks=SEEDS),
        ),
        sources=c_layer(FOLDER, "kummer_sign.c"),
    )


def _verification(name: str, tests: tuple[str, ...], *key: Input) -> tuple[Function, ...]:
    """Returns the function of this name, its other forms, and those that all forms share."""
    equation, begun = f"core_{name}", (f"{name}_init", "verify_update")
    der = Output("sig", 64), Input("der"), LENGTH
    return (
        Function(name, (SIGNATURE, *MESSAGE, *key), (*HASH, *tests, equation), is_public=True),
        Function(f"{name}_digest", (SIGNATURE, DIGEST, *key), (*tests, equation), is_public=True),
        Function(begun[0], (STREAM, SIGNATURE, *key), (*tests, START), is_public=True),
        Function("verify_update", (STREAM, *MESSAGE), is_public=True, after=begun),
        Function("verify_final", (STREAM,), (BLOCK, equation), is_public=True, after=begun),
        Function("signature_from_der", der, ("core_is_signature",), is_public=True),
    )


def _verifying(curve: Curve) -> Part:
    return Part(
        needs=("verify",),
        entries=(core_is_key, core_is_signature, curve.core_verify),
        functions=_verification("verify", ("core_is_key", "core_is_signature"), KEY),
        sources=c_layer(FOLDER, "kummer_verify.c", "kummer_der.c"),
    )


def _pinned_verifying(key: PinnedKey) -> Part:
    return Part(
        needs=(PINNED_VERIFY,),
        entries=(core_is_signature, key.core_verify_pinned),
        functions=_verification("verify_pinned", ("core_is_signature",)),
        sources=c_layer(FOLDER, "kummer_verify.c", "kummer_der.c"),
    )
