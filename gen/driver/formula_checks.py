"""The checks of a build's formulas, each with the key of its record.

The checkers are imported only when one has to run, since SymPy and Z3 take long to load.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial

from kummergen.driver.checks import FORMULAS, Check, Row, title
from kummergen.driver.compiler import optimise
from kummergen.driver.fingerprints import Fingerprints, module_fingerprint, source_fingerprint
from kummergen.driver.request import Build, Request
from kummergen.ir.graph import Graph
from kummergen.language import Scheme
from kummergen.language.identities import Identity
from kummergen.language.loader import blaming
from kummergen.language.model import Model
from kummergen.language.scheme import AsWritten, Finding, Transform
from kummergen.machine.choices import Choices
from kummergen.passes.candidates import Candidates

CHECKER = "kummergen.verify.schemes"
PASSES = "kummergen.driver.compiler"


def formula_checks(build: Build, is_shipped: bool) -> list[Check]:
    """The identities, the claims, and then each compiled entry against the model.

    A user's claims and model have no key, since their Python may depend on anything.
    """
    scheme, hashes = build.scheme, Fingerprints()
    checker = source_fingerprint(CHECKER), module_fingerprint(__name__)
    context = shipped_context(build.request) if is_shipped else None
    candidates = cache(
        lambda: Candidates(build.target.backends(scheme.prime, build.profile, Choices())[0])
    )

    def transform(graph: Graph) -> Graph:
        return optimise([graph], candidates())[0]

    def check(name: str, run: Callable[[], Iterable[Finding]], subject: object) -> Check:
        key = None if subject is None else hashes.of(checker, context, name, subject)
        return Check(title(build), FORMULAS, name, partial(_rows, run), key)

    profile = replace(build.profile, name="", flash=0)
    # Targets differ in these keys. No prover reads them, and the graphs show what they change.
    inlines = min(profile.inline_kernels, 1)
    asked = replace(profile, inline_kernels=inlines, tuning=None, word_products=False)
    written = asked, scheme.chosen, scheme.graphs
    # What the passes do depends on the target's kernels too, which the compiled entries show.
    passes = source_fingerprint(PASSES), build.target.name, profile, build.programs[0].entries
    compiled = written, passes
    identities = [_traced(each, scheme.prime, is_shipped) for each in scheme.identities]
    run = partial(_identities, scheme, transform)
    found = [check("identities", run, (compiled if identities else written, identities))]
    for number, claims in enumerate(scheme.claims, 1):
        formulas = written if isinstance(claims, AsWritten) else compiled
        prove = partial(claims, scheme, transform)
        found.append(check(f"claims {number}", prove, formulas if is_shipped else None))
    for entry in (entry for program in build.programs for entry in program.entries):
        subject = entry if is_shipped or scheme.model is None else None
        found.append(check(entry.name, partial(_try_entry, scheme.model, entry), subject))
    return found


def shipped_context(request: Request) -> object:
    """Returns everything that a shipped scheme's claims and model depend on."""
    curve = request.curve or request.family.default_curve
    curve = request.family.curve_file(curve) if isinstance(curve, str) else curve
    pins = [pin and pin.key for pin in (request.pin_key, request.pin_peer)]
    source = source_fingerprint(f"kummergen.verify.{request.scheme}.scheme")
    return source, curve and curve.text, pins


def _traced(identity: Identity, prime: int, is_shipped: bool) -> object:
    """Returns what an identity's key hashes. A user's is listed by its place, so that counts
    too."""
    with blaming([identity.path]):
        subject = identity.of and (identity.of.trace(prime), identity.statement)
        return identity.name, is_shipped or identity.place, identity.trace(prime), subject


def _rows(run: Callable[[], Iterable[Finding]]) -> list[Row]:
    return [(f"{finding.formula}: {finding.identity}", finding.method) for finding in run()]


def _identities(scheme: Scheme, transform: Transform) -> list[Finding]:
    from kummergen.verify.schemes import check_formulas

    return check_formulas(replace(scheme, claims=()), transform)


def _try_entry(model: Model | None, entry: Graph) -> list[Finding]:
    from kummergen.verify.schemes import try_entries

    return try_entries(model, [entry])
