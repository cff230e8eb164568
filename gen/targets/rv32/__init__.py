"""The RV32 target: RV32IM, with or without compressed instructions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from kummergen.base.profile import Profile
from kummergen.emit.assembly import assembly_files
from kummergen.machine.backend import Target
from kummergen.machine.choices import Choices
from kummergen.machine.cores import CORE_NAMES
from kummergen.targets.rv32 import isa
from kummergen.targets.rv32.backend import RiscVBackend
from kummergen.targets.rv32.frames import UNWINDING


def _backends(
    prime: int, profile: Profile, choices: Choices, *, trusts_multiplier: bool = False
) -> Sequence[RiscVBackend]:
    return [RiscVBackend(prime, profile, choices, trusts_multiplier)]


_DEFAULT = Target(
    name="rv32",
    backends=_backends,
    files=partial(assembly_files, "rv32.S.j2", isa.NAMES, UNWINDING),
    registers=isa.NAMES,
    reserved=("zero", "sp", "gp", "tp"),
    cores=isa.CORES,
    flash_limit=512 * 1024,  # so that `j` reaches across any routine, however it is assembled
    ram_limit=512 * 1024,
)
_QUICKER = replace(_DEFAULT, backends=partial(_backends, trusts_multiplier=True))
TARGET = replace(_DEFAULT, for_core={name: replace(_QUICKER, core=name) for name in CORE_NAMES})
