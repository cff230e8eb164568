"""Compiles a block of straight code, which is a parallel assignment of terms to places.

Runs of like assignments become loops. The other terms are split into steps on limbs, each of the
candidate orders is given its loads and stores, and the cheapest is kept. A loop of one block then
keeps its most used constants in the registers that are left.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial

from kummergen.kernels.word_code.limb_builder import LimbBuilder
from kummergen.kernels.word_code.ordering import orders
from kummergen.kernels.word_code.residence import Residence, constants
from kummergen.kernels.word_code.rolling import Assignment, rolled
from kummergen.kernels.word_code.splitting import Splitter
from kummergen.kernels.word_code.steps import (
    Area,
    Block,
    Cell,
    Home,
    Limb,
    Operand,
    Place,
    Repeat,
    Step,
)
from kummergen.kernels.word_code.terms import Term
from kummergen.machine.limbs import LimbWords

TURN_SIZES = {False: 12, True: 32}  # instructions in a turn of a rolled run: for flash, for speed
LANES_TURN_SIZE = 110  # where each block's lanes are interleaved: enough for three
ANY_NUMBER = 1000
LEFT_APART = 0.375  # the share of scattered loads that the target cannot join afterwards


class BlockCompiler:
    def __init__(self, words: LimbWords, for_speed: bool) -> None:
        self.words, self.for_speed, self.unit = words, for_speed, words.bits // 8
        self.places: dict[Term, Place] = {}
        self.frame = Area()
        self.addressed: set[Home] = set()  # cells that must lie in memory at their offsets
        self._slots: list[Home] = []

    def compile(self, assignments: Sequence[Assignment], in_loop: bool) -> list[Block | Repeat]:
        changes = [
            (place, term)
            for place, term in assignments
            if self.places.get(term) != place or not isinstance(place[0], Cell)
        ]
        converts = any(arg.op == "interleave" for _, term in changes for arg in term.args)
        is_hot = self.for_speed and in_loop and converts
        size = LANES_TURN_SIZE if is_hot else TURN_SIZES[self.for_speed]
        runs, rest = rolled(changes, self.places, size)
        parts: list[Block | Repeat] = []
        for run in runs:
            # The frame's pointer may move here, so the body must not use the slots.
            body = self._block(run.body, True, ANY_NUMBER)
            traits, peak = self.words.traits, body.peak + len(run.fixed)
            if peak > traits.registers and traits.has_pointer_registers:
                return [self._block(changes, in_loop)]
            self.addressed.update(run.cells)
            strides = {area: stride for area, stride in run.strides.items() if stride}
            walks = {area: (run.starts[area], run.turns * n) for area, n in strides.items()}
            parts.append(self.with_hoisting(Repeat(run.turns, [body], strides, walks, run.fixed)))
        return [*parts, self._block(rest, in_loop)] if rest else parts

    def _block(self, assignments: Sequence[Assignment], in_loop: bool, extra: int = 0) -> Block:
        out, stores, variables = LimbBuilder(self.words), [], dict[Home, Operand]()
        values = Splitter(out, self.places).split([term for _, term in assignments])
        for (place, _), limbs in zip(assignments, values):
            for home, operand in zip(place, limbs, strict=True):
                limb = out.plain(operand)
                if isinstance(limb, Limb) and isinstance(limb.home, Cell):
                    if limb.home == home:
                        continue
                    limb = out.step("copy", [limb])[0]  # so that its own cell can be stored to
                if isinstance(home, Cell):
                    stores.append(Step("store", [limb], (), homes=(home,)))
                else:
                    variables[home] = limb
        last = Step("assign", list(variables.values()), (), homes=tuple(variables))
        registers = self.words.traits.registers + extra
        way = partial(
            Residence, words=self.words, registers=registers, frame=self.frame, in_loop=in_loop
        )
        batches = self.for_speed and self.words.traits.batches_loads and not extra
        candidates = orders(out.chains, stores, last, reuses=batches)
        best = min(map(way, candidates), key=lambda each: each.cost)
        if batches:
            batched = way(best.steps, batches=True)
            if batched.cost + batched.batches < best.cost + best.batches * LEFT_APART:
                best = batched
        return best.block(self._slots, self.unit)

    def with_hoisting(self, loop: Repeat) -> Repeat:
        """Keeps constants and unchanging limbs in the registers that a loop leaves free."""
        match loop.body:
            case [Block(steps=steps, peak=peak)]:
                stored = {step.homes[0] for step in steps if step.name == "store"}
                loaded = (step.homes[0] for step in steps if step.name == "load")
                cells = (cell for cell in loaded if isinstance(cell, Cell) and cell not in stored)
                wanted = Counter[int | Cell](c for c in cells if c.area not in loop.strides)
                wanted.update(number for step in steps for number in constants(step, self.words))
                free = self.words.traits.registers - peak - len(loop.hoisted)
                loop.hoisted = [*loop.hoisted, *(x for x, _ in wanted.most_common(max(0, free)))]
        return loop
