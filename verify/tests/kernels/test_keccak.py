"""Each target's Keccak, held to hashlib and to the costs that its instructions state."""

import hashlib
import random
from functools import cache

import pytest

from kummergen.base.documents import Source
from kummergen.driver.pipeline import build
from kummergen.driver.request import Request
from kummergen.formulas.hashes.keccak import keccak_absorb, keccak_permute
from kummergen.language import Part, Scheme
from kummergen.machine.code import ENTRY, stack_depth
from kummergen.targets import target_folder
from kummergen.verify.sim import Buffer, link, load

PERMUTE, NAME = "kummer_keccak_permute", f"{ENTRY}keccak_permute"
RATE = 168
# The most bytes of flash, bytes of stack and cycles, with the helpers that all entries share.
LIMITS = {
    ("avr", "tiny"): (1000, 76, 130_000),
    ("avr", "small"): (1580, 100, 106_600),
    ("avr", "fast"): (5200, 97, 78_903),
    ("cortex-m0", "tiny"): (470, 100, 41_000),
    ("cortex-m0", "small"): (866, 100, 29_450),
    ("cortex-m0", "fast"): (2910, 464, 17_130),
    ("cortex-m4", "tiny"): (470, 120, 33_500),
    ("cortex-m4", "small"): (750, 328, 19_700),
    ("cortex-m4", "fast"): (2900, 480, 11_460),
    ("rv32", "tiny"): (610, 144, 32_300),
    ("rv32", "small"): (970, 352, 21_400),
    ("rv32", "fast"): (3900, 272, 14_000),
}
# The registers that a C function need not preserve.
SCRATCH = {
    "avr": (0, 1, *range(18, 28), 30, 31),
    "cortex-m0": (0, 1, 2, 3, 12, 14),
    "cortex-m4": (0, 1, 2, 3, 12, 14),
    "rv32": (5, 6, 7, *range(10, 18), *range(28, 32)),
}


@cache
def built(target, profile):
    scheme = Scheme(2**127 - 1, (Part(entries=(keccak_permute,)),))
    made = build(Request(target, profile), check=False, scheme=scheme)
    return made.programs[0], load(link(target, made.files))


def cycles_of(name, codes):
    return sum(
        i.runs * (i.opcode.cycles + (cycles_of(i.callee, codes) if i.callee else 0))
        + i.taken * i.opcode.taken_cycles
        for i in codes[name].instructions
        if i.guard is None or i.guard.holds
    )


@pytest.mark.parametrize(("target", "profile"), [*LIMITS, ("c", "small")])
@pytest.mark.parametrize("offset", [0, 4])
def test_a_sponge_on_it_is_shake128(target, profile, offset):
    _, machine = built(target, profile)
    message = random.Random(offset).randbytes(RATE - 1)
    state, output = message + b"\x9f" + bytes(200 - RATE), b""
    for _ in range(4):
        (state,) = machine.call(PERMUTE, Buffer(state, offset)).buffers
        output += state[:RATE]
    assert output == hashlib.shake_128(message).digest(len(output))


@pytest.mark.parametrize(("target", "profile"), LIMITS)
def test_it_costs_what_its_instructions_say(target, profile):
    program, machine = built(target, profile)
    result = machine.call(PERMUTE, bytes(200))
    assert result.cycles == cycles_of(NAME, program.codes)
    assert result.stack == stack_depth(NAME, program.codes)
    flash = sum(i.opcode.size for code in program.codes.values() for i in code.instructions)
    flash += sum(len(data.content) for data in program.data)
    most_flash, most_stack, most_cycles = LIMITS[target, profile]
    assert flash <= most_flash and result.stack <= most_stack and result.cycles <= most_cycles


def test_kernels_share_their_rounds_on_the_m4():
    scheme = Scheme(2**127 - 1, (Part(entries=(keccak_permute, keccak_absorb)),))
    profile = Source("fast.yaml", (target_folder("cortex-m4") / "fast.yaml").read_text())
    (program,) = build(Request("cortex-m4", profile), check=False, scheme=scheme).programs
    assert len({code.name for kernel in program.kernels for code in kernel.helpers}) == 1
    assert program.flash <= 3500


@pytest.mark.parametrize(("target", "profile"), LIMITS)
def test_nothing_but_the_state_depends_on_the_state(target, profile):
    _, machine = built(target, profile)
    traces = set()
    for state in (bytes(200), b"\xff" * 200, *(random.Random(n).randbytes(200) for n in range(8))):
        result = machine.call(PERMUTE, state)
        assert not result.clobbered and not result.below_stack
        registers = tuple(machine.register(number) for number in SCRATCH[target])
        traces.add((result.digest, result.residue, registers, machine.flags))
    assert len(traces) == 1
