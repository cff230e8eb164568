"""What each AVR and ARMv6-M instruction does, over any domain of values.

Nothing here is shared with the code generators, so that a mistake in one cannot hide in the other.
"""

from __future__ import annotations

from typing import TypeVar

from kummergen.verify.proof.isa.avr import Avr
from kummergen.verify.proof.isa.domain import Domain
from kummergen.verify.proof.isa.image import Image
from kummergen.verify.proof.isa.machine import Machine
from kummergen.verify.proof.isa.thumb import Thumb

V = TypeVar("V")


def machine_for(image: Image, domain: Domain[V]) -> Machine[V]:
    """A processor for the image, with every register and flag zero."""
    return Avr(image, domain) if image.word_bits == 8 else Thumb(image, domain)
