"""The C functions of `group` give the answers of the vectors and the model, by one trace each."""

from functools import cache
from itertools import cycle
from random import Random

import pytest
from builds import PROFILES, TARGETS, built, machine_for
from known_answers import GROUPS

from kummergen.formulas.group import FAMILY
from kummergen.formulas.group.curve_file import load_curve
from kummergen.verify.bench import measure
from kummergen.verify.group.answers import examples, plain_group
from kummergen.verify.group.model import encode
from kummergen.verify.sim import Buffer

OK, BAD_KEY = 0, -1
QUICK = {("c", "fast", "glv-fkt-127"), ("cortex-m0", "small", "gaudry-schost")}
SLOW = {
    ("c", "small", "generic-128"),
    ("avr", "fast", "glv-bk-127"),
    ("cortex-m4", "fast", "generic-127"),
    ("rv32", "small", "glv2-fkt-128"),
}
MOST_CYCLES = {
    ("avr", "gaudry-schost"): 6_800_000,
    ("cortex-m0", "gaudry-schost"): 1_680_000,
    ("avr", "glv-bk-127"): 17_000_000,
    ("cortex-m0", "glv-bk-127"): 4_200_000,
}


def sampled(*choice):
    mark = pytest.mark.slow if choice in SLOW else pytest.mark.exhaustive
    return pytest.param(choice, marks=() if choice in QUICK else mark, id="-".join(choice))


@pytest.fixture(params=[sampled(t, p, c) for t in TARGETS for p in PROFILES for c in FAMILY.curves])
def library(request):
    return Library(*request.param)


class Library:
    def __init__(self, target, profile, name):
        self.machine = machine_for(target, profile, scheme="group", curve=name)
        self.curve, self.vectors = load_curve(name), GROUPS[name.replace("glv2", "glv")]
        self.traces = {}

    def call(self, function, *inputs):
        """The point, or None for a refusal. Neither the steps nor the stack may show the inputs."""
        result = self.machine.call(f"kummer_{function}", Buffer(64), *inputs)
        assert not result.clobbered and not result.below_stack
        assert result.buffers[1:] == inputs
        trace = result.cycles, result.digest
        assert self.traces.setdefault(function, trace) == trace
        assert self.traces.setdefault((function, result.value), result.residue) == result.residue
        if result.value == OK:
            return result.buffers[0]
        assert (result.value, result.buffers[0]) == (BAD_KEY, bytes(64))
        return None


def test_vectors(library):
    for function, keys in (("mul", ("scalar", "point")), ("mul2", "mpnq")):
        for case in library.vectors[function]:
            found = library.call(f"group_{function}", *(case[key] for key in keys))
            assert found == case["result"] or (case.get("may_refuse") and not found), case["case"]
    case = library.vectors["mul"][0]
    assert case["point"] == encode(*library.curve.generator)
    assert library.call("group_base", case["scalar"]) == case["result"]
    for label, arguments, result in examples(library.curve, "group_base"):
        assert library.call("group_base", *arguments) == result, label


@cache
def special_points(curve):
    """Those that formulas without cases get wrong, unless they notice."""
    group, random = plain_group(curve), Random(0)
    A, B, C = (group.curve_point(random) for _ in "ABC")
    ring, found = group.divisor.ring, [A + B, A + C, -A + C, A + A]
    if curve.f[0] == 0:
        found.append(A + group.divisor(ring.of((0, 1)), ()))
    if len((small := curve.order * group.random_point(random)).u) == 3:
        found += [small, A + B + small]
    return [encode(*point.coordinates()) for point in found]


@cache
def combination(curve, *terms):
    return plain_group(curve).combination(*terms)


def test_special_inputs_are_refused_or_right(library):
    P, *others = special_points(library.curve)
    k, small = Random(1).getrandbits(256), (2, 4, library.curve.order // 2)
    calls = [[(k, Q)] for Q in others] + [[(n, P)] for n in small]
    calls += [[(k, P), (n, Q)] for n, Q in zip(cycle((k, *small)), others)]
    answered = 0
    for terms in calls:
        inputs = [x for n, Q in terms for x in (n.to_bytes(32, "little"), Q)]
        if found := library.call(("group_mul", "group_mul2")[len(terms) - 1], *inputs):
            assert found == combination(library.curve, *terms)
            answered += 1
    assert answered >= 3


def test_an_output_may_be_an_input_at_any_alignment(library):
    case = library.vectors["mul2"][0]
    for shared in "pq":
        buffers = {key: Buffer(case[key], offset=n) for n, key in enumerate("mpnq")}
        result = library.machine.call("kummer_group_mul2", buffers[shared], *buffers.values())
        assert (result.value, result.buffers[0]) == (OK, case["result"])


def test_the_comb_refuses_no_scalar_but_zero():
    library = Library("c", "fast", "glv-fkt-127")
    G, order = encode(*library.curve.generator), library.curve.order
    for k in (0, 1, 2, 3, order // 2, order - 2, order - 1, order + 1):
        wanted = plain_group(library.curve).combination((k, G))
        assert library.call("group_base", k.to_bytes(32, "little")) == wanted, k


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name == "glv-fkt-127" else pytest.mark.exhaustive)
        for name in FAMILY.curves
    ],
)
def test_random_scalars_are_never_refused(name):
    """Sums of a point's images might meet for every point, at some of the first digits."""
    library, random = Library("c", "fast", name), Random(name)
    G, order = encode(*library.curve.generator), library.curve.order
    for _ in range(300):
        d, m, n = (random.randrange(order) for _ in range(3))
        d_, m_, n_, both = (k.to_bytes(32, "little") for k in (d, m, n, (m * d + n) % order))
        P = library.call("group_mul", d_, G)
        assert library.call("group_base", d_) == P and P
        assert library.call("group_mul2", m_, P, n_, G) == library.call("group_base", both)


@cache
def cycles(target, name):
    figures = measure(built(target, "fast", scheme="group", curve=name))
    return {
        symbol.removeprefix("kummer_group_"): c.cycles for symbol, c in figures.functions.items()
    }


@pytest.mark.slow
@pytest.mark.parametrize(("target", "name"), MOST_CYCLES)
def test_cycles(target, name):
    found = cycles(target, name)
    assert 0 < found["base"] < found["mul"] <= MOST_CYCLES[target, name]
    assert found["mul"] < found["mul2"] < 2 * found["mul"]
