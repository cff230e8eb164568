"""SHAKE128 on long messages: its speed, and the profile key `whole_blocks`."""

from hashlib import shake_128
from random import Random

import pytest
from builds import built, files_of, machine_for

from kummergen.base.documents import Source
from kummergen.targets import target_folder
from kummergen.verify.sim import Buffer

HASH = {"features": ("hash",)}
RATE, CONTEXT = 168, 208
MESSAGE = Random(0).randbytes(17_000)  # longer than one call of the entry takes


@pytest.mark.parametrize(("target", "most"), [("cortex-m0", 105), ("cortex-m4", 62.5)])
def test_cycles_a_byte(target, most):
    machine = machine_for(target, "fast", **HASH)
    short, long = (
        machine.call("kummer_shake128", Buffer(32), 32, MESSAGE[:length], length).cycles
        for length in (2 * RATE, 20 * RATE)
    )
    assert long - short <= most * 18 * RATE


@pytest.mark.parametrize("length", [2 * RATE - 1, 2 * RATE, 3 * RATE - 4, 10 * RATE, len(MESSAGE)])
def test_any_length(length):
    machine, message = machine_for("cortex-m4", "fast", **HASH), MESSAGE[:length]
    result = machine.call("kummer_shake128", Buffer(32), 32, message, length)
    assert result.buffers[0] == shake_128(message).digest(32)


@pytest.mark.parametrize(("context_at", "message_at"), [(0, 0), (1, 0), (0, 2)])
@pytest.mark.parametrize("first", [0, 3, 64, RATE])
def test_any_alignment_after_a_first_piece(first, context_at, message_at):
    machine = machine_for("cortex-m4", "fast", **HASH)
    context = machine.call("kummer_shake128_init", Buffer(CONTEXT)).buffers[0]
    for piece in (MESSAGE[:first], MESSAGE[first:700]):
        arguments = Buffer(context, context_at), piece and Buffer(piece, message_at), len(piece)
        context = machine.call("kummer_shake128_absorb", *(x or 0 for x in arguments)).buffers[0]
    digest = machine.call("kummer_shake128_squeeze", context, Buffer(32), 32).buffers[1]
    assert digest == shake_128(MESSAGE[:700]).digest(32)


def test_an_export_for_all_targets_has_one_c_layer():
    own, shared = (files_of("cortex-m4", "fast", guarded=g, **HASH) for g in (False, True))
    other = files_of("c", "fast", guarded=True, **HASH)
    assert own["kummer_shake.c"] != shared["kummer_shake.c"] == other["kummer_shake.c"]


def test_a_users_profile_sets_it_on_any_target():
    text = (target_folder("c") / "small.yaml").read_text() + "whole_blocks: 1\n"
    profile = Source("own.yaml", text)
    assert built("c", profile, guarded=True, **HASH).scheme.switches == ("whole_blocks",)
    result = machine_for("c", profile, **HASH).call("kummer_shake128", Buffer(32), 32, MESSAGE, 900)
    assert result.buffers[0] == shake_128(MESSAGE[:900]).digest(32)
