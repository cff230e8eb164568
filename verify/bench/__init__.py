"""Cycles, stack and flash of the C interface, by simulation. Results are checked on the way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from kummergen import __version__
from kummergen.build import Build
from kummergen.export import flat_files
from kummergen.formulas.curve import load_curve
from kummergen.machine.code import ENTRY
from kummergen.verify.bench.formulas import run_formulas
from kummergen.verify.bench.library import FUNCTIONS, run_library, shake_cycles_per_byte
from kummergen.verify.bench.meter import Cost, Meter
from kummergen.verify.sim import link, load

__all__ = ["Cost", "Figures", "as_json", "measure"]

FORMAT = 1


@dataclass(frozen=True)
class Figures:
    """Sizes are in bytes. Flash is text plus data of a link with an empty `main`."""

    target: str
    profile: str
    functions: Mapping[str, Cost]  # by C name
    flash: int | None = None  # with every function; this and the rest are not for the host
    static_ram: int | None = None
    flash_only: Mapping[str, int] = field(default_factory=dict)  # with one feature's functions
    shake_cycles_per_byte: float | None = None  # of a long message


def measure(build: Build) -> Figures:
    """Raises CheckError if any call gives a wrong answer."""
    request, files = build.request, flat_files(build)
    if request.formulas is None:
        return _measure_library(build, files)
    names = [f"{request.prefix}_{graph.name.removeprefix(ENTRY)}" for graph in build.traced]
    meter = Meter(load(link(request.target, files, keep=names)), request.prefix)
    run_formulas(meter, build.traced)
    return _figures(build, meter)


def _measure_library(build: Build, files: Mapping[str, str]) -> Figures:
    request = build.request

    def symbols(*groups: str) -> list[str]:
        return [f"{request.prefix}_{name}" for group in groups for name in FUNCTIONS[group]]

    hashes = build.features != ("dh",)
    everything = symbols(*build.features, "wipe", *(["shake"] if hashes else []))
    meter = Meter(load(link(request.target, files, keep=everything)), request.prefix)
    run_library(meter, load_curve(request.curve), build.features)
    if request.target == "c":
        return _figures(build, meter)
    flash_only: dict[str, int] = {
        feature: link(request.target, files, keep=symbols(feature)).flash
        for feature in ("dh", "verify")
        if feature in build.features
    }
    per_byte = shake_cycles_per_byte(meter) if hashes else None
    return replace(_figures(build, meter), flash_only=flash_only, shake_cycles_per_byte=per_byte)


def _figures(build: Build, meter: Meter) -> Figures:
    figures = Figures(build.request.target, build.profile.name, meter.costs)
    if build.request.target == "c":
        return figures
    image = meter.machine.image
    return replace(figures, flash=image.flash, static_ram=image.static_ram)


def as_json(figures: Sequence[Figures]) -> dict[str, object]:
    return {"format": FORMAT, "version": __version__, "builds": [*map(asdict, figures)]}
