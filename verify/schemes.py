"""The checks of a scheme that every export runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kummergen.base.errors import CheckError, InputError
from kummergen.formulas.hashes.keccak import keccak_absorb, keccak_permute
from kummergen.ir.evaluate import evaluate
from kummergen.ir.graph import Graph, Value, blocks_number, reachable
from kummergen.ir.ops import Invert
from kummergen.ir.scalar_ops import IntegerMeaning, ScalarInverse
from kummergen.language.model import Model
from kummergen.language.scheme import Finding, Scheme, Transform
from kummergen.machine.code import ENTRY
from kummergen.verify.blinding import check_blinding
from kummergen.verify.composition.inversion import prove_inversion, prove_scalar_inversion
from kummergen.verify.symbolic.hashes import Lanes, absorb, keccak, prove_hash
from kummergen.verify.symbolic.identities import check_identities
from kummergen.verify.symbolic.meanings import prove_meaning

# The entries of a shared part, for which a model needs no cases.
STANDARDS: dict[str, Callable[..., Lanes]] = {
    keccak_permute.name: keccak,
    keccak_absorb.name: absorb,
}


class DisagreementError(CheckError):
    """An entry's result is not the model's."""


def check_formulas(scheme: Scheme, transform: Transform) -> list[Finding]:
    """Checks a scheme's identities and claims, on each graph as written and after `transform`."""
    findings = check_identities(scheme.identities, scheme.prime, transform)
    findings += _prove_scalars(scheme.graphs)
    return findings + [finding for claims in scheme.claims for finding in claims(scheme, transform)]


def _prove_scalars(entries: Sequence[Graph]) -> list[Finding]:
    findings = {}
    for graph in reachable(entries):
        if isinstance(meaning := graph.meaning, ScalarInverse):
            findings[meaning.name] = prove_scalar_inversion(graph, meaning.modulus)
        elif isinstance(meaning, IntegerMeaning):
            prove_meaning(graph)
            claim = "each use computes it, on wrapping integers"
            findings[meaning.name] = Finding(meaning.name, claim, "proved for all inputs")
    return list(findings.values())


def _prove_inversions(entries: Sequence[Graph]) -> list[Finding]:
    """Proves the compiled inversions by divsteps, which the check of an entry takes on trust."""
    return [
        prove_inversion(graph)
        for graph in reachable(entries)
        if graph.meaning == Invert()
        and any(result.kind.length for node in graph.nodes for result in node.results)
    ]


def try_entries(model: Model | None, entries: Sequence[Graph]) -> list[Finding]:
    """Proves the compiled entries' inversions, and runs each entry on all of the model's cases."""
    findings = _prove_inversions(entries)
    if model is None:
        return findings
    for entry in entries:
        name = entry.name.removeprefix(ENTRY)
        if name in STANDARDS:
            findings.append(prove_hash(name, entry, STANDARDS[name]))
            continue
        findings.append(_try_entry(model, name, entry))
        if blinds := model.blinds(name):
            findings += check_blinding(name, entry, blinds)
    return findings


def _number(value: Value, given: object) -> int | None:
    """A case's input as the evaluator takes it, or None if it does not fit."""
    kind = value.kind
    if kind.name == "blocks":
        is_whole = isinstance(given, bytes) and len(given) % kind.length == 0
        return blocks_number(given) if isinstance(given, bytes) and is_whole else None
    return given if isinstance(given, int) and 0 <= given < 256**kind.length else None


def _try_entry(model: Model, name: str, entry: Graph) -> Finding:
    cases = list(model.cases(name))
    if not cases:
        raise CheckError(f"the scheme's model has no case for the entry {name}")
    for case in cases:
        numbers = [n for n in map(_number, entry.inputs, case.inputs) if n is not None]
        fits = len(numbers) == len(case.inputs) == len(entry.inputs)
        outputs = [
            blocks_number(x) if isinstance(x, bytes) and value.kind.name == "blocks" else x
            for value, x in zip(entry.outputs, case.outputs)
        ]
        fits &= all(isinstance(x, int | None) for x in outputs)
        if not fits or len(case.outputs) != len(entry.outputs):
            raise InputError(
                f"the model's case {case.label!r} does not fit {name}: it needs an integer in "
                f"range for each of {len(entry.inputs)} inputs (bytes for Blocks), and "
                f"{len(entry.outputs)} outputs"
            )
        results = evaluate(entry, *numbers)
        for n, (found, wanted) in enumerate(zip(results, outputs, strict=True)):
            if isinstance(wanted, int) and (wanted ^ found) & ~(0 if n else case.free_bits):
                raise DisagreementError(
                    f"formula {name} disagrees with the scheme's model on {case.label}: "
                    f"output {n} is {found:#x}, not {wanted:#x}"
                )
    method = f"tested on {len(cases)} inputs against the model: no error bound"
    return Finding(name, "agrees with the scheme", method)
