"""A curve's YAML file."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from math import lcm
from pathlib import Path

from kummergen.documents import Document, Source, read_source
from kummergen.errors import InputError
from kummergen.formulas.constants import Rosenhain, Surface, derive_rosenhain, derive_surface

FOLDER = Path(__file__).parent / "curves"
KEYS = (
    "format",
    "prime",
    "theta",
    "order",
    "cofactor",
    "twist_order",
    "twist_cofactor",
    "generator",
    "jacobian_generator",
)
ELEMENT = 16  # bytes on the wire, whatever the prime


@dataclass(frozen=True)
class Curve:
    name: str
    surface: Surface
    order: int
    cofactor: int
    twist_order: int
    twist_cofactor: int
    generator: tuple[int, ...]  # wrapped
    rosenhain: Rosenhain | None = None  # these two are there if the curve can sign
    jacobian_generator: tuple[int, ...] = ()

    @property
    def prime(self) -> int:
        return self.surface.prime

    @property
    def can_sign(self) -> bool:
        return self.rosenhain is not None

    @property
    def clearing_factor(self) -> int:
        """What every secret scalar is made a multiple of, to clear a peer's small-order part."""
        multiple = lcm(self.cofactor, self.twist_cofactor)
        return 2 if self.cofactor == self.twist_cofactor == 16 else multiple


def curve_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in FOLDER.glob("*.yaml")))


@cache
def load_curve(curve: str | Source) -> Curve:
    """A named curve, or a user's file."""
    if isinstance(curve, str):
        if curve not in curve_names():
            raise InputError(
                f"unknown curve {curve!r}: choose {', '.join(curve_names())}, or a YAML file"
            )
        curve = read_source(FOLDER / f"{curve}.yaml")
    document = Document(curve)
    document.require_format(1)
    document.allow_only(KEYS)
    prime = document.integer("prime")
    surface = derive_surface(prime, document.integers("theta", 4))
    wrapped = document.hex_bytes("generator", 3 * ELEMENT)
    can_sign = document.has("jacobian_generator")
    return Curve(
        name=Path(curve.name).stem,
        surface=surface,
        order=document.integer("order"),
        cofactor=document.integer("cofactor"),
        twist_order=document.integer("twist_order"),
        twist_cofactor=document.integer("twist_cofactor"),
        generator=tuple(
            int.from_bytes(wrapped[at : at + ELEMENT], "little") % prime
            for at in range(0, len(wrapped), ELEMENT)
        ),
        rosenhain=derive_rosenhain(surface) if can_sign else None,
        jacobian_generator=document.integers("jacobian_generator", 4) if can_sign else (),
    )
