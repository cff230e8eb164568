"""μKummer, with all that is checked of it.

Each claim imports its prover when it runs, so that a build with records loads neither SymPy nor Z3.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from kummergen.formulas.common import SHAKE128_BLOCKS
from kummergen.formulas.mukummer import WHOLE_BLOCKS
from kummergen.formulas.mukummer.scheme import Protocols, protocols, scheme
from kummergen.language import Options, Scheme
from kummergen.language.scheme import AsWritten, Finding, Transform
from kummergen.verify.mukummer.answers import Answers
from kummergen.verify.mukummer.cases import model_surface
from kummergen.verify.shared import SharedFeature, with_shared
from kummergen.verify.shared.aead import AEAD
from kummergen.verify.shared.random import RANDOM
from kummergen.verify.shared.session import session
from kummergen.verify.shared.session_specification import Curve
from kummergen.verify.shared.sha256 import SHA256


def checked_scheme(options: Options) -> Scheme:
    formulas = protocols(options)
    own = replace(
        scheme(formulas),
        model=Answers(formulas.curve, options.pin_key, options.pin_peer),
        claims=(
            partial(_formulas, formulas),
            AsWritten(partial(_entries, formulas)),
            AsWritten(partial(_pins, formulas)),
        ),
    )
    if options.profile.setting(WHOLE_BLOCKS):
        switches = (*own.switches, WHOLE_BLOCKS.name)
        own = replace(own, parts=(*own.parts, SHAKE128_BLOCKS), switches=switches)
    return with_shared(own, options.profile, SHA256, AEAD, RANDOM, _session(formulas))


def _session(formulas: Protocols) -> SharedFeature:
    def public(secret: bytes) -> bytes:
        return model_surface(formulas.curve).dh_public(secret) or b""

    def shared(secret: bytes, peer: bytes) -> bytes:
        return model_surface(formulas.curve).dh_shared(secret, peer) or b""

    return session(Curve("Kummer", 48, zeroes_refusals=True), public, shared)


def _formulas(formulas: Protocols, built: Scheme, transform: Transform) -> Iterable[Finding]:
    from kummergen.verify.mukummer.claims import check_formulas

    return check_formulas(formulas, built, transform)


def _entries(formulas: Protocols, built: Scheme, transform: Transform) -> Iterable[Finding]:
    from kummergen.verify.mukummer.entries import prove_entries

    return prove_entries(formulas, built, transform)


def _pins(formulas: Protocols, built: Scheme, transform: Transform) -> Iterable[Finding]:
    from kummergen.verify.mukummer.pinned import check_pins

    return check_pins(formulas, built, transform)
