"""The proofs of a build's assembly: one for each kernel, inlined stretch and entry.

The provers are imported only when one has to run, since Z3 takes long to load.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple
from functools import cached_property, partial
from typing import TYPE_CHECKING

from kummergen.driver.assembly_keys import AssemblyKeys
from kummergen.driver.checks import KERNELS, PROGRAMS, Check, Row, Timings, title
from kummergen.driver.fingerprints import fingerprint, module_fingerprint, source_fingerprint
from kummergen.emit.compiled import Compiled
from kummergen.ir.work import check_work
from kummergen.machine.code import ENTRY, symbol
from kummergen.machine.kernel import Kernel
from kummergen.machine.routine import Inlined, Run
from kummergen.verify.isa import FOLDERS

if TYPE_CHECKING:
    from kummergen.verify.linked import Configurations


class AssemblyProofs:
    """The proofs of the bytes that the target's assembler makes of `files`.

    Those are the build's files, as generated or as someone has left them.
    """

    def __init__(self, build: Compiled, files: Mapping[str, str]) -> None:
        self.build, self.files, self.program = build, files, build.programs[0]
        self.timings: Timings = {}
        self.names = {symbol(build.prefix, name): name for name in self.program.codes}

    @cached_property
    def configurations(self) -> Configurations:
        from kummergen.verify.linked import Configurations

        return Configurations(self.build, self.files)

    def tool(self) -> str:
        from kummergen.verify.sim.availability import compiler_version

        return compiler_version(self.build.target.name)

    def checks(self) -> list[Check]:
        program, traced = self.program, {graph.name: graph for graph in self.build.traced}
        for entry in program.entries:
            check_work(entry, "a proof")
        found = [self._proof([k.name], partial(self._kernel, k), k) for k in program.kernels]
        for inlined in program.inlined:
            copied = [step.kernel.name for step in inlined.steps if isinstance(step, Run)]
            prove = partial(self._inlined, inlined)
            found.append(self._proof([inlined.code.name, *copied], prove, inlined))
        routines = {routine.name: routine for routine in program.routines}
        for name in (name for name in program.codes if name.startswith(ENTRY)):
            contract = routines.get(name), traced.get(name)
            found.append(self._proof([name], partial(self._entry, name), contract))
        return found

    @cached_property
    def _keys(self) -> AssemblyKeys | None:
        generated = (each for each in self.build.files.items() if each[0].endswith(".S"))
        is_edited = any(self.files[name] != text for name, text in generated)
        return None if is_edited else AssemblyKeys(self.build)

    def _proof(self, names: Sequence[str], prove: Callable[[], str], contract: object) -> Check:
        name, key = names[0], self._keys.of(names, contract) if self._keys else None
        key = key and fingerprint(key, module_fingerprint(__name__))
        return self.check(symbol(self.build.prefix, name), prove, int(name.startswith(ENTRY)), key)

    def check(self, name: str, run: Callable[[], str], stage: int, key: str | None = None) -> Check:
        rows, section = partial(self._timed, name, run), PROGRAMS if stage else KERNELS
        return Check(title(self.build), section, name, rows, key, self.tool, self.timings, stage)

    def _timed(self, name: str, run: Callable[[], str]) -> list[Row]:
        """Gives the prover the timings that earlier checks found, and keeps this one's."""
        from kummergen.verify.linked.gaps import Gaps

        known = self.configurations.timings
        for routine, timing in self.timings.items():
            if routine not in self.names:
                continue  # the C layer keeps its paths here too
            if isinstance(timing, int):
                known.kernels[self.names[routine]] = timing
            else:
                known.entries[self.names[routine]] = Gaps(*timing)
        own = self.names.get(name, "")
        known.kernels.pop(own, None)  # a stretch with a timing would pass for proved
        method = run()
        if own in known.kernels:
            self.timings[name] = known.kernels[own]
        elif own in known.entries:
            self.timings[name] = astuple(known.entries[own])
        return [(name, method)]

    def _kernel(self, kernel: Kernel) -> str:
        from kummergen.verify import linked

        return linked.check_kernel(self.configurations, kernel)

    def _inlined(self, inlined: Inlined) -> str:
        from kummergen.verify import linked

        return linked.check_inlined(self.configurations, inlined)

    def _entry(self, name: str) -> str:
        from kummergen.verify import linked

        return dict(linked.checks(self.configurations))[symbol(self.build.prefix, name)]()


class TextProofs(AssemblyProofs):
    """The proofs of a build's assembly as it is written, for a machine with no assembler."""

    @cached_property
    def configurations(self) -> Configurations:
        from kummergen.verify.linked.unassembled import UnassembledConfigurations

        return UnassembledConfigurations(self.build, self.files)

    def tool(self) -> str:
        reader = f"kummergen.verify.{FOLDERS[self.build.target.name]}.reading"
        return source_fingerprint("kummergen.verify.linked.unassembled", reader)
