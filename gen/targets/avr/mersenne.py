"""The kernels for the Mersenne prime that fills its bytes but for one bit: 2^127 - 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from kummergen.ir import ops
from kummergen.ir.graph import BIT, FE, SMALL, Op
from kummergen.machine.backend import Backend
from kummergen.machine.code import Code, Register
from kummergen.machine.kernel import InMemory, InRegisters, Kernel, Port
from kummergen.targets.avr import isa
from kummergen.targets.avr import mersenne_products as products
from kummergen.targets.avr import mersenne_sums as sums
from kummergen.targets.avr.chains import ChainListing
from kummergen.targets.avr.isa import Pair, R, X, Y, Z
from kummergen.targets.avr.karatsuba import LONGEST_BLOCK
from kummergen.targets.avr.mersenne_hadamard import (
    LARGEST_LAZY_TOP,
    Hadamard,
    fold_tops,
    hadamard_bound,
)
from kummergen.targets.avr.stages import BESIDE_X, LASTING, Stage, stage, with_tail_call
from kummergen.targets.avr.words import VALUE_REGISTERS

T = TypeVar("T")

LARGEST_STEP = 251  # of a constant factor, which is applied as one or two such
BY_SUBTRACTION = 255  # a step that may come before those, and takes a third of their time
LARGEST_SMALL = 0x7FFF
# For `tune`: the order of the byte products in each of Karatsuba's three parts, and what stays in
# registers. The strategies explain them.
PARTS = ("first", "second", "third")
BANDS, LONE_ROWS = (2, 1), (False, True)
MULTIPLY_KEPT = (2, 1, 0)
SQUARE_REGISTERS = {"kept": (1, 0), "reloaded": (3, 4, 6), "held": (4, 3, 0)}
_BIT = R[VALUE_REGISTERS[0][0]]


def suits(prime: int) -> bool:
    """Halves of eight bytes are what the registers hold."""
    return prime & prime + 1 == 0 and prime.bit_length() == 16 * LONGEST_BLOCK - 1


def _numbers(*pairs: Pair) -> tuple[tuple[int, int], ...]:
    return tuple((low.number, high.number) for low, high in pairs)


def _steps(factor: int) -> tuple[int, ...] | None:
    if 1 <= factor <= LARGEST_STEP:
        return (factor,) * (factor > 1)
    if factor % BY_SUBTRACTION == 0 and 1 < factor // BY_SUBTRACTION <= LARGEST_STEP:
        return BY_SUBTRACTION, factor // BY_SUBTRACTION
    pairs = ((n, factor // n) for n in range(2, LARGEST_STEP + 1) if factor % n == 0)
    return next((pair for pair in pairs if 1 < pair[1] <= LARGEST_STEP), None)


def _call(code: ChainListing, callee: Stage, *others: Register) -> Sequence[Register]:
    code.call_with(callee.code.name, [*callee.takes, *others], callee.gives)
    return callee.gives


class MersenneKernels:
    def __init__(self, backend: Backend) -> None:
        self.field, self.profile, self.choices = backend.field, backend.profile, backend.choices
        self.size, self.half = backend.field.size, backend.field.size // 2
        self._scalings: dict[str, Stage] = {}
        self._tails: dict[str, Code] = {}

    def kernels(self, op: Op) -> Sequence[Kernel] | None:
        """Returns the tuned kernels, or None to leave the operation to the shared strategies."""
        match op:
            case ops.Mul():
                return [self._multiply(op, 1)]
            case ops.Square():
                return [self._square(op, 1)]
            case ops.MulSubtract() if self.profile.fuse:
                return [self._multiply_subtract(op)]
            case ops.ADD if self.profile.fuse:
                return [self._sum(op, "fe_add", "a + b", sums.sum_bound(self.size), sums.ADD)]
            case ops.SUBTRACT if self.profile.fuse:
                tails = sums.SUBTRACT, sums.SUBTRACT_FROM
                return [self._sum(op, "fe_subtract", "a - b", self.field.bound, *tails)]
            case ops.MulSmall():
                return [self._multiply_small(op)]
            case ops.SelectSquare(factor) if self.profile.fuse and _steps(factor) is not None:
                return [self._select_square(op, factor)]
            case ops.Products(((i, j),), ((factor,),)) if self.profile.fuse and _steps(factor):
                return [self._square(op, factor) if i == j else self._multiply(op, factor)]
            case ops.Linear(rows) if (signs := ops.hadamard_factors(rows)) and all(
                abs(sign) == 1 for sign in signs
            ):
                return self._hadamards(op, signs)
            case ops.Linear(((factor,),)) if 0xFF < factor <= LARGEST_SMALL:
                return []  # MulSmall is as quick
        return None

    def _pick(self, key: str, options: Sequence[T]) -> T:
        return options[self.choices.pick(key, len(options))]

    def _shares(self, key: str) -> bool:
        return self.choices.pick(key, 2) == 0

    def _calls_core(self, name: str, factor: int) -> bool:
        """A plain product may have its own copy, which saves a call."""
        return factor > 1 or (self.profile.fuse and self._shares(f"{name}.shared"))

    def _multiply_body(self, code: ChainListing, _: Sequence[Register] = ()) -> Sequence[Register]:
        order = [self._pick(f"fe_mul.{part}_order", BANDS) for part in PARTS]
        kept = self._pick("fe_mul.kept", MULTIPLY_KEPT)
        return products.multiply(code, self.half, order, kept)

    def _square_body(self, code: ChainListing, a1: Sequence[Register]) -> Sequence[Register]:
        order = [self._pick(f"fe_square.{part}_order", LONE_ROWS) for part in PARTS]
        registers = [self._pick(f"fe_square.{key}", of) for key, of in SQUARE_REGISTERS.items()]
        return products.square(code, a1, order, *registers)

    def _select_body(self, code: ChainListing, _: Sequence[Register]) -> Sequence[Register]:
        selected = products.select(code, self.size, _BIT)
        code.copy(self._square_core.takes, selected[self.half :])
        return _call(code, self._square_core, *Z)

    @cached_property
    def _multiply_core(self) -> Stage:
        summary = "The product of the elements at Y and Z, in registers."
        return stage(sums.CORE, summary, 0, self._multiply_body, results=LASTING)

    @cached_property
    def _square_core(self) -> Stage:
        summary = "The square of the element at Z, whose high half is in registers."
        return stage("fe_square_core", summary, self.half, self._square_body)

    @cached_property
    def _select_core(self) -> Stage:
        summary = "The square of the element at Y if r24 is 1, else at Z, by way of X."
        return stage("fe_select_core", summary, 0, self._select_body)

    def _scale_and_store(
        self,
        code: ChainListing,
        x: Sequence[Register],
        steps: Sequence[Register],
        is_short: bool,
        subtracts: bool,
    ) -> None:
        """A square comes with its carries loose, which the first step settles: more quickly if it
        `is_short`. If it `subtracts`, the step BY_SUBTRACTION comes before the others."""
        if len(x) > self.size and (subtracts or not steps):
            x = products.settle(code, x)
        if subtracts:
            x = products.scale_by_255(code, x)
        for step in steps:
            x = products.scale(code, x, step, len(x) > self.size, is_short)
        sums.store(code, x)

    def _scaling(self, core: Stage, count: int, is_short: bool, subtracts: bool) -> Stage:
        def body(code: ChainListing, steps: Sequence[Register]) -> Sequence[Register]:
            self._scale_and_store(code, core.gives, steps, is_short, subtracts)
            return ()

        name = f"{core.code.name}_scale_{count}{'_short' * is_short}{'_and_255' * subtracts}"
        if name not in self._scalings:
            factors = f"{'255 and ' * subtracts}{count} of the registers"
            summary = f"Multiplies what {core.code.name} gave by {factors}, into X."
            self._scalings[name] = stage(name, summary, count, body, isa.UPPER & BESIDE_X)
        return self._scalings[name]

    def _multiply(self, op: Op, factor: int) -> Kernel:
        code = ChainListing()
        stages = [self._multiply_core] if self._calls_core("fe_mul", factor) else []
        with products.result_aside(code):
            result = _call(code, stages[0], *Y, *Z) if stages else self._multiply_body(code)
        return self._product(code, "fe_mul", "a * b", op, factor, result, (Y, Z), stages)

    def _multiply_subtract(self, op: Op) -> Kernel:
        code, core = ChainListing(), self._multiply_core
        with products.result_aside(code):
            product = _call(code, core, *Y, *Z)
        tail = self._tail(sums.SUBTRACT_FROM)
        code.emit(isa.MOVW, *Z, *X)
        code.call_with(tail.name, [*X, *Z, *product], ())
        ports = tuple(self._port(n, 0, self.field.bound) for n in range(3))
        finished = with_tail_call(code.finish("fe_mul_subtract", "a - b * c, in place"))
        return Kernel(op, ports, ports[:1], _numbers(X, Y, Z), finished, helpers=(core.code, tail))

    def _tail(self, name: str) -> Code:
        if name not in self._tails:
            self._tails[name] = sums.tail(name, self._multiply_core.gives)
        return self._tails[name]

    def _sum(self, op: Op, name: str, summary: str, bound: int, *tails: str) -> Kernel:
        """Calls the first of its `tails`. Any other is for an inliner."""
        code, held = ChainListing(), self._multiply_core.gives
        for offset, byte in enumerate(held):
            code.emit(isa.LDD[Y], byte, *Y, offset)
        code.call_with(tails[0], [*X, *Z, *held], ())
        return Kernel(
            op,
            tuple(self._port(n, 0, self.field.bound) for n in (1, 2)),
            (self._port(0, 0, bound),),
            _numbers(X, Y, Z),
            with_tail_call(code.finish(name, summary)),
            frozenset({(0, 0), (0, 1)}),
            helpers=tuple(map(self._tail, tails)),
        )

    def _square(self, op: Op, factor: int) -> Kernel:
        code = ChainListing()
        stages = [self._square_core] if self._calls_core("fe_square", factor) else []
        a1 = list(code.loads(Z, range(self.half, self.size)))
        if stages:
            code.copy(stages[0].takes, a1)
        with products.result_aside(code):
            result = _call(code, stages[0], *Z) if stages else self._square_body(code, a1)
        return self._product(code, "fe_square", "a * a", op, factor, result, (Z,), stages)

    def _select_square(self, op: Op, factor: int) -> Kernel:
        code, stages = ChainListing(), [self._square_core]
        with products.result_aside(code):
            if self._shares("fe_select_square.shared"):
                stages.append(self._select_core)
                result = _call(code, self._select_core, _BIT, *X, *Y, *Z)
            else:
                result = self._select_body(code, ())
        name, summary = "fe_select_square", "(b if a else c)^2"
        kernel = self._product(code, name, summary, op, factor, result, (Y, Z), stages)
        bit = Port(BIT, InRegisters((_BIT.number,)), 1, 1)
        return replace(kernel, inputs=(bit, *kernel.inputs), aliases=frozenset({(0, 1), (0, 2)}))

    def _multiply_small(self, op: Op) -> Kernel:
        code, numbers = ChainListing(), VALUE_REGISTERS[0]
        products.scale_by_word(code, self.size, [R[n] for n in numbers])
        return Kernel(
            op,
            (
                self._port(1, 0, self.field.bound),
                Port(SMALL, InRegisters(numbers), 2, LARGEST_SMALL),
            ),
            (self._port(0, 0, products.product_bound(self.size)),),
            _numbers(X, Y),
            code.finish("fe_mul_small", "a * b, for b below 2^15"),
            frozenset({(0, 0)}),
        )

    def _product(
        self,
        code: ChainListing,
        name: str,
        summary: str,
        op: Op,
        factor: int,
        result: Sequence[Register],
        sources: Sequence[Pair],
        stages: Sequence[Stage],
    ) -> Kernel:
        """Scales and stores the result, which the first of any `stages` computed."""
        bound, steps = products.product_bound(self.size), _steps(factor) or ()
        is_loose = len(result) > self.size
        subtracts = BY_SUBTRACTION in steps
        if subtracts:
            steps, is_short = steps[1:], False
        elif is_loose and len(steps) == 2 and steps[0] == 2:
            products.double_halves(code, result)
            steps, is_short = steps[1:], False
        else:
            is_short = is_loose and bool(steps) and steps[0] <= products.LARGEST_SHORT
        if steps and self._shares(f"{name}.shared_scaling"):
            stages = [*stages, self._scaling(stages[0], len(steps), is_short, subtracts)]
            code.copy(stages[-1].takes, [code.new(isa.LDI, step) for step in steps])
            _call(code, stages[-1], *X, *result)
        else:
            factors = [code.new(isa.LDI, n) for n in steps]
            self._scale_and_store(code, result, factors, is_short, subtracts)
        if steps:
            name, summary = f"{name}_times_{factor}", f"{factor} * {summary}"
            bound = self._lazy_bound
        return Kernel(
            op,
            tuple(self._port(1 + n, 0, self.field.bound) for n in range(len(sources))),
            (self._port(0, 0, bound),),
            _numbers(X, *sources),
            with_tail_call(code.finish(name, summary)),
            frozenset((0, n) for n in range(len(sources))),
            helpers=tuple(part.code for part in stages),
        )

    @property
    def _lazy_bound(self) -> int:
        return (LARGEST_LAZY_TOP + 1 << 8 * self.size - 8) - 1

    def _port(self, pointer: int, index: int, bound: int) -> Port:
        return Port(FE, InMemory(pointer, index * self.size), self.size, bound)

    def _hadamards(self, op: Op, signs: Sequence[int]) -> Sequence[Kernel]:
        pattern = "_" + "".join("pm"[sign < 0] for sign in signs) if min(signs) < 0 else ""
        name, strategy = f"fe_hadamard{pattern}", Hadamard(self.size, signs)
        unrolled = self._pick(f"{name}.unrolled", (self.profile.fuse, not self.profile.fuse))
        width = self._pick(f"{name}.width", (4, 2))
        stored = self._pick(f"{name}.stored", (1, 2, 4)) if unrolled else 0
        code = strategy.unrolled(width, stored) if unrolled else strategy.looped(width)
        lazy = self._hadamard(op, signs, f"{name}_lazy", code, self._lazy_bound)
        code = ChainListing()
        fold_tops(code, self.size)
        code.call_with(lazy.name, Z, ())
        general = self._hadamard(op, signs, name, code, self.field.bound)
        return [replace(general, helpers=(lazy.code,)), lazy]

    def _hadamard(
        self, op: Op, signs: Sequence[int], name: str, code: ChainListing, bound: int
    ) -> Kernel:
        terms = ", ".join("-" * (sign < 0) + letter for sign, letter in zip(signs, "abcd"))
        return Kernel(
            op,
            tuple(self._port(0, n, bound) for n in range(4)),
            tuple(self._port(0, n, hadamard_bound(self.size)) for n in range(4)),
            _numbers(Z),
            with_tail_call(code.finish(name, f"H({terms})")),
        )
