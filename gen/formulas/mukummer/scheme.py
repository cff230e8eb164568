"""μKummer as a Scheme: its features, the entries behind them, and their C functions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

from kummergen.formulas.common import BYTES, SHAKE128, pinned_features
from kummergen.formulas.genus2.comb import JacobianComb
from kummergen.formulas.genus2.compact import CompactKummer
from kummergen.formulas.genus2.jacobian import Jacobian
from kummergen.formulas.genus2.kummer import Kummer
from kummergen.formulas.mukummer import DEFAULT_CURVE, LADDER_SCALE, LEAN_ADDITION, SHARED_LADDER
from kummergen.formulas.mukummer.blinding import Blinding
from kummergen.formulas.mukummer.compact import CompactExchange, CompactSignatures
from kummergen.formulas.mukummer.curve import Curve, load_curve
from kummergen.formulas.mukummer.exchange import Exchange, TabledExchange
from kummergen.formulas.mukummer.pinned import PinnedKey, PinnedPeer
from kummergen.formulas.mukummer.signatures import Signatures
from kummergen.formulas.mukummer.split import SplitExchange, SplitSignatures
from kummergen.language import (
    LENGTH,
    PINNED_DH,
    PINNED_VERIFY,
    Context,
    Feature,
    Function,
    Input,
    InputError,
    Length,
    Options,
    Output,
    Part,
    Scheme,
    TableShape,
    c_layer,
)

PERMUTE = "keccak_permute"
MESSAGE = Input("msg"), LENGTH
SIGNED = Input("msg", readings=2), LENGTH
SIGNATURE, KEY, STREAM = Input("sig", 48), Input("pub", 32), Context("verify_ctx")


@dataclass(frozen=True)
class Protocols:
    """The formulas for one curve and profile."""

    curve: Curve
    exchange: Exchange
    signatures: Signatures | None
    blinding: Blinding | None = None
    pinned_key: PinnedKey | None = None
    pinned_peer: PinnedPeer | None = None


@cache
def _protocols(
    curve: Curve,
    compact: bool,
    table: TableShape | None,
    spares_flash: bool,
    scale: int = 1,
    shortest: bool = False,
    shares_runs: bool = False,
    is_lean: bool = False,
) -> Protocols:
    kind, without_sums = (CompactKummer, False) if shortest else (Kummer, spares_flash)
    # Compact ladders share their step anyway, and a curve that cannot sign has only one ladder.
    shares_runs &= not compact and curve.rosenhain is not None
    kummer = kind(curve.surface, compact, scale, without_sums, shares_runs)
    exchange = (CompactExchange if shortest else Exchange)(curve, kummer)
    if curve.rosenhain is None:
        return Protocols(curve, exchange, None)
    jacobian = Jacobian(curve.surface, curve.rosenhain, is_lean)
    fixed_base = None
    if table is not None:
        fixed_base = JacobianComb.planned(
            jacobian.shifted, curve.jacobian_generator, curve.order, table
        )
        exchange = TabledExchange(curve, kummer, jacobian, fixed_base)
    signing = CompactSignatures if shortest and not table else Signatures
    signatures = signing(curve, kummer, jacobian, fixed_base, spares_flash)
    return Protocols(curve, exchange, signatures, Blinding(curve, exchange, jacobian))


@cache
def _chained(plain: Protocols) -> Protocols:
    exchange = SplitExchange(plain.curve, plain.exchange.kummer)
    if plain.signatures is None:
        return Protocols(plain.curve, exchange, None)
    jacobian = plain.signatures.jacobian
    signatures = SplitSignatures(exchange, jacobian)
    return Protocols(plain.curve, exchange, signatures, Blinding(plain.curve, exchange, jacobian))


@cache
def _pinned(
    plain: Protocols, table: TableShape | None, key: bytes | None, peer: bytes | None
) -> Protocols:
    if (signatures := plain.signatures) is None:
        raise InputError(
            f"a pinned key needs tables, which are for the curve {DEFAULT_CURVE} alone"
        )
    return replace(
        plain,
        pinned_key=PinnedKey(signatures, key, table) if key else None,
        pinned_peer=PinnedPeer(plain.exchange, signatures, peer, table) if peer else None,
    )


def protocols(options: Options) -> Protocols:
    curve = load_curve(options.curve or DEFAULT_CURVE)
    table, pins = options.profile.table, (options.pin_key, options.pin_peer)
    profile, scale = options.profile, options.profile.setting(LADDER_SCALE)
    shares_runs, is_lean = (profile.setting(key) == 1 for key in (SHARED_LADDER, LEAN_ADDITION))
    flags = profile.compact_formulas, shares_runs, is_lean
    plain = _protocols(curve, not profile.inline, table, profile.spares_flash, scale, *flags)
    plain = _chained(plain) if profile.chain else plain
    return _pinned(plain, table, *pins) if any(pins) else plain


def scheme(formulas: Protocols) -> Scheme:
    headers = Part(sources=c_layer("mukummer", "kummer.h", "kummer_internal.h"))
    parts = [headers, BYTES, _exchange(formulas.exchange)]
    obstacle = None
    if formulas.signatures:
        parts += [_signing(formulas.signatures), _verifying(formulas.signatures)]
    else:
        obstacle = f"signatures are for the curve {DEFAULT_CURVE} alone: use --features dh"
    if formulas.pinned_key:
        parts.append(_pinned_verifying(formulas.pinned_key))
    if formulas.pinned_peer:
        parts.append(_pinned_exchange(formulas.pinned_peer))
    no_blinding: str | None = f"the feature blinded is for the curve {DEFAULT_CURVE} alone"
    if blinding := formulas.blinding:
        parts, no_blinding = [*parts, _blinded_exchange(blinding), _blinded_signing(blinding)], None
    return Scheme(
        prime=formulas.curve.prime,
        parts=(*parts, SHAKE128),
        features=(
            Feature("dh"),
            Feature("sign", implies=("hash",), obstacle=obstacle),
            Feature("verify", implies=("hash",), obstacle=obstacle),
            Feature("hash", is_default=False),
            Feature("blinded", ("hash",), False, no_blinding, goes_with=("dh", "sign")),
            *pinned_features("hash", bool(formulas.pinned_key), bool(formulas.pinned_peer)),
        ),
        summary="Key exchange and signatures on a genus-2 Kummer surface",
        constants=formulas.curve.named_constants(),
    )


def _exchange(exchange: Exchange) -> Part:
    secret, peer = Input("secret", 32), Input("peer", 48)
    return Part(
        needs=("dh",),
        entries=(exchange.core_dh_public, exchange.core_dh_shared),
        functions=(
            Function("dh_public", (Output("pub", 48), secret), ("core_dh_public",)),
            Function("dh_shared", (Output("shared", 48), secret, peer), ("core_dh_shared",)),
        ),
        sources=c_layer("mukummer", "kummer_dh.c"),
    )


def _signing(signatures: Signatures) -> Part:
    secret, public_key = Input("secret", 96), ("core_key_scalar", "core_base")
    pair = Output("pub", 32), Output("secret", 96)
    steps = PERMUTE, "core_nonce", "core_base", PERMUTE, "core_key_scalar", "core_response"
    return Part(
        needs=("sign",),
        entries=(
            signatures.core_key_scalar,
            signatures.core_nonce,
            signatures.core_base,
            signatures.core_response,
        ),
        functions=(
            Function("keypair", (*pair, Input("seed", 32)), (PERMUTE, *public_key)),
            Function("secret_check", (secret,), public_key),
            Function("sign", (Output("sig", 48), *SIGNED, secret), steps),
        ),
        sources=c_layer("mukummer", "kummer_sign.c"),
    )


def _streaming(init: str) -> tuple[Function, Function]:
    begun = init, "verify_update"
    return (
        Function("verify_update", (STREAM, *MESSAGE), is_public=True, after=begun),
        Function("verify_final", (STREAM,), (PERMUTE,), is_public=True, after=(*begun, begun[1])),
    )


def _pinned_exchange(peer: PinnedPeer) -> Part:
    arguments = Output("shared", 48), Input("secret", 32)
    return Part(
        needs=(PINNED_DH,),
        entries=(peer.core_dh_pinned,),
        functions=(Function("dh_pinned", arguments, ("core_dh_pinned",)),),
        sources=c_layer("mukummer", "kummer_pinned_dh.c"),
    )


def _pinned_verifying(key: PinnedKey) -> Part:
    steps = "core_pinned_commitment", PERMUTE
    return Part(
        needs=(PINNED_VERIFY,),
        entries=(key.core_pinned_commitment,),
        functions=(
            Function("verify_pinned", (SIGNATURE, *MESSAGE), steps, is_public=True),
            Function("verify_pinned_init", (STREAM, SIGNATURE), steps[:1], is_public=True),
            *_streaming("verify_pinned_init"),
        ),
        sources=c_layer("mukummer", "kummer_verify.c"),
    )


def _twin(name: str, calls: tuple[str, ...], *arguments: Input | Output | Length) -> Function:
    steps = PERMUTE, "core_blind", *calls
    return Function(f"{name}_blinded", (*arguments, Input("random", 32)), steps)


def _blinded_exchange(blinding: Blinding) -> Part:
    public, shared = blinding.core_dh_public_blinded, blinding.core_dh_shared_blinded
    secret, peer = Input("secret", 32), Input("peer", 48)
    return Part(
        needs=("blinded", "dh"),
        entries=(blinding.core_blind, public, shared),
        functions=(
            _twin("dh_public", (public.name,), Output("pub", 48), secret),
            _twin("dh_shared", (shared.name,), Output("shared", 48), secret, peer),
        ),
        sources=c_layer("mukummer", "kummer_dh_blinded.c"),
    )


def _blinded_signing(blinding: Blinding) -> Part:
    base, response = blinding.core_base_blinded, blinding.core_response_blinded
    pair = Output("pub", 32), Output("secret", 96)
    steps = "core_nonce", base.name, PERMUTE, response.name
    return Part(
        needs=("blinded", "sign"),
        entries=(blinding.core_blind, base, response),
        functions=(
            _twin("keypair", (PERMUTE, "core_key_scalar", base.name), *pair, Input("seed", 32)),
            _twin("sign", steps, Output("sig", 48), *SIGNED, Input("secret", 96)),
        ),
        sources=c_layer("mukummer", "kummer_sign_blinded.c"),
    )


def _verifying(signatures: Signatures) -> Part:
    steps = "core_commitment", PERMUTE
    return Part(
        needs=("verify",),
        entries=(signatures.core_commitment,),
        functions=(
            Function("verify", (SIGNATURE, *MESSAGE, KEY), steps, is_public=True),
            Function("verify_init", (STREAM, SIGNATURE, KEY), steps[:1], is_public=True),
            *_streaming("verify_init"),
        ),
        sources=c_layer("mukummer", "kummer_verify.c"),
    )
