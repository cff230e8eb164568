"""Follows secrets through the compiled C layer, with the generated entries as summaries.

The contents of a buffer count as secret unless its input or its whole function is declared public.
What derives only from public bytes is public, and a branch on it is followed both ways. No secret
becomes public inside a function: not even a refusal, which only its caller sees. The one exception
is a declared verdict, which `walks.py` explains.

The run knows nothing of an entry's code. It notes where each is called, and the entries' stack and
cycles are added afterwards. So one run serves all the builds that have the same C.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count

from kummergen.emit.compiled import Compiled
from kummergen.ir.graph import Call, Graph
from kummergen.language.interface import Context, Input, Length, Output
from kummergen.language.model import Invocation
from kummergen.language.scheme import Scheme
from kummergen.machine.routine import Parameter
from kummergen.verify.adapters import adapter_files
from kummergen.verify.isa.domain import join
from kummergen.verify.isa.image import ExecutionError
from kummergen.verify.isa.memory import SECRET, UNKNOWN, Region
from kummergen.verify.linked.c_paths import HOOK_CALL, Paths, PathsTaken
from kummergen.verify.linked.execution import LinkedExecution, place
from kummergen.verify.linked.gaps import Gaps
from kummergen.verify.linked.images import SIZE_OF, Linked
from kummergen.verify.linked.text import c_tokens
from kummergen.verify.linked.values import is_secret
from kummergen.verify.linked.walks import Walker

# Lengths and alignments are public, and are sampled: nothing, a part of a block, several blocks.
SAMPLES = ((0, 0), (32, 0), (33, 1), (400, 0), (340, 3))
MOST_CHOICES = 12


@dataclass(frozen=True)
class Scenario:
    calls: Sequence[tuple[str, Sequence[Region | int]]]  # each function with its arguments
    has_secrets: bool
    public: Collection[Region]
    readings: Mapping[Region, int]  # how often one call may read each input


def _walks(scheme: Scheme) -> list[Sequence[Invocation]]:
    names = [function.name for function in scheme.functions]
    return list(scheme.model.walks(names)) if scheme.model else []


def _scenarios(
    scheme: Scheme, walked: Collection[str], length: int, struct_sizes: Mapping[str, int]
) -> Iterator[Scenario]:
    """Each function that no walk has, after the calls that prepare its context."""
    by_name = {function.name: function for function in scheme.functions}

    @cache
    def passed(argument: Input | Output | Context | Length) -> Region | int:
        match argument:
            case Input(name, size):
                return Region(name, size or length, is_writable=False) if size or length else 0
            case Output(name, size, extra):
                return Region(name, size or max(0, length + extra))
            case Context(struct):
                return Region("ctx", struct_sizes[struct])
        return length

    for function in (each for each in scheme.functions if each.name not in walked):
        steps = [*(by_name[name] for name in function.after), function]
        calls = [(step.name, list(map(passed, step.arguments))) for step in steps]
        inputs = [a for step in steps for a in step.arguments if isinstance(a, Input)]
        regions = {at: a for a in inputs if isinstance(at := passed(a), Region)}
        public = [at for at, a in regions.items() if a.is_public]
        readings = {
            at: a.readings if scheme.reads_once else sys.maxsize for at, a in regions.items()
        }
        yield Scenario(calls, not function.is_public, public, readings)


def _sources(graph: Graph) -> list[frozenset[int]]:
    """For each output, the numbers of the inputs that it may depend on."""
    found = {value: frozenset([n]) for n, value in enumerate(graph.inputs)}
    for node in graph.nodes:
        every = [frozenset(range(len(node.args)))] * len(node.results)
        used = _sources(node.op.graph) if isinstance(node.op, Call) else every
        for result, numbers in zip(node.results, used):
            found[result] = frozenset().union(*(found[node.args[n]] for n in numbers))
    return [found[value] for value in graph.outputs]


@dataclass(frozen=True)
class Summary:
    """What the check of an entry has shown. The outputs come first among its parameters."""

    name: str
    parameters: Sequence[Parameter]
    sources: Sequence[Collection[int]]  # for each output, the parameters that it may depend on

    def run(self, execution: LinkedExecution) -> None:
        processor, memory = execution.processor, execution.memory
        arguments, spots, lengths, secret = map(processor.argument, count()), [], [], set()
        for n, parameter in enumerate(self.parameters):
            spots.append(memory.resolve(next(arguments)))
            length, alignment = parameter.length, memory.word_bytes if parameter.is_aligned else 1
            if parameter.has_count:
                words = next(arguments)
                if not all(isinstance(word, int) for word in words):
                    raise ExecutionError(f"counts {parameter.name} by {memory.describe(words)}")
                length *= join(words, memory.bits)
            elif parameter.kind.name == "blocks":
                length = 0
            lengths.append(length)
            if length and any(map(is_secret, memory.read(spots[n], length, alignment))):
                if parameter.public:
                    raise ExecutionError(f"hands a secret to the public input {parameter.name}")
                secret.add(n)
        for spot, parameter, sources in zip(spots, self.parameters, self.sources):
            value = UNKNOWN if secret.isdisjoint(sources) else SECRET
            length = parameter.length
            if parameter.kind.name == "blocks":
                (read,) = (n for n in sources if self.parameters[n].has_count)
                (region, start), length = spots[read], lengths[read]
                if region is spot[0] and 0 < abs(start - spot[1]) < length:
                    raise ExecutionError(f"lets {parameter.name} overlap a part of its input")
            if length:
                memory.write(
                    spot, [value] * length, memory.word_bytes if parameter.is_aligned else 1
                )
        processor.destroy(SECRET, keeping=execution.abi.callee_saved)
        processor.meet_convention()


def _summaries(build: Compiled) -> Iterator[Summary]:
    traced = {graph.name: graph for graph in build.traced}
    for routine in build.programs[0].routines:
        if routine.parameters is not None:
            outputs = _sources(traced[routine.name])
            own = count(len(outputs))  # an input that is in place is the first output
            places = [0 if value.in_place else next(own) for value in routine.graph.inputs]
            sources = [{places[n] for n in numbers} for numbers in outputs]
            yield Summary(routine.name, routine.parameters, sources)


def _summarised(linked: Linked, summaries: Sequence[Summary], taken: PathsTaken) -> LinkedExecution:
    execution = LinkedExecution(linked.image, is_placed=True)
    execution.expect_hook(linked.hook)

    def noted(name: str, run: Callable[[], None]) -> None:
        taken.reach(name, execution)
        run()

    hook = linked.image.address(linked.hook)
    execution.summaries[hook] = partial(noted, HOOK_CALL, execution.summaries[hook])
    for summary in summaries:
        address = linked.image.address(linked.symbol(summary.name))
        execution.summaries[address] = partial(noted, summary.name, partial(summary.run, execution))
    return execution


def _follow_every_path(
    linked: Linked, scenario: Scenario, skew: int, start: Callable[[], LinkedExecution]
) -> Iterator[tuple[str, LinkedExecution]]:
    """Each call, once it has returned. A branch on an unknown public value goes both ways."""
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
        execution = start()
        execution.memory.choose = partial(choose, [], waiting.pop())
        execution.memory.blank = SECRET if scenario.has_secrets else UNKNOWN
        for region in regions:
            region.cells = dict.fromkeys(range(region.size * (region in scenario.public)), UNKNOWN)
        execution.memory.readings.update(scenario.readings)
        for name, given in scenario.calls:
            execution.memory.reads.clear()
            execution.call(f"{linked.build.prefix}_{name}", given)
            yield name, execution


def _struct_size(linked: Linked, struct: str) -> int:
    execution = LinkedExecution(linked.image, is_placed=True)
    execution.call(SIZE_OF + struct, [])
    abi = execution.abi
    return join([execution.processor.registers[n] for n in abi.result], abi.word_bits)


def _with_stubs(linked: Linked) -> Linked:
    """Puts bare symbols in the place of generated assembly, so that not even an address in the
    C depends on it. Edited assembly stays, since it may define what the C calls."""
    build, files = linked.build, linked.files
    assembly = {name: text for name, text in files.items() if name.endswith(".S")}
    if not assembly or not assembly.items() <= build.files.items():
        return linked
    suffixes = ("", "_assembled_with_hook") if linked.is_hooked or build.hook.name else ("",)
    stubs = [".text\n.balign 4\n"]  # not in C, which an optimiser could look into
    for summary in _summaries(build):
        for name in (linked.symbol(summary.name) + suffix for suffix in suffixes):
            stubs.append(f".global {name}\n.type {name} STT_FUNC\n{name}:\n")
        stubs.append(".long 0\n")
    kept = {name: text for name, text in files.items() if name not in assembly}
    return replace(linked, files=kept | {"checked-entries.S": "".join(stubs)})


def follow_c_layer(
    build: Compiled, files: Mapping[str, str], is_hooked: bool = False, flags: Sequence[str] = ()
) -> Paths:
    """Raises CheckError unless the C layer, compiled with these flags, is constant time."""
    # Another link may be unable to shorten a call, so the hook's cycles count the long form.
    flags = [*flags, *["-Wl,--no-relax"] * is_hooked]
    linked = _with_stubs(Linked(build, files, is_hooked=is_hooked, flags=flags))
    sizes = {struct: _struct_size(linked, struct) for struct in linked.structs}
    walks, taken = _walks(build.scheme), PathsTaken()
    start = partial(_summarised, linked, list(_summaries(build)), taken)
    walked = {call.function for walk in walks for call in walk}
    for length, skew in SAMPLES:
        for scenario in _scenarios(build.scheme, walked, length, sizes):
            for name, execution in _follow_every_path(linked, scenario, skew, start):
                taken.leave(name, execution)
    for number, walk in enumerate(walks):
        execution = start()
        for name in Walker(linked, execution, sizes).follow(walk, skew=number % 2):
            taken.leave(name, execution)
    return taken.paths()


def followed_from(build: Compiled, files: Mapping[str, str]) -> object:
    """All that `follow_c_layer` reads of a build whose assembly is as generated. A generated
    header counts by its tokens, since its comments name the profile and the prime."""
    scheme, target = build.scheme, build.target
    texts = [
        (name, c_tokens(name, text) if name in build.files else text)
        for name, text in (*files.items(), *adapter_files(build).items())
        if not name.endswith(".S")
    ]
    machine = target.name, target.core is None, build.prefix, build.hook.name
    declared = scheme.functions, scheme.reads_once, _walks(scheme), list(_summaries(build))
    return machine, texts, declared


def check_c_layer(build: Compiled, files: Mapping[str, str], flags: Sequence[str] = ()) -> str:
    stack = follow_c_layer(build, files, flags=flags).describe_stack(build)
    return f"constant time, within its buffers, and {stack}"


def check_hook(build: Compiled, files: Mapping[str, str], gaps: Mapping[str, Gaps]) -> str:
    """The same with the hook, and its longest gap. `gaps` are the entries'."""
    return follow_c_layer(build, files, is_hooked=True).check_gaps(build, gaps)
