"""A circuit of one-bit full adders, in which two ways to compute a bit give the same wire.

Every operation on words is made of one gate, the full adder: x + y + z = sum + 2 * carry. With
z = 0, its sum is XOR and its carry is AND. That equation makes each sum a linear form, over the
integers, in the inputs and the carries. Two bits whose forms agree modulo 2 are equal.

So when a new adder's sum agrees with an older wire, that wire is its sum, and the equation then
defines its carry instead: as half of what is left over. The next column starts from that
definition. This one rule reassociates XOR, sums of many words and the rows of a product, and it
recognises a comparison that recovers a carry.

Linear forms cannot distribute AND over XOR, as the usual forms of Ch and Maj do. For that, a
bitwise result is compared with an older wire by their truth tables on a few common wires.

Random numbers only suggest which wires to compare. No two are merged without an exact argument.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from heapq import heappop, heappush
from itertools import zip_longest
from random import Random

from kummergen.verify.proof.problem import UnprovedError

Wire = int  # twice a node's number, plus 1 if it is inverted; 0 and 1 are the constants
Bits = tuple[Wire, ...]  # a word, the low bit first
Form = dict[int, int]  # the coefficient of each node; that of node 0 is the constant term

SAMPLES = 192  # inputs on which every wire is simulated: a third each sparse, dense and even
EVERY_SAMPLE = (1 << SAMPLES) - 1
MOST_NODES, MOST_REWRITES = 4_000_000, 40_000_000
MOST_ODD = 64  # terms in a quick test of parity; beyond that, the whole form is worked out
MOST_LEAVES, MOST_GATES, MOST_RIVALS = 8, 32, 8  # for one comparison of truth tables


def constant(value: int, width: int) -> Bits:
    return tuple(value >> n & 1 for n in range(width))


def inverted(word: Iterable[Wire]) -> Bits:
    return tuple(wire ^ 1 for wire in word)


@cache
def _truth_tables(count: int) -> list[int]:
    return [sum((row >> n & 1) << row for row in range(1 << count)) for n in range(count)]


class Circuit:
    """The circuit, as lists indexed by node. A node's inputs and form have only older nodes."""

    def __init__(self) -> None:
        self._random = Random(0)
        self._gates: list[tuple[Wire, ...]] = [()]  # the three inputs of the node's adder
        self._is_sum = [False]  # if so, its carry is the node before it
        self._carry_forms: dict[int, Form] = {}  # of the carries that an equation defines
        # A hash of the form modulo 2, whose low bit is the constant term.
        self._labels, self._by_label = [0], {0: 0}
        self._twins: set[int] = set()  # carries with the label of an older wire
        self._samples, self._by_sample = [0], {0: 0}
        self._rivals: dict[int, list[Wire]] = {}  # later wires with the same samples
        self._replaced: dict[int, Wire] = {}
        self._rewrites = 0
        self._words: dict[tuple[str, Bits, Bits], Bits] = {}  # what `bitwise` has made
        self._totals: dict[tuple[Bits, Bits, Wire], tuple[Bits, Wire]] = {}  # and `add`

    def sample(self, wire: Wire) -> int:
        """Bit n is the wire's value on the nth sample."""
        return self._samples[wire >> 1] ^ EVERY_SAMPLE if wire & 1 else self._samples[wire >> 1]

    def value(self, word: Sequence[Wire], sample: int) -> int:
        return sum((self.sample(wire) >> sample & 1) << n for n, wire in enumerate(word))

    def _node(self, gate: tuple[Wire, ...], is_sum: bool, label: int, sample: int) -> Wire:
        node = len(self._gates)
        if node > MOST_NODES:
            raise UnprovedError("it is too long to prove as one piece")
        self._gates.append(gate)
        self._is_sum.append(is_sum)
        self._labels.append(label)
        self._samples.append(sample)
        if self._by_label.setdefault(label >> 1, 2 * node ^ label & 1) >> 1 != node:
            self._twins.add(node)
        if is_sum or not gate:
            self._by_sample.setdefault(
                sample ^ EVERY_SAMPLE * (sample & 1), 2 * node + (sample & 1)
            )
        return 2 * node

    def unknown(self, possible: int, width: int) -> Bits:
        """A new word, with zeros outside the `possible` bits."""
        draw, third = self._random.getrandbits, SAMPLES // 3

        def bit() -> Wire:
            sparse, dense = (draw(third) & draw(third) & draw(third) for _ in range(2))
            sample = (sparse << third | dense ^ (1 << third) - 1) << third | draw(third)
            return self._node((), False, draw(64), sample)

        return tuple(bit() if possible >> n & 1 else 0 for n in range(width))

    def is_unknown(self, wire: Wire) -> bool:
        return wire > 1 and not self._gates[wire >> 1]

    def cone(self, nodes: Iterable[int]) -> set[int]:
        """These nodes, and all that they are made from."""
        found, waiting = set[int](), list(nodes)
        while waiting:
            if (node := waiting.pop()) not in found:
                found.add(node)
                waiting += (wire >> 1 for wire in self._gates[node])
        return found

    # Linear forms.

    def _with_label(self, label: int) -> Wire | None:
        wire = self._by_label.get(label >> 1)
        return None if wire is None else wire ^ label & 1

    def _half_excess(self, wires: Iterable[Wire], less: Wire) -> Form | None:
        """Half of sum(wires) - less, if rewriting the newest odd term leaves only even ones."""
        form = {0: 0}

        def include(wire: Wire, times: int) -> None:
            if wire & 1:
                form[0], times = form[0] + times, -times
            if wire > 1:
                form[wire >> 1] = form.get(wire >> 1, 0) + times
                heappush(newest, -(wire >> 1))

        newest: list[int] = []
        for wire in wires:
            include(wire, 1)
        include(less, -1)
        while newest:
            node = -heappop(newest)
            if not (times := form[node]) & 1:
                continue
            form[node] = 0
            if self._is_sum[node]:
                for wire in self._gates[node]:
                    include(wire, times)
                form[node - 1] = form.get(node - 1, 0) - 2 * times
            elif node in self._carry_forms:
                for other, coefficient in self._carry_forms[node].items():
                    include(2 * other or 1, times * coefficient)
            else:
                return None
        self._rewrites += len(form)
        if self._rewrites > MOST_REWRITES:
            raise UnprovedError("its sums are too far from those of its formula")
        return None if form[0] & 1 else {node: c // 2 for node, c in form.items() if c}

    def _is_even(self, wires: Sequence[Wire]) -> bool:
        """Whether the sum of these is 0 modulo 2. It rewrites as `_half_excess` does."""
        odd, constant_term = set[int](), 0
        while True:
            for wire in wires:
                constant_term ^= wire & 1
                odd ^= {wire >> 1}
            if len(odd) > MOST_ODD:
                return False
            if not (node := max(odd, default=0)):
                return not constant_term
            odd.remove(node)
            if self._is_sum[node]:
                wires = self._gates[node]
            elif node in self._carry_forms:
                wires = [2 * n or 1 for n, c in self._carry_forms[node].items() if c & 1]
            else:
                return False

    def _carry(self, gate: tuple[Wire, ...], form: Form) -> Wire:
        """The carry of an adder whose sum is an older wire, so that it has this form."""
        term = form.get(0, 0)
        if len(form) == bool(term):
            return term
        if form == ({0: 1, max(form): -1} if term else {max(form): 1}):
            return 2 * max(form) + term
        self._carry_forms[len(self._gates)], label = form, term & 1
        for node, coefficient in form.items():
            label ^= self._labels[node] * (coefficient & 1)
        x, y, z = map(self.sample, gate)
        return self._node(gate, False, label, x & y | z & (x | y))

    def full_adder(self, *inputs: Wire) -> tuple[Wire, Wire]:
        """The sum and the carry of three bits."""
        x, y, z = gate = tuple(sorted(inputs))
        for a, b, c in ((x, y, z), (y, z, x)):
            if a ^ b < 2 and c >> 1 not in self._twins:
                return (c, a) if a == b else (c ^ 1, c)
        labels = self._labels
        label = labels[x >> 1] ^ labels[y >> 1] ^ labels[z >> 1] ^ (x ^ y ^ z) & 1
        if (known := self._with_label(label)) is not None:
            if self._gates[known >> 1] == gate and self._is_sum[known >> 1] and not known & 1:
                return known, known - 2
            if (form := self._half_excess(gate, known)) is not None:
                return known, self._carry(gate, form)
        a, b, c = self.sample(x), self.sample(y), self.sample(z)
        carry = self._node(gate, False, self._random.getrandbits(64), a & b | c & (a | b))
        return self._node(gate, True, label, a ^ b ^ c), carry

    # Truth tables.

    def _first_with_samples(self, wire: Wire) -> Wire:
        flip = self._samples[wire >> 1] & 1 ^ wire & 1
        return self._by_sample.setdefault(self.sample(wire ^ flip), wire ^ flip) ^ flip

    def _agree_on(self, a: Wire, b: Wire, leaves: set[int], inner: set[int]) -> bool:
        """Whether two wires are equal for all values of the leaves, which feed the inner nodes."""
        ones, tables = (1 << (1 << len(leaves))) - 1, {0: 0, 1: (1 << (1 << len(leaves))) - 1}
        for node, table in zip(leaves, _truth_tables(len(leaves))):
            tables[2 * node], tables[2 * node + 1] = table, table ^ ones
        for node in sorted(inner):
            x, y, z = (tables[wire] for wire in self._gates[node])
            table = x ^ y ^ z if self._is_sum[node] else x & y | z & (x | y)
            tables[2 * node], tables[2 * node + 1] = table, table ^ ones
        return tables[a] == tables[b]

    def _agree_nearby(self, a: Wire, b: Wire) -> bool:
        """Opens gates behind both: first any that brings in no new wire, and else the newest."""
        leaves, inner = {a >> 1, b >> 1} - {0}, set[int]()
        seen, has_met = {0, *leaves}, False
        while len(inner) < MOST_GATES and len(leaves) <= MOST_LEAVES:
            gates = {node: gate for node in leaves if (gate := self._gates[node])}
            closed = [node for node, gate in gates.items() if all(w >> 1 in seen for w in gate)]
            if has_met and not closed and self._agree_on(a, b, leaves, inner):
                return True
            if not gates:
                break
            node = max(closed or gates)
            operands = {wire >> 1 for wire in gates[node]} - {0}
            has_met = bool(operands & seen)
            leaves = leaves - {node} | operands - seen
            inner.add(node)
            seen |= operands
        return False

    def oldest(self, wire: Wire) -> Wire:
        """The first wire that is shown to equal this one."""
        node = wire >> 1
        if node in self._replaced:
            return self._replaced[node] ^ wire & 1
        if node in self._twins:
            twin = self._with_label(self._labels[node] ^ wire & 1)
            if twin is not None and self._half_excess([wire], twin) is not None:
                return self.oldest(twin)
        if (first := self._first_with_samples(wire)) == wire:
            return wire
        flip = self.sample(wire) & 1
        rivals = self._rivals.setdefault(self.sample(wire ^ flip), [])
        candidates = (first, *(rival ^ flip for rival in rivals[:MOST_RIVALS]))
        found = next((other for other in candidates if self._agree_nearby(wire, other)), wire)
        if found == wire:
            rivals.append(wire ^ flip)
        self._replaced[node] = found ^ wire & 1
        return found

    # Bits.

    def xor(self, x: Wire, y: Wire) -> Wire:
        if x < 2 or y < 2:
            return x ^ y
        # If an older wire is the sum, this needs no carry, and so no form for one.
        known = self._with_label(self._labels[x >> 1] ^ self._labels[y >> 1])
        if known is None or not self._is_even((x & ~1, y & ~1, known)):
            known = self.full_adder(0, x & ~1, y & ~1)[0]
        return self.oldest(known) ^ (x ^ y) & 1

    def and_(self, x: Wire, y: Wire) -> Wire:
        return x * y if x < 2 or y < 2 else self.oldest(self.full_adder(0, x, y)[1])

    def or_(self, x: Wire, y: Wire) -> Wire:
        return self.and_(x ^ 1, y ^ 1) ^ 1

    # Words.

    def unequal(self, x: Bits, y: Bits) -> list[int]:
        """The positions that are not shown to agree. The shorter word is padded with zeros."""
        pairs = enumerate(zip_longest(x, y, fillvalue=0))
        return [n for n, (a, b) in pairs if a != b and self.oldest(a) != self.oldest(b)]

    def counterexample(self, x: Bits, y: Bits) -> int | None:
        """The number of a sample on which they differ, if there is one."""
        differences = (self.sample(a) ^ self.sample(b) for a, b in zip_longest(x, y, fillvalue=0))
        return next((samples.bit_length() - 1 for samples in differences if samples), None)

    def bitwise(self, gate: str, x: Bits, y: Bits) -> Bits:
        if (word := self._words.get((gate, x, y))) is None:
            function = {"and": self.and_, "or": self.or_, "xor": self.xor}[gate]
            word = self._words[gate, x, y] = tuple(map(function, x, y))
        return word

    def add(self, x: Bits, y: Bits, carry: Wire = 0) -> tuple[Bits, Wire]:
        if (found := self._totals.get(key := (x, y, carry))) is None:
            total = []
            for a, b in zip(x, y, strict=True):
                bit, carry = self.full_adder(a, b, carry)
                total.append(bit)
            found = self._totals[key] = tuple(total), carry
        return found

    def add_without_overflow(self, x: Bits, y: Bits, carry: Wire) -> Bits:
        """A sum that the caller has shown to fit, so that its last carry has the form 0."""
        low, carry = self.add(x[:-1], y[:-1], carry)
        first_new = len(self._gates)
        top, carry = self.full_adder(x[-1], y[-1], carry)
        if (node := carry >> 1) >= first_new and node not in self._carry_forms:
            self._carry_forms[node], self._labels[node] = {}, 0
        return (*low, top)

    def subtract(self, x: Bits, y: Bits, borrow: Wire = 0) -> tuple[Bits, Wire]:
        difference, carry = self.add(x, inverted(y), borrow ^ 1)
        return difference, carry ^ 1

    def multiply(self, x: Bits, y: Bits, width: int) -> Bits:
        """The low `width` bits of the product."""
        total = constant(0, width)
        for a, b in ((x, y), (y, x)):
            if len(a) >= width and b[:width] == (1,) * width:  # which is -1
                return self.subtract(total, a[:width])[0]
        for shift, bit in enumerate(y):
            if bit:
                row = [self.and_(bit, other) for other in x[: width - shift]]
                row += [0] * (width - shift - len(row))
                total = total[:shift] + self.add(total[shift:], tuple(row))[0]
        return total
