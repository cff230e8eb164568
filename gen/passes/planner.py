"""Turns a graph into a plan. Wherever a value must be at a certain place, it is copied there;
slot assignment then removes the copies that it can."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from kummergen.ir import ops
from kummergen.ir.graph import BIT, SMALL, Call, Fold, Graph, Kind, Loop, Node, Origin, Value
from kummergen.ir.integer_ops import Lookup
from kummergen.ir.word_ops import WordCode
from kummergen.machine.code import ENTRY
from kummergen.machine.kernel import InMemory, Kernel
from kummergen.machine.routine import Argument, Flash, Routine
from kummergen.passes.candidates import Candidates
from kummergen.passes.constants import ConstantPool
from kummergen.passes.edit import HOT, turns_of, use_counts
from kummergen.passes.plan import (
    At,
    Block,
    Copy,
    EachBlock,
    Enter,
    InBlock,
    Place,
    Plan,
    Turns,
    Use,
    Variable,
    arguments_read_twice,
)
from kummergen.passes.ranges import choose_kernels

Held = Variable | Argument | int  # where a value is now; an int is a constant
STATE = Argument(0, is_aligned=True)  # an entry's InPlace parameter
Column = tuple[Kind, tuple[Held, ...]]  # the values that one Lookup chooses from


def _columns(graph: Graph, outside: Mapping[Value, Held]) -> Iterator[Column]:
    """Yields the table columns that a loop's body reads and that are the same in every turn."""
    held = dict(outside)
    for node in graph.nodes:
        if isinstance(node.op, ops.Constant):
            held[node.results[0]] = node.op.value
        elif isinstance(node.op, Lookup) and all(arg in held for arg in node.args[1:]):
            yield node.results[0].kind, tuple(held[arg] for arg in node.args[1:])
        elif isinstance(node.op, Loop | Fold):
            pairs = [*zip(node.op.body.inputs[1:], node.args)][node.op.carried :]
            yield from _columns(node.op.body, {a: held[b] for a, b in pairs if b in held})


class Planner:
    def __init__(
        self,
        candidates: Candidates,
        constants: ConstantPool,
        routines: Mapping[Graph, Routine],
        runs: int,
    ) -> None:
        self.field, self.reads_flash = candidates.field, candidates.backend.reads_flash
        self.candidates, self.routines, self.runs = candidates, routines, runs
        self.constants, self.plan = constants, Plan()
        self.actions = self.plan.actions
        self.held: dict[Value, Held] = {}
        self.columns: dict[Column, list[Variable]] = {}

    def subroutine(self, graph: Graph) -> Plan:
        self.plan.inputs = [self._variable(value.kind) for value in graph.inputs]
        self._bind(graph.inputs, self.plan.inputs, graph.origin)
        self._nodes(graph, graph.nodes)
        self.plan.outputs = [self._copy_of(output, graph.origin) for output in graph.outputs]
        return self.plan

    def entry(self, graph: Graph) -> Plan:
        """Plans an entry that reads each byte of its inputs at most once.

        The caller's memory may change during the call, so an input that was checked must be the
        one that is used. An input that a first plan reads twice is copied whole at the start.
        """
        trial = Planner(self.candidates, self.constants, self.routines, self.runs)._entry(graph, ())
        repeated = arguments_read_twice(trial)
        return self._entry(graph, repeated) if repeated else trial

    def _entry(self, graph: Graph, copied: Collection[int]) -> Plan:
        """Plans an entry. Inputs not `copied` are fetched when needed; outputs are written last."""
        index, has_state = len(graph.outputs), any(value.in_place for value in graph.inputs)
        outputs = [STATE if has_state and not n else Argument(n) for n in range(index)]
        # A map writes early, and perhaps over any input.
        mapped = {out: at for out, at in zip(graph.outputs, outputs) if out.kind.name == "blocks"}
        self.held |= mapped
        for value in graph.inputs:
            argument = STATE if value.in_place else Argument(index, 0, value.kind.is_aligned)
            self.held[value], is_blocks = argument, value.kind.name == "blocks"
            index += 0 if value.in_place else 2 if is_blocks else 1
            if argument.index in copied or (mapped and not is_blocks and not value.in_place):
                self._local(value, graph.origin)
        uses = use_counts(graph)
        joins = {
            node.results[0]: node
            for node in graph.nodes
            if isinstance(node.op, ops.Join) and uses[node.results[0]] == 1
        }

        def pieces(value: Value, place: Argument) -> list[tuple[Value, Argument]]:
            if value not in joins:
                return [(value, place)]
            result = []
            for piece in joins[value].args:
                result += pieces(piece, place)
                place = replace(place, offset=place.offset + piece.kind.length)
            unneeded.add(joins[value])
            return result

        unneeded: set[Node] = set()
        parts = [part for out, place in zip(graph.outputs, outputs) for part in pieces(out, place)]
        self._nodes(graph, [node for node in graph.nodes if node not in unneeded])
        parts = [(value, place) for value, place in parts if self.held[value] != place]
        sources = [self._local(value, graph.origin) for value, _ in parts]
        for (value, place), source in zip(parts, sources):
            self.actions.append(Copy(place, source, value.kind.length or 1, graph.origin))
        return self.plan

    def _is_state(self, graph: Graph, node: Node, arg: Value, is_written: bool) -> bool:
        """Whether a word kernel can use the entry's state where C has it, and so needs no copy.
        Only the kernel that makes the entry's whole result may write there."""
        return (
            isinstance(node.op, WordCode)
            and self.candidates.backend.reads_arguments
            and self.held[arg] == STATE
            and self.field.size_of(arg.kind) == arg.kind.length
            and (not is_written or (graph.name.startswith(ENTRY) and node.results == graph.outputs))
        )

    def _variable(self, kind: Kind) -> Variable:
        return Variable(-(-self.field.size_of(kind) // self.field.size), kind in (BIT, SMALL))

    def _place(self, value: Value, offset: int = 0) -> Place:
        match self.held[value]:
            case int(constant):
                return Flash(self.constants.data(value.kind, constant, offset))
            case Argument() as argument:
                return replace(argument, offset=argument.offset + offset)
            case variable:
                return At(variable, offset)

    def _assemble(self, parts: Sequence[tuple[Place, int]], into: Variable, origin: Origin) -> None:
        length = sum(length for _, length in parts)
        if padding := self.field.whole_words(length) - length:
            parts = [*parts, (Flash(self.constants.data(Kind("bytes", padding), 0)), padding)]
        offset = 0
        for source, length in parts:
            self.actions.append(
                Copy(At(into, offset), source, length, origin, keeps_rest=offset > 0)
            )
            offset += length

    def _put(self, value: Value, into: Variable, origin: Origin, is_loan: bool = False) -> None:
        source = self._place(value)
        if isinstance(source, Argument):
            self._assemble([(source, value.kind.length)], into, origin)
        else:
            size, is_whole = self.field.size_of(value.kind), isinstance(source, At)
            self.actions.append(
                Copy(At(into), source, size, origin, is_whole, is_loan and is_whole)
            )

    def _copy_of(self, value: Value, origin: Origin, is_loan: bool = False) -> Variable:
        variable = self._variable(value.kind)
        self._put(value, variable, origin, is_loan)
        return variable

    def _local(self, value: Value, origin: Origin) -> Place:
        """Returns a value's place in the frame or in flash, and fetches an argument there first."""
        if isinstance(self.held[value], Argument):
            self.held[value] = self._copy_of(value, origin)
        return self._place(value)

    def _bind(self, values: Sequence[Value], sources: Sequence[Variable], origin: Origin) -> None:
        """Gives each value a variable of its own, so that it is free to move."""
        for value, source in zip(values, sources, strict=True):
            self.held[value] = source
            self.held[value] = self._copy_of(value, origin)

    def _nodes(self, graph: Graph, nodes: Sequence[Node]) -> None:
        kernels = choose_kernels(graph, self.candidates, self.runs >= HOT)
        for node in nodes:
            match node.op:
                case ops.Constant(value):
                    self.held[node.results[0]] = value
                case ops.Slice(start, length):
                    self._slice(node, self._place(node.args[0], start), length)
                case ops.Join(lengths):
                    variable = self.held[node.results[0]] = self._variable(node.results[0].kind)
                    self._assemble(
                        [*zip(map(self._place, node.args), lengths)], variable, node.origin
                    )
                case Call(callee):
                    self._call(node, self.routines[callee])
                case Loop() | Fold():
                    self._loop(node, node.op)
                case WordCode() if node.args and node.args[-1].kind.name == "blocks":
                    self._block_kernel(graph, node, kernels[node])
                case Lookup():
                    self._lookup(node, kernels[node])
                case _:
                    self._kernel(graph, node, kernels[node])

    def _slice(self, node: Node, source: Place, length: int) -> None:
        (result,) = node.results
        if isinstance(source, Argument):
            self.held[result] = source
        else:
            variable = self.held[result] = self._variable(result.kind)
            self._assemble([(source, length)], variable, node.origin)

    def _call(self, node: Node, routine: Routine) -> None:
        area = Variable(routine.shared // self.field.size)
        reads = tuple(self._copy_of(arg, node.origin) for arg in node.args)
        writes = tuple(self._variable(result.kind) for result in node.results)
        places = zip((*reads, *writes), (*routine.inputs, *routine.outputs))
        self.plan.blocks.append({area: 0} | {v: at.offset // self.field.size for v, at in places})
        self.actions.append(Enter(routine, area, reads, writes, node.origin))
        self._bind(node.results, writes, node.origin)

    def _loop(self, node: Node, loop: Loop | Fold) -> None:
        body, origin, count = loop.body, node.origin, loop.carried
        for inner, outer in zip(body.inputs[1 + count :], node.args[count:]):
            if outer.kind.name != "blocks":
                self._local(outer, origin)
            self.held[inner] = self.held[outer]
        for column in _columns(body, {v: self.held[v] for v in body.inputs[1 + count :]}):
            self._side_by_side(column, origin)
        carried = [self._copy_of(arg, origin) for arg in node.args[:count]]
        if isinstance(loop, Loop):
            counter = self.held[body.inputs[0]] = self._variable(SMALL)
        else:
            stream, self.held[body.inputs[0]] = self._stream(node, carried)
        outside, self.actions = self.actions, []
        self._bind(body.inputs[1 : 1 + count], carried, origin)
        self._local(body.inputs[0], origin)  # a block is read once, however often it is used
        self.runs *= turns_of(loop)
        self._nodes(body, body.nodes)
        self.runs //= turns_of(loop)
        for output in body.outputs[count:]:
            assert stream.output
            source = self._place(output)
            self.actions.append(Copy(stream.output, source, output.kind.length, origin))
        for output, variable in zip(body.outputs, carried):
            self._put(output, variable, origin)
        if isinstance(loop, Loop):
            outside.append(Turns(counter, loop.high, loop.low, tuple(self.actions), origin))
        else:
            outside.append(replace(stream, body=tuple(self.actions)))
        self.actions = outside
        self._bind(node.results[:count], carried, origin)

    def _stream(
        self, node: Node, carried: Sequence[Variable | Argument]
    ) -> tuple[EachBlock, InBlock]:
        """An empty loop over the blocks that are the node's last argument, and where it reads."""
        blocks, size = self.held[node.args[-1]], node.args[-1].kind.length
        assert isinstance(blocks, Argument)
        written = self.held[node.results[-1]] if node.results[len(carried) :] else None
        counters = tuple(self._variable(SMALL) for _ in range(4 if written else 3))
        state = tuple(zip(carried, (result.kind for result in node.results)))
        stream = EachBlock(blocks.index, size, counters, state, (), node.origin)
        if isinstance(written, Argument):
            stream = replace(stream, output=InBlock(written.index, 0, True, cursor=counters[3]))
        return stream, InBlock(blocks.index, 0, blocks.is_aligned, cursor=counters[0])

    def _block_kernel(self, graph: Graph, node: Node, kernel: Kernel) -> None:
        """Plans a kernel that takes blocks, as a loop of calls that update its state in place.
        Aligned blocks do not overlap an entry's InPlace state, so that needs no copy."""
        first, *others, data = node.args
        stays = data.kind.is_aligned and self._is_state(graph, node, first, is_written=True)
        own = () if stays else (self._copy_of(first, node.origin),)
        given = [self._copy_of(arg, node.origin) for arg in others]
        (stream, blocks), origin = self._stream(node, own or [STATE]), node.origin
        pointers: tuple[Place, ...] = (At(own[0]) if own else STATE, *map(At, given), blocks)
        pointers += (stream.output,) if stream.output else ()
        piece = stream.counters[2]
        use = Use(kernel, pointers, (At(piece),), (), (*own, *given), own, (), origin)
        self.actions.append(replace(stream, body=(use,)))
        if own:
            self._bind(node.results[:1], own, origin)
        else:
            self.held[node.results[0]] = STATE

    def _side_by_side(self, column: Column, origin: Origin) -> list[Variable]:
        """Lays out a column once, for all the lookups that read it."""
        if column not in self.columns:
            kind, sources = column
            values = [Value(kind) for _ in sources]
            self.held.update(zip(values, sources))
            variables = self.columns[column] = [self._copy_of(value, origin) for value in values]
            self.plan.blocks.append({v: n * v.cells for n, v in enumerate(variables)})
        return self.columns[column]

    def _lookup(self, node: Node, kernel: Kernel) -> None:
        (index, *args), (result,), origin = node.args, node.results, node.origin
        for arg in args:
            self._local(arg, origin)
        column = self._side_by_side((result.kind, tuple(self.held[arg] for arg in args)), origin)
        if not isinstance(held := self.held[index], Variable):
            held = self._copy_of(index, origin)
        found = self._variable(result.kind)
        pointers = (At(found), At(column[0]), At(held))[: len(kernel.pointers)]
        values = (At(held),) if index.kind == SMALL else ()
        self.actions.append(
            Use(kernel, pointers, values, (), (held, *column), (found,), (), origin)
        )
        self._bind(node.results, [found], origin)

    def _kernel(self, graph: Graph, node: Node, kernel: Kernel) -> None:
        origin, size = node.origin, self.field.size
        written = [port.place for port in kernel.outputs]
        memory = {
            p.place for p in (*kernel.inputs, *kernel.outputs) if isinstance(p.place, InMemory)
        }
        shared = [
            sum(place.pointer == n for place in memory) > 1 for n in range(len(kernel.pointers))
        ]
        places: dict[InMemory, Place] = {}
        values: list[int | At] = []
        reads: list[list[Variable]] = []  # for each input
        for arg, port in zip(node.args, kernel.inputs, strict=True):
            place = port.place
            if isinstance(place, InMemory) and self._is_state(graph, node, arg, place in written):
                places[place] = STATE
                reads.append([])
                continue
            source = self._local(arg, origin)
            own = [source.variable] if isinstance(source, At) else []
            if not isinstance(place, InMemory):
                held = self.held[arg]
                values.append(held if isinstance(held, int) else At(own[0]))
            elif place in written or shared[place.pointer] or not (own or self.reads_flash):
                copy = self._copy_of(arg, origin, is_loan=place not in written)
                places[place], own = At(copy), [copy] if place in written else [copy, *own]
            else:
                places[place] = source
            reads.append(own)
        made, results = dict[Value, Variable](), []
        for result, place in zip(node.results, written, strict=True):
            if isinstance(place, InMemory) and places.get(place) == STATE:
                self.held[result] = STATE
                continue
            variable = self._variable(result.kind)
            if isinstance(place, InMemory):
                at = places.setdefault(place, At(variable))
                assert isinstance(at, At)
                variable = at.variable
            else:
                results.append(At(variable))
            made[result] = variable
        writes = list(made.values())

        blocks: list[Block] = [{} for _ in kernel.pointers]
        pointers: dict[int, Place] = {}
        for place, at in places.items():
            pointers[place.pointer] = (
                replace(at, offset=-place.offset) if isinstance(at, At) else at
            )
            if isinstance(at, At):
                blocks[place.pointer][at.variable] = place.offset // size
        self.plan.blocks += [block for block in blocks if len(block) > 1]
        aliases = tuple(
            (output, variable)
            for o, output in enumerate(writes)
            for variable in dict.fromkeys(v for own in reads for v in own)
            if (variable.is_word and output.is_word)
            or all((o, i) in kernel.aliases for i, own in enumerate(reads) if variable in own)
        )
        self.actions.append(
            Use(
                kernel,
                tuple(pointers[n] for n in range(len(kernel.pointers))),
                tuple(values),
                tuple(results),
                tuple(variable for own in reads for variable in own),
                tuple(writes),
                aliases,
                origin,
            )
        )
        self._bind(list(made), writes, origin)
