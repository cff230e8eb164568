"""Proves the kernels that pick a few bits from a string, at a public position.

Each position is a problem of its own, and Z3 takes longer to set one up than to solve it. So the
operation's `apply` runs on wires, in one circuit with the trace, and both must end on the same.
"""

from __future__ import annotations

from typing import Any

from kummergen.ir.integer_ops import CombDigit, WindowDigit
from kummergen.ir.ops import BitAt
from kummergen.verify.proof.circuit import Circuit
from kummergen.verify.proof.problem import Problem, UnprovedError
from kummergen.verify.proof.wired import Wired
from kummergen.verify.proof.wiring import TraceWiring

OPERATIONS = (BitAt, CombDigit, WindowDigit)


def prove(problem: Problem) -> None:
    kernel, trace, bits = problem.kernel, problem.trace, problem.trace.bits
    circuit = Circuit()
    machine, words = TraceWiring(circuit, bits), trace.inputs[0]
    width = bits * len(words)
    string = Wired(circuit, width, width, lambda n: machine.whole([words[n // bits]])[n % bits])
    args: list[Any] = [string, *(problem.known[n] for n in range(1, len(kernel.inputs)))]
    wanted: Any = kernel.op.apply(problem.field.prime, args)[0]
    (port,), (output,) = kernel.outputs, trace.outputs
    found = machine.whole(output)
    fitting = (port.bound + 1).bit_length() - 1  # a number of so many bits is within the bound
    if any(found[fitting:]) or circuit.unequal(found, wanted.wires(wanted.width)):
        raise UnprovedError("its result is not shown to be right")
