"""Checks a folder's files as the preprocessor sees them.

The checks link the assembly in a few configurations. That covers every text only if nothing else
can select one, so a file's conditionals must be those that the configurations vary.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kummergen.base.errors import CheckError

# Only some compilers join two lines at these, or read trigraphs at all.
DOUBTFUL = re.compile(r"\?\?[=/'()!<>-]|\\[^\S\n]+\n")
TOKEN = re.compile(
    r"""(?P<space>/\*.*?\*/|//[^\n]*|[ \t\f\v]+)
    | (?:u8|[uULR])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')
    | \.?\d(?:[eEpP][+-]|[\w.])* | \w+
    | %:%: | \.\.\. | <<= | >>= | -> | \+\+ | -- | << | >> | && | \|\| | \#\# | [-+*/%&|^<>=!]=
    | <: | :> | <% | %> | %: | .""",
    re.DOTALL | re.VERBOSE,
)
# The assembler's own ways to choose or to bring in text.
CHOOSES = re.compile(r"if\w*|include|incbin|macro|irpc?", re.IGNORECASE)
PREDEFINED = re.compile(r"_[_A-Z]\w*|AVR")  # may be a macro of the compiler's or the part's


class LogicalLine(NamedTuple):
    number: int
    tokens: tuple[str, ...]

    @property
    def is_directive(self) -> bool:
        return self.tokens[0] in ("#", "%:")


def logical_lines(name: str, text: str) -> Iterator[LogicalLine]:
    """Yields the lines that hold more than comments and spacing, as the preprocessor joins them."""
    text = re.sub(r"\r\n?", "\n", text)
    if DOUBTFUL.search(text):
        raise CheckError(f"{name} has a trigraph or a loose backslash, which compilers differ on")
    # A joined line's break goes to its end, so that the lines after it keep their numbers.
    text = re.sub(
        r"(?m)^(?:.*\\\n)+.*$", lambda m: m[0].replace("\\\n", "") + "\n" * m[0].count("\n"), text
    )
    number, start, tokens = 1, 1, list[str]()
    for found in TOKEN.finditer(text + "\n"):
        if found[0] == "\n" and tokens:
            yield LogicalLine(start, tuple(tokens))
            tokens = []
        elif not found["space"] and found[0] != "\n":
            start = start if tokens else number
            # A macro takes arguments only if nothing comes between its name and the bracket.
            is_joined = tokens[:2] == ["#", "define"] and len(tokens) == 2
            tokens.append(found[0] + "(" * (is_joined and text.startswith("(", found.end())))
        number += found[0].count("\n")


def c_tokens(name: str, text: str) -> list[str]:
    """Returns a C file's tokens. Line breaks count only round a directive."""
    return [
        token
        for line in logical_lines(name, text)
        for token in (("\n", *line.tokens, "\n") if line.is_directive else line.tokens)
    ]


def check_same_c(generated: Mapping[str, str], files: Mapping[str, str]) -> None:
    for name, text in generated.items():
        if name.endswith(".S") or files[name] == text:
            continue
        if c_tokens(name, files[name]) != c_tokens(name, text):
            raise CheckError(f"{name} is not what kummergen generates, and C cannot be proved")


def _frame_directives(lines: Sequence[LogicalLine], known: set[tuple[str, ...]]) -> list[int]:
    """The positions of the directives that are no part of a known conditional."""
    found, is_known = [], list[bool]()
    for position, line in enumerate(lines):
        if line.is_directive:
            keyword = "".join(line.tokens[1:2])
            if keyword.startswith("if"):
                is_known.append(line.tokens in known)
            is_part = keyword.startswith("if") or keyword in ("else", "endif")
            if not (is_part and is_known and is_known[-1]):
                found.append(position)
            if keyword == "endif":
                del is_known[-1:]
    return found


def check_conditionals(name: str, generated: str, text: str, conditions: Sequence[str]) -> None:
    """Checks that the directives round the routines are the generated ones. Among the routines,
    only `#if` with one of the `conditions` may depend on the part."""
    known = {line.tokens for c in conditions for line in logical_lines(name, f"#if {c}")}
    ours, theirs = list(logical_lines(name, generated)), list(logical_lines(name, text))
    routines = [n for n, line in enumerate(ours) if line.tokens[:2] == (".", "size")]
    frame = _frame_directives(ours, known)
    head = ours[: max((n + 1 for n in frame if n < routines[0]), default=0)]
    tail = ours[min((n for n in frame if n > routines[-1]), default=len(ours)) :]

    def refuse(line: LogicalLine, why: str) -> CheckError:
        source = re.split(r"\r\n?|\n", text)[line.number - 1].strip()
        return CheckError(f"{name}:{line.number}: {source[:60]!r} {why}")

    if len(theirs) < len(head) + len(tail):
        raise CheckError(f"{name} lacks the directives round its routines")
    for wanted, line in (*zip(head, theirs), *zip(reversed(tail), reversed(theirs))):
        if line.tokens != wanted.tokens:
            raise refuse(line, "changes the directives round the routines, which cannot be proved")
    body = theirs[len(head) : len(theirs) - len(tail)]
    for position in _frame_directives(body, known)[:1]:
        raise refuse(body[position], "is not a conditional that the checks know")
    names = {token for line in ours[len(head) : len(ours) - len(tail)] for token in line.tokens}
    names.update(token for tokens in known for token in tokens)
    for line in body:
        for before, token in zip(("", *line.tokens), line.tokens):
            if before == "." and CHOOSES.fullmatch(token):
                raise refuse(line, "is not a conditional that the checks know")
            if token not in names and PREDEFINED.fullmatch(token):
                raise refuse(line, f"has {token}, which may be a macro that the checks do not know")
