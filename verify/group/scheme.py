"""The scheme `group`, with all that is checked of it.

Each claim imports its prover when it runs, so that a build with records loads neither SymPy nor Z3.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from kummergen.formulas.group.entries import Group
from kummergen.formulas.group.scheme import group_for, scheme
from kummergen.language import Options, Scheme
from kummergen.language.scheme import AsWritten, Finding, Transform
from kummergen.verify.group.answers import GroupAnswers


def checked_scheme(options: Options) -> Scheme:
    group = group_for(options)
    return replace(
        scheme(group),
        model=GroupAnswers(group.curve),
        claims=(partial(_formulas, group), AsWritten(partial(_entries, group))),
    )


def _formulas(group: Group, built: Scheme, transform: Transform) -> Iterable[Finding]:
    from kummergen.verify.group.claims import check_formulas

    return check_formulas(group, built, transform)


def _entries(group: Group, built: Scheme, transform: Transform) -> Iterable[Finding]:
    from kummergen.verify.group.entries import prove_entries

    return prove_entries(group, built, transform)
