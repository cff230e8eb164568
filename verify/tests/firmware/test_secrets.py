"""Secrets show neither in the addresses that a call uses nor in what it leaves on the stack."""

import pytest
from builds import FUNCTIONS, HARNESSES, built, each_core, each_profile, files_of, machine_for
from known_answers import DH, SIGN

from kummergen.verify.genus2.gaudry_schost import N
from kummergen.verify.linked.c_layer import check_c_layer
from kummergen.verify.linked.images import HOOK, SIZE_OF
from kummergen.verify.sim import Buffer, link, load

MESSAGE = bytes(range(200))
PEER = DH[0]["peer"]
KEYS = [case["secret"] for case in SIGN[:2]]
# Each function's arguments, from a 96-byte key of which most need only the start.
CALLS = {
    "dh_public": lambda key: (Buffer(48), key[:32]),
    "dh_shared": lambda key: (Buffer(48), key[:32], PEER),
    "keypair": lambda key: (Buffer(32), Buffer(96), key[:32]),
    "sign": lambda key: (Buffer(48), MESSAGE, len(MESSAGE), key),
    "secret_check": lambda key: (key,),
    "shake128": lambda key: (Buffer(64), 64, key, 96),
}
LEVELS = ["-O0", "-Og", "-Os", "-O2", "-O3", "-Os -flto", "-O3 -flto"]


def results(machine, name, keys):
    return [machine.call(f"kummer_{name}", *CALLS[name](key)) for key in keys]


@pytest.mark.slow
@pytest.mark.sampled
@each_profile
@each_core
def test_special_secrets_take_the_same_path(target, profile):
    """Among them are those that are refused."""
    keys = [KEYS[0], *(3 * n.to_bytes(32, "little") for n in (0, 1, N, 2**256 - 1))]
    for name in CALLS:
        found = results(machine_for(target, profile), name, keys)
        assert len({(result.digest, result.cycles) for result in found}) == 1, name


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("profile", "level"),
    [
        pytest.param(profile, level, marks=[] if level in quick else [pytest.mark.slow])
        for profile, quick in (("small", ("-O0", "-Os")), ("fast", ("-Os",)))
        for level in LEVELS
    ],
)
@each_core
def test_nothing_shows_at_any_optimisation_level(target, profile, level):
    exported = [f"-Wl,--undefined=kummer_{name}" for name in CALLS]
    machine = machine_for(target, profile, *level.split(), *exported)
    for name in CALLS:
        first, second = results(machine, name, KEYS)
        assert first.buffers != second.buffers
        assert first.digest == second.digest, name
        assert first.residue == second.residue, name


@pytest.mark.sampled
@pytest.mark.slow
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3", "-Os -flto"])
@each_core
def test_no_compiler_turns_a_mask_into_a_branch(target, level):
    """By taint tracking, and so for every secret. The C layer is the same in both profiles."""
    names = [f"kummer_{name}" for group in FUNCTIONS.values() for name in group]
    names += [HOOK, SIZE_OF + "verify_ctx", SIZE_OF + "shake128_ctx"]
    flags = [*level.split(), *(f"-Wl,--undefined={name}" for name in names)]  # or LTO drops them
    if target == "cortex-m4":  # the checker follows no unaligned load, though this core has them
        flags.append("-mno-unaligned-access")
    check_c_layer(built(target), files_of(target), flags=flags)


@pytest.mark.parametrize(
    "level",
    ["-O0", "-O2", *(pytest.param(x, marks=pytest.mark.slow) for x in ("-Os", "-O3 -flto"))],
)
@each_profile
def test_the_host_leaves_nothing_on_its_stack(profile, level):
    harness = (HARNESSES / "own_stack.c").read_text()
    flags = [*level.split(), "-Wl,-z,now"]
    machine = load(link("c", files_of("c", profile) | {"own_stack.c": harness}, flags=flags))
    for which, name in enumerate(CALLS):
        inputs = [key[:32] + PEER + bytes(16) if name == "dh_shared" else key for key in KEYS]
        first, second = (machine.call("leftovers", Buffer(65536), each, which) for each in inputs)
        assert first.value == second.value == 0
        assert any(first.buffers[0])
        differing = [
            65536 - at for at in range(65536) if first.buffers[0][at] != second.buffers[0][at]
        ]
        assert not differing, name


@each_profile
@each_core
def test_the_stack_does_not_grow_with_the_message(target, profile):
    machine = machine_for(target, profile)
    depths = set()
    for case in (SIGN[0], SIGN[1], SIGN[-1]):
        message = (case["message"] or 0, len(case["message"]))
        signed = machine.call("kummer_sign", Buffer(48), *message, case["secret"])
        verified = machine.call("kummer_verify", case["signature"], *message, case["public"])
        hashed = machine.call("kummer_shake128", Buffer(32), 32, *message)
        depths.add((signed.stack, verified.stack, hashed.stack))
    # With `whole_blocks`, a long message goes by another entry, which also keeps its count.
    slack = 12 * ((target, profile) == ("cortex-m4", "fast"))
    assert all(max(each) - min(each) <= slack for each in zip(*depths)), depths
