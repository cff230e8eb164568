"""One-line edits of assembly text, each of a kind of mistake that real code has had."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

DROPPED_CARRY, SWAPPED_REGISTER, CHANGED_CONSTANT = (
    "dropped carry",
    "swapped register",
    "changed constant",
)
SECRET_BRANCH, LOST_SAVE = "secret branch", "lost register save"

WITHOUT_CARRY = {
    "adc": "add", "sbc": "sub", "sbci": "subi", "rol": "lsl", "ror": "lsr",
    "adcs": "adds", "sbcs": "subs",
}  # fmt: skip
REGISTER = re.compile(r"\br\d+\b")
NUMBER = re.compile(r"(?<![\w.])(0x[0-9a-f]+|\d+)\b")
# The registers that a C caller expects back.
PRESERVED = {"avr": {*range(2, 18), 28, 29}, "cortex-m0": {*range(4, 12)}}


@dataclass(frozen=True)
class Site:
    """An instruction or a literal."""

    file: str
    line: int
    routine: str
    mnemonic: str
    operands: str
    nearby: tuple[str, ...]  # the registers of the lines around it

    @property
    def text(self) -> str:
        return f"{self.mnemonic} {self.operands}".strip()


@dataclass(frozen=True)
class Mutant:
    kind: str
    site: Site
    text: str

    def applied(self, files: Mapping[str, str]) -> dict[str, str]:
        lines = files[self.site.file].split("\n")
        lines[self.site.line] = f"\t{self.text}"
        return {**files, self.site.file: "\n".join(lines)}

    def __str__(self) -> str:
        site, text = self.site, self.text.replace("\n", ";")
        return f"{site.file}:{site.line + 1} in {site.routine}: `{site.text}` to `{text}`"


def sites(files: Mapping[str, str]) -> Iterator[Site]:
    """Those that the preprocessor always keeps."""
    for name, text in files.items():
        lines, routine, is_guarded = text.split("\n") if name.endswith(".S") else [], "", False
        for number, line in enumerate(lines):
            if label := re.fullmatch(r"(\w+):", line):
                routine = label[1]
            elif line.startswith("\t.size"):
                routine = ""
            elif routine and line.startswith("#"):
                is_guarded = line.startswith("#if")
            elif routine and not is_guarded and re.match(r"\t(\w|\.word)", line):
                mnemonic, _, operands = line[1:].partition("\t")
                nearby = REGISTER.findall(" ".join(lines[number - 4 : number + 5]))
                yield Site(name, number, routine, mnemonic, operands, tuple(nearby))


def _replace_one(
    pattern: re.Pattern[str], site: Site, random: Random, new: Callable[[str], str]
) -> str | None:
    if not (found := list(pattern.finditer(site.operands))):
        return None
    old = random.choice(found)
    operands = site.operands[: old.start()] + new(old[0]) + site.operands[old.end() :]
    return f"{site.mnemonic} {operands}"


def drop_carry(site: Site, target: str, random: Random) -> str | None:
    plain = WITHOUT_CARRY.get(site.mnemonic)
    return plain and f"{plain} {site.operands}"


def swap_register(site: Site, target: str, random: Random) -> str | None:
    return _replace_one(REGISTER, site, random, lambda old: random.choice(site.nearby))


def change_constant(site: Site, target: str, random: Random) -> str | None:
    def changed(old: str) -> str:
        value = int(old, 0)
        flip = 1 << random.randrange(max(1, value.bit_length()))
        return str(random.choice((value ^ flip, value + 1, abs(value - 1), value ^ 4)))

    return _replace_one(NUMBER, site, random, changed)


def add_branch(site: Site, target: str, random: Random) -> str | None:
    """A branch over a `nop`, which changes the time taken and nothing else."""
    if site.mnemonic not in ("adc", "sbc", "mul", "eor", "adcs", "sbcs", "muls", "eors"):
        return None
    register = site.operands.partition(",")[0]
    branches = {
        "avr": ("brcs 1f", "brne 1f", f"sbrc {register}, {random.randrange(8)}"),
        "cortex-m0": ("bcs 1f", "bne 1f", "bmi 1f"),
    }
    return f"{site.text}\n {random.choice(branches[target])}\n nop\n1:"


def lose_save(site: Site, target: str, random: Random) -> str | None:
    """The stack stays level, but a register that C expects back is not saved or not restored."""
    saved = [r for r in REGISTER.findall(site.operands) if int(r[1:]) in PRESERVED[target]]
    if not saved:
        return None
    if target == "avr":
        return f"{site.mnemonic} r0" if site.mnemonic in ("push", "pop") else None
    if site.mnemonic in ("push", "pop"):
        others = site.operands.strip("{}").replace(random.choice(saved) + ", ", "")
        return f"{site.mnemonic} {{r3, {others}}}" if "r3" not in others else None
    return "nop" if site.mnemonic == "mov" and max(int(r[1:]) for r in saved) >= 8 else None


Edit = Callable[[Site, str, Random], str | None]
EDITS: Mapping[str, Edit] = {
    DROPPED_CARRY: drop_carry,
    SWAPPED_REGISTER: swap_register,
    CHANGED_CONSTANT: change_constant,
    SECRET_BRANCH: add_branch,
    LOST_SAVE: lose_save,
}


def mutants(kind: str, among: Sequence[Site], target: str, random: Random) -> Iterator[Mutant]:
    """One for each site that the kind fits, in a random order that does not favour long routines
    in full: a site's weight is one over the square root of its routine's number of sites."""
    found = [
        Mutant(kind, site, text)
        for site in among
        if (text := EDITS[kind](site, target, random)) not in (None, site.text)
    ]
    sizes = Counter(mutant.site.routine for mutant in found)
    yield from sorted(found, key=lambda m: random.expovariate(sizes[m.site.routine] ** -0.5))
