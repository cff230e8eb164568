"""The proof of an arithmetic kernel: its identities, then its bounds."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from kummergen.verify.proof.algebra import polynomial as poly
from kummergen.verify.proof.algebra.reasoning import Reasoner
from kummergen.verify.proof.algebra.specification import demands
from kummergen.verify.proof.algebra.translation import Translation
from kummergen.verify.proof.problem import Problem, UnprovedError


def prove(problem: Problem) -> None:
    for case in problem.cases():
        _prove_case(problem, case)


def _prove_case(problem: Problem, known: Mapping[int, int]) -> None:
    kernel, trace = problem.kernel, problem.trace
    translation = Translation(trace, [port.bound for port in kernel.inputs], known)
    inputs = [partial(translation.number, terms) for terms in trace.inputs]
    outputs = [translation.number(terms) for terms in trace.outputs]
    wanted = demands(kernel, problem.field, inputs, outputs, known)
    system = translation.words.system
    system.prime = problem.field.prime
    reasoner = Reasoner(system, [translation.word(t).value for ts in trace.outputs for t in ts])
    reasoner.settle_dropped()
    for number, zero in enumerate(wanted.zeros):
        if residue := reasoner.residue(zero.expression.value, zero.modulus):
            made = [system.origin[atom] for atom in sorted(poly.atoms(residue))]
            suspect = next((address for address in made if address), None)
            hint = f"; look first at {trace.describe(suspect)}" if suspect else ""
            raise UnprovedError(f"output {number} is not shown to be right{hint}")
    for number, (output, bound) in enumerate(zip(outputs, wanted.bounds)):
        by_words = sum(
            translation.word(term).high << trace.bits * i
            for i, term in enumerate(trace.outputs[number])
        )
        if by_words > bound and not reasoner.at_most(output.value, bound, {}):
            raise UnprovedError(f"output {number} is not shown to be at most {bound:#x}")
