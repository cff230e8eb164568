"""The blinded functions give the plain ones' answers, and keep their blinding when compiled."""

from dataclasses import replace
from random import Random

import pytest
from builds import PROFILES, built, machine_for
from commands import output, refusal
from known_answers import DH, SIGN

from kummergen import CheckError
from kummergen.ir import ops
from kummergen.ir.graph import Call
from kummergen.passes.edit import rewrite_all
from kummergen.targets import ASSEMBLY_TARGETS
from kummergen.verify.blinding import check_blinding
from kummergen.verify.genus2.gaudry_schost import N
from kummergen.verify.mukummer import model
from kummergen.verify.sim import Buffer

FEATURES = ("blinded", "dh", "sign", "verify")
RANDOMS = (Random(0).randbytes(32), bytes(32), b"\xff" * 32)
MESSAGE = bytes(range(200))
# Every target and both profiles; the other pairs are left to `make test-all`.
SAMPLE = dict(zip(ASSEMBLY_TARGETS, 2 * PROFILES))
CORES = [
    pytest.param(t, p, marks=pytest.mark.slow if SAMPLE.get(t) == p else pytest.mark.exhaustive)
    for t in ASSEMBLY_TARGETS
    for p in PROFILES
]


def blinded(target, profile="small", *flags):
    return machine_for(target, profile, *flags, features=FEATURES)


class Caller:
    """Holds every call to the ABI, and to the first one's addresses and stack contents."""

    def __init__(self, machine):
        self.machine, self.traces, self.residues = machine, {}, {}

    def __call__(self, name, *arguments):
        result = self.machine.call(f"kummer_{name}_blinded", *arguments)
        assert not result.clobbered and not result.below_stack
        shape = name, *(a for a in arguments if isinstance(a, int))
        trace = result.digest, result.cycles
        assert self.traces.setdefault(shape, trace) == trace
        # The verdict, which the caller is told, may stay on the stack.
        assert self.residues.setdefault((shape, result.value), result.residue) == result.residue
        if result.value:
            assert (result.value, result.buffers[0]) == (-1, bytes(len(result.buffers[0])))
        return (
            None if result.value else result.buffers[0] if name != "keypair" else result.buffers[:2]
        )


def check_vectors(machine, exchanges, signatures, randoms):
    call = Caller(machine)
    for case in exchanges:
        secret, shared = case["secret"], None if "twist" in case["case"] else case["shared"]
        for random in randoms(case):
            assert call("dh_public", Buffer(48), secret, random) == case["public"], case["case"]
            assert call("dh_shared", Buffer(48), secret, case["peer"], random) == shared, case[
                "case"
            ]
    for case in signatures:
        public, secret, message = case["public"], case["secret"], case["message"]
        for random in randoms(case):
            assert call("keypair", Buffer(32), Buffer(96), case["seed"], random) == (public, secret)
            signature = call("sign", Buffer(48), message or 0, len(message), secret, random)
            assert (
                machine.call("kummer_verify", signature, message, len(message), public).value == 0
            )


@pytest.mark.slow
def test_every_vector_on_the_host():
    check_vectors(blinded("c"), DH, SIGN, lambda case: RANDOMS)


@pytest.mark.parametrize(("target", "profile"), CORES)
def test_some_vectors_with_equal_traces(target, profile):
    names = "secret 0", "peer on the twist", "peer has an order-2 part, secret parity 1"
    cases = [*(case for case in DH if case["case"] in names), SIGN[1]]
    assert len(cases) == 4
    randoms = {id(case): [RANDOMS[n % 3]] for n, case in enumerate(cases)}
    randoms[id(SIGN[1])] = RANDOMS[:2]
    check_vectors(blinded(target, profile), cases[:3], cases[3:], lambda case: randoms[id(case)])


@pytest.mark.exhaustive
@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("target", [*ASSEMBLY_TARGETS, "c"])
def test_every_vector_with_equal_traces(target, profile):
    check_vectors(blinded(target, profile), DH, SIGN, lambda case: RANDOMS)


@pytest.mark.parametrize(("target", "profile"), CORES)
def test_a_key_exchange_costs_at_most_2_1_times_the_plain_one(target, profile):
    machine, arguments = blinded(target, profile), (Buffer(48), DH[0]["secret"], DH[0]["peer"])
    plain = machine.call("kummer_dh_shared", *arguments).cycles
    assert machine.call("kummer_dh_shared_blinded", *arguments, RANDOMS[0]).cycles <= 2.1 * plain


@pytest.mark.slow
@pytest.mark.parametrize("level", ["-O0", "-O3 -flto"])
def test_nothing_stays_on_the_stack_at_other_levels(level):
    names = "dh_public", "dh_shared", "keypair", "sign"
    exported = [f"-Wl,--undefined=kummer_{name}_blinded" for name in names]
    call = Caller(blinded("cortex-m0", SAMPLE["cortex-m0"], *level.split(), *exported))
    for case, random in zip(SIGN[:2], RANDOMS):
        assert call("dh_public", Buffer(48), case["seed"], random)
        assert call("dh_shared", Buffer(48), case["seed"], DH[0]["peer"], random)
        assert call("keypair", Buffer(32), Buffer(96), case["seed"], random)
        assert call("sign", Buffer(48), MESSAGE, len(MESSAGE), case["secret"], random)


def test_no_nonce_is_repeated():
    """Not for a repeated `random`, and not by a plain signature of `random` and the message."""
    call, secret = Caller(blinded("c")), SIGN[0]["secret"]
    signatures = [
        *(call("sign", Buffer(48), m, 1, secret, r) for m in (b"a", b"b") for r in RANDOMS),
        *(model.sign(m, secret) for m in (b"a", RANDOMS[1] + b"a")),
    ]
    assert signatures[0] == model.sign(b"a", secret, RANDOMS[0])
    d = 16 * int.from_bytes(secret[32:64], "little")
    s_and_h = ([int.from_bytes(part, "little") for part in (x[:32], x[32:])] for x in signatures)
    assert len({(s + h * d) % N for s, h in s_and_h}) == len(signatures)


def test_an_output_may_lie_on_any_input():
    call, exchange, pair = Caller(blinded("c")), DH[0], SIGN[1]
    message = pair["message"]
    for name, size, inputs in (
        ("dh_public", 48, [exchange["secret"], RANDOMS[0]]),
        ("dh_shared", 48, [exchange["secret"], exchange["peer"], RANDOMS[0]]),
        ("sign", 48, [message, len(message), pair["secret"], RANDOMS[0]]),
    ):
        wanted = call(name, Buffer(size), *inputs)
        for n, given in enumerate(inputs):
            if isinstance(given, bytes):
                both = Buffer(given.ljust(size))
                assert call(name, both, *inputs[:n], both, *inputs[n + 1 :])[:size] == wanted
    seed, random = Buffer(pair["seed"].ljust(96)), Buffer(RANDOMS[0])
    assert call("keypair", random, seed, seed, random) == (pair["public"], pair["secret"])


def test_the_feature_is_refused_where_it_would_do_nothing(tmp_path):
    export = "export", "--target", "c", "--out", tmp_path, "--features"
    assert "blinded needs dh or sign" in refusal(*export, "verify,blinded")
    assert "gaudry-schost alone" in refusal(*export, "dh,blinded", "--curve", "cm-128")


def test_it_is_not_there_by_default():
    files = built("c").files
    assert not any("blind" in text for text in files.values())


def without(name):
    """What a pass would do that saw through one of the defences."""

    def rewrite(graph, _):
        def edited(node):
            if name == "swaps" and isinstance(node.op, ops.BlindedSwap):
                return replace(node, op=ops.Swap(), args=node.args[:3])
            if name == "factors" and isinstance(node.op, Call) and node.op.graph.name == "scaled":
                inner = node.op.graph
                return replace(node, op=Call(replace(inner, nodes=(), outputs=inner.inputs[:4])))
            if name == "stream" and "factor * factor" in node.origin.text:
                return replace(node, op=ops.Linear(((1, 0),)))
            if name == "mask" and "total(mask" in node.origin.text and len(node.results) == 2:
                return replace(node, args=(node.args[1], node.args[1]))
            return node

        return replace(graph, nodes=tuple(map(edited, graph.nodes)))

    return rewrite


@pytest.mark.parametrize(
    ("defence", "entry"),
    [
        ("swaps", "core_base_blinded"),
        ("factors", "core_base_blinded"),
        ("stream", "core_base_blinded"),
        ("mask", "core_response_blinded"),
    ],
)
def test_a_lost_defence_is_noticed(defence, entry):
    scheme = built("c", features=FEATURES).scheme
    graph, blinds = next(g for g in scheme.graphs if g.name == entry), scheme.model.blinds(entry)
    assert list(check_blinding(entry, graph, blinds))
    with pytest.raises(CheckError, match="has lost its blinding"):
        list(check_blinding(entry, *rewrite_all([graph], without(defence)), blinds))


@pytest.mark.slow
def test_verify_proves_them():
    """`make prove-all` does so for the other builds."""
    options = "--target=cortex-m0", "--profile=small", "--features=dh,blinded"
    words = " ".join(output("verify", *options).split())
    for claim in (
        "core_dh_shared_blinded: gives ±[k]peer",
        "core_dh_shared_blinded: a fresh factor enters both points",
        "kummer__fe_blinded_swap proved",
    ):
        assert claim in words
