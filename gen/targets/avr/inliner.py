"""Copies kernels, with the helpers that they call, into one routine."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from math import inf

from kummergen.machine.code import Code, Instruction, Opcode, Physical, Symbol
from kummergen.machine.inliner import Inliner, Stretch, in_registers, offset_of, pointers_read
from kummergen.machine.kernel import Kernel
from kummergen.machine.routine import Address, Flash, Move, Routine, Run
from kummergen.targets.avr import isa
from kummergen.targets.avr.handover import Handover, has_tail, planned
from kummergen.targets.avr.isa import RETURN_BYTES, RETURN_SIZE, Pair, R, X, Y, Z
from kummergen.targets.avr.listing import AvrListing
from kummergen.targets.avr.mersenne_sums import CORE
from kummergen.targets.avr.routines import private_depth

NEIGHBOURS = 16  # bits and smalls lie together, so one pointer serves this many bytes


def _flattened(code: Code, helpers: Mapping[str, Code], longest: float) -> Iterator[Instruction]:
    for instruction in code.instructions:
        if helper := helpers.get(instruction.callee or ""):
            if helper.size <= longest:
                yield from _flattened(helper, helpers, longest)
            elif instruction.opcode is isa.JMP:
                yield replace(instruction, opcode=isa.CALL)
            else:
                yield instruction
        elif instruction.opcode is not isa.RET and instruction.opcode is not isa.PUSH_RESULT:
            yield instruction


def _call(name: str) -> Instruction:
    return Instruction(isa.CALL, (Symbol(name),), callee=name)


def _has_frame(code: Code) -> bool:
    return any(i.opcode is isa.OUT and i.operands[0] == isa.SPL for i in code.instructions)


class FrameListing(AvrListing):
    """A listing that knows where one pointer stands in the frame, and makes the next from it."""

    known: tuple[Pair, int] | None = None
    handovers: list[Handover | None]  # to each step that is still to come

    def point(self, pair: Pair, offset: int) -> None:
        if self.known is None:
            self.read_sp(pair)
            self.add_expression(pair, f"{1 + offset} + {RETURN_BYTES}")
        else:
            if self.known[0] != pair:
                self.emit(isa.MOVW, *pair, *self.known[0])
            self.add_constant(pair, offset - self.known[1])
        self.known = pair, offset

    def access(self, opcode: Opcode, registers: Sequence[Physical], place: Address | int) -> None:
        """Loads or stores neighbouring bytes through Z."""
        offset = offset_of(place)
        is_at = self.known[1] if self.known and self.known[0] == Z else None
        if is_at is None or not 0 <= offset - is_at <= isa.REACH + 1 - len(registers):
            self.point(Z, is_at := offset - offset % NEIGHBOURS)
        for n, register in enumerate(registers, offset - is_at):
            self.emit(opcode, register, *Z, n)

    def follow(self, instructions: Iterable[Instruction]) -> None:
        """Keeps track of the known pointer while these run."""
        for instruction in instructions:
            if self.known is None:
                return
            pair, offset = self.known
            if instruction.opcode is isa.ST_NEXT[pair]:
                self.known = pair, offset + 1
            elif any(r in pair and role.writes for r, role in instruction.registers()):
                self.known = None


def _enter(out: FrameListing, helper: Code, longest: int, pointers: Mapping[Pair, int]) -> None:
    """Calls or copies a helper in place of its kernel."""
    for pair, offset in pointers.items():
        out.point(pair, offset)
    body = list(_flattened(helper, {}, inf))
    out.instructions += body if helper.size <= longest else [_call(helper.name)]
    out.follow(body)


class AvrInliner(Inliner[FrameListing]):
    reach = 1 << 15
    _handovers: Sequence[Handover | None] = ()  # of the stretch in hand

    def shared_start(self, routine: Routine) -> int:
        return private_depth(routine)

    def body(self, kernel: Kernel, longest: float = inf) -> Sequence[Instruction]:
        if kernel.code.size > longest:
            return [_call(kernel.name)]
        return list(_flattened(kernel.code, {code.name: code for code in kernel.helpers}, longest))

    def can_copy(self, step: Run | Move) -> bool:
        """Constants are read by a helper, which knows the part's way to its flash."""
        is_from_flash = isinstance(step, Move) and isinstance(step.source, Flash)
        return not is_from_flash and super().can_copy(step)

    def begin(self) -> FrameListing:
        out = FrameListing()
        out.handovers = [*self._handovers, None]
        return out

    def code(self, stretch: Stretch) -> Code:
        steps, self._handovers = zip(*planned(stretch))
        return super().code(replace(stretch, steps=steps))

    def run(self, out: FrameListing, step: Run, longest: int) -> None:
        given, passed = out.handovers.pop(0), out.handovers[0]
        codes = {code.name: code for code in (step.kernel.code, *step.kernel.helpers)}
        if given:
            _enter(out, given.tail, longest, {Z: given.other, X: offset_of(step.pointers[0])})
        elif passed and passed.is_only_use:
            factors = dict(zip((Y, Z), map(offset_of, step.pointers[1:])))
            _enter(out, codes[CORE], longest, factors)
        else:
            # A copy of the loads alone would save only a jump.
            is_called = has_tail(step) and any(code.size > longest for code in codes.values())
            self._copy(out, step, 0 if is_called else longest, codes)

    def _copy(self, out: FrameListing, step: Run, longest: int, codes: Mapping[str, Code]) -> None:
        kernel, body = step.kernel, self.body(step.kernel, longest)
        for (_, registers), value in zip(in_registers(kernel.inputs), step.values, strict=True):
            if isinstance(value, int):
                for n, register in enumerate(registers):
                    out.emit(isa.LDI, register, value >> 8 * n & 0xFF)
            else:
                out.access(isa.LDD[Z], registers, value)
        # A helper that is still called may be the first to read a pointer.
        running = body if kernel.code.size > longest else self.body(kernel)
        for (low, high), at in pointers_read(step, running).items():
            out.point((low, high), offset_of(at))
        for instruction in body:
            if instruction.opcode is not isa.POP_RESULT:
                out.instructions.append(instruction)
                callee = codes.get(instruction.callee or "")
                out.follow(_flattened(callee, codes, inf) if callee else [instruction])
            elif instruction.operands[0] == X[0]:
                out.point(X, offset_of(step.pointers[0]))
        for (port, registers), at in zip(in_registers(kernel.outputs), step.results, strict=True):
            if port.kind.name == "small" and len(registers) == 1:
                out.emit(isa.CLR, R[1])
                registers.append(R[1])
            out.access(isa.STD[Z], registers, at)

    def move(self, out: FrameListing, step: Move) -> None:
        out.handovers.pop(0)
        out.access(isa.LDD[Z], R[: step.length], step.source)
        out.access(isa.STD[Z], R[: step.length], step.destination)

    def finish(self, out: FrameListing, stretch: Stretch) -> Code:
        out.emit(isa.RET)
        pushes = ({"push": 1, "pop": -1}.get(i.opcode.mnemonic, 0) for i in out.instructions)
        # A copy opens its kernel's frame too, which no push shows.
        frames = {k.name: k.code.stack - RETURN_SIZE for k in stretch.kernels if _has_frame(k.code)}
        pushed = zip(out.instructions, accumulate(pushes, initial=RETURN_SIZE))
        depths = [depth + frames.get(i.copy_of or "", 0) for i, depth in pushed]
        body = (replace(i, depth=n) if i.callee else i for i, n in zip(out.instructions, depths))
        return Code(stretch.name, "formulas", stretch.summary, tuple(body), max(depths))
