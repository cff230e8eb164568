"""Links generated files into an image, and runs it.

    machine = load(link("avr", files))
    result = machine.call("kummer_dh_public", Buffer(48), secret)
    result.value, result.buffers[0], result.cycles, result.stack

AVR runs on libsimavr, Cortex-M0 on Unicorn, and the `c` target on the host itself.
"""

from kummergen.verify.sim.avr import Avr
from kummergen.verify.sim.calls import Argument, Buffer, Machine, Result, SimulationError
from kummergen.verify.sim.cortex_m0 import CortexM0
from kummergen.verify.sim.image import Image
from kummergen.verify.sim.native import Native
from kummergen.verify.sim.simulator import Simulator
from kummergen.verify.sim.toolchain import link

__all__ = [
    "Argument",
    "Avr",
    "Buffer",
    "CortexM0",
    "Image",
    "Machine",
    "Native",
    "Result",
    "SimulationError",
    "Simulator",
    "link",
    "load",
    "simulate",
]


def simulate(image: Image) -> Simulator:
    """The microcontroller that `image` was linked for, with the image in its flash."""
    return {"avr": Avr, "cortex-m0": CortexM0}[image.target](image)


def load(image: Image) -> Machine:
    return Native(image) if image.target == "c" else simulate(image)
