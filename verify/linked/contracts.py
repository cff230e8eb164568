"""Runs a kernel's contract in place of its code: checks preconditions, and gives results."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from kummergen.ir.graph import BIT, FE, SMALL, Kind
from kummergen.machine.field import Field
from kummergen.machine.kernel import InBlocks, InMemory, Kernel, Port
from kummergen.machine.routine import Inlined
from kummergen.passes.equivalence import Form
from kummergen.verify.isa.image import ExecutionError, Image
from kummergen.verify.isa.memory import SECRET, Piece, Spot, Value
from kummergen.verify.linked.images import Configurations, Linked
from kummergen.verify.linked.memory import CallMemory
from kummergen.verify.linked.reference import Reference
from kummergen.verify.linked.tape import Function, Tape
from kummergen.verify.linked.values import DataByte, Element, Operand, is_secret
from kummergen.verify.proof.replay import Replay


def cells_for(form: Form, kind: Kind, size: int, bound: int, is_secret: bool) -> list[Value]:
    """A value as it is stored."""
    if kind == FE:
        return Element(form, bound, size, is_secret).cells
    if isinstance(form, int):
        return list(form.to_bytes(size, "little"))
    if kind == SMALL:
        raise ExecutionError("gives an index that is not a constant")
    forms = [form] if kind == BIT else form
    cells = [
        byte if isinstance(byte, int) else DataByte(byte, min(0xFF, bound >> 8 * n), is_secret)
        for n, byte in enumerate(forms)
    ]
    if bound >> 8 * len(cells):
        raise ExecutionError("does not promise to pad its result with zeros")
    return cells + [0] * (size - len(cells))


def operand_for(form: Form, kind: Kind, size: int, bound: int, is_secret: bool) -> Operand:
    if kind.name == "fe":
        return Element(form, bound, size, is_secret)
    return tuple(cells_for(form, kind, size, bound, is_secret))


def operand_in(cells: Sequence[Value], kind: Kind) -> Operand:
    element = cells[0].word if kind.name == "fe" and isinstance(cells[0], Piece) else None
    return element if isinstance(element, Element) and cells == element.cells else tuple(cells)


def cells_in(operand: Operand) -> Sequence[Value]:
    return operand.cells if isinstance(operand, Element) else operand


def holds_secret(operand: Operand) -> bool:
    return operand.is_secret if isinstance(operand, Element) else any(map(is_secret, operand))


class Outcomes:
    """What kernels give for their operands. That depends on nothing else, so all the runs of an
    entry share the answers."""

    def __init__(self, field: Field, reference: Reference) -> None:
        self.field, self.reference = field, reference
        self.of = cache(lambda kernel: cache(partial(self._results, kernel)))

    def _results(self, kernel: Kernel, *operands: Operand) -> Sequence[Operand]:
        args, has_secret = self.arguments(kernel, operands)
        forms = self.reference.find(kernel.op, args, [port.kind for port in kernel.outputs])
        return _stored(kernel.outputs, forms, has_secret)

    def arguments(self, kernel: Kernel, operands: Sequence[Operand]) -> tuple[list[Form], bool]:
        """Checks the operands. Gives their forms, and whether any is secret."""
        args, has_secret = list[Form](), False
        for n, (port, operand) in enumerate(zip(kernel.inputs, operands)):
            if holds_secret(operand):
                if port.public:
                    raise ExecutionError(f"makes an address of input {n}, and that may be a secret")
                has_secret = True
            form, most = self.value_in(operand, port.kind, f"input {n}")
            if most > port.bound:
                raise ExecutionError(f"takes at most {port.bound:#x} as input {n}, not {most:#x}")
            args.append(form)
        return args, has_secret

    def value_in(self, cells: Element | Sequence[Value], kind: Kind, role: str) -> tuple[Form, int]:
        """Returns the form of the value in these cells, and its largest stored value."""
        if isinstance(cells, Element):
            return cells.form, cells.bound
        if isinstance(cells[0], int) and all(isinstance(cell, int) for cell in cells):
            most, prime = int.from_bytes(bytes(cells), "little"), self.field.prime
            value = most * pow(self.field.radix, -1, prime) % prime if kind == FE else most
            if kind == FE or most <= self.field.bound_of(kind):
                return self.reference.constant(kind, value), most
        elif isinstance(element := operand_in(list(cells), kind), Element):
            return element.form, element.bound
        elif kind not in (FE, SMALL) and all(isinstance(cell, int | DataByte) for cell in cells):
            bounds = bytes(cell if isinstance(cell, int) else cell.bound for cell in cells)
            most, parts = int.from_bytes(bounds, "little"), tuple(map(byte_form, cells))
            return parts[0] if kind == BIT else parts[: kind.length], most
        raise ExecutionError(f"gets something that is no {kind} as {role}")


def _stored(ports: Sequence[Port], forms: Sequence[Form], has_secret: bool) -> Sequence[Operand]:
    return [
        operand_for(form, port.kind, port.size, port.bound, has_secret)
        for port, form in zip(ports, forms, strict=True)
    ]


class Contracts:
    """An execution in which each kernel and each inlined stretch is one step."""

    def __init__(
        self,
        linked: Linked,
        configurations: Configurations,
        memory_type: type[CallMemory] = CallMemory,
    ) -> None:
        self.execution = linked.execution(is_placed=False, memory_type=memory_type)
        self.configurations, self.field = configurations, linked.program.field
        self.tape: Tape | None = None  # while a turn of a loop is recorded
        self.rests_on: set[Image] = set()  # other views of the image, which proofs have used
        self._spots: Callable[..., list[dict[int, Spot]]] = cache(_operand_spots)
        program = linked.program
        for name, run in (
            *((each.name, partial(self.run, each)) for each in program.kernels),
            *((each.code.name, partial(self.run_inlined, each)) for each in program.inlined),
        ):
            depth = configurations.depth(name) - linked.image.spare_stack
            self.execution.summaries[linked.span(name, 0).start] = partial(run, depth)

    def begin(self, outcomes: Outcomes, most_calls: int) -> None:
        self.outcomes, self.most_calls = outcomes, most_calls
        self.calls = 0  # of contracts
        self.kernel_calls = 0  # with those inside subroutines that have contracts
        self.watcher: Iterator[None] = iter(())  # goes on after each step

    def count(self, kernel_calls: int) -> None:
        self.calls, self.kernel_calls = self.calls + 1, self.kernel_calls + kernel_calls
        if self.calls > self.most_calls:
            raise ExecutionError("runs far more often than the formula says")

    def apply(self, contract: Function, operands: Sequence[Operand]) -> Sequence[Operand]:
        return self.tape.call(contract, operands) if self.tape else contract(*operands)

    def run(self, kernel: Kernel, depth: int) -> None:
        """Applies a kernel's contract. `depth` is the stack that it uses below its caller's SP."""
        blocks = self._call(kernel, depth)
        self.execution.gaps.tail += blocks * self.configurations.cycles(kernel)
        next(self.watcher, None)

    def run_inlined(self, inlined: Inlined, depth: int) -> None:
        """The contracts of its kernels in turn, which its code is proved to follow."""
        processor, memory = self.execution.processor, self.execution.memory
        self.execution.gaps.tail += self.configurations.prove_inlined(inlined)
        prefix = self.configurations.build.prefix
        Replay(processor, self.field, prefix, partial(self._call, depth=0)).run(inlined)
        for offset in inlined.temporary:
            memory.write((memory.stack, memory.floor + offset), [SECRET] * self.field.word)
        processor.destroy(SECRET)
        memory.use_below(depth)
        next(self.watcher, None)

    def _call(self, kernel: Kernel, depth: int) -> int:
        """Gives the most blocks that the kernel is given, or 1 if it takes none."""
        try:
            return self._run(kernel, depth)
        except ExecutionError as error:
            raise ExecutionError(f"calls {kernel.name}, which {error}") from None

    def _run(self, kernel: Kernel, depth: int) -> int:
        processor, memory, word = self.execution.processor, self.execution.memory, self.field.word
        pointers = [
            memory.resolve([processor.registers[number] for number in numbers])
            for numbers in kernel.pointers
        ]
        sources, destinations = self._spots(kernel, *pointers)
        self.count(1)
        operands, outputs = list[Operand](), kernel.outputs
        for n, port in enumerate(kernel.inputs):
            if isinstance(port.place, InBlocks):
                args, has_secret = self.outcomes.arguments(kernel, operands)
                places = (each.place for each in (port, *outputs))
                spots = [pointers[at.pointer] for at in places if isinstance(at, InBlocks)]
                forms, are_secret, blocks = memory.take_piece(kernel.op, port, spots, args)
                outputs = tuple(each for each in outputs if not isinstance(each.place, InBlocks))
                results = _stored(outputs, forms, has_secret or are_secret)
                break
            if isinstance(port.place, InMemory):
                cells = memory.read(sources[n], port.size, word)
            else:
                words = [processor.registers[number] for number in port.place.registers]
                cells = [cell for held in words for cell in memory.cells_of(held)]
            operands.append(operand_in(cells, port.kind))
        else:
            results, blocks = self.apply(self.outcomes.of(kernel), operands), 1
        processor.destroy(SECRET)
        memory.use_below(depth)
        for o, (port, result) in enumerate(zip(outputs, results, strict=True)):
            cells = cells_in(result)
            if isinstance(port.place, InMemory):
                memory.write(destinations[o], cells, word)
            else:
                for n, number in enumerate(port.place.registers):
                    processor.registers[number] = memory.word_of(cells[n * word : (n + 1) * word])
        return blocks


def byte_form(cell: Value) -> Form:
    return cell.form if isinstance(cell, DataByte) else cell


def _operand_spots(kernel: Kernel, *pointers: Spot) -> list[dict[int, Spot]]:
    """Checks a call's overlaps, and returns where its inputs and outputs lie in memory."""
    spots: dict[InMemory, Spot] = {
        at: (pointers[at.pointer][0], pointers[at.pointer][1] + at.offset)
        for port in (*kernel.inputs, *kernel.outputs)
        if isinstance(at := port.place, InMemory)
    }
    _check_overlaps(kernel, spots)
    return [
        {n: spots[port.place] for n, port in enumerate(ports) if isinstance(port.place, InMemory)}
        for ports in (kernel.inputs, kernel.outputs)
    ]


def _check_overlaps(kernel: Kernel, spots: dict[InMemory, Spot]) -> None:
    ports = [*kernel.inputs, *kernel.outputs]
    for o, output in enumerate(kernel.outputs):
        if not isinstance(output.place, InMemory):
            continue
        region, start = spots[output.place]
        for n, other in enumerate(ports):
            if not isinstance(other.place, InMemory) or other.place == output.place:
                continue
            other_region, other_start = spots[other.place]
            overlaps = other_region is region and -other.size < other_start - start < output.size
            is_allowed = (
                other_start == start and n < len(kernel.inputs) and (o, n) in kernel.aliases
            )
            if overlaps and not is_allowed:
                raise ExecutionError(f"may not have output {o} overlap another of its operands")
