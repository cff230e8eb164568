"""Follows secrets through the compiled C layer, with the generated entries as summaries.

The contents of every buffer count as secret, messages and peers' keys too. No value becomes
public inside a function that takes a secret: not even a refusal, which only its caller sees.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from kummergen.build import Build
from kummergen.ir.graph import byte_string
from kummergen.ir.routine import Parameter
from kummergen.machine.code import stack_depth
from kummergen.verify.linked.execution import Execution, place
from kummergen.verify.linked.formulas import KECCAK, KECCAK_STATE, PUBLIC_ENTRIES
from kummergen.verify.linked.images import CONTEXT_SIZE, Linked
from kummergen.verify.linked.values import SECRET, Region
from kummergen.verify.proof.isa.domain import join
from kummergen.verify.proof.isa.image import ExecutionError

# Lengths and alignments are public, and are sampled: nothing, a part of a block, several blocks.
SAMPLES = ((0, 0), (32, 0), (33, 1), (400, 0), (340, 3))
MOST_CHOICES = 12

Call = tuple[str, Sequence[Region | int]]


@dataclass(frozen=True)
class Scenario:
    calls: Sequence[Call]
    has_secrets: bool = True


def _scenarios(features: Sequence[str], length: int, context_size: int) -> Iterator[Scenario]:
    def given(name: str, size: int) -> Region | int:
        return Region(name, size, is_writable=False) if size else 0

    message = given("msg", length), length
    if "dh" in features:
        yield Scenario([("dh_public", [Region("pub", 48), given("secret", 32)])])
        arguments = [Region("shared", 48), given("secret", 32), given("peer", 48)]
        yield Scenario([("dh_shared", arguments)])
    if "sign" in features:
        yield Scenario([("keypair", [Region("pub", 32), Region("secret", 96), given("seed", 32)])])
        yield Scenario([("secret_check", [given("secret", 96)])])
        yield Scenario([("sign", [Region("sig", 48), *message, given("secret", 96)])])
    if "sign" in features or "verify" in features:
        yield Scenario([("shake128", [Region("out", length), length, *message])])
    if "verify" in features:
        signature, key = given("sig", 48), given("pub", 32)
        yield Scenario([("verify", [signature, *message, key])], has_secrets=False)
        context = Region("ctx", context_size, alignment=4)
        update: Call = "verify_update", [context, *message]
        calls = [("verify_init", [context, signature, key]), update, update]
        yield Scenario([*calls, ("verify_final", [context])], has_secrets=False)
    yield Scenario([("wipe", [Region("buffer", length), length])])


def _summarise_entry(
    execution: Execution, parameters: Sequence[Parameter], depth: int, alignment: int = 1
) -> None:
    processor, memory = execution.processor, execution.memory
    spots = [memory.resolve(processor.argument(n)) for n in range(len(parameters))]
    for spot, parameter in zip(spots, parameters):
        memory.check(spot, parameter.length, alignment, writes=False)
        if parameter.is_output:
            memory.write(spot, [SECRET] * parameter.length)
    processor.destroy(SECRET, keeping=processor.CALLEE_SAVED)
    processor.meet_convention()
    memory.use_below(depth, leaves_secrets=False)


def _refuse_secrets() -> None:
    raise ExecutionError("hands a secret to an entry that is not constant time")


def _execution(linked: Linked, has_secrets: bool) -> Execution:
    execution, program = linked.execution(True, reads_only_constants=False), linked.program
    entries = {r.name: r.parameters for r in program.routines if r.parameters is not None}
    if KECCAK in program.codes:
        entries[KECCAK] = (Parameter("state", byte_string(KECCAK_STATE), KECCAK_STATE, True),)
    for name, parameters in entries.items():
        depth, alignment = stack_depth(name, program.codes), 4 if name == KECCAK else 1
        if linked.image.word_bits == 8:
            alignment = 1
        summary = partial(_summarise_entry, execution, parameters, depth, alignment)
        is_refused = has_secrets and name in PUBLIC_ENTRIES
        execution.summaries[linked.span(name, 0).start] = _refuse_secrets if is_refused else summary
    return execution


def _follow_every_path(linked: Linked, scenario: Scenario, skew: int) -> Iterator[tuple[str, int]]:
    """Each call with its stack. Without secrets, a branch on what is unknown goes both ways."""
    arguments = [a for _, arguments in scenario.calls for a in arguments if isinstance(a, Region)]
    regions = list(dict.fromkeys(arguments))
    place(linked.image, regions, skew)
    waiting: list[list[bool]] = [[]]

    def choose(path: list[bool], ahead: list[bool]) -> bool:
        if len(path) >= MOST_CHOICES:
            raise ExecutionError("has more paths than can be followed")
        if not ahead:
            waiting.append([*path, True])
        path.append(ahead.pop(0) if ahead else False)
        return path[-1]

    while waiting:
        execution = _execution(linked, scenario.has_secrets)
        ahead = waiting.pop()
        if not scenario.has_secrets:
            execution.memory.choose = partial(choose, [], ahead)
        for region in regions:
            region.cells.clear()
        for name, given in scenario.calls:
            execution.call(f"{linked.build.request.prefix}_{name}", given)
            yield name, -execution.memory.lowest


def _context_size(linked: Linked) -> int:
    if "verify" not in linked.build.features:
        return 0
    execution = linked.execution(is_placed=True)
    execution.call(CONTEXT_SIZE, [])
    return join(execution.processor.argument(0), linked.image.word_bits)


def stack_by_function(linked: Linked) -> dict[str, int]:
    """Checks every public function, and gives the most stack that each can use."""
    stacks: dict[str, int] = {}
    context_size = _context_size(linked)
    for length, skew in SAMPLES:
        for scenario in _scenarios(linked.build.features, length, context_size):
            for name, stack in _follow_every_path(linked, scenario, skew):
                stacks[name] = max(stacks.get(name, 0), stack)
    return stacks


def check_c_layer(build: Build, files: Mapping[str, str], flags: Sequence[str] = ()) -> str:
    """Raises CheckError unless the C layer, compiled with these flags, is constant time."""
    stacks = stack_by_function(Linked(build, files, flags=flags))
    return f"constant time, within its buffers, and at most {max(stacks.values())} bytes of stack"
