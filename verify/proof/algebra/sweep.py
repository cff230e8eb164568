"""Rewrites an expression backwards through a system's equations, and watches its range.

At a division, the remainder is replaced by dividend - quotient * 2^shift. In a carry chain the
quotient then cancels. If some of it is left, that is replaced by (dividend - remainder) / 2^shift,
and this remainder stays, as slack of known range. Each step keeps the value exactly, so the
range of the terms, at any moment, is a range of the expression.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from heapq import heappop, heappush

from kummergen.verify.proof.algebra import polynomial as poly
from kummergen.verify.proof.algebra.cases import Cases
from kummergen.verify.proof.algebra.polynomial import Monomial, Polynomial
from kummergen.verify.proof.algebra.system import MOST_TABULATED, Division, System

UNIT = 1 << 1280  # the weight of 1, so that dividing by it for a whole chain stays exact
# Work is counted in terms, so that no verdict depends on the clock.
SWEEP_WORK = 200_000
BASE_WORK, WORK_PER_ATOM = 300_000, 500  # for all the searching on one system
SETTLED = -1  # the rank of a term that is never rewritten

Goal = Callable[[int, int], bool]  # on a range


class Order:
    """Which atom is rewritten first: the later one, but a product's operands after all its sums.

    With `as_run` it is simply the one that the code made later.

    Selectors are the bits that masks are made of. They are carried along as parameters.
    """

    def __init__(self, system: System, results: list[Polynomial], as_run: bool = False) -> None:
        self.system = system
        sources = {q: d.dividend for q, d in system.divisions.items()} | system.definitions
        self.selectors = {
            atom
            for polynomial in [*sources.values(), *results]
            for monomial, c in polynomial.items()
            if len(monomial) > 1 or abs(c).bit_count() > 1
            for atom in monomial
            if poly.is_bit(atom)
        }
        self.used = set().union(*map(poly.atoms, [*sources.values(), *results]))
        depth: dict[int, int] = {}
        for atom in system.most:
            depths = (max(depth[a] for a in m) + (len(m) > 1) for m in sources.get(atom, ()) if m)
            depth[atom] = max(depths, default=0)
        self.atoms = sorted(system.most, key=lambda atom: (0 if as_run else depth[atom], atom))
        self.rank = {atom: rank for rank, atom in enumerate(self.atoms)}
        self.work, self.most_work = 0, BASE_WORK + WORK_PER_ATOM * len(self.atoms)
        self.facts: dict[Monomial, tuple[int, int, bool]] = {}

    def fact(self, monomial: Monomial) -> tuple[int, int, bool]:
        """Returns a monomial's rank, its largest value, and whether it has a selector."""
        if (fact := self.facts.get(monomial)) is None:
            plain = [atom for atom in monomial if atom not in self.selectors]
            leaders = monomial if len(monomial) == 1 else plain
            rank = max((self.rank[atom] for atom in leaders), default=SETTLED)
            fact = rank, self.system.largest(monomial), len(plain) < len(monomial)
            self.facts[monomial] = fact
        return fact


class Sweep:
    """The expression is always the sum of the terms, plus `modulus` times `multiples`.

    Without `slack`, quotients that are left over stay as they are.
    """

    def __init__(
        self, order: Order, assumed: Mapping[int, int], modulus: int = 0, slack: bool = True
    ) -> None:
        self.order, self.system, self.assumed = order, order.system, assumed
        self.modulus, self.slack = modulus, slack
        self.limit = 3 * modulus // 4 if slack else 0  # larger coefficients are reduced
        self.multiples: Polynomial = {}
        # A large coefficient may stand for a negative one: code adds 2^n - p to subtract p.
        self.is_ambiguous = self.prefers_negative = False
        self.terms: dict[int, Polynomial] = {SETTLED: {}}  # by rank
        self.waiting: list[int] = []
        self.selected: Polynomial = {}  # the terms with a selector, once more
        self.cases = Cases(self.system, [])  # their range, as it last was
        self.changed: set[Monomial] = set()  # since then
        self.low = self.high = 0  # the range of the other terms
        self.settled_width = 0  # how much of that range is there to stay
        self.last_work = min(order.work + SWEEP_WORK, order.most_work)
        self.met: dict[int, int] = {}  # each atom's coefficient, when its turn came
        self.cuts: list[int] = []  # bits that did not cancel, and are no mere link of a chain

    def add(self, factor: int, polynomial: Polynomial, cofactor: Monomial = ()) -> None:
        for monomial, coefficient in polynomial.items():
            merged = poly.merge(monomial, cofactor) if cofactor else monomial
            self.add_term(merged, factor * coefficient)

    def rank(self, monomial: Monomial) -> int:
        order = self.order
        if self.slack or len(monomial) < 2:
            return (order.facts.get(monomial) or order.fact(monomial))[0]
        # A quotient that stays must not keep the other factors from being rewritten.
        ready = (a for a in monomial if a not in order.selectors and self.system.is_defined(a))
        return max((order.rank[atom] for atom in ready), default=SETTLED)

    def add_term(self, monomial: Monomial, change: int, settle: bool = False) -> None:
        if self.assumed and not self.assumed.keys().isdisjoint(monomial):
            if not all(self.assumed.get(atom, 1) for atom in monomial):
                return
            monomial = tuple(atom for atom in monomial if atom not in self.assumed)
        rank = SETTLED if settle else self.rank(monomial)
        terms = self.terms.get(rank)
        if terms is None:
            terms = self.terms[rank] = {}
            heappush(self.waiting, -rank)
        old = terms.pop(monomial, 0)
        new = old + change
        if self.modulus and abs(new) > self.limit:
            multiple = (2 * new + self.modulus) // (2 * self.modulus)
            new -= multiple * self.modulus
            self.multiples[monomial] = self.multiples.get(monomial, 0) + multiple
        if new:
            terms[monomial] = new
        self.order.work += 1
        if self.slack:
            self.account(monomial, old, new, rank == SETTLED)

    def account(self, monomial: Monomial, old: int, new: int, is_settled: bool) -> None:
        _, largest, is_selected = self.order.facts.get(monomial) or self.order.fact(monomial)
        self.changed.add(monomial)
        if is_selected:
            if total := self.selected.pop(monomial, 0) + new - old:
                self.selected[monomial] = total
        elif not monomial:
            self.low += new - old
            self.high += new - old
        else:
            for coefficient, size in ((old, -largest), (new, largest)):
                if coefficient > 0:
                    self.high += coefficient * size
                elif coefficient:
                    self.low += coefficient * size
            if is_settled:
                self.settled_width += (abs(new) - abs(old)) * largest

    def add_quotient(self, weight: int, division: Division, cofactor: Monomial = ()) -> None:
        """Adds weight * 2^shift * quotient, by the dividend and with the remainder as slack."""
        self.add(weight, division.dividend, cofactor)
        self.add_term(poly.merge((division.remainder,), cofactor), -weight, settle=True)

    def take(self, rank: int) -> Polynomial:
        terms = self.terms.pop(rank)
        if self.slack:
            for monomial, coefficient in terms.items():
                self.account(monomial, coefficient, 0, False)
        return terms

    def step(self) -> None:
        """Rewrites the highest atom; if that is a remainder, then its quotient too."""
        rank = -heappop(self.waiting)
        atom, terms = self.order.atoms[rank], self.take(rank)
        division = self.system.divisions.get(atom)
        if (atom,) in terms:
            self.met.setdefault(atom, terms[atom,])
        replacement = self.system.definitions.get(atom)
        if division and atom == division.remainder:
            replacement = {**division.dividend, (division.quotient,): -1 << division.shift}
        elif replacement is None and division and terms and poly.is_bit(atom):
            if division.remainder in self.met or atom in self.system.handled:
                self.cuts.append(atom)
            if any(atom in monomial and len(monomial) > 1 for monomial in self.selected):
                division = None
        for monomial, coefficient in terms.items():
            at = monomial.index(atom)
            cofactor = monomial[:at] + monomial[at + 1 :]
            if replacement is not None:
                self.add(coefficient, replacement, cofactor)
            elif self.slack and division and coefficient % (1 << division.shift) == 0:
                if 0 < self.modulus < 4 * coefficient and coefficient.bit_count() > 1:
                    self.is_ambiguous = True
                    if self.prefers_negative:
                        self.multiples[monomial] = self.multiples.get(monomial, 0) + 1
                        coefficient -= self.modulus
                self.add_quotient(coefficient >> division.shift, division, cofactor)
            else:
                self.add_term(monomial, coefficient, settle=True)
        if division and self.waiting and -self.waiting[0] >= self.order.rank[division.quotient]:
            self.step()

    def range(self) -> tuple[int, int]:
        """Returns the range of the terms, by cases on the selectors that multiply something.

        Terms that differ only in those bits form a group. A step changes few terms, so only their
        groups are bounded anew.
        """
        if not self.selected:
            return self.low, self.high
        factors = set().union(*[monomial for monomial in self.selected if len(monomial) > 1])
        bits = sorted(factors & self.order.selectors)[-MOST_TABULATED:]
        if bits != self.cases.bits:
            self.cases, self.changed = Cases(self.system, bits), set(self.selected)
        cases = self.cases
        for rest, owns in cases.grouped(self.changed).items():
            factor = {own: c for own in owns if (c := self.selected.get(poly.merge(own, rest)))}
            # The plain term that these can cancel against is taken out, and counted with them.
            rank, _, is_selected = self.order.fact(rest)
            places = {rank, SETTLED} if factor and rest and not is_selected else ()
            cases.put(rest, factor, [self.terms.get(at, {}).get(rest, 0) for at in places])
        self.changed.clear()
        self.order.work += (len(self.selected) + cases.plain_terms << len(bits)) // 4
        low, high = cases.range()
        return self.low + low, self.high + high

    def may_go_on(self) -> bool:
        return bool(self.waiting) and self.order.work < self.last_work

    def reach(self, goal: Goal, widest: int = 0) -> tuple[int, int] | None:
        """The first range that meets the goal. Gives up once the slack alone is too wide."""
        while True:
            if goal(self.low, self.high) and goal(*(found := self.range())):
                return found
            if not self.may_go_on() or 0 < widest < self.settled_width:
                return None
            self.step()

    def finish(self) -> Polynomial:
        """What is left when nothing more can be rewritten."""
        if not self.slack:  # an identity is worth finishing, even after a long search
            self.last_work = self.order.work + self.order.most_work
        while self.may_go_on():
            self.step()
        return poly.combine(*((1, terms) for terms in self.terms.values()))
