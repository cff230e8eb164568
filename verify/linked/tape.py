"""Records what a stretch of code does to some values, so that it can be done again to others.

Each of those values is replaced by a stand-in, of which the rest of the checker knows only whether
it is secret, and so can only move it. Whatever does more with one passes through here, and becomes
a step of the tape: arithmetic on numbers, or a kernel's contract. Where the code's path or an
address depends on a stand-in, a step demands the value that it had when it was recorded.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from kummergen.verify.isa.domain import KnownWords, MachineDomain
from kummergen.verify.isa.image import ExecutionError
from kummergen.verify.isa.memory import Opaque, Value
from kummergen.verify.linked.memory import CallMemory
from kummergen.verify.linked.values import Bundle, Element, Operand, is_secret

Function = Callable[..., Sequence[Any]]  # its results depend on its arguments alone


def shape(value: Value) -> tuple[object, ...]:
    """What is the same for all the values that one stand-in may stand for."""
    return type(value), is_secret(value), type(value) is Element and value.size


def _demand(wanted: Value, value: Value) -> tuple[()]:
    if value != wanted:
        raise ExecutionError("takes another path")
    return ()


def _spread(shapes: Sequence[object], cells: Sequence[Value]) -> Sequence[Value]:
    _demand(shapes, list(map(shape, cells)))
    return cells


def _getter(slots: Sequence[int]) -> Callable[[list[Any]], Sequence[Any]]:
    if len(slots) > 1:
        return itemgetter(*slots)
    return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))


class Tape:
    def __init__(self) -> None:
        self._values: list[Any] = []  # by slot; the first are the tape's inputs
        self._slots: dict[Opaque | Element, int] = {}  # of the stand-ins
        self._steps: list[tuple[Function, Callable[[list[Any]], Sequence[Any]], slice]] = []

    def stand_in(self, value: Value) -> Value:
        made: Opaque | Element
        if type(value) is Element:
            made = Element(object(), value.bound, value.size, value.is_secret)
        else:
            made = Opaque("a value that changes from turn to turn", is_secret(value))
        self._slots[made] = len(self._values)
        self._values.append(value)
        return made

    def varies(self, value: Value) -> bool:
        return type(value) in (Opaque, Element) and value in self._slots

    def is_absent(self, words: Sequence[Value]) -> bool:
        """A quick test that no stand-in is among these words."""
        return Bundle not in map(type, words) and self._slots.keys().isdisjoint(words)

    def value(self, given: Value) -> Value:
        return self._values[self._slots[given]] if self.varies(given) else given

    def _reader(self, given: Sequence[Value]) -> Callable[[list[Any]], Sequence[Any]]:
        held = [each if self.varies(each) else self.stand_in(each) for each in given]
        return _getter([self._slots[each] for each in held])

    def apply(self, function: Function, *args: Value) -> Sequence[Value]:
        results = function(*map(self.value, args))
        if not any(map(self.varies, args)):
            return results
        read, start = self._reader(args), len(self._values)
        self._steps.append((function, read, slice(start, start + len(results))))
        return list(map(self.stand_in, results))

    def fixed(self, given: Value) -> Value:
        """The value, which each replay must have too."""
        self.apply(partial(_demand, self.value(given)), given)
        return self.value(given)

    def call(self, contract: Function, operands: Sequence[Operand]) -> list[Operand]:
        """Applies a contract. Whether an element that it gives is secret follows from the
        operands' shapes, so only the other results can change theirs."""
        gathered = (
            self.apply(lambda *cells: (cells,), *each)[0] if isinstance(each, tuple) else each
            for each in operands
        )
        results = []
        for result in self.apply(contract, *gathered):
            if isinstance(cells := self.value(result), tuple):
                result = tuple(self.apply(partial(_spread, list(map(shape, cells))), result))
            results.append(result)
        return results

    def repeat(self, outputs: Sequence[Value], most: int) -> tuple[int, Sequence[Value]]:
        """Makes these outputs the inputs of a replay, again and again, until a step fails. Gives
        the number of whole replays, and the outputs of the last. The tape is then used up."""
        read, values, steps = self._reader(outputs), self._values, self._steps
        for done in range(most):
            values[: len(outputs)] = last = read(values)
            try:
                for function, arguments, results in steps:
                    values[results] = function(*arguments(values))
            except ExecutionError:
                return done, last
        return most, read(values)


class Recorder(MachineDomain[Value]):
    """Stands between a processor and its memory. Only bytes have stand-ins there."""

    def __init__(self, memory: CallMemory, tape: Tape) -> None:
        super().__init__(memory.bits)
        self.memory, self.tape, self._known = memory, tape, KnownWords(memory.bits)

    def _varies(self, word: Value) -> bool:
        if type(word) is Bundle:
            return any(map(self.tape.varies, word.cells))
        return self.tape.varies(word)

    def _is_number(self, word: Value) -> bool:
        return all(type(self.tape.value(cell)) is int for cell in self.memory.cells_of(word))

    def _fixed(self, word: Value) -> Value:
        if not (self._varies(word) and self._is_number(word)):
            return word
        return self.memory.word_of(list(map(self.tape.fixed, self.memory.cells_of(word))))

    def _address(self, words: Sequence[Value]) -> Sequence[Value]:
        return words if self.tape.is_absent(words) else list(map(self._fixed, words))

    def _compute(self, name: str, *words: Value) -> Any:
        memory, tape = self.memory, self.tape
        if tape.is_absent(words):
            return getattr(memory, name)(*words)
        if not (any(map(self._varies, words)) and all(map(self._is_number, words))):
            return getattr(memory, name)(*map(self._fixed, words))
        known, is_wide = getattr(self._known, name), memory.word_bytes > 1
        is_pair = name in ("add", "subtract", "multiply")
        args = [
            tape.apply(lambda *cells: (int.from_bytes(cells, "little"),), *word.cells)[0]
            if type(word) is Bundle
            else word
            for word in words
        ]
        results = tape.apply(known if is_pair else lambda *args: (known(*args),), *args)
        if is_wide:
            results = [memory.word_of(tape.apply(memory.cells_of, each)) for each in results]
        return tuple(results) if is_pair else results[0]

    def add(self, a: Value, b: Value, carry: Value) -> Any:
        return self._compute("add", a, b, carry)

    def subtract(self, a: Value, b: Value, borrow: Value) -> Any:
        return self._compute("subtract", a, b, borrow)

    def multiply(self, a: Value, b: Value) -> Any:
        return self._compute("multiply", a, b)

    def and_(self, a: Value, b: Value) -> Value:
        return self._compute("and_", a, b)

    def or_(self, a: Value, b: Value) -> Value:
        return self._compute("or_", a, b)

    def xor(self, a: Value, b: Value) -> Value:
        return self._compute("xor", a, b)

    def field(self, a: Value, start: int, width: int, to: int) -> Value:
        return self._compute("field", a, start, width, to)

    def load(self, address: Sequence[Value], offset: int, size: int) -> Value:
        return self.memory.load(self._address(address), offset, size)

    def load_program(self, address: Sequence[Value]) -> Value:
        return self.memory.load_program(self._address(address))

    def store(self, address: Sequence[Value], offset: int, size: int, value: Value) -> None:
        self.memory.store(self._address(address), offset, size, value)

    def decide(self, bit: Value) -> bool:
        return self.memory.decide(bit if type(bit) is int else self._fixed(bit))

    def destination(self, address: Sequence[Value]) -> int:
        return self.memory.destination(self._address(address))
