"""The Cortex-M4 target: ARMv7E-M, and ARMv8-M with DSP. It uses no floating-point register."""

from functools import partial

from kummergen.emit.assembly import assembly_files
from kummergen.machine.backend import Target
from kummergen.targets.cortex_m4.backend import M4Backend
from kummergen.targets.cortex_m4.isa import CORES
from kummergen.targets.thumb.frames import UNWINDING
from kummergen.targets.thumb.isa import NAMES

TARGET = Target(
    name="cortex-m4",
    backends=lambda prime, profile, choices: [M4Backend(prime, profile, choices)],
    files=partial(assembly_files, "cortex-m4.S.j2", NAMES, UNWINDING),
    registers=NAMES,
    reserved=("sp", "pc"),
    cores=CORES,
    flash_limit=2048 * 1024,
    ram_limit=512 * 1024,
)
