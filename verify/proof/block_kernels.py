"""Proves a word kernel that loops over blocks, for any count of one or more, by induction.

The invariant says which bits are equal at the loop's test: bits of the machine's registers and
memory, bits of the formula's state, and bits that were there before the loop. The first guess is
all that holds after one block. Each class of equal bits then gets one unknown, both sides run a
block, and any class that has come apart is split, until none does. This is van Eijk's method for
comparing sequential circuits. It finds the state wherever the back end has put its bits.

A map may write only the new block of its turn, which must equal the formula's at each test.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from kummergen.ir.graph import Fold, Graph
from kummergen.machine.kernel import InBlocks
from kummergen.verify.isa.domain import join
from kummergen.verify.isa.image import ExecutionError
from kummergen.verify.isa.induction import (
    MOST_TRIES,
    Count,
    Cursor,
    End,
    Induction,
    Looping,
    Merged,
    Place,
    State,
)
from kummergen.verify.isa.memory import UNKNOWN, Piece, Region, Value
from kummergen.verify.isa.pointers import AddressPart
from kummergen.verify.proof.circuit import Bits, Circuit, Wire
from kummergen.verify.proof.lifting import Cell, Lifter, Placed
from kummergen.verify.proof.problem import UnprovedError
from kummergen.verify.proof.trace import Term, WordNode, needed
from kummergen.verify.proof.wiring import GraphWiring, TraceWiring, width_of

Words = dict[Hashable, Bits]  # by the machine's places, and by the numbers of the carried words


def _is_data(value: Value) -> bool:
    return isinstance(value.word if isinstance(value, Piece) else value, WordNode | int)


@dataclass
class Gates:
    """One kernel's circuit and the wires of its inputs, in which its next image adds few gates."""

    circuit: Circuit = field(default_factory=Circuit)
    inputs: dict[Hashable, Bits] = field(default_factory=dict)


class _BlockLifter(Looping, Lifter):
    def __init__(self, placed: Placed, gates: Gates) -> None:
        super().__init__(placed)
        self.circuit = gates.circuit
        self.machine, self.formula = TraceWiring(self.circuit, self.bits), _Formula(self)
        *_, self.port = ports = placed.kernel.inputs
        assert isinstance(self.port.place, InBlocks)
        places = [port.place for port in placed.kernel.outputs]
        outputs = (self.arguments[at.pointer] for at in places if isinstance(at, InBlocks))
        self.cursor = Cursor(self.arguments[self.port.place.pointer], Count(1), *outputs)
        self.start()
        self.inputs = [self.receive(n, port, None) for n, port in enumerate(ports)]
        for node in needed([word for words in self.inputs for word in words]):
            wires = self.circuit.unknown(node.possible, self.bits)
            self.machine.values[node] = gates.inputs.setdefault(node.args, wires)
        count = self.pointers.address(self.cursor.left, 0, self.abi.pointer_words)
        for register, word in zip(self.port.place.registers, count, strict=True):
            self.processor.registers[register] = word
        self.turn_cycles = self.repeated_cycles = 0
        self.has_loop = False

    # A loop may compare its pointer with the end of the blocks, if an address is one word.

    def _is_address(self, a: Value) -> bool:
        return type(a) is AddressPart and self.abi.pointer_words == 1

    def _whole(self, base: Hashable, offset: int = 0) -> Value:
        return self.pointers.part(base, offset, 0)

    def field(self, a: Value, start: int, width: int, to: int) -> Value:
        is_count = self._is_address(a) and a is self._whole(self.cursor.left)
        if is_count and (start, width, 1 << to) == (0, self.bits - to, self.port.size):
            return self._whole(("length", self.cursor.left))
        return super().field(a, start, width, to)

    def add(self, a: Value, b: Value, carry: Value) -> tuple[Value, Value]:
        is_length = self._is_address(a) and a is self._whole(("length", self.cursor.left))
        if is_length and b is self._whole(self.cursor.region) and carry == 0:
            return self._whole(End(self.cursor.left)), self.recorder.junk(1)
        return super().add(a, b, carry)

    def subtract(self, a: Value, b: Value, borrow: Value) -> tuple[Value, Value]:
        """All the blocks lie in memory, so their length does not wrap round."""
        is_next = self._is_address(a) and a is self._whole(self.cursor.region, self.port.size)
        if is_next and b is self._whole(End(self.cursor.left)) and borrow == 0:
            return self._whole(Merged(self.cursor.left, -1)), self.recorder.junk(1)
        return super().subtract(a, b, borrow)

    def follow(self, fold: Fold, args: Sequence[Bits]) -> Sequence[Bits]:
        """Runs the machine, and gives the formula's state after the last block."""
        self.loop, self.invariant = fold, args[fold.carried : -1]
        self.first_state, self.first_block = sum(args[: fold.carried], ()), args[-1]
        self.carried, self.new_block = self.formula.turn(fold, (args[-1], *args[:-1]))
        self.run(self.placed.address, self.placed.stack)
        self.check_left_loops()
        if not self.has_loop:
            raise ExecutionError("never tests whether any blocks are left")
        return (*self.carried, ()) if fold.written else self.carried

    def _term(self, place: Place, value: Value) -> Term:
        return self.term(self.word_of([value]) if isinstance(place[0], Region) else value)

    def _words(self, state: State, places: Sequence[Place]) -> Words:
        terms = [self._term(place, state.get(place, UNKNOWN)) for place in places]
        found: Words = dict(zip(places, self.machine.words(terms)))
        return found | dict(enumerate(self.carried))

    def _unchanging(self, state: State, words: Words) -> set[int]:
        """The nodes of the bits that seem to depend on neither the state nor the block."""
        terms = {place: self._term(place, state[place]) for place in state if place in words}
        width = sum(map(len, self.carried))  # a map's invariants follow these bits
        changing = {*self.inputs[0][: -(-width // self.bits)], *self.inputs[-1]}
        for node in needed(list(terms.values())):
            if any(isinstance(arg, WordNode) and arg in changing for arg in node.args):
                changing.add(node)
        places = (place for place, term in terms.items() if term not in changing)
        rest = self.machine.whole(self.inputs[0])[width:]
        return {0, *(bit >> 1 for word in (rest, *map(words.__getitem__, places)) for bit in word)}

    def _refined(self, old: Words, new: Words, kept: set[int]) -> tuple[Words, int]:
        """Words that satisfy what both of these do, and the number of their unknowns."""
        classes = defaultdict[tuple[int, Wire], Wire](lambda: self.circuit.unknown(1, 1)[0])

        def refine(a: Wire, b: Wire) -> Wire:
            return a if a == b and a >> 1 in kept else classes[a >> 1, b ^ a & 1] ^ a & 1

        return {key: tuple(map(refine, old[key], new[key])) for key in old}, len(classes)

    def _as_at_first(self, words: Words, kept: set[int]) -> tuple[Words, Bits]:
        """Renames the unknowns of `words` to those of the first turn, and gives a block.

        A turn then finds most of its gates made already. Any unknown will do for a class, if it
        stands for no other, and nothing else that the turn reads is made from it.
        """
        circuit = self.circuit
        taken = circuit.cone([*kept, *(bit >> 1 for word in self.invariant for bit in word)])

        def free(wire: Wire) -> Wire:
            if not circuit.is_unknown(wire) or wire >> 1 in taken:
                return circuit.unknown(1, 1)[0]
            taken.add(wire >> 1)
            return wire

        names: dict[int, Wire] = {}
        carried = (bit for n in range(len(self.carried)) for bit in words[n])
        for bit, first in zip(carried, self.first_state, strict=True):
            if bit >> 1 not in kept and bit >> 1 not in names:
                names[bit >> 1] = free(first) ^ bit & 1
        renamed = {
            key: tuple(names.get(bit >> 1, bit & ~1) ^ bit & 1 for bit in word)
            for key, word in words.items()
        }
        return renamed, tuple(map(free, self.first_block))

    def _fresh(self, word: Bits) -> Term:
        if max(word) < 2:
            return join(word, 1)
        node = self.recorder.make("input", (-1, len(self.recorder.nodes)), self.ones)
        assert isinstance(node, WordNode)
        self.machine.values[node] = word
        return node

    def _assume(self, words: Words, others: State, left: Count) -> State:
        """Puts the machine and the formula in the state that these describe."""
        cursor = self.cursor.anew(left)
        self.cursor.region.cells.clear()
        if self.cursor.output:
            self.cursor.output.cells.clear()
        self.writable -= set(self._cells(self.cursor.output))
        if left.low:
            self.writable |= set(self._cells(cursor.output))
            self.overlay(self._cells(cursor.output), self._cells(cursor.region))
        others, self.cursor = self.rebased(others, self.cursor, cursor, 0, 0), cursor
        data: State = {}
        for key, word in words.items():
            if isinstance(key, tuple):
                term = self._fresh(word)
                data[key] = self.cells_of(term)[0] if isinstance(key[0], Region) else term
        self.install(others | data)
        self.carried = tuple(words[n] for n in range(len(self.carried)))
        return others

    def _cells(self, block: Region | None) -> list[Cell]:
        return [(block, at) for at in range(self.port.size)] if block else []

    def _arrival(self, condition: Value) -> State:
        self.expect_test(condition, self.cursor, 1)
        for wanted in self.new_block:
            found = self.machine.whole(self.stored(1, self._cells(self.cursor.output)))
            if len(found) != len(wanted) or self.circuit.unequal(found, wanted):
                raise UnprovedError("the block that it writes is not shown to be right")
        return self.rebased(self.state(), self.cursor, self.cursor, self.port.size, 1)

    def induct(self, condition: Value) -> Induction:
        if self.has_loop:
            raise ExecutionError("tests its count of blocks in a second place")
        self.has_loop = True
        state, settings, first_cycles = self._arrival(condition), self.settings(), self.cycles()
        places = [place for place, value in state.items() if _is_data(value)]
        others = {place: value for place, value in state.items() if not _is_data(value)}
        words = self._words(state, places)
        kept = self._unchanging(state, words)
        words, unknowns = self._refined(words, words, kept)
        for _ in range(MOST_TRIES):
            words, block = self._as_at_first(words, kept)
            others, before = self._assume(words, others, Count(1)), self.cycles()
            for n in range(self.port.size):
                byte = self._fresh(block[8 * n : 8 * n + 8] + (0,) * (self.bits - 8))
                self.cursor.region.cells[n] = self.cells_of(byte)[0]
            args = block, *self.carried, *self.invariant
            self.carried, self.new_block = self.formula.turn(self.loop, args)
            state = self._arrival((yield))
            self.expect_settings(settings)
            self.turn_cycles = self.cycles() - before
            lost = [p for p, value in others.items() if value not in (UNKNOWN, state.get(p))]
            others.update(dict.fromkeys(lost, UNKNOWN))
            words, count = self._refined(words, self._words(state, places), kept)
            if count == unknowns and not lost:
                self._assume(words, others, Count(0, 0))
                self.repeated_cycles = self.cycles() - first_cycles
                return
            unknowns = count
        raise UnprovedError("no invariant is found for its loop over blocks")


class _Formula(GraphWiring):
    def __init__(self, lifter: _BlockLifter) -> None:
        super().__init__(lifter.circuit)
        self.lifter = lifter

    def fold(self, fold: Fold, args: Sequence[Bits]) -> Sequence[Bits]:
        return self.lifter.follow(fold, args)


def prove_blocks(placed: Placed, graph: Graph, gates: Gates) -> int:
    """Gives cycles that, times the count of blocks, no call exceeds."""
    if placed.kernel.aliases:
        raise UnprovedError("its operands may overlap")
    lifter = _BlockLifter(placed, gates)
    machine, formula = lifter.machine, lifter.formula
    pairs = zip(lifter.inputs, graph.inputs, strict=True)
    wanted, *_ = formula.run(graph, [machine.whole(w)[: width_of(v.kind)] for w, v in pairs])
    found = machine.whole(lifter.deliver(0, placed.kernel.outputs[0]))
    if lifter.circuit.unequal(found, wanted):
        raise UnprovedError("its result is not shown to be right after several blocks")
    return max(lifter.cycles() - lifter.repeated_cycles, lifter.turn_cycles)
