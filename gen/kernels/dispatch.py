"""Which shared strategy builds which operation."""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.integers.kernels import integer_kernels
from kummergen.ir import ops
from kummergen.ir.graph import Kind, Op
from kummergen.kernels import arithmetic, bitwise, conversion
from kummergen.machine.kernel import Kernel
from kummergen.targets.base import Backend


def shared_kernels(backend: Backend, op: Op, kinds: tuple[Kind, ...]) -> Sequence[Kernel]:
    """An answer to `Backend.kernels` that needs only the backend's `Words`."""
    match op:
        case ops.Mul() | ops.Square():
            return [arithmetic.product_kernel(backend, op)]
        case ops.Linear():
            return arithmetic.linear_kernels(backend, op)
        case ops.MulSmall():
            return [arithmetic.mul_small_kernel(backend)]
        case ops.FromBytes():
            return [conversion.from_bytes_kernel(backend, op, kinds[0])]
        case ops.Canonical():
            return [conversion.canonical_kernel(backend, op)]
        case ops.Select():
            return [bitwise.select_kernel(backend, kinds[1])]
        case ops.Swap():
            return [bitwise.swap_kernel(backend, kinds[1])]
        case ops.Logic():
            return [bitwise.logic_kernel(backend, op)]
        case ops.IsZero():
            return [bitwise.is_zero_kernel(backend, kinds[0])]
        case ops.BitAt():
            return [bitwise.bit_at_kernel(backend, kinds[0])]
        case ops.WithBit():
            return [bitwise.with_bit_kernel(backend, op, kinds[0])]
    return integer_kernels(backend, op, kinds)
