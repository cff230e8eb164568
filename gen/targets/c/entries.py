"""The functions that C calls: they run a body, then clear the stack that it used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from kummergen.machine.code import ENTRY, Code, Symbol, stack_depth
from kummergen.targets.c.function import Function, line


def entry_codes(
    name: str,
    body: Code,
    known: Mapping[str, Code],
    parameters: Mapping[str, str],
    word: int,
    frames: int = 0,
) -> Sequence[Code]:
    """`body`, and the entry that calls it. With `frames`, the entry keeps that many bytes for
    the frames of formulas, and passes their end as the first argument."""
    clear = _clearing(name, body, known, word)
    arguments, types = list(parameters), list(parameters.values())
    function = Function(word)
    if frames:
        function.array("frames", frames // word)
        arguments, types = [f"frames + {frames // word}", *arguments], ["limb *", *types]
    function.note = "Calls through volatile pointers are not inlined, so both frames start alike."
    function.do(f"void (*volatile run)({', '.join(types)}) = {{}};", Symbol(body.name))
    function.do("void (*volatile clear)(void) = {};", Symbol(clear.name))
    function.do(f"run({', '.join('{}' for _ in arguments)});", *arguments, callee=body.name)
    function.do("clear();", callee=clear.name)
    if frames:
        function.do("WIPE(limb, frames);", category="store")
    entry = function.finish(name, body.part, body.summary, "CLEARS_REGISTERS void", parameters)
    return [body, clear, entry]


def _clearing(name: str, body: Code, known: Mapping[str, Code], word: int) -> Code:
    """What a compiler spills is out of C's reach, except by overwriting the stack afterwards.
    Scheduling keeps more values alive than the source does, hence the factor."""
    size = 2 * stack_depth(body.name, {**known, body.name: body})
    name = f"rt_clear_{name.removeprefix(ENTRY)}"
    instructions = (
        line("static void {}(void) {{", Symbol(name)),
        line("size_t used[{} / sizeof(size_t)];", size),
        line("WIPE(size_t, used);"),
        line("}}"),
    )
    return Code(
        name, body.part, "Overwrites the stack below its caller.", instructions, size + word
    )
