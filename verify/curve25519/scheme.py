"""The scheme curve25519, with all that is checked of it.

Each claim imports its prover when it runs, so that a build with records loads neither SymPy nor Z3.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from kummergen.formulas.curve25519 import SHORT_SCALARS
from kummergen.formulas.curve25519.scheme import Standards, scheme, standards
from kummergen.language import Options, Scheme
from kummergen.language.scheme import AsWritten, Finding, Transform
from kummergen.verify.curve25519.answers import StandardAnswers
from kummergen.verify.curve25519.model import BASE, number, string, x25519
from kummergen.verify.shared import with_shared
from kummergen.verify.shared.aead import AEAD
from kummergen.verify.shared.random import RANDOM
from kummergen.verify.shared.session import session
from kummergen.verify.shared.session_specification import Curve
from kummergen.verify.shared.sha256 import SHA256


def _x25519(secret: bytes, peer: bytes = string(BASE.u)) -> bytes:
    return string(x25519(number(secret), number(peer)))


SESSION = session(Curve("25519", 32, zeroes_refusals=False), _x25519, _x25519)


def checked_scheme(options: Options) -> Scheme:
    is_short = bool(options.profile.setting(SHORT_SCALARS))
    answers = StandardAnswers(options.pin_key or b"", options.pin_peer or b"", is_short)
    claims = partial(_entries, standards(options))
    own = replace(scheme(options), model=answers, claims=(AsWritten(claims),))
    return with_shared(own, options.profile, SHA256, AEAD, RANDOM, SESSION)


def _entries(formulas: Standards, built: Scheme, transform: Transform) -> Iterable[Finding]:
    from kummergen.verify.curve25519.entries import prove_entries

    return prove_entries(formulas, built, transform)
