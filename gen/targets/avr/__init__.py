"""AVRs with MUL and CALL: the ATmega, the XMEGA and the families after it."""

from __future__ import annotations

from functools import partial

from kummergen.emit.assembly import assembly_files
from kummergen.machine.backend import Target
from kummergen.targets.avr import isa
from kummergen.targets.avr.backend import AvrBackend
from kummergen.targets.avr.frames import UNWINDING

TARGET = Target(
    name="avr",
    backends=lambda prime, profile, choices: [AvrBackend(prime, profile, choices)],
    files=partial(assembly_files, "avr.S.j2", isa.NAMES, UNWINDING),
    registers=isa.NAMES,
    cores={"atmega2560": lambda i: (i.opcode.cycles, i.opcode.taken_cycles)},
    flash_limit=256 * 1024,
    ram_limit=16 * 1024,
)
