"""Checks on whole linked images, which take each kernel's contract as proved."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from kummergen.machine.code import symbol
from kummergen.machine.kernel import Kernel
from kummergen.machine.routine import Inlined, Run
from kummergen.verify.linked.c_layer import check_c_layer, check_hook
from kummergen.verify.linked.formulas import check_entry
from kummergen.verify.linked.gaps import Gaps
from kummergen.verify.linked.images import Configurations, Linked
from kummergen.verify.proof.kernels import Ledger, prove_kernel

__all__ = [
    "Configurations",
    "check_c_layer",
    "check_hook",
    "check_inlined",
    "check_kernel",
    "checks",
    "entry_gaps",
]

Checker = Callable[[], str]  # gives a one-line result, or raises CheckError


def check_kernel(configurations: Configurations, kernel: Kernel) -> str:
    ledger = Ledger()

    def prove(linked: Linked) -> str:
        return prove_kernel(kernel, linked.program.field, linked.image, linked.build.prefix, ledger)

    methods = [method for _, method in configurations.each(prove)]
    configurations.timings.kernels[kernel.name] = ledger.cycles
    target = configurations.build.target
    multiplies = any(i.opcode.category == "multiply" for i in kernel.code.instructions)
    is_checked = multiplies and bool(target.for_core)  # a variant for a core has no variants
    return f"proved: {methods[0]}{'; factors of fixed length' * is_checked}"


def check_inlined(configurations: Configurations, inlined: Inlined) -> str:
    configurations.prove_inlined(inlined)
    count = sum(isinstance(step, Run) for step in inlined.steps)
    return f"proved: the same terms as its {count} kernels give"


def _entries(configurations: Configurations) -> dict[str, Checker]:
    return {
        routine.name: partial(check_entry, configurations, routine)
        for routine in configurations.build.programs[0].routines
        if routine.parameters is not None
    }


def entry_gaps(configurations: Configurations) -> Mapping[str, Gaps]:
    """Every entry's gaps. It proves those entries that have none yet."""
    for name, check in _entries(configurations).items():
        if name not in configurations.timings.entries:
            check()
    return configurations.timings.entries


def checks(configurations: Configurations) -> list[tuple[str, Checker]]:
    """Lists the proofs of the entries, with their symbols."""
    prefix = configurations.build.prefix
    return [(symbol(prefix, name), run) for name, run in _entries(configurations).items()]
