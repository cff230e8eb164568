"""Follows an entry's loops over blocks, for every count, by induction.

At the loop's test, the slots of the state hold any value, and every other place holds what it did
before the loop, unless a turn has been seen to change it. From there the run takes a whole piece of
blocks, and separately a last, shorter one. What those turns do to the state gives the loop's result
a normal form, which is the formula's only if the turn is the formula's step.

A map's blocks may replace any input. So it may read nothing else once its loop has begun, and a
turn must read its block before it writes one. Any other output must wait until the loop has ended.
A state in place may be updated while aligned blocks are still read, as those do not overlap it.

A `Stream` says where the state lies and how long a piece is. Wrong hints only make the proof fail.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from copy import copy
from typing import NamedTuple

from kummergen.ir.graph import FE, Kind, Op, byte_string
from kummergen.machine.kernel import InBlocks, Port
from kummergen.machine.routine import Argument, Run, Stream
from kummergen.passes.equivalence import Form
from kummergen.verify.isa.image import ExecutionError
from kummergen.verify.isa.induction import MOST_TRIES, Count, Cursor, Induction, Looping, State
from kummergen.verify.isa.memory import SECRET, UNKNOWN, Region, Spot, Value
from kummergen.verify.linked.contracts import Contracts, cells_for
from kummergen.verify.linked.gaps import LONGEST_GAP, Gaps
from kummergen.verify.linked.memory import CallMemory
from kummergen.verify.linked.reference import Reference, only_folds
from kummergen.verify.linked.values import is_secret
from kummergen.verify.proof.problem import takes_blocks


class Source(NamedTuple):
    """A parameter that is blocks."""

    cursor: Cursor
    size: int
    form: Form
    is_secret: bool


class Held(NamedTuple):
    """One value of a loop's state."""

    form: Form
    bound: int
    is_secret: bool


class _Piece(NamedTuple):
    """The blocks of the turn that is running, if a kernel takes them, and that kernel's calls."""

    source: Source
    cursor: Cursor
    most: int
    calls: list[tuple[Op, Sequence[Form], Sequence[Form]]]


def _common(known: State, other: State) -> State:
    """What is known of both."""

    def either(a: Value, b: Value) -> Value:
        return a if a == b else SECRET if is_secret(a) or is_secret(b) else UNKNOWN

    return {place: either(value, other.get(place, SECRET)) for place, value in known.items()}


def _repeated(before: Gaps, turns: Sequence[Gaps]) -> Gaps:
    """The gaps after any number of turns. Without a hook in each, they have no bound."""
    turn, after = Gaps.worst(turns), copy(before)
    if turn.head is None:
        return Gaps(before.head, before.inner, before.tail + LONGEST_GAP + 1)
    after.follow(turn)
    after.follow(turn)
    return Gaps.worst([before, after])


class StreamMemory(Looping, CallMemory):
    def prepare(
        self, contracts: Contracts, reference: Reference, streams: Iterator[Stream]
    ) -> None:
        self.contracts, self.reference = contracts, reference
        self.processor = contracts.execution.processor
        self.sources: dict[Count, Source] = {}
        self._unmet, self._streams = streams, dict[int, Stream]()  # by their branches
        self._piece: _Piece | None = None
        self._mapping: Cursor | None = None  # that of a map's turn
        self._in_place: Region | None = None  # the argument in which the running loop has its state
        self._has_new_block = False  # whether that turn has begun to write

    def check_argument(self, region: Region, start: int, size: int, writes: bool) -> None:
        written, cursor = self.written, self._mapping
        if self._in_place and writes and region is not self._in_place:
            raise ExecutionError(f"writes {region.name}, which may replace a later block")
        if cursor and writes:
            if region.is_writable and region is not cursor.output:
                raise ExecutionError(f"writes {region.name}, which may replace a later block")
            self._has_new_block = True
        elif cursor and region is cursor.region and not self._has_new_block:
            self.written = None
        super().check_argument(region, start, size, writes)
        self.written = self.written or written

    def settings(self) -> list[Value]:
        self.processor.check_kept()
        return [*super().settings(), self.written]

    def state(self) -> State:
        self.processor.destroy_flags(SECRET)
        return super().state()

    def take_piece(
        self, op: Op, port: Port, pointers: Sequence[Spot], args: Sequence[Form]
    ) -> tuple[Sequence[Form], bool, int]:
        assert isinstance(port.place, InBlocks)
        if (piece := self._piece) is None or not only_folds(op):
            return super().take_piece(op, port, pointers, args)
        left, count = piece.cursor.left, [self.processor.registers[n] for n in port.place.registers]
        whole = self.abi.words(piece.most)
        wanted = self.pointers.address(left, 0, len(whole)) if left.high else whole
        spots = [(region, 0) for region in (piece.cursor.region, piece.cursor.output) if region]
        if (pointers, port.size, *count) != (spots, piece.source.size, *wanted):
            raise ExecutionError("is not given the next blocks, or their right count")
        written = self.written
        if written is self._in_place and port.kind.is_aligned:
            self.written = None
        for spot, writes in zip(spots, (False, True)):
            self.check(spot, 0, self.word_bytes if port.kind.is_aligned else 1, writes)
        self.written = self.written or written
        results = [self.reference.symbol(byte_string(len(args[0])), object())]
        piece.calls.append((op, args, results))
        return results, piece.source.is_secret, piece.most

    def _slots(self, stream: Stream) -> Iterator[tuple[tuple[Region, int], Kind, int]]:
        for slot, kind in stream.state:
            if isinstance(slot, Argument):
                assert self._in_place
                yield (self._in_place, 0), kind, self._in_place.size
            else:
                size = self.contracts.field.size_of(kind)
                yield (self.stack, self.floor + slot.offset), kind, size

    def _held(self, stream: Stream) -> list[Held]:
        found = []
        for spot, kind, size in self._slots(stream):
            cells = self.read(spot, size)
            form, most = self.contracts.outcomes.value_in(cells, kind, "the state of its loop")
            least = 0 if kind == FE else self.contracts.field.bound_of(kind)
            found.append(Held(form, max(most, least), any(map(is_secret, cells))))
        return found

    def _hold(self, stream: Stream, forms: Sequence[Form], like: Sequence[Held]) -> None:
        for (spot, kind, size), form, held in zip(self._slots(stream), forms, like, strict=True):
            self.write(spot, cells_for(form, kind, size, held.bound, held.is_secret))

    def _turn(
        self,
        stream: Stream,
        source: Source,
        cursor: Cursor,
        start: Sequence[Form],
        like: list[Held],
    ) -> Generator[None, Value, tuple[Value, Sequence[Form]]]:
        """Goes round once. Gives the next condition, and the result of a loop of such turns."""
        reference, kinds = self.reference, [kind for _, kind in stream.state]
        self._mapping, self._has_new_block = cursor if cursor.output else None, False
        if any(isinstance(step, Run) and takes_blocks(step.kernel) for step in stream.body):
            state = [reference.symbol(kind, object()) for kind in kinds]
            self._hold(stream, state, like)
            piece = self._piece = _Piece(source, cursor, stream.most, [])
            condition = yield
            self._piece, found = None, [held.form for held in self._held(stream)]
            match piece.calls:
                case [(op, (first, *given), results)] if ([first], results) == (state, found):
                    return condition, reference.find(op, (*start, *given, source.form), kinds)
            raise ExecutionError("does not pass the state of its loop through one kernel")
        if stream.most > 1:
            raise ExecutionError("takes several blocks at a time without a kernel for that")
        block, state = reference.begin_turn(byte_string(source.size), kinds)
        cells = cells_for(
            block, byte_string(source.size), source.size, 256**source.size - 1, source.is_secret
        )
        cursor.region.size, cursor.region.cells = source.size, dict(enumerate(cells))
        self._hold(stream, state, like)
        if cursor.output:
            cursor.output.size = source.size
        condition = yield
        cursor.region.size, found = 0, [held.form for held in self._held(stream)]
        if cursor.output:
            kinds.append(byte_string(source.size))
            written = self.read((cursor.output, 0), source.size)
            found.append(self.contracts.outcomes.value_in(written, kinds[-1], "a new block")[0])
            cursor.output.size = 0
        return condition, reference.end_turn(kinds, source.form, found, start)

    def induct(self, condition: Value) -> Induction:
        comparison = self.comparison(condition)
        assert comparison is not None
        branch, gaps = self.processor.current, self.contracts.execution.gaps
        stream = self._streams.get(branch) or next(self._unmet, None)
        if stream is None or stream.most < 1 or (source := self.sources.get(comparison[0])) is None:
            raise ExecutionError("branches on a count of blocks outside a loop over them")
        self._streams[branch] = stream
        self.expect_test(condition, source.cursor, 0)
        if any(isinstance(slot, Argument) for slot, _ in stream.state):
            self.check_argument(source.cursor.region, 0, 0, writes=False)
            self._in_place = self.written = self.arguments[0]
        if output := source.cursor.output:
            self.check_argument(source.cursor.region, 0, 0, writes=False)
            self.written = output
        settings, before, like = self.settings(), copy(gaps), self._held(stream)
        start, residue = [held.form for held in like], self.residue()
        # Only the registers go on to the next blocks: the frame keeps the arguments as they came.
        anywhere, invariant = source.cursor.anew(Count()), self.state()
        registers = {place: value for place, value in invariant.items() if place[0] == "register"}
        invariant |= self.rebased(registers, source.cursor, anywhere, 0, 0)
        for _ in range(MOST_TRIES):
            assumed, results, turns = (invariant, [held[1:] for held in like]), [], []
            for left in [Count(stream.most), Count(1, stream.most - 1)][: 1 + (stream.most > 1)]:
                cursor = source.cursor.anew(left)
                self.install(self.rebased(invariant, anywhere, cursor, 0, 0))
                gaps.become(Gaps())
                condition, result = yield from self._turn(stream, source, cursor, start, like)
                self.expect_settings(settings)
                if left.high is None:
                    self.expect_test(condition, cursor, stream.most)
                    state = self.rebased(self.state(), cursor, anywhere, source.size, stream.most)
                    last = invariant = _common(invariant, state)
                elif condition == 1:
                    last = _common(invariant, self.state())
                else:
                    raise ExecutionError("does not stop after the last block")
                pairs = zip(like, self._held(stream))
                like = [
                    Held(None, max(a.bound, b.bound), a.is_secret or b.is_secret) for a, b in pairs
                ]
                residue += self.residue()
                results.append(list(result))
                turns.append(copy(gaps))
            if results[0] != results[-1]:
                raise ExecutionError("treats its last blocks unlike the others")
            if assumed == (invariant, [held[1:] for held in like]):
                self.install(last)
                self._hold(stream, results[0][: len(like)], like)
                self._in_place = None
                if output:
                    kind, self._mapping = byte_string(source.size), None
                    cells = cells_for(results[0][-1], kind, source.size, 256**source.size - 1, True)
                    output.cells = dict(enumerate(cells))
                self.left.update(dict.fromkeys(residue, SECRET))
                gaps.become(_repeated(before, turns))
                return
        raise ExecutionError("has a loop over blocks for which no invariant is found")
