"""The targets, by name. Each is a package with a `TARGET` and its profiles."""

from importlib import import_module

from kummergen.errors import InputError
from kummergen.targets.base import Target

TARGET_NAMES = ("avr", "cortex-m0", "c")


def package_of(name: str) -> str:
    if name not in TARGET_NAMES:
        raise InputError(f"unknown target {name!r}: choose from {', '.join(TARGET_NAMES)}")
    return f"{__name__}.{name.replace('-', '_')}"


def find_target(name: str) -> Target:
    target: Target = import_module(package_of(name)).TARGET
    return target
