"""What the correlation test knows of μKummer's plain ladder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

from kummergen.formulas.genus2.kummer import ELEMENT, LadderState, Wrapped, unwrap
from kummergen.formulas.mukummer.scheme import Protocols
from kummergen.ir.evaluate import evaluate
from kummergen.language import Bit, formula
from kummergen.verify.mukummer.cases import model_surface


class KummerAdversary:
    def __init__(self, formulas: Protocols) -> None:
        self.curve, kummer = formulas.curve, formulas.exchange.kummer

        @formula
        def first_step(bit: Bit, base: Wrapped) -> LadderState:
            """Starts as the profile's ladder does, since the two ways differ by a factor."""
            if kummer.compact:
                return kummer.ladder_step(kummer.initial_state(base), base, bit)[0]
            return kummer.after_first_step(bit, unwrap(base))

        self.first_step, self.step, self.xadd = (
            each.trace(self.curve.prime) for each in (first_step, kummer.ladder_step, kummer.xadd)
        )

    def secret(self, random: Random) -> tuple[bytes, Sequence[int]]:
        """Returns a secret and its bits. An even one below the order is its own scalar."""
        k, bits = random.randrange(0, self.curve.order, 2), self.curve.order.bit_length()
        return k.to_bytes(32, "little"), [k >> i & 1 for i in reversed(range(bits))]

    def peers(self, random: Random) -> Iterator[bytes]:
        surface, prime, (u, v, w) = (
            model_surface(self.curve),
            self.curve.prime,
            self.curve.generator,
        )
        point: Sequence[int] = u * v * w, v * w, u * w, u * v
        while True:
            x, *others = point = surface.multiply(random.randrange(3, 256), point)
            wrapped = (x * pow(y, -1, prime) % prime for y in others)
            yield b"".join(ratio.to_bytes(ELEMENT, "little") for ratio in wrapped)

    def predictions(self, peer: bytes, bits: Sequence[int]) -> Sequence[tuple[int, int]]:
        """Returns the first coordinate of the next step's sum,
        which does not depend on that step's bit."""
        base = [int.from_bytes(peer[at : at + ELEMENT], "little") for at in (0, 16, 32)]
        found, states = [], [evaluate(self.first_step, guess, *base) for guess in (0, 1)]
        for bit in bits:
            if_clear, if_set = (evaluate(self.xadd, *state[:8], *base)[0] for state in states)
            found.append((if_clear, if_set))
            states = [evaluate(self.step, *states[bit], *base, guess)[:9] for guess in (0, 1)]
        return found
