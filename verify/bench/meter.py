"""Calls functions, checks their answers, and keeps the highest cost of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kummergen.errors import CheckError
from kummergen.verify.sim import Argument, Machine, Native, Result


@dataclass(frozen=True)
class Cost:
    """Simulated targets have cycles and stack; the host has a time instead."""

    cycles: int | None = None
    stack: int | None = None
    microseconds: float | None = None


class Meter:
    def __init__(self, machine: Machine, prefix: str) -> None:
        self.machine, self.prefix = machine, prefix
        self.costs: dict[str, Cost] = {}

    def check(
        self,
        name: str,
        arguments: Sequence[Argument],
        outputs: Sequence[bytes | None] = (),
        returns: int | None = 0,
    ) -> Result:
        """`outputs` are what the first arguments must hold; a void function returns None."""
        symbol = f"{self.prefix}_{name}"
        result = self.machine.call(symbol, *arguments)
        where = f"{symbol} on {self.machine.image.target}"
        if returns not in (None, result.value):
            raise CheckError(f"{where} returned {result.value}, not {returns}")
        for found, expected in zip(result.buffers, outputs):
            if found != expected:
                due = "a refusal" if expected is None else expected.hex()
                raise CheckError(f"{where} gave {found.hex()}, not {due}")
        if result.clobbered:
            raise CheckError(f"{where} destroyed {', '.join(result.clobbered)}")
        return result

    def record(
        self,
        name: str,
        arguments: Sequence[Argument],
        outputs: Sequence[bytes | None] = (),
        returns: int | None = 0,
    ) -> Result:
        result = self.check(name, arguments, outputs, returns)
        symbol = f"{self.prefix}_{name}"
        old = self.costs.get(symbol, Cost())
        if isinstance(self.machine, Native):
            microseconds = round(1e6 * self.machine.seconds(symbol, *arguments), 2)
            cost = Cost(microseconds=max(microseconds, old.microseconds or 0))
        else:
            cost = Cost(max(result.cycles, old.cycles or 0), max(result.stack, old.stack or 0))
        self.costs[symbol] = cost
        return result

    def record_stack(self, name: str, arguments: Sequence[Argument]) -> None:
        """One more call of a void function that is already recorded, for its stack alone."""
        stack, symbol = self.check(name, arguments, returns=None).stack, f"{self.prefix}_{name}"
        old = self.costs[symbol]
        self.costs[symbol] = replace(old, stack=max(stack, old.stack or 0))
