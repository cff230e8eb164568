"""The Cortex-M0 target: ARMv6-M, which the M0+, M3 and M4 run too."""

from functools import partial

from kummergen.emit.assembly import assembly_files
from kummergen.machine.backend import Target
from kummergen.targets.cortex_m0.backend import M0Backend
from kummergen.targets.cortex_m0.timing import CORES
from kummergen.targets.thumb import isa
from kummergen.targets.thumb.frames import UNWINDING

TARGET = Target(
    name="cortex-m0",
    backends=lambda prime, profile, choices: [M0Backend(prime, profile, choices)],
    files=partial(assembly_files, "cortex-m0.S.j2", isa.NAMES, UNWINDING),
    registers=isa.NAMES,
    reserved=("sp", "pc"),
    cores=CORES,
    flash_limit=512 * 1024,
    ram_limit=256 * 1024,
)
