"""Proves that inlined code leaves the frame as calls of its kernels would: translation validation.

Both are run from their bytes on one frame of unknown words. Equal operations on equal terms are
one node, so every word that is needed afterwards must end as the very same node in both runs.
How the copies were ordered, forwarded and given registers plays no part.
"""

from __future__ import annotations

from functools import partial
from random import Random

from kummergen.base.errors import CheckError
from kummergen.machine.backend import Program
from kummergen.machine.code import stack_depth, symbol
from kummergen.machine.kernel import InMemory, Kernel
from kummergen.machine.routine import Inlined, Move, Slot
from kummergen.verify.isa.image import Image
from kummergen.verify.isa.memory import Region
from kummergen.verify.proof.lifting import TermMemory
from kummergen.verify.proof.problem import UnprovedError, WrongResultError
from kummergen.verify.proof.replay import Replay
from kummergen.verify.proof.trace import Recorder, Term, WordGraph, WordNode, needed

TRIALS = 64


def _extent(inlined: Inlined, word: int) -> int:
    """The bytes from the low end of the frame that its steps reach."""
    ends = [0]
    for step in inlined.steps:
        if isinstance(step, Move):
            reaches = [(step.destination, step.length), (step.source, step.length)]
        else:
            ports = (*step.kernel.inputs, *step.kernel.outputs)
            reaches = [
                (step.pointers[port.place.pointer], port.place.offset + port.size)
                for port in ports
                if isinstance(port.place, InMemory)
            ]
            reaches += [
                (at, max(2, word)) for at in (*step.values, *step.results) if isinstance(at, Slot)
            ]
        ends += [at.offset + length for at, length in reaches if isinstance(at, Slot)]
    return max(ends)


def _ordered(*terms: Term) -> list[Term]:
    return sorted(terms, key=lambda x: (1, x) if isinstance(x, int) else (0, x.number))


class _Commuting(Recorder):
    """A recorder that sorts commutative operands, since an inlined copy may have swapped them."""

    def add(self, a: Term, b: Term, carry: Term) -> tuple[Term, Term]:
        a, b = _ordered(a, b)
        return super().add(a, b, carry)

    def multiply(self, a: Term, b: Term) -> tuple[Term, Term]:
        return super().multiply(*_ordered(a, b))

    def and_(self, a: Term, b: Term) -> Term:
        return super().and_(*_ordered(a, b))

    def or_(self, a: Term, b: Term) -> Term:
        return super().or_(*_ordered(a, b))

    def xor(self, a: Term, b: Term) -> Term:
        return super().xor(*_ordered(a, b))


class _Frame(TermMemory):
    def __init__(self, image: Image, constants: list[range], recorder: Recorder, size: int) -> None:
        super().__init__(image, constants, recorder)
        self.stack.size = size
        for at in range(0, size, self.word_bytes):
            word = recorder.make("input", (0, at // self.word_bytes), self.ones)
            self.stack.cells.update(enumerate(self.cells_of(word), at))

    def check_argument(self, region: Region, start: int, size: int, writes: bool) -> None:
        raise AssertionError("there is only the stack")

    def word_at(self, offset: int) -> Term:
        return self.term(self.word_of(self.read((self.stack, offset), self.word_bytes)))


def _differ(a: Term, b: Term, bits: int, size: int) -> bool:
    """Whether two terms differ on some random frames."""
    random = Random(0)
    graph = WordGraph(bits, (), ((a,), (b,)), tuple(needed([a, b])), hex, 0)
    frames = [[random.getrandbits(8 * size) & random.getrandbits(8 * size)] for _ in range(TRIALS)]
    return any(x != y for x, y in graph.results(frames, partial(random.getrandbits, bits)))


def prove_inlined(inlined: Inlined, program: Program, image: Image, prefix: str) -> int:
    """Gives the most cycles that it takes, or raises a CheckError that names the routine."""
    starts = {data: image.address(symbol(prefix, data.name)) for data in program.data}
    constants = [range(start, start + len(data.content)) for data, start in starts.items()]
    recorder, word = _Commuting(image.isa.abi.word_bits), program.field.word
    size, name = _extent(inlined, word), symbol(prefix, inlined.code.name)
    called, copied = (_Frame(image, constants, recorder, size) for _ in range(2))

    def run(frame: _Frame, routine: str) -> None:
        stack = stack_depth(routine, program.codes) - image.spare_stack
        frame.run(image.address(symbol(prefix, routine)), stack)

    def call(kernel: Kernel) -> None:
        run(called, kernel.name)

    try:
        copied.fill_with_junk()
        run(copied, inlined.code.name)
        called.fill_with_junk()
        Replay(called.processor, program.field, prefix, call).run(inlined)
    except CheckError as error:
        raise type(error)(f"{name}: {error}") from None
    for offset in sorted({*range(0, size, word)} - inlined.temporary):
        if (found := copied.word_at(offset)) != called.word_at(offset):
            maker = isinstance(found, WordNode) and found.address
            hint = f"; it comes from {copied.processor.describe(maker)}" if maker else ""
            wanted = called.word_at(offset)
            if _differ(found, wanted, recorder.bits, size):
                raise WrongResultError(f"{name}: its kernels give another byte {offset}{hint}")
            raise UnprovedError(f"{name}: byte {offset} is not shown to be its kernels'{hint}")
    return copied.cycles()
