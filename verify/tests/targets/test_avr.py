"""What only the AVR back end has: its own strategies, its spills and its calls."""

import random
from dataclasses import dataclass

import pytest
from builds import built
from kernel_contracts import Rig, check_contract, run_and_compare
from sympy import prevprime

from kummergen.base.documents import Source
from kummergen.driver.profiles import load_profile
from kummergen.ir import ops
from kummergen.ir.graph import FE, SMALL, Op, byte_string
from kummergen.kernels.kernel_builder import KernelBuilder
from kummergen.machine.choices import Choices
from kummergen.machine.code import Data, stack_depth
from kummergen.passes.arithmetic import scaled_hadamard
from kummergen.targets.avr import TARGET
from kummergen.verify.sim import Buffer, link, load

P = 2**127 - 1
SCALED_SQUARE, SCALED_PRODUCT = (
    ops.Products(((0, 0),), ((251,),)),
    ops.Products(((0, 1),), ((2499,),)),
)
# The operations whose kernels each decision changes, by the start of its key.
DECIDED = {
    "fe_mul": [ops.Mul(), SCALED_PRODUCT, ops.MulSubtract(), ops.ADD, ops.SUBTRACT],
    "fe_square": [ops.Square(), SCALED_SQUARE],
    "fe_select_square": [ops.SelectSquare(), ops.SelectSquare(251 * 251)],
    "fe_hadamard": [ops.HADAMARD],
}


def backend_for(prime=P, profile="fast", choices=None):
    return TARGET.backends(prime, load_profile("avr", profile), Choices(choices))[0]


def check(backend, operations, **effort):
    kernels = [kernel for op in operations for kernel in backend.kernels(op, (FE,) * 4)]
    assert len(kernels) >= len(operations)
    rig = Rig("avr", backend, kernels)
    for kernel in kernels:
        check_contract(rig, kernel, **effort)
    return rig, kernels


@pytest.mark.parametrize("profile", ["small", "fast"])
def test_products_of_halves_that_are_equal_or_extreme(profile):
    """Karatsuba's signs turn on these."""
    backend = backend_for(profile=profile)
    rig, (multiply, square) = check(backend, [ops.Mul(), ops.Square()], examples=40)
    halves = (0, 1, 2**63 - 1, 2**63, 2**64 - 2, 2**64 - 1)
    elements = [low | high << 64 for low in halves for high in halves]
    for a in elements:
        run_and_compare(rig, square, [a])
        for b in elements:
            run_and_compare(rig, multiply, [a, b])


def test_factors_that_begin_with_255():
    squares = [ops.Products(((0, 0),), ((255 * 2,),)), ops.SelectSquare(255 * 251)]
    check(backend_for(), [ops.Products(((0, 1),), ((255 * 251,),)), *squares], examples=5)


def test_the_largest_factors_that_settle_a_square():
    squares = [ops.Products(((0, 0),), ((factor,),)) for factor in (21 * 251, 251, 2 * 251)]
    check(backend_for(), [*squares, ops.MulSubtract(), ops.NegateIf()], examples=5)


def test_sums_in_the_registers_of_a_product():
    _, kernels = check(backend_for(), [ops.ADD, ops.SUBTRACT], examples=20)
    assert all(kernel.helpers for kernel in kernels)


def test_hadamards_of_every_kind_of_sign():
    signs = [(1, -1, -1, -1), (-1, 1, 1, 1), (1, 1, -1, 1), (-1, -1, 1, -1)]
    check(backend_for(), [*map(scaled_hadamard, signs), ops.HADAMARD], corners=300)


@pytest.mark.slow
def test_every_option_of_the_tuner_is_right():
    backend = backend_for()
    check(backend, [op for operations in DECIDED.values() for op in operations])
    for key, count in backend.choices.asked.items():
        for choice in range(1, count):
            tuned = backend_for(choices={key: choice})
            check(tuned, DECIDED[key.partition(".")[0]], examples=3, corners=30)


@pytest.mark.parametrize("factor", [257, 252 * 252, -3])
def test_a_factor_that_is_no_product_of_two_bytes_is_declined(factor):
    assert not backend_for().kernels(ops.Products(((0, 1),), ((factor,),)), (FE, FE))


@pytest.mark.parametrize("length", [8, 9, 14, 17, 23, 31])
def test_karatsuba_of_even_and_odd_lengths(length):
    backend = backend_for(prevprime(256**length), "small")
    _, kernels = check(backend, [ops.Mul(), ops.Square()], examples=8, corners=50)
    assert all(kernel.helpers for kernel in kernels)


def test_a_stale_carry_is_an_error():
    words = backend_for().words()
    x = words.load(words.pointers(1)[0], 0)
    _, carry = words.add(x, x)
    words.multiply_low(x, x)
    with pytest.raises(ValueError, match="carry"):
        words.add(x, x, carry)


TABLE = Data("test_table", random.Random(0).randbytes(150))


@dataclass(frozen=True)
class AddReversed(Op):
    """a, plus b and the table with their bytes reversed, from a position in the table."""

    length: int

    def apply(self, prime, args):
        a, b, start = args
        b = int.from_bytes(b.to_bytes(self.length, "little"), "big")
        table = int.from_bytes(TABLE.content[start : start + self.length], "big")
        return ((a + (b ^ table)) % 256**self.length,)


@pytest.mark.parametrize("length", [8, 40, 140])
def test_spills_and_distant_accesses_inside_a_carry_chain(length):
    backend, kind = backend_for(), byte_string(length)
    builder = KernelBuilder(backend, 3)
    words, (out, a, b) = builder.words, builder.pointers
    builder.read(kind, 1)
    builder.read(kind, 2)
    start = builder.receive(SMALL, 10, public=True)
    table = words.table(TABLE)
    words.advance(table, start.limbs)
    held, carry = [words.load(b, n) for n in range(length)], None
    for n in range(length):
        term = words.xor(held.pop(), words.load(table, length - 1 - n))
        total, carry = words.add(words.load(a, n), term, carry)
        words.store(out, n, total)
    builder.wrote(kind)
    kernel = builder.finish("bytes_add_reversed", "a test", AddReversed(length))
    assert kernel.code.spills >= length - 32
    check_contract(Rig("avr", backend, [kernel]), kernel, examples=5, corners=10)


NAMES = [f"x{n}" for n in range(12)]
WIDE = f"""
from kummergen import Fe, formula, repeat

@formula
def wide({", ".join(f"{name}: Fe" for name in NAMES)}) -> Fe:
    inputs = [{", ".join(NAMES)}]
    products = [a * b for n, a in enumerate(inputs) for b in inputs[n:]]
    total = repeat(300, sum(products), lambda x: x + x0)
    for product in products:
        total = total * product + 1
    return total
"""


@pytest.mark.parametrize("part", ["atmega2560", "atmega328p"])
def test_arguments_on_the_stack_a_long_loop_and_a_large_frame(part):
    build = built("avr", formulas=Source("wide.py", WIDE), prime=P)
    inputs = [random.Random(n).randrange(P) for n in range(len(NAMES))]
    products = [a * b for n, a in enumerate(inputs) for b in inputs[n:]]
    total = sum(products) + 300 * inputs[0]
    for product in products:
        total = (total * product + 1) % P

    caller = f"""#include "kummer.h"
    void call(uint8_t *out, const uint8_t *in) {{
        kummer_wide(out, {", ".join(f"in + {16 * n}" for n in range(len(NAMES)))});
    }}"""
    machine = load(link("avr", {**build.files, "call.c": caller}, part=part))
    result = machine.call("call", Buffer(16), b"".join(x.to_bytes(16, "little") for x in inputs))
    assert int.from_bytes(result.buffers[0], "little") == total
    assert not result.clobbered and not result.below_stack
    assert result.stack > stack_depth("entry_wide", build.programs[0].codes) > 1024
