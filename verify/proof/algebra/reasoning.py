"""Shows that dropped carries are what they must be, and then identities and bounds.

The choices here are guesses, and any of them is sound: only the sweeps conclude anything.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping

from kummergen.verify.proof.algebra import polynomial as poly
from kummergen.verify.proof.algebra.polynomial import Polynomial
from kummergen.verify.proof.algebra.sweep import SETTLED, UNIT, Order, Sweep
from kummergen.verify.proof.algebra.system import MOST_TABULATED, Division, System, few_bits

Assumed = Mapping[int, int]  # the values of some bits

MOST_SPLITS = 2  # nested case splits
MOST_CUTS = 3  # bits tried for each
MOST_PIVOTS = 3
MOST_MASKS = 4
MOST_SUSPECTS = 8  # quotients in a residue, tried in vain before giving up


class Reasoner:
    def __init__(self, system: System, results: list[Polynomial], as_run: bool = False) -> None:
        self.system, self.results, self.order = system, results, Order(system, results, as_run)
        self.tried: set[int] = set()
        self.impossible: list[frozenset[tuple[int, int]]] = []
        self.attempts: set[Hashable] = set()

    # What a quotient equals. A number that is computed modulo 2^n, and whose true value is known
    # to fit, is that value; so its top carry is determined, if only in terms of other carries.

    def settle_dropped(self) -> None:
        """Tries every division of which the code ignores a part, or makes a sign mask."""
        for atom in self.order.atoms:
            division = self.system.divisions.get(atom)
            if division and atom == division.quotient:
                if not {atom, division.remainder} <= self.order.used:
                    self.settle(division)
                if atom in self.order.selectors and atom not in self.system.definitions:
                    self.settle(division, is_sign=True)

    def settle(self, division: Division, is_sign: bool = False) -> None:
        value, _ = self.quotient(division, {}, is_sign)
        signs = poly.atoms(division.dividend) & self.order.selectors
        if value is None and len(signs) == 1 and not is_sign:  # as at the top of |a - b|
            value = self.quotient_by_bit(division, {}, signs.pop(), 0)
        if value is not None:
            self.system.definitions[division.quotient] = value

    def quotient(
        self, division: Division, assumed: Assumed, is_sign: bool = False
    ) -> tuple[Polynomial | None, Sweep]:
        for prefers_negative in (False, True):
            sweep = Sweep(self.order, assumed, UNIT)
            sweep.prefers_negative = prefers_negative
            sweep.add_quotient(UNIT >> division.shift + is_sign, division)
            if is_sign:  # the quotient's other half stays, and makes the slack a signed number
                sweep.add_term((division.quotient,), UNIT // 2, settle=True)
            if found := sweep.reach(lambda low, high: high // UNIT <= -(-low // UNIT), 2 * UNIT):
                only = poly.constant(found[1] // UNIT)
                return poly.combine((1, sweep.multiples), (1, only)), sweep
            if not sweep.is_ambiguous:
                break
        return None, sweep

    def quotient_by_cases(
        self, division: Division, assumed: Assumed, splits: int
    ) -> Polynomial | None:
        value, sweep = self.quotient(division, assumed)
        if value is not None:
            return value
        if assumed:
            atom, most = division.quotient, self.system.most[division.quotient]
            if self.at_most({(atom,): 1}, 0, assumed, 0):
                return {}
            if self.at_most({(atom,): -1}, -most, assumed, 0):
                return poly.constant(most)
        for bit in self.cuts(sweep) if splits else ():
            if (value := self.quotient_by_bit(division, assumed, bit, splits - 1)) is not None:
                return value
        return None

    def quotient_by_bit(
        self, division: Division, assumed: Assumed, bit: int, splits: int
    ) -> Polynomial | None:
        cases = []
        for case in poly.assignments([bit]):
            value = self.quotient_by_cases(division, {**assumed, **case}, splits)
            if value is None:
                return None
            cases.append((1, poly.multiply(poly.indicator(case), value)))
        return poly.combine(*cases)

    def cuts(self, sweep: Sweep) -> list[int]:
        """Returns the bits on which a case split is most likely to help."""
        selectors = sorted(poly.atoms(sweep.selected) & self.order.selectors, reverse=True)
        found = dict.fromkeys([*sweep.cuts, *selectors])
        # Without flags every carry is handled, so those that become masks go first.
        handled = self.system.handled
        masks = self.order.selectors.intersection(sweep.cuts, handled)
        return sorted(found, key=lambda bit: (bit not in masks, bit not in handled))[:MOST_CUTS]

    # Bounds.

    def start(self, expression: Polynomial, assumed: Assumed) -> Sweep:
        sweep = Sweep(self.order, assumed)
        sweep.add(UNIT, expression)
        return sweep

    def narrowest(self, expression: Polynomial, low: int, high: int) -> tuple[int, int]:
        """Returns the narrowest range that one sweep gives, within the known one."""

        def is_better(least: int, most: int) -> bool:
            return least > low * UNIT or most < high * UNIT

        sweep = self.start(expression, {})
        while low < high and (found := sweep.reach(is_better)):
            low, high = max(low, -(-found[0] // UNIT)), min(high, found[1] // UNIT)
        return low, high

    def assume(self, sweep: Sweep, bit: int, weight: int) -> None:
        """Adds zero, as a multiple of the equation of a quotient whose value is assumed."""
        division = self.system.divisions[bit]
        sweep.add_quotient(weight, division)
        sweep.add_term((division.quotient,), -weight << division.shift)

    def pivots(self, sweep: Sweep, bit: int) -> Iterator[int]:
        """Weights with which the bit's equation cancels an atom of the expression."""
        other = Sweep(self.order, sweep.assumed)
        self.assume(other, bit, UNIT)
        other.finish()
        weights: dict[int, None] = {}
        for atom in sorted({*sweep.met} | poly.atoms(sweep.terms[SETTLED]), reverse=True):
            ours = sweep.terms[SETTLED].get((atom,)) or sweep.met.get(atom)
            theirs = other.terms[SETTLED].get((atom,)) or other.met.get(atom)
            if ours and theirs:
                weight = -ours * UNIT // theirs
                # Rounded, so that the chain can still divide it, and near misses count as one.
                spare = max(0, weight.bit_length() - 300)
                weights[(weight >> spare - 1) + 1 >> 1 << spare if spare else weight] = None
        yield from list(weights)[:MOST_PIVOTS]

    def at_most(
        self, expression: Polynomial, limit: int, assumed: Assumed, splits: int = MOST_SPLITS
    ) -> bool:
        def goal(low: int, high: int) -> bool:
            return high < (limit + 1) * UNIT

        sweep = self.start(expression, assumed)
        if sweep.reach(goal):
            return True
        for bit in filter(self.system.is_quotient, assumed):
            for weight in self.pivots(sweep, bit):
                helped = self.start(expression, assumed)
                self.assume(helped, bit, weight)
                if helped.reach(goal):
                    return True
        if len(assumed) > 1 and splits < MOST_SPLITS and self.is_impossible(assumed):
            return True
        return splits > 0 and any(
            all(
                self.at_most(expression, limit, {**assumed, bit: value}, splits - 1)
                for value in (1, 0)
            )
            for bit in self.cuts(sweep)
        )

    def is_bounded(self, expression: Polynomial, limit: int) -> bool:
        """Tries to show expression <= limit. If a few masks decide it, it splits on those first."""
        sweep = self.start(expression, {})
        if sweep.reach(lambda low, high: high < (limit + 1) * UNIT):
            return True
        bits = sorted({*sweep.met, *poly.atoms(sweep.selected)} & self.order.selectors)
        bits = bits[-MOST_MASKS:]
        return all(
            self.at_most(expression, limit, case, 0) for case in poly.assignments(bits)
        ) or self.at_most(expression, limit, {})

    def is_impossible(self, assumed: Assumed) -> bool:
        """The search meets a case by many routes, and tries it once for what is defined so far."""
        case = frozenset(assumed.items())
        if any(known <= case for known in self.impossible):
            return True
        if (attempt := (case, len(self.system.definitions))) in self.attempts:
            return False
        self.attempts.add(attempt)
        for bit, value in sorted(assumed.items(), reverse=True):
            others = {other: assumed[other] for other in assumed if other != bit}
            if self.at_most({(bit,): 1 if value else -1}, value - 1, others, -1):
                self.impossible.append(case)
                return True
        return False

    # Identities.

    def rewritten(self, expression: Polynomial, modulus: int) -> Polynomial:
        sweep = Sweep(self.order, {}, modulus, slack=False)
        sweep.add(1, expression)
        return sweep.finish()

    def residue(self, expression: Polynomial, modulus: int) -> Polynomial:
        """Returns the part that cannot be shown to vanish. A modulus of 0 asks for equality."""
        while expression := self.rewritten(expression, modulus):
            bits = few_bits(expression) or sorted(poly.atoms(expression) & self.order.selectors)
            if len(bits) <= MOST_TABULATED and all(
                self.vanishes(expression, modulus, case) or self.is_impossible(case)
                for case in poly.assignments(bits)
            ):
                return {}
            suspects = sorted(poly.atoms(expression) - self.tried, key=self.order.rank.__getitem__)
            quotients = list(filter(self.system.is_quotient, suspects))
            quotients = quotients[:MOST_SUSPECTS]
            if not self.settle_some(quotients):
                break
        return expression

    def vanishes(self, expression: Polynomial, modulus: int, case: Assumed) -> bool:
        """Whether the expression is 0 in this case. Each defined bit's value adds an equation."""
        rest = poly.restrict(expression, case)
        for bit in filter(self.system.is_defined, case):
            meaning = poly.restrict(self.rewritten(poly.variable(bit), modulus), case)
            zero = poly.combine((1, meaning), (-case[bit], poly.constant(1)))
            if units := [m for m, c in zero.items() if abs(c) == 1 and m in rest]:
                pivot = max(units)
                rest = poly.combine((1, rest), (-rest[pivot] * zero[pivot], zero))
        return not any(c % modulus if modulus else c for c in rest.values())

    def settle_some(self, quotients: list[int]) -> bool:
        """Tries to settle some quotient, also in the order of execution. Where one pass of a
        reduction feeds the next, the usual order can rewrite the earlier pass too soon, and so miss
        a range."""
        as_run, count = Reasoner(self.system, self.results, True), len(self.system.definitions)
        for atom in quotients:
            if atom not in self.system.definitions:
                as_run.settle(self.system.divisions[atom])
        return len(self.system.definitions) > count or any(
            reasoner.settle_late(atom) for reasoner in (self, as_run) for atom in quotients
        )

    def settle_late(self, atom: int) -> bool:
        self.tried.add(atom)
        division = self.system.divisions[atom]
        if atom in self.system.definitions:
            return False
        value = self.quotient_by_cases(division, {}, MOST_SPLITS)
        if value is not None:
            self.system.definitions[atom] = value
        return value is not None

    def reduces_to(self, expression: Polynomial, modulus: int, limit: int) -> bool:
        """Whether the expression is congruent to an integer from 0 to `limit`."""
        sweep = Sweep(self.order, {}, modulus * UNIT)
        sweep.add(UNIT, expression)
        return sweep.reach(lambda low, high: low > -UNIT and high < (limit + 1) * UNIT) is not None
