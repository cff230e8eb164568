"""The key of a proof of assembly: a hash of the routine's text, of all that it names, and of
what it must do.

The text is that of the emitted files, without comments and without the prefix. So a proof serves
every build that has the same routine, whatever its prefix, its layout and its other features.
This reads only text that kummergen has just generated. Edited files get no keys.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from kummergen.driver.fingerprints import Fingerprints, files_fingerprint, source_fingerprint
from kummergen.emit.compiled import Compiled
from kummergen.machine.code import ENTRY, stack_depth, symbol
from kummergen.machine.kernel import Kernel
from kummergen.verify.isa import FOLDERS

COMMENT = re.compile(r"[ \t]*/\*.*?\*/", re.DOTALL)
# From the start of a section to the size of the one symbol that it then defines.
DEFINITION = re.compile(
    r"^\t\.section (\.(?:text|rodata)[^,]*),.*?^\t\.size\t(@\w+),.*?$", re.M | re.S
)
NAME = re.compile(r"@_\w+")
# A layout changes what selects or refuses a part round the routines. The templates stand for that.
FRAME_CONDITION = re.compile(
    r"^(?:#if|#elif|#else|#endif|#error|\t\.arch\t)(?:.*\\\n)*.*$", re.MULTILINE
)
# --hook only defines the macro, which a proof otherwise defines by a flag.
HOOK_DEFINITION = re.compile(r"^#define \w+_HOOK(?:_\w+)?[ (].*$", re.MULTILINE)
CHECKER_FILES = (
    "templates/hook.h.j2",
    "templates/*.S.j2",
    "templates/*-parts.j2",
    "verify/sim/*.ld",
)


class AssemblyKeys:
    def __init__(self, build: Compiled) -> None:
        self.build, self.program, self.hashes = build, build.programs[0], Fingerprints()
        self.codes = {symbol("@", name): name for name in self.program.codes}
        self.texts: dict[str, list[str]] = defaultdict(list)  # all that defines each symbol
        self.named: dict[str, set[str]] = defaultdict(set)  # with the others in its section
        sections: dict[str, set[str]] = defaultdict(set)
        for name, text in build.files.items():
            if name.endswith(".S"):
                self._read(self._plain(text), sections)
        for members in sections.values():
            for member in members:
                self.named[member] |= members
        isa = f"kummergen.verify.{FOLDERS[build.target.name]}"
        checker = source_fingerprint("kummergen.verify.linked", isa)
        core = build.target.name, build.target.core is None
        self.context = checker, files_fingerprint(*CHECKER_FILES), core

    def _plain(self, text: str) -> str:
        """Returns the text without comments, and with `@` in place of the prefix."""
        prefix, text = self.build.prefix, HOOK_DEFINITION.sub("", COMMENT.sub("", text))
        text = re.sub(rf"\b{prefix.upper()}_HOOK\b", "@HOOK", text)
        ours = {symbol(prefix, each) for each in self.program.codes}
        ours |= {f"{name}_assembled_with_hook" for name in ours}
        ours |= {symbol(prefix, data.name) for data in self.program.data}
        text = re.sub(rf"\b{prefix}(_\w+)", lambda m: f"@{m[1]}" if m[0] in ours else m[0], text)
        return re.sub(r"\n\n+", "\n", text)

    def _read(self, text: str, sections: dict[str, set[str]]) -> None:
        definitions = list(DEFINITION.finditer(text))
        frame = FRAME_CONDITION.sub("", DEFINITION.sub("", text)).split("\n")
        shared = self.hashes.of([line for line in frame if line and not NAME.search(line)])
        for found in definitions:
            section, name = found.groups()
            aliases = [line for line in frame if name in line]
            self.texts[name] += [shared, self.hashes.of(found[0]), *aliases]
            self.named[name].update(NAME.findall(found[0]))
            sections[section].add(name)

    def of(self, names: Sequence[str], contract: object) -> str | None:
        """Returns the key of a proof that runs these routines, the first against the contract."""
        reached, waiting = set(), [symbol("@", name) for name in names]
        while waiting:
            if (each := waiting.pop()) not in reached:
                if each not in self.texts:
                    return None
                reached.add(each)
                waiting += self.named[each]
        code = [(each, self.texts[each], self._stack(each)) for each in sorted(reached)]
        hook, field = self.build.hook, self.program.field
        promise = (bool(hook.name), hook.gap) if names[0].startswith(ENTRY) else None
        field = contract.seen(field) if isinstance(contract, Kernel) else field
        return self.hashes.of(self.context, field, names, code, contract, promise)

    def _stack(self, name: str) -> int | None:
        return stack_depth(self.codes[name], self.program.codes) if name in self.codes else None
