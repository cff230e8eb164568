"""Spares a run from following the instructions of every turn of a loop.

One turn is run with stand-ins for the bytes that turns have been seen to change, and is recorded
on a tape. Say that it ends with all else as it began: the registers, the PC, SP and every other
byte. Then the next turn starts in the same state, with other values for the stand-ins. If the
tape's demands hold for those, it runs the same instructions and passes the same checks. So it is
enough to replay the tape, which still applies each contract. Once a step of the tape fails, the
run goes on by instructions from the start of that turn.

The routine's steps say where to look for turns. Wrong hints only make the proof slow.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from copy import copy
from typing import NamedTuple

from kummergen.ir.graph import Graph
from kummergen.machine.routine import Inlined, Interpreted, Invoke, Repeat, Run, Step
from kummergen.verify.isa.image import ExecutionError
from kummergen.verify.isa.memory import SECRET, Piece, Region, Value
from kummergen.verify.linked.contracts import Contracts
from kummergen.verify.linked.gaps import Gaps
from kummergen.verify.linked.tape import Recorder, Tape, shape
from kummergen.verify.linked.values import DataByte, Element

FOLLOWED = 3  # turns of a loop: one to see what changes, one to record, and the two ends
MOST_RECORDINGS = 8  # of one loop

Place = tuple[Region, int]
# The places of a stand-in. For an element's, each has the number of its byte.
Home = dict[Place, int | None]


class Loop(NamedTuple):
    """Where a loop lies in a run, counted in calls of contracts."""

    start: int
    stop: int
    period: int


def find_loops(steps: Sequence[Step], apart: Container[Graph]) -> tuple[list[Loop], int, int]:
    """Gives the loops that are best replayed, the calls in all, and those that are left to
    follow. Of a loop and the loops in it, only one can be chosen. A subroutine whose graph is
    `apart` counts as one call."""
    loops, calls, followed = list[Loop](), 0, 0
    for step in steps:
        if isinstance(step, Run) or (isinstance(step, Invoke) and step.routine.graph in apart):
            calls, followed = calls + 1, followed + 1
        elif isinstance(step, Repeat | Invoke | Inlined | Interpreted):
            holder = step.routine if isinstance(step, Invoke) else step
            turns = step.turns if isinstance(step, Repeat) else 1
            inner, period, left = find_loops(
                holder.body if isinstance(holder, Repeat) else holder.steps, apart
            )
            stop = calls + turns * period
            if FOLLOWED * period < turns * left:
                loops.append(Loop(calls, stop, period))
                followed += FOLLOWED * period
            else:
                starts = range(calls, stop, period) if inner else ()
                loops += [Loop(at + a, at + b, each) for at in starts for a, b, each in inner]
                followed += turns * left
            calls = stop
    return loops, calls, followed


def _content(place: Place) -> tuple[Value, int | None]:
    """The byte there, or the element that it is a part of, with the number of that part."""
    cell = place[0].cells.get(place[1])
    return cell if type(cell) is Piece and type(cell.word) is Element else (cell, None)


def _put(home: Home, value: Value) -> None:
    for (region, offset), number in home.items():
        region.cells[offset] = value if number is None else value.cells[number]


def _homes(places: set[Place]) -> list[tuple[Home, Value]]:
    """Gathers the places that hold a number, a byte of data, or one copy of an element."""
    found: dict[object, tuple[Home, Value]] = {}
    for place in places:
        value, number = _content(place)
        if number is not None or type(value) in (int, DataByte):
            key = place if number is None else (place[0], place[1] - number, value)
            found.setdefault(key, ({}, value))[0][place] = number
    return list(found.values())


class Turns:
    def __init__(self, contracts: Contracts) -> None:
        self.contracts, self.execution = contracts, contracts.execution
        self.processor, self.memory = self.execution.processor, self.execution.memory
        self._is_recording = False

    def check_ended(self) -> None:
        if self._is_recording:
            raise ExecutionError("returns in the middle of a turn")

    def follow(self, steps: Sequence[Step], apart: Container[Graph]) -> Iterator[None]:
        """Goes on a little each time that a contract, or an inlined stretch of them, is done."""
        contracts = self.contracts
        for start, stop, period in find_loops(steps, apart)[0]:
            while contracts.calls <= start or (contracts.calls < stop and self._has_result()):
                yield
            changing = set[Place]()
            for _ in range(MOST_RECORDINGS):
                if (turns := (stop - contracts.calls) // period) < 2:
                    break
                yield from self._record(changing, period, turns - 1)

    def _has_result(self) -> bool:
        """Whether a register holds one. A turn is taken to start and end only where none does."""
        return any(self.processor.registers[n] is not SECRET for n in self.memory.abi.general)

    def _rest(self) -> list[object]:
        """All the state but the bytes in memory. What is not copied here is a cache, or notes
        something that a second turn would only note again."""
        processor, memory = self.processor, self.memory
        held = [*processor.registers], {**processor.io}, memory.reads.total()
        return [{**vars(processor)}, {**vars(memory)}, held]

    def _record(self, changing: set[Place], period: int, most: int) -> Iterator[None]:
        """Follows one turn, and replays it up to `most` times if it can."""
        contracts, memory, gaps, tape = self.contracts, self.memory, self.execution.gaps, Tape()
        rest, earlier, calls = self._rest(), copy(gaps), contracts.calls
        kernel_calls = contracts.kernel_calls
        before = {region: dict(region.cells) for region in (memory.stack, *memory.arguments)}
        inputs = _homes(changing)
        for home, value in inputs:
            _put(home, tape.stand_in(value))
        gaps.become(Gaps())
        if inputs:
            contracts.tape, self.processor.domain = tape, Recorder(memory, tape)
        self._is_recording = True
        while contracts.calls < calls + period or self._has_result():
            yield
        self._is_recording = False
        contracts.tape, self.processor.domain = None, memory
        carried = {place for home, _ in inputs for place in home}
        outputs = [_carried(home, shape(value), tape) for home, value in inputs]
        changed = _settle(before, carried, tape)
        changing |= changed
        turn, turns = copy(gaps), 1
        if changed <= carried and None not in outputs and rest == self._rest():
            replays, values = tape.repeat(outputs, most)
            for (home, _), value in zip(inputs, values, strict=True):
                _put(home, value)
            contracts.calls += replays * (contracts.calls - calls)
            contracts.kernel_calls += replays * (contracts.kernel_calls - kernel_calls)
            turns += replays
        gaps.become(earlier)
        for _ in range(turns):
            gaps.follow(turn)


def _carried(home: Home, wanted: object, tape: Tape) -> Value | None:
    """What a turn has left in place of one of its inputs, if that has the input's shape."""
    value, _ = _content(next(iter(home)))
    is_whole = all(_content(place) == (value, number) for place, number in home.items())
    return value if is_whole and shape(tape.value(value)) == wanted else None


def _settle(before: dict[Region, dict[int, Value]], carried: set[Place], tape: Tape) -> set[Place]:
    """Puts values in place of all stand-ins, and gives the places that have changed. Where a place
    has kept its value and is not `carried`, the tape demands that each turn does the same."""
    changed = set[Place]()
    for region, old in before.items():
        cells = region.cells
        changed.update((region, offset) for offset in old.keys() ^ cells.keys())
        for offset in [at for at, cell in cells.items() if cell is not old.get(at)]:
            given, number = _content(place := (region, offset))
            _put({place: number}, tape.value(given))
            if cells[offset] != old.get(offset):
                changed.add(place)
            elif place not in carried:
                tape.fixed(given)
    return changed
