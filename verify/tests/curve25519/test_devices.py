"""The scheme curve25519 inside someone's firmware: secrets, stack, the hook, boards and layouts."""

import subprocess

import pytest
from builds import HARNESSES, built, each_profile, files_of
from commands import output
from known_answers import RFC_7748, RFC_8032
from standards import ALICE, PINNED, PLAIN, SIGNER, Library, matrix

from kummergen.base.files import write_folder
from kummergen.targets import ASSEMBLY_TARGETS
from kummergen.verify.linked.c_layer import check_c_layer
from kummergen.verify.linked.images import HOOK, SIZE_OF
from kummergen.verify.sim import Buffer, link, load
from kummergen.verify.sim.toolchain import compiler
from kummergen.verify.sim.tools import run_tool

MESSAGE = bytes(range(200))
KEYS = [case["seed"] + case["public"] for case in RFC_8032[:2]]
CALLS = {
    "dh_public": lambda key: (Buffer(32), key[:32]),
    "dh_shared": lambda key: (Buffer(32), key[:32], ALICE["peer"]),
    "keypair": lambda key: (Buffer(32), Buffer(64), key[:32]),
    "sign": lambda key: (Buffer(64), MESSAGE, len(MESSAGE), key),
    "secret_check": lambda key: (key,),
    "sha512": lambda key: (Buffer(64), key, 64),
}
# Under μKummer's prefix, its harnesses serve.
RENAMED = PLAIN | {"prefix": "kummer"}
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wundef"]
FEATURES = ["dh", "sign", "verify", "hash", "pinned-verify", "pinned-dh"]
slow, exhaustive = pytest.mark.slow, pytest.mark.exhaustive


def firmware(target, profile, *harnesses):
    arrays = {f"dh_{key}": RFC_7748[0][key] for key in ("secret", "public", "peer", "shared")}
    arrays |= {f"sign_{key}": SIGNER[key] for key in ("seed", "message", "signature")}
    arrays["sign_secret"] = SIGNER["seed"] + SIGNER["public"]
    cases = "".join(
        f"static const unsigned char {name}[] = {{{', '.join(map(str, content))}}};\n"
        for name, content in arrays.items()
    )
    own = {name: (HARNESSES / name).read_text() for name in ("exercise.c", *harnesses)}
    return files_of(target, profile, **RENAMED) | own | {"cases.h": cases}


def levels(sampled):
    every = ("-O0", "-Os", "-O2", "-O3 -flto")
    return pytest.mark.parametrize(
        "level", [pytest.param(x, marks=slow if x == sampled else exhaustive) for x in every]
    )


@levels("-O0")
@matrix(marks=(), only=["avr fast", "rv32 fast"])
def test_secrets_show_neither_in_addresses_nor_on_the_stack(target, profile, level):
    called = (*CALLS, "signer_init", "signer_sign")
    exported = [f"-Wl,--undefined=curve25519_{name}" for name in called]
    library = Library(target, profile, *level.split(), *exported)
    for name, arguments in CALLS.items():
        first, second = (library.call(name, *arguments(key)) for key in KEYS)
        assert first.buffers != second.buffers
        assert (first.digest, first.residue) == (second.digest, second.residue), name
    signers = [library.output("signer_init", 112, key)[1] for key in KEYS]
    for name, inputs in (("signer_init", KEYS), ("signer_sign", signers)):
        before = (Buffer(112),) if name == "signer_init" else (Buffer(64), MESSAGE, len(MESSAGE))
        first, second = (library.call(name, *before, each) for each in inputs)
        assert first.value == second.value == 0
        assert (first.digest, first.residue) == (second.digest, second.residue), name


@levels("-O2")
@each_profile
def test_the_host_leaves_nothing_on_its_stack(profile, level):
    harness = (HARNESSES / "own_stack.c").read_text()
    harness = harness.replace("kummer_shake128(out, 64,", "kummer_sha512(out,")
    files = files_of("c", profile, **RENAMED) | {"own_stack.c": harness}
    machine = load(link("c", files, flags=[*level.split(), "-Wl,-z,now"]))
    for which, name in enumerate(CALLS):
        inputs = [key[:32] + ALICE["peer"] if name == "dh_shared" else key for key in KEYS]
        first, second = (
            machine.call("leftovers", Buffer(65536), each + bytes(32), which) for each in inputs
        )
        assert first.value == second.value == 0 and any(first.buffers[0])
        assert first.buffers[0] == second.buffers[0], name


@exhaustive
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3", "-Os -flto"])
@pytest.mark.parametrize("target", ASSEMBLY_TARGETS)
def test_no_compiler_turns_a_mask_into_a_branch(target, level):
    build = built(target, **PINNED)
    names = [f"curve25519_{function.name}" for function in build.scheme.functions]
    names += [HOOK, SIZE_OF + "verify_ctx", SIZE_OF + "sha512_ctx"]
    kept = [f"-Wl,--undefined={name}" for name in names]
    kept += ["-mno-unaligned-access"] * (target == "cortex-m4")  # which the checker does not follow
    check_c_layer(build, files_of(target, **PINNED), flags=[*level.split(), *kept])


@matrix(only=["cortex-m4 fast"])
def test_the_stack_does_not_grow_with_the_message(target, profile):
    library, depths = Library(target, profile), set()
    for case in (RFC_8032[0], RFC_8032[3]):
        message = case["message"] or 0, len(case["message"])
        signed = library.call("sign", Buffer(64), *message, case["seed"] + case["public"])
        verified = library.call("verify", case["signature"], *message, case["public"])
        depths.add(
            (signed.stack, verified.stack, library.call("sha512", Buffer(64), *message).stack)
        )
    # On AVR, the function that absorbs a block has one byte more of frame than the one that pads.
    assert all(max(each) - min(each) <= (target == "avr") for each in zip(*depths)), depths


@matrix(only=["avr fast"])
def test_the_hook_is_called_often_enough(target, profile):
    files = firmware(target, profile) | {"hook.c": "void feed(void) {}\n"}
    machine, long = load(link(target, files, flags=["-DKUMMER_HOOK=feed"])), bytes(2000)
    whole = machine.call("exercise", 1, mark="feed")
    signed = machine.call("kummer_sign", Buffer(64), long, len(long), KEYS[0], mark="feed")
    assert (whole.value, whole.clobbered) == (0, ())
    assert max(whole.longest_gap, signed.longest_gap) <= 250_000


@slow
def test_everything_runs_on_an_atmega328p():
    library = Library("avr", "small", part="atmega328p")
    _, seed, public, message, signature = SIGNER.values()
    assert library.output("dh_shared", 32, ALICE["secret"], ALICE["peer"]) == (0, ALICE["shared"])
    assert library.keypair(seed) == (0, public, seed + public)
    assert library.sign(message, seed + public) == (0, signature)
    assert library.verify(signature, message, public) == 0
    assert library.stream(signature, [message], public)[:2] == (0, 0)


@slow
def test_every_alignment_under_interrupts_on_qemu(tmp_path):
    image = link("cortex-m0", firmware("cortex-m0", "fast", "qemu_main.c"))
    (tmp_path / "image.elf").write_bytes(image.elf)
    command = "qemu-system-arm -M microbit -nographic -semihosting -icount 5 -kernel image.elf"
    subprocess.run(command.split(), cwd=tmp_path, stdin=subprocess.DEVNULL, timeout=300, check=True)


@slow
def test_the_avr_reads_its_constants_from_far_flash_under_interrupts():
    filler = '.section .progmem.data,"ax",%progbits\n.fill 120000, 1, 0xff\n'
    machine = load(link("avr", {"first.S": filler} | firmware("avr", "fast", "avr_timer.c")))
    machine.call("start_timer")
    assert machine.call("exercise", 0).value == 0
    assert machine.call("was_interrupted_often").value == 1


@pytest.mark.parametrize(("feature", "target"), list(zip(FEATURES, 2 * ("avr", "c", "cortex-m0"))))
def test_each_feature_stands_alone_under_strict_warnings(feature, target, tmp_path):
    pins = {"pinned-verify": "pin_key", "pinned-dh": "pin_peer"}
    pin = {pins[feature]: PINNED[pins[feature]]} if feature in pins else {}
    files = files_of(target, features=(feature,), **PLAIN, **pin)
    write_folder(tmp_path, files)
    sources = [name for name in files if name.endswith(".c") and "core" not in name]
    run_tool([*compiler(target), *STRICT, "-Werror", "-O2", "-c", *sources], tmp_path)
    symbols = link(target, files).symbols if target != "c" else None
    for name, needs in (("dh_shared", "dh"), ("sign", "sign"), ("verify", "verify")):
        assert symbols is None or (f"curve25519_{name}" in symbols) == (feature == needs)


@exhaustive
def test_one_arduino_library_serves_a_board_beside_mukummer(tmp_path):
    output("export", "--scheme=curve25519", "--layout=arduino", "--features=dh", "--out", tmp_path)
    files = {path.name: path.read_text() for path in (tmp_path / "src").iterdir()}
    machine = load(link("cortex-m0", files | files_of("cortex-m0")))
    found = machine.call("curve25519_dh_public", Buffer(32), ALICE["secret"])
    assert found.buffers[0] == ALICE["public"]
