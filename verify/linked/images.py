"""A build's files, linked in every way that makes the preprocessor keep different instructions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, TypeVar

from kummergen.base.errors import CheckError
from kummergen.emit.compiled import Compiled
from kummergen.language import Context
from kummergen.machine.backend import Program
from kummergen.machine.code import stack_depth, symbol
from kummergen.machine.kernel import Kernel
from kummergen.machine.routine import Inlined
from kummergen.verify.adapters import adapter_files
from kummergen.verify.isa import find_isa
from kummergen.verify.isa.image import Image
from kummergen.verify.linked.execution import LinkedExecution
from kummergen.verify.linked.gaps import Timings
from kummergen.verify.linked.memory import CallMemory
from kummergen.verify.proof.inlined import prove_inlined
from kummergen.verify.proof.kernels import place, problems
from kummergen.verify.sim import link

HOOK = "checked_hook"
SIZE_OF = "checked_size_of_"
# The image then shows each section's bounds and alignment, and every address that the linker has
# filled in. The monitor needs those for a proof that holds in every other link too.
# The two patterns match all but the sections of attributes, which have to be merged.
SECTIONS_APART = "-Wl,--unique=.[!rA]*,--unique=.ro*,--emit-relocs,--no-relax,--strip-debug"

T = TypeVar("T")


@dataclass
class Linked:
    """A build's files, linked in one configuration. Without `has_c`, the link has only the
    assembly."""

    build: Compiled
    files: Mapping[str, str]
    part: str | None = None
    is_hooked: bool = False
    flags: Sequence[str] = ()
    has_c: bool = True

    @property
    def program(self) -> Program:
        return self.build.programs[0]

    @property
    def structs(self) -> list[str]:
        """The types of the contexts that the C functions take."""
        arguments = (a for function in self.build.scheme.functions for a in function.arguments)
        return sorted({a.struct for a in arguments if isinstance(a, Context)})

    @property
    def hook(self) -> str:
        return self.build.hook.name or HOOK

    def symbol(self, name: str) -> str:
        return symbol(self.build.prefix, name)

    @cached_property
    def image(self) -> Image:
        prefix, flags = self.build.prefix, [*self.flags]
        source = f"void {self.hook}(void) {{ for (;;) {{}} }}\n"
        if self.is_hooked and not self.build.hook.name:
            flags.append(f"-D{prefix.upper()}_HOOK={HOOK}")
        # Files that never call the hook go first, and so keep their addresses when it is on.
        names = sorted(self.files, key=lambda name: self.files[name].count("_HOOK"))
        if self.has_c:
            source += f'#include "{prefix}.h"\n'
            for name in self.structs:
                source += f"size_t {SIZE_OF}{name}(void) {{ return sizeof({prefix}_{name}); }}\n"
        else:
            names = [name for name in names if name.endswith(".S")]
            flags += ["-nostdlib", SECTIONS_APART]
        files = {"checked-probes.c": source} | {name: self.files[name] for name in names}
        files |= adapter_files(self.build) if self.has_c else {}
        image = link(self.build.target.name, files, flags=flags, part=self.part)
        return replace(image, trusts_multiplier=self.build.target.core is not None)

    def span(self, name: str, size: int | None = None) -> range:
        """The addresses of a constant of that size, or of a routine."""
        start = self.image.address(self.symbol(name))
        if size is None:
            size = len(self.image.extent(self.symbol(name)) or ())
        return range(start, start + size)

    def execution(
        self,
        is_placed: bool,
        reads_only_constants: bool = True,
        memory_type: type[CallMemory] = CallMemory,
    ) -> LinkedExecution:
        constants = [self.span(data.name, len(data.content)) for data in self.program.data]
        readable = constants if reads_only_constants else None
        execution = LinkedExecution(self.image, is_placed, readable, memory_type)
        execution.expect_hook(self.hook)
        return execution


class Configurations:
    """The assembly on each of the ISA's chips, with the hook and, unless it is built in, without.

    The first is the one that reports and benchmarks describe.
    """

    def __init__(self, build: Compiled, files: Mapping[str, str]) -> None:
        self.build, self.files = build, files
        self.chips = find_isa(build.target.name).chips
        self.links = [
            Linked(build, files, chip.part, is_hooked, chip.flags, has_c=False)
            for chip in self.chips
            for is_hooked in ((True,) if build.hook.name else (False, True))
        ]
        self.timings = Timings()
        self.depth = cache(lambda name: stack_depth(name, build.programs[0].codes))
        self.subroutines: Any = None  # what the proofs of entries share

    @contextmanager
    def blamed(self, linked: Linked) -> Iterator[None]:
        """Adds the configuration's name to a failure, unless it is the first configuration."""
        try:
            yield
        except CheckError as error:
            if linked is self.links[0]:
                raise
            where = f"{linked.part}{' with the hook' * linked.is_hooked}"
            raise type(error)(f"{error} (for {where})") from None

    def each(self, check: Callable[[Linked], T]) -> Iterator[tuple[Linked, T]]:
        """Every configuration with its result. The check runs only where an image differs from
        those before it in something that the check has looked at."""
        done: list[tuple[Image, T]] = []
        for linked in self.links:
            with self.blamed(linked):
                alike = [result for image, result in done if linked.image.answers_as(image)]
                if not alike:
                    view = copy(linked)
                    view.image = replace(linked.image)  # of which nothing has been asked
                    alike.append(check(view))
                    done.append((view.image, alike[0]))
            yield linked, alike[0]

    def cycles(self, kernel: Kernel) -> int:
        """The most cycles that the kernel takes in any configuration."""
        if kernel.name not in (known := self.timings.kernels):  # as it has not been proved
            known[kernel.name] = self._count_cycles(kernel)
        return known[kernel.name]

    def _count_cycles(self, kernel: Kernel) -> int:
        field = self.build.programs[0].field

        def count(linked: Linked) -> int:
            placed = place(kernel, linked.image, self.build.prefix)
            return max(problem.trace.cycles for problem in problems(placed, field))

        return max(cycles for _, cycles in self.each(count))

    def prove_inlined(self, inlined: Inlined) -> int:
        """Proves an inlined stretch in every configuration, once. Gives the most cycles that it
        takes."""
        known, name = self.timings.kernels, inlined.code.name

        def prove(linked: Linked) -> int:
            return prove_inlined(inlined, linked.program, linked.image, self.build.prefix)

        if name not in known:
            known[name] = max(cycles for _, cycles in self.each(prove))
        return known[name]
