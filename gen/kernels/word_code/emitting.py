"""Emits the planned blocks and loops as instructions, through the target's `LimbWords`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from kummergen.base.errors import InputError
from kummergen.ir.graph import SMALL, Graph, reachable
from kummergen.ir.word_loops import unrolled
from kummergen.ir.word_ops import WordCode
from kummergen.ir.word_rolling import rolled
from kummergen.kernels.kernel_builder import KernelBuilder
from kummergen.kernels.word_code.planning import Planner
from kummergen.kernels.word_code.reading import Reader
from kummergen.kernels.word_code.steps import (
    Area,
    Block,
    Cell,
    Home,
    Limb,
    Operand,
    Repeat,
    Shifted,
    Step,
)
from kummergen.machine.backend import Backend
from kummergen.machine.kernel import InBlocks, Kernel, Port
from kummergen.machine.limbs import LimbWords
from kummergen.machine.registers import OutOfRegistersError
from kummergen.machine.words import Carry, Pointer, Term, Word

SPARE_REGISTERS = (0, 1, 2, 4, 7, 11)
LONG_CODE = 6000  # limbs that a kernel's operations give, counting each loop's body once
LONG_LOOP = 500  # steps in a turn, beside which a call costs nothing

LARGEST_FRAME = 3584  # bytes, which every target can address with room for spills


def word_kernel(backend: Backend, op: WordCode) -> Kernel:
    """Limbs take all the registers that they can, and fewer if the allocator then finds no room."""
    graph = unrolled(op.graph if backend.profile.unroll else rolled(op.graph))
    least = _least_spare(graph, backend.limb_words())
    for spare in (spare for spare in SPARE_REGISTERS if spare >= least):
        words = backend.limb_words()
        words.traits = replace(words.traits, registers=words.traits.registers - spare)
        try:
            return _kernel(backend, op, graph, words)
        except OutOfRegistersError as error:
            failure = error
    raise failure


def _least_spare(graph: Graph, words: LimbWords) -> int:
    """An allocator that cannot spill fails if any one place is too crowded. In long code some
    place always is, and finding that out takes minutes."""
    nodes = (node for each in reachable([graph]) for node in each.nodes)
    limbs = sum(8 * result.kind.length // words.bits for node in nodes for result in node.results)
    return words.traits.spare_in_long_code if limbs > LONG_CODE else 0


def _kernel(backend: Backend, op: WordCode, graph: Graph, words: LimbWords) -> Kernel:
    first = int(not op.in_place)  # the first input's pointer
    builder = KernelBuilder(backend, first + len(graph.inputs) + len(graph.outputs) - 1, words)
    areas = [Area(n) for n in range(len(builder.pointers))]
    count: Sequence[Word] = ()
    for pointer, value in enumerate(graph.inputs, first):
        if value.kind.name == "blocks":
            count, place = words.receive(backend.field.bound_of(SMALL))
            size, areas[pointer].holds_blocks = value.kind.length, True
            areas[pointer].is_aligned = value.kind.is_aligned
            where = InBlocks(pointer, place.registers)
            builder.inputs.append(Port(value.kind, where, size, backend.field.bound_of(value.kind)))
        else:
            builder.read(value.kind, pointer)
    builder.wrote(graph.outputs[0].kind)
    if len(graph.outputs) > 1:
        areas[-1].holds_blocks, areas[-1].overlaid = True, areas[-2]
        builder.outputs.append(replace(builder.inputs[-1], place=InBlocks(len(areas) - 1)))

    for_speed = backend.profile.unroll
    reader = Reader(graph, words, for_speed)
    planner = Planner(reader.terms, words, for_speed, [a for a in areas if a.holds_blocks])
    for leaf, (number, offset) in reader.loads.items():
        planner.places[leaf] = (Cell(areas[first + number], offset),)
    parts = planner.plan(reader.terms.root, planner.stores(areas[0], reader.stores))

    emitter = _Emitter(words, dict(zip(areas, builder.pointers)), count)
    traffic = _traffic(parts, 1)
    cells = (c for c, _ in traffic.most_common() if c.area is planner.frame)
    parked = [cell for cell in cells if cell not in planner.addressed][: words.traits.parking]
    emitter.parked = dict.fromkeys(parked)
    used = dict.fromkeys([planner.frame, *(cell.area for cell in traffic)])
    stack = [area for area in used if area.is_stack and area.size]
    if (size := sum(area.size for area in stack)) > LARGEST_FRAME:
        raise InputError(
            f"{graph.origin}: this keeps {size:,} bytes of words at once, and the most is "
            f"{LARGEST_FRAME:,}: use each word sooner, or split the work over several entries"
        )
    emitter.pointers.update((area, (words.scratch(area.size), 0)) for area in stack)
    if for_speed and reader.interleaves and words.traits.shares_loops:
        name = re.sub("[^A-Za-z0-9]+", "_", PurePath(graph.origin.file).stem)
        emitter.sharing = planner.frame, name
    emitter.run(parts)
    kernel = builder.finish(graph.name, f"word operations, from {graph.origin.file}", op)
    return replace(kernel, body=None)


def _traffic(parts: Sequence[Block | Repeat], runs: int) -> Counter[Cell]:
    """How often each cell is loaded or stored."""
    counts = Counter[Cell]()
    for part in parts:
        if isinstance(part, Repeat):
            counts += _traffic(part.body, runs * (part.turns or 1))
            continue
        for home in (home for step in part.steps for home in step.homes):
            if isinstance(home, Cell):
                counts[home] += runs
    return counts


def _stands_alone(loop: Repeat, frame: Area) -> bool:
    """Whether a loop is long, and needs nothing but the frame and its own table."""
    match loop.body:
        case [Block(entering=[], steps=steps)] if loop.turns and len(steps) >= LONG_LOOP:
            homes = {home for step in steps for home in step.homes}
            areas = {home.area if isinstance(home, Cell) else None for home in homes} - {frame}
            is_plain = frame not in loop.strides and all(s.name != "element" for s in steps)
            return is_plain and all(area and area.table for area in areas)
    return False


class _Emitter:
    def __init__(self, words: LimbWords, ports: dict[Area, Pointer], count: Sequence[Word]) -> None:
        self.words, self.count = words, count
        # With the offset in the area at which each stands.
        self.pointers = {area: (pointer, 0) for area, pointer in ports.items()}
        self.parked: dict[Home, Word | None] = {}
        self._held: dict[Limb | Home | int, Word] = {}  # and what a loop has hoisted
        self._carry: Carry | None = None
        self.sharing: tuple[Area, str] | None = None  # the frame, and a name for subroutines

    def run(self, parts: Sequence[Block | Repeat], in_loop: bool = False) -> None:
        for part in parts:
            if isinstance(part, Repeat):
                if self.sharing and _stands_alone(part, self.sharing[0]):
                    self._call(part, *self.sharing)
                else:
                    self._repeat(part, in_loop)
                continue
            self._held.update((x, self._held[x.home]) for x in part.entering if x.home)
            for step in part.steps:
                if step.note:
                    self.words.note(step.note)
                self._held.update(zip(step.results, self._step(step), strict=True))

    def _call(self, loop: Repeat, frame: Area, name: str) -> None:
        """Makes the loop a subroutine. Lanes are converted at a kernel's ends, so a sponge wants
        a kernel for whole blocks beside its permutation. The two then share their rounds."""
        words, pointer = self.words.subroutine()
        _Emitter(words, {frame: pointer}, ()).run([loop])
        self.words.call(words, f"loop_{name}", "a loop of word operations, on its caller's frame")

    def _repeat(self, loop: Repeat, in_loop: bool) -> None:
        words, before = self.words, dict(self.pointers)
        for each in loop.hoisted:
            self._held[each] = words.constant(each) if isinstance(each, int) else self._load(each)
        for area, (start, _) in loop.walks.items():
            if area not in self.pointers and area.table:
                self.pointers[area] = words.table(area.table), 0
            elif cursor := words.cursor(self.pointers[area][0], start - self.pointers[area][1]):
                self.pointers[area] = cursor, start
        if loop.turns:
            repeating = words.repeat(loop.turns)
        else:
            blocks, size = next(iter(loop.strides.items()))
            repeating = words.repeat_over(self.count, self.pointers[blocks][0], size)
        with repeating:
            self.run(loop.body, True)
            for area, stride in loop.strides.items():
                words.advance(self.pointers[area][0], stride)
        for area, (_, distance) in loop.walks.items():
            if self.pointers[area] == before.get(area) or (in_loop and area not in before):
                words.advance(self.pointers[area][0], -distance)
        for each in loop.hoisted:
            del self._held[each]
        self.pointers = before

    def _address(self, cell: Home) -> tuple[Pointer, int]:
        assert isinstance(cell, Cell)
        pointer, start = self.pointers[cell.area]
        return pointer, cell.offset - start

    def _load(self, cell: Home) -> Word:
        if parked := self.parked.get(cell):
            return self.words.variable(parked)
        return self._held.get(cell) or self.words.load(*self._address(cell))

    def _term(self, operand: Operand) -> Term:
        if not isinstance(operand, Shifted):
            return (
                self._held[operand]
                if isinstance(operand, Limb)
                else self._held.get(operand, operand)
            )
        words, word = self.words, self._held[operand.limb]
        if operand.amount < 0:
            return words.shift_right(word, -operand.amount)
        return (words.rotate_left if operand.wraps else words.shift_left)(word, operand.amount)

    def _step(self, step: Step) -> Sequence[Word]:
        words, terms = self.words, [self._term(arg) for arg in step.args]
        match step.name, terms:
            case "load", _:
                return [self._load(step.homes[0])]
            case "load_once", _:
                is_limb = isinstance(cell := step.homes[0], Cell) and cell.area.is_aligned
                return [(words.load if is_limb else words.load_byte)(*self._address(cell))]
            case "store", [term] if step.homes[0] in self.parked:
                self.parked[step.homes[0]] = words.park(term, self.parked[step.homes[0]])
            case "store", [term]:
                words.store(*self._address(step.homes[0]), term)
            case "assign", _:
                self._assign(step.homes, terms)
            case "copy", [term]:
                return [words.constant(term) if isinstance(term, int) else term]
            case "element", [Word() as index]:
                offsets = [self._address(cell)[1] for cell in step.homes]
                return words.load_indexed(self._address(step.homes[0])[0], offsets, index)
            case _:
                return self._arithmetic(step, terms)
        return ()

    def _arithmetic(self, step: Step, terms: Sequence[Term]) -> Sequence[Word]:
        words, whole = self.words, [term for term in terms if isinstance(term, Word)]
        match step.name, terms:
            case "add" | "add_carry" | "sub" | "sub_carry", [a, b]:
                operate = words.add if step.name.startswith("add") else words.subtract
                total, self._carry = operate(a, b, self._carry if "_" in step.name else None)
                return [total]
            case "and" | "or" | "xor", [Word() as a, b]:
                return [{"and": words.and_, "or": words.or_, "xor": words.xor}[step.name](a, b)]
            case "and_not", _:
                return [words.and_not(*whole)]
            case "reverse", _:
                return [words.reverse_bytes(*whole)]
            case "mul", [Word() as a, b]:
                return [words.multiply_low(a, b)]
            case "mul", [Word() as a, b, addend]:
                return [words.multiply_low_add(a, b, addend)]
            case "mul_onto", _:
                return words.accumulate(*whole)
            case "mul_wide", [Word() as a, b, *addends]:
                return words.multiply_add(a, b, *whole[len(whole) - len(addends) :])
        return words.move_bits(whole, step.amount, wraps=step.name == "rotate_all")

    def _assign(self, variables: Sequence[Home], terms: Sequence[Term]) -> None:
        """Does a parallel assignment. A variable is set once no other needs its old value."""
        words, waiting = self.words, dict(zip(variables, terms))
        while waiting:
            wanted = {term.register for term in waiting.values() if isinstance(term, Word)}
            for variable, term in list(waiting.items()):
                old = self._held.get(variable)
                if old is None:
                    self._held[variable] = words.variable(term)
                elif old.register not in wanted:
                    words.assign(old, term)
                elif old is not term:
                    continue
                del waiting[variable]
                break
            else:  # a cycle
                variable = next(iter(waiting))
                waiting[variable] = words.variable(waiting[variable])
