"""Cycles, stack and flash of the C interface, by simulation. Results are checked on the way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from kummergen.base.version import __version__
from kummergen.emit.compiled import Compiled
from kummergen.emit.runtime import flat_files
from kummergen.ir.work import check_work
from kummergen.language import Model
from kummergen.verify.bench.formulas import entry_invocations
from kummergen.verify.bench.meter import Cost, Meter, meter_for
from kummergen.verify.sim import Native, link, load
from kummergen.verify.sim.hooks import idle_hook
from kummergen.verify.sim.objects import compiled

__all__ = ["Cost", "Figures", "as_json", "measure"]

FORMAT = 1
BULK_LENGTHS = 128, 1152  # whole blocks


@dataclass(frozen=True)
class Figures:
    """Sizes are in bytes. Flash is text plus data of a link with an empty `main`."""

    target: str
    profile: str
    functions: dict[str, Cost]  # by C name
    flash: int | None = None  # with every function; this and the rest are not for the host
    static_ram: int | None = None
    flash_only: dict[str, int] = field(default_factory=dict)  # with one feature's functions
    shake_cycles_per_byte: float | None = None  # of a long message, by the scheme's hash
    built_for: str | None = None  # the name given to --core
    cycles_per_byte: dict[str, float] = field(default_factory=dict)  # of other functions, by name


def measure(build: Compiled) -> Figures:
    """Raises CheckError if any call gives a wrong answer."""
    scheme, target, files = build.scheme, build.target.name, flat_files(build) | idle_hook(build)

    for entry in build.traced:
        check_work(entry, "bench")

    def symbols(names: Sequence[str]) -> list[str]:
        return [f"{build.prefix}_{name}" for name in names]

    names = [each.name for each in scheme.functions or scheme.entries]
    objects = compiled(target, files)
    image = link(target, objects, keep=symbols(names))
    is_adapted = any(function.adapter for function in scheme.functions)
    meter = meter_for(build, files) if is_adapted else Meter(load(image), build.prefix)
    model = scheme.model if scheme.functions else None
    for invocation in model.invocations(names) if model else entry_invocations(build.traced):
        meter.record(invocation)
    figures = Figures(target, build.profile.name, meter.costs, built_for=build.target.core)
    if isinstance(meter.machine, Native):
        return figures
    return replace(
        figures,
        flash=image.flash,
        static_ram=image.static_ram,
        flash_only={
            feature: link(target, objects, keep=symbols(own)).flash
            for feature in scheme.chosen
            if (own := scheme.functions_of(feature))
        },
        shake_cycles_per_byte=_cycles_per_byte(meter, model, names) if model else None,
        cycles_per_byte=_bulk_rates(meter, model, names) if model else {},
    )


def _bulk_rates(meter: Meter, model: Model, functions: Sequence[str]) -> dict[str, float]:
    """What each of 1,024 more bytes of an aligned message adds."""
    calls = zip(*(model.bulk_calls(length, functions) for length in BULK_LENGTHS))
    added = {a.function: meter.check(b).cycles - meter.check(a).cycles for a, b in calls}
    count = BULK_LENGTHS[1] - BULK_LENGTHS[0]
    return {f"{meter.prefix}_{name}": round(cycles / count, 1) for name, cycles in added.items()}


def _cycles_per_byte(meter: Meter, model: Model, functions: Sequence[str]) -> float | None:
    """What four more blocks of an aligned message add."""
    short, long = (model.hashing(blocks * model.hash_block, functions) for blocks in (1, 5))
    if short is None or long is None:
        return None
    return round((meter.check(long).cycles - meter.check(short).cycles) / (4 * model.hash_block), 1)


def as_json(figures: Sequence[Figures]) -> dict[str, object]:
    return {"format": FORMAT, "version": __version__, "builds": [*map(asdict, figures)]}
