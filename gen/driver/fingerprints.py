"""Hashes what a check looks at, and its checker's source, into the key of its record.

A graph is hashed with its values numbered and without source lines, so renaming a variable keeps
the key. A checker's source is its module and all that it imports. Those are found by reading the
text, because importing a prover takes longer than an export that has its records.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from kummergen.ir.graph import FE, Graph, Origin, Value
from kummergen.machine.code import Code, Data
from kummergen.machine.kernel import Kernel
from kummergen.machine.routine import Routine

PACKAGE = Path(__file__).parent.parent
IMPORT = re.compile(r"(?:from|import) (kummergen\.[\w.]+)(?: import (\([^)]*\)|.*))?")
# What no check looks at. The instructions of a routine count by the text that is emitted.
IGNORED: dict[type, tuple[str, ...]] = {
    Origin: tuple(each.name for each in fields(Origin)),
    Code: tuple(each.name for each in fields(Code) if each.name != "name"),
    Data: ("summary",),
    Kernel: ("body",),
    Routine: ("runs",),
}


class Fingerprints:
    """Hashes plain values, graphs and dataclasses, with the same result in every process.

    It hashes each graph, kernel and routine once, so none may change while it is in use.
    """

    def __init__(self) -> None:
        self._known: dict[object, str] = {}

    def of(self, *subjects: object) -> str:
        return sha256(self._text(subjects).encode()).hexdigest()[:32]

    def _text(self, subject: object) -> str:
        if isinstance(subject, int):
            return hex(subject)
        if subject is None or isinstance(subject, str | bytes | range | Enum):
            return repr(subject)
        if isinstance(subject, tuple | list):
            return f"({','.join(map(self._text, subject))})"
        if isinstance(subject, set | frozenset):
            return f"{{{','.join(sorted(map(self._text, subject)))}}}"
        if isinstance(subject, Mapping):
            return f"map{self._text(list(subject.items()))}"
        if not isinstance(subject, Graph | Kernel | Routine):
            return self._text(_contents(subject))
        if subject not in self._known:
            contents = _numbered(subject) if isinstance(subject, Graph) else _contents(subject)
            self._known[subject] = self.of(contents)
        return self._known[subject]


def fingerprint(*subjects: object) -> str:
    return Fingerprints().of(*subjects)


def _contents(subject: object) -> list[object]:
    kind = type(subject)
    if not is_dataclass(kind):
        raise TypeError(f"a {kind.__name__} has no fingerprint")
    return [kind.__name__, *(getattr(subject, name) for name in _field_names(kind))]


@cache
def _field_names(kind: Any) -> list[str]:
    return [each.name for each in fields(kind) if each.name not in IGNORED.get(kind, ())]


def _numbered(graph: Graph) -> list[object]:
    """The graph with its values numbered in order. Their names mean nothing to a check."""
    numbers: dict[Value, int] = {}

    def defined(values: tuple[Value, ...]) -> str:
        numbers.update(zip(values, counter))
        return " ".join(f"{v.kind!r}{'!' * v.public}{'&' * v.in_place}" for v in values)

    def used(values: tuple[Value, ...]) -> str:
        return " ".join(str(numbers[value]) for value in values)

    counter = count()
    inputs = defined(graph.inputs)
    nodes = [(node.op, used(node.args), defined(node.results)) for node in graph.nodes]
    # A hash is the same in every scheme: only the operations on elements read the prime.
    prime = graph.prime if any(value.kind == FE for value in numbers) else None
    traits = graph.name, prime, graph.inline, graph.meaning
    return [traits, inputs, nodes, used(graph.outputs)]


def source_fingerprint(*modules: str) -> str:
    """A hash of these modules of kummergen and of all that they import. It imports none of them."""
    return fingerprint([(name, module_fingerprint(name)) for name in imported_by(*modules)])


def module_fingerprint(module: str) -> str:
    return sha256((_source(module) or "").encode()).hexdigest()


def files_fingerprint(*patterns: str) -> str:
    """A hash of the package's text files that match."""
    paths = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    return fingerprint(sorted((path.name, path.read_text(encoding="utf-8")) for path in paths))


@cache
def imported_by(*modules: str) -> list[str]:
    """Returns these modules and all of kummergen that they import, even inside functions."""
    found, waiting = set[str](), list(modules)
    while waiting:
        if (module := waiting.pop()) not in found and _source(module) is not None:
            found.add(module)
            waiting += _imports(module)
    if missing := set(modules) - found:
        raise ModuleNotFoundError(f"the source of {min(missing)} is not installed")
    return sorted(found)


@cache
def _source(module: str) -> str | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        # Where letter case is ignored, the class `Image` must not pass for the module `image`.
        if module.islower() and path.is_file():
            return path.read_text(encoding="utf-8")
    return None


@cache
def _imports(module: str) -> list[str]:
    """Returns the module's package and every name that it imports. Some are modules."""
    found = [module.rpartition(".")[0]] if module.count(".") > 1 else []
    for imported, names in IMPORT.findall(_source(module) or ""):
        found += [imported, *(f"{imported}.{name}" for name in re.findall(r"\w+", names))]
    return found
