"""The scheme p256, with all that is checked of it.

Each claim imports its prover when it runs, so that a build with records loads neither SymPy nor Z3.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from kummergen.formulas.p256.scheme import Formulas, formulas, scheme
from kummergen.language import Options, Scheme
from kummergen.language.scheme import AsWritten, Finding, Transform
from kummergen.verify.p256.answers import P256Answers
from kummergen.verify.shared import with_shared
from kummergen.verify.shared.aead import AEAD
from kummergen.verify.shared.random import RANDOM
from kummergen.verify.shared.sha256 import SHA256


def checked_scheme(options: Options) -> Scheme:
    answers = P256Answers(options.pin_key or b"", options.pin_peer or b"")
    claims = partial(_entries, formulas(options), answers)
    own = replace(scheme(options), model=answers, claims=(AsWritten(claims),))
    return with_shared(own, options.profile, SHA256, AEAD, RANDOM)


def _entries(
    chosen: Formulas, pins: P256Answers, built: Scheme, transform: Transform
) -> Iterable[Finding]:
    from kummergen.verify.p256.entries import prove_entries

    return prove_entries(chosen, pins, built)
