"""Which strategy builds which operation on integers."""

from __future__ import annotations

from collections.abc import Sequence

from kummergen.integers import divsteps_kernels, ops, scalar_kernels, table_kernels
from kummergen.ir.graph import Kind, Op
from kummergen.machine.kernel import Kernel
from kummergen.targets.base import Backend


def integer_kernels(backend: Backend, op: Op, kinds: tuple[Kind, ...]) -> Sequence[Kernel]:
    match op:
        case ops.Difference():
            return [scalar_kernels.difference_kernel(backend, op, kinds[0])]
        case ops.Halve():
            return [scalar_kernels.halve_kernel(backend, kinds[0])]
        case ops.HornerStep():
            return [scalar_kernels.horner_kernel(backend, op, *kinds)]
        case ops.CombDigit():
            return [table_kernels.digit_kernel(backend, op, kinds[0])]
        case ops.TableEntry() if op.secret:
            return [table_kernels.scan_kernel(backend, op)]
        case ops.TableEntry():
            return [table_kernels.fetch_kernel(backend, op)]
        case ops.Divsteps():
            return [divsteps_kernels.steps_kernel(backend, op)]
        case ops.Transition():
            return [divsteps_kernels.transition_kernel(backend, op)]
    return []
