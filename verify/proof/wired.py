"""Numbers made of a circuit's wires, on which an operation's own definition can run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from kummergen.verify.proof.circuit import Bits, Circuit, Wire


@dataclass(frozen=True, eq=False)
class Wired:
    """A number that wraps round at 2^bits. Its wires are made only when they are asked for."""

    circuit: Circuit
    bits: int
    width: int  # all the wires above so many are 0
    wire: Callable[[int], Wire]

    @staticmethod
    def of(circuit: Circuit, word: Bits) -> Wired:
        return Wired(circuit, len(word), len(word), word.__getitem__)

    def at(self, n: int) -> Wire:
        return self.wire(n) if 0 <= n < self.width else 0

    def wires(self, count: int) -> Bits:
        return tuple(map(self.at, range(count)))

    def _new(self, width: int, wire: Callable[[int], Wire]) -> Wired:
        return Wired(self.circuit, self.bits, min(width, self.bits), wire)

    def like(self, x: Wired | int) -> Wired:
        if isinstance(x, Wired):
            return x
        return self._new(x.bit_length() if x >= 0 else self.bits, lambda n: x >> n & 1)

    def __rshift__(self, count: int) -> Wired:
        return self._new(max(0, self.width - count), lambda n: self.at(n + count))

    def __lshift__(self, count: int) -> Wired:
        return self._new(self.width + count, lambda n: self.at(n - count))

    def __and__(self, other: Wired | int) -> Wired:
        y, gate = self.like(other), self.circuit.and_
        return self._new(min(self.width, y.width), lambda n: gate(self.at(n), y.at(n)))

    def __xor__(self, other: Wired | int) -> Wired:
        y, gate = self.like(other), self.circuit.xor
        return self._new(max(self.width, y.width), lambda n: gate(self.at(n), y.at(n)))

    def __invert__(self) -> Wired:
        return self ^ -1

    def __add__(self, other: Wired | int) -> Wired:
        y = self.like(other)
        width = min(self.bits, max(self.width, y.width) + 1)
        return self._new(width, self.circuit.add(self.wires(width), y.wires(width))[0].__getitem__)

    __radd__ = __add__

    def __sub__(self, other: Wired | int) -> Wired:
        x, y = self.wires(self.bits), self.like(other).wires(self.bits)
        return Wired.of(self.circuit, self.circuit.subtract(x, y)[0])

    def __rmul__(self, factor: int) -> Wired:
        x, y = self.wires(self.bits), self.like(factor).wires(self.bits)
        return Wired.of(self.circuit, self.circuit.multiply(x, y, self.bits))

    def __bool__(self) -> NoReturn:
        raise TypeError("a specification branches on an unknown value")
