"""The two standards as a Scheme: its features, the entries behind them, and their C functions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

from kummergen.formulas.common import BYTES, pinned_features
from kummergen.formulas.curve25519 import PINNED_ENTRIES, SHORT_SCALARS
from kummergen.formulas.curve25519.constants import NAMES, P
from kummergen.formulas.curve25519.exchange import (
    PinnedMontgomeryPeer,
    PublicKeyEntry,
    core_dh_shared,
)
from kummergen.formulas.curve25519.fixed import (
    BASE,
    FixedPoint,
    cleared_peer,
    negated_key,
    public_shape,
)
from kummergen.formulas.curve25519.hashing import core_sha512_block, core_sha512_start
from kummergen.formulas.curve25519.identities import IDENTITIES
from kummergen.formulas.curve25519.short import ShortEd25519
from kummergen.formulas.curve25519.signatures import (
    Ed25519,
    PinnedEdwardsKey,
    core_decode,
    core_is_reduced,
)
from kummergen.language import (
    LENGTH,
    PINNED_DH,
    PINNED_VERIFY,
    Context,
    Feature,
    Function,
    Input,
    InputError,
    Options,
    Output,
    Part,
    Scheme,
    TableShape,
    c_layer,
)

FOLDER = "curve25519"
LEAST_TABLE = TableShape(teeth=4, tables=1)  # for pinned keys, where the profile has no table
HASH = START, BLOCK = core_sha512_start.name, core_sha512_block.name
MESSAGE = Input("msg"), LENGTH
SIGNED = Input("msg", readings=2), LENGTH
SECRET, SIGNATURE, KEY = Input("secret", 32), Input("sig", 64), Input("pub", 32)
STREAM = Context("verify_ctx")
SIGNER = 112  # bytes, which are all that the struct of that name holds


@dataclass(frozen=True)
class Standards:
    """The formulas that depend on the options."""

    public_value: PublicKeyEntry
    ed25519: Ed25519
    pinned_key: PinnedEdwardsKey | None
    pinned_peer: PinnedMontgomeryPeer | None


def standards(options: Options) -> Standards:
    profile, pins = options.profile, (options.pin_key, options.pin_peer)
    is_short = bool(profile.setting(SHORT_SCALARS))
    if is_short and not profile.table:
        raise InputError(f"{profile.name}: {SHORT_SCALARS.name} needs a table")
    entries = profile.setting(PINNED_ENTRIES)
    return _standards(profile.table, profile.compact_formulas, is_short, entries, *pins)


@cache
def _standards(
    table: TableShape | None,
    compact: bool,
    is_short: bool,
    pinned_entries: int,
    key: bytes | None,
    peer: bytes | None,
) -> Standards:
    shape = table or LEAST_TABLE
    base = FixedPoint("base", BASE, table) if table else None
    return Standards(
        PublicKeyEntry(base),
        (ShortEd25519 if is_short else Ed25519)(base, compact),
        _pinned_key(key, shape, pinned_entries, compact) if key else None,
        PinnedMontgomeryPeer(peer, FixedPoint("peer", cleared_peer(peer), shape)) if peer else None,
    )


def _pinned_key(key: bytes, usual: TableShape, entries: int, compact: bool) -> PinnedEdwardsKey:
    shape = public_shape(entries or usual.entries)
    base = FixedPoint("base" if shape == usual else "public_base", BASE, shape)
    return PinnedEdwardsKey(key, base, FixedPoint("key", negated_key(key), shape), compact)


def scheme(options: Options) -> Scheme:
    formulas = standards(options)
    parts = [
        Part(sources=c_layer(FOLDER, "kummer.h", "kummer_internal.h")),
        BYTES,
        _exchange(formulas.public_value),
        _signing(formulas.ed25519),
        *([_pinned_verifying(formulas.pinned_key)] if formulas.pinned_key else []),
        _verifying(formulas.ed25519),
        *([_pinned_exchange(formulas.pinned_peer)] if formulas.pinned_peer else []),
        _hashing(),
    ]
    return Scheme(
        prime=P,
        parts=tuple(parts),
        features=(
            Feature("dh"),
            Feature("sign", implies=("hash",)),
            Feature("verify", implies=("hash",)),
            Feature("hash", is_default=False),
            *pinned_features("hash", bool(options.pin_key), bool(options.pin_peer)),
        ),
        summary="X25519 key exchange and Ed25519 signatures",
        identities=IDENTITIES,
        constants=NAMES,
        switches=(SHORT_SCALARS.name,) if isinstance(formulas.ed25519, ShortEd25519) else (),
    )


def _exchange(public_value: PublicKeyEntry) -> Part:
    shared = Output("shared", 32), SECRET, Input("peer", 32)
    return Part(
        needs=("dh",),
        entries=(public_value.core_dh_public, core_dh_shared),
        functions=(
            Function("dh_public", (Output("pub", 32), SECRET), ("core_dh_public",)),
            Function("dh_shared", shared, ("core_dh_shared",)),
        ),
        sources=c_layer(FOLDER, "kummer_dh.c"),
    )


def _pinned_exchange(peer: PinnedMontgomeryPeer) -> Part:
    return Part(
        needs=(PINNED_DH,),
        entries=(peer.core_dh_pinned,),
        functions=(Function("dh_pinned", (Output("shared", 32), SECRET), ("core_dh_pinned",)),),
        sources=c_layer(FOLDER, "kummer_dh.c"),
    )


def _signing(ed25519: Ed25519) -> Part:
    secret, derive = Input("secret", 64), (*HASH, "core_public_key")
    pair = Output("pub", 32), Output("secret", 64)
    sig, steps = Output("sig", 64), (*HASH, "core_commit", *HASH, "core_response")
    return Part(
        needs=("sign",),
        entries=(ed25519.core_public_key, ed25519.core_commit, ed25519.core_response),
        functions=(
            Function("keypair", (*pair, Input("seed", 32)), derive),
            Function("secret_check", (secret,), derive),
            Function("sign", (sig, *SIGNED, secret), (*derive, *steps)),
            Function("signer_init", (Output("signer", SIGNER), secret), (*derive, *HASH)),
            Function("signer_sign", (sig, *SIGNED, Input("signer", SIGNER)), (*HASH, *steps)),
        ),
        sources=c_layer(FOLDER, "kummer_sign.c"),
    )


def _streaming(
    init: str, last: tuple[str, ...], at_worst: tuple[str, ...] = ()
) -> tuple[Function, ...]:
    begun = init, "verify_update"
    final = Function("verify_final", (STREAM,), last, True, (*begun, begun[1]), at_worst=at_worst)
    return Function("verify_update", (STREAM, *MESSAGE), is_public=True, after=begun), final


def _verifying(ed25519: Ed25519) -> Part:
    first, last = ("core_decode", "core_is_reduced", START), (BLOCK, "core_commitment")
    whole = Function("verify", (SIGNATURE, *MESSAGE, KEY), (*first, *last), is_public=True)
    part = Part(
        needs=("verify",),
        entries=(core_decode, core_is_reduced, ed25519.core_commitment),
        sources=c_layer(FOLDER, "kummer_verify.c"),
    )
    streaming = _streaming("verify_init", last)
    if isinstance(ed25519, ShortEd25519):
        tried = BLOCK, "core_shorten", "core_decode"
        usual, worst = (*tried, "core_short_equation"), (*tried, "core_commitment")
        whole = replace(whole, calls=(*first, *usual), at_worst=(*first, *worst))
        streaming = _streaming("verify_init", usual, worst)
        short = ed25519.core_shorten, ed25519.core_short_equation
        part = replace(part, entries=(*part.entries, *short))
    init = Function("verify_init", (STREAM, SIGNATURE, KEY), first, is_public=True)
    return replace(part, functions=(whole, init, *streaming))


def _pinned_verifying(key: PinnedEdwardsKey) -> Part:
    first = "core_is_reduced", "core_pinned_key", START
    steps = *first, BLOCK, "core_pinned_commitment"
    return Part(
        needs=(PINNED_VERIFY,),
        entries=(core_is_reduced, key.core_pinned_key, key.core_pinned_commitment),
        functions=(
            Function("verify_pinned", (SIGNATURE, *MESSAGE), steps, is_public=True),
            Function("verify_pinned_init", (STREAM, SIGNATURE), first, is_public=True),
            *_streaming("verify_pinned_init", steps[-2:]),
        ),
        sources=c_layer(FOLDER, "kummer_verify.c"),
    )


def _hashing() -> Part:
    context, digest, part = Context("sha512_ctx"), Output("digest", 64), (Input("in"), LENGTH)
    begun = "sha512_init", "sha512_update"
    return Part(
        needs=("hash",),
        entries=(core_sha512_start, core_sha512_block),
        functions=(
            Function("sha512", (digest, *part), HASH),
            Function("sha512_init", (context,), (START,)),
            Function("sha512_update", (context, *part), after=begun),
            Function("sha512_final", (context, digest), (BLOCK,), after=begun),
        ),
        sources=c_layer(FOLDER, "kummer_sha512.c"),
    )
