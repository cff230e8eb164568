"""All that the algebra concludes of random word programs must hold when they run."""

from itertools import product
from math import prod
from random import Random

import pytest

from kummergen.verify.proof import bitvectors
from kummergen.verify.proof.algebra import polynomial as poly
from kummergen.verify.proof.algebra.reasoning import Reasoner
from kummergen.verify.proof.algebra.sweep import Order, Sweep
from kummergen.verify.proof.algebra.system import System
from kummergen.verify.proof.algebra.translation import Translation
from kummergen.verify.proof.sampling import awkward
from kummergen.verify.proof.trace import Recorder, WordGraph, needed

WORDS = 2  # of each of the two inputs


def random_trace(random, bits):
    """Carry chains, masks, shifts and products, as kernels have them."""
    recorder, ones = Recorder(bits), (1 << bits) - 1
    inputs = tuple(
        tuple(recorder.make("input", (n, i), ones) for i in range(WORDS)) for n in (0, 1)
    )
    words, carries = [word for port in inputs for word in port], [0]

    def word():
        if random.random() < 0.2:
            return random.choice((0, 1, ones, ones >> 1, 38, random.getrandbits(bits)))
        return random.choice(words[-6:] if random.random() < 0.7 else words)

    for _ in range(random.randint(4, 16)):
        kind, carry = random.randrange(7), random.choice((0, carries[-1], random.choice(carries)))
        if kind <= 1:
            for _ in range(random.randint(1, 3)):
                result, carry = (recorder.add, recorder.subtract)[kind](word(), word(), carry)
                words.append(result)
            carries.append(carry)
        elif kind == 2:
            factor = word()
            words += recorder.multiply(factor, random.choice((factor, word())))
        elif kind == 3:
            words.append(recorder.subtract(0, 0, carries[-1])[0])
        elif kind == 4:
            width = random.choice((1, bits // 2, bits - 1, random.randint(1, bits)))
            start, to = (random.choice((0, bits - width)) for _ in range(2))
            words.append(recorder.field(word(), start, width, to))
        else:
            gate = random.choice((recorder.and_, recorder.or_, recorder.xor))
            words.append(gate(word(), word()))
    outputs = tuple((word,) for word in words[-4:])
    return WordGraph(bits, inputs, outputs, tuple(needed(words[-4:])), str)


def value(polynomial, atoms):
    return sum(c * prod(atoms[a] for a in monomial) for monomial, c in polynomial.items())


def atom_values(translation, trace, bounds, sample, named):
    """By the equations alone, from the inputs."""
    system, atoms = translation.words.system, {}
    overlaps = {min(w.value)[0]: k for k, w in translation.words.overlaps.items() if w.value}
    free = iter(
        piece
        for x, bound, terms in zip(sample, bounds, trace.inputs)
        for piece in (
            [x]
            if any(poly.atoms(translation.word(t).value) & system.divisions.keys() for t in terms)
            else [x >> trace.bits * i & (1 << trace.bits) - 1 for i in range(WORDS)]
        )
    )
    for atom in system.most:
        if division := system.divisions.get(atom):
            both = divmod(value(division.dividend, atoms), 1 << division.shift)
            atoms[atom] = both[atom == division.remainder]
        elif atom in overlaps:
            a, b = (value(dict(key), atoms) for key in overlaps[atom])
            atoms[atom] = a & b
        else:
            atoms[atom] = value(named[atom], atoms) if atom in named else next(free)
        assert 0 <= atoms[atom] <= system.most[atom]
    return atoms


@pytest.mark.slow
@pytest.mark.parametrize(("bits", "seed"), [(8, 8), (32, 32)])
def test_every_conclusion_holds_on_samples(bits, seed):
    random, settled = Random(seed), 0
    for _ in range(120):
        top = 1 << WORDS * bits
        bounds = [random.choice((top - 1, top // 2 - 1, top // 2 + 77)) for _ in range(2)]
        trace = random_trace(random, bits)
        samples = [[awkward(bound, top - 59, random) for bound in bounds] for _ in range(40)]
        columns, limits = trace.values(samples, int), {}
        for _ in range(2):
            translation = Translation(trace, bounds, {}, limits)
            system, named = translation.words.system, dict(translation.words.system.definitions)
            outputs = [translation.word(term).value for (term,) in trace.outputs]
            reasoner = Reasoner(system, outputs)
            reasoner.settle_dropped()
            whole = poly.combine(*((1 << bits * i, word) for i, word in enumerate(outputs[:2])))
            modulus = random.choice((1 << 200, top - 59, 1 << bits))
            residue = reasoner.residue(whole, modulus)
            limits = {
                key: reasoner.narrowest(word.value, word.low, word.high)
                for key, word in translation.doubts.items()
            }
            seen = []
            for n, sample in enumerate(samples):
                atoms = atom_values(translation, trace, bounds, sample, named)
                for node in trace.nodes:
                    word, number = translation.word(node), columns[node][n]
                    assert word.low <= value(word.value, atoms) == number <= word.high
                    assert number & word.possible == number
                assert all(value(d, atoms) == atoms[a] for a, d in system.definitions.items())
                assert (value(whole, atoms) - value(residue, atoms)) % modulus == 0
                for key, (low, high) in limits.items():
                    assert low <= value(translation.doubts[key].value, atoms) <= high
                seen.append(value(whole, atoms))
            assert not reasoner.is_bounded(whole, max(seen) - 1)
            assert not reasoner.is_bounded(poly.combine((-1, whole)), -min(seen) - 1)
            settled += len(system.definitions) - len(named)
    assert settled > 10


def test_a_range_by_cases_follows_the_terms_as_they_change():
    """The terms are linear in the other atoms, so the range is exact, and lies at corners."""
    random, system = Random(0), System()
    bits, others = [system.atom(1) for _ in range(3)], [system.atom(most) for most in (5, 255)]
    order = Order(system, [{(*bits, others[0]): 1}])
    corners = [dict(zip(system.most, x)) for x in product(*((0, m) for m in system.most.values()))]
    for _ in range(30):
        sweep, terms = Sweep(order, {}), {}
        for _ in range(20):
            factors = random.sample(bits, random.randint(0, 2)) + random.sample(others, 1)
            monomial = tuple(sorted(factors[: random.randint(len(factors) - 1, 3)]))
            change = random.choice((random.randint(-9, 9), -terms.get(monomial, 0)))
            terms[monomial] = terms.get(monomial, 0) + change
            sweep.add_term(monomial, change)
            values = [value(terms, corner) for corner in corners]
            assert sweep.range() == (min(values), max(values))


@pytest.mark.parametrize("bits", [8, 32])
def test_bit_vectors_compute_what_traces_do(bits):
    random, z3 = Random(bits), bitvectors.z3
    for _ in range(60):
        trace = random_trace(random, bits)
        sample = [awkward((1 << WORDS * bits) - 1, 251, random) for _ in range(2)]
        values = trace.values([sample], int)
        inputs = [node for node in trace.nodes if node.operation == "input"]
        given = {node: z3.BitVecVal(values[node][0], bits) for node in inputs}
        for node, term in bitvectors.vectors(trace.nodes, bits, given).items():
            assert [z3.simplify(term).as_long()] == values[node]
