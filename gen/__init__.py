"""Checked, constant-time field and Kummer arithmetic for small microcontrollers."""

from kummergen.api import compile_formulas, evaluate
from kummergen.errors import CheckError, InputError, KummergenError
from kummergen.language.control import hadamard, ladder, repeat, select, swap
from kummergen.language.formula import Formula, formula
from kummergen.language.identities import identity
from kummergen.language.roots import sqrt
from kummergen.language.values import Bit, Bytes, Fe

__version__ = "0.1.0"

__all__ = [
    "Bit",
    "Bytes",
    "CheckError",
    "Fe",
    "Formula",
    "InputError",
    "KummergenError",
    "compile_formulas",
    "evaluate",
    "formula",
    "hadamard",
    "identity",
    "ladder",
    "repeat",
    "select",
    "sqrt",
    "swap",
]
