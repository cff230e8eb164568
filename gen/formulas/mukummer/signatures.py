"""The arithmetic of key generation, signing and verification. The C layer does the hashing."""

from __future__ import annotations

from kummergen.formulas.genus2.comb import JacobianComb
from kummergen.formulas.genus2.compression import WrappingDecompression, compress
from kummergen.formulas.genus2.jacobian import Jacobian
from kummergen.formulas.genus2.kummer import Kummer, LadderState, Wrapped, constant_point, wrap
from kummergen.formulas.genus2.projective import Mumford, negate_if, negate_sum_if, normalize, shift
from kummergen.formulas.mukummer.curve import Curve
from kummergen.language import (
    Bit,
    Bytes,
    Bytes16,
    Bytes32,
    Bytes64,
    Fe,
    Public,
    Scalars,
    formula,
    hadamard,
    swap,
)


class Signatures:
    def __init__(
        self,
        curve: Curve,
        kummer: Kummer,
        jacobian: Jacobian,
        fixed_base: JacobianComb | None,
        spares_flash: bool = False,
    ) -> None:
        self.curve, self.kummer, self.jacobian = curve, kummer, jacobian
        self.fixed_base, self.is_quick = fixed_base, fixed_base is not None and not spares_flash
        self.decompression = WrappingDecompression(jacobian)
        self.scalars = Scalars(curve.order, quick=self.is_quick)

    def ladder_start(self, base: Wrapped) -> tuple[LadderState, Wrapped]:
        return self.kummer.initial_state(base), base

    @formula
    def recover_multiple(self, P: Mumford, state: LadderState) -> tuple[Mumford, Bit]:
        """Returns [k]P, from where the ladder for k on ±P ended."""
        double, total, last = state
        return self.jacobian.recover(P, *swap(last, double, total))

    @formula
    def ladder_multiple(self, k: Bytes32) -> tuple[Mumford, Bit]:
        u, v, w = map(Fe.of, self.curve.generator)
        top = self.curve.order.bit_length() - 1
        start, base = self.ladder_start((u, v, w))
        state = self.kummer.ladder_steps(start, k, base, top, 0)
        return self.recover_multiple(constant_point(self.curve.jacobian_generator), state)

    def _base_multiple(self, k: Bytes) -> tuple[Mumford, Bit]:
        """Returns [k]G, for k below the order."""
        if self.fixed_base is None:
            return self.ladder_multiple(k)
        return self.scanned_multiple(k)

    @formula
    def scanned_multiple(self, k: Bytes32) -> tuple[Mumford, Bit]:
        assert self.fixed_base is not None
        # The comb needs an even scalar, so an odd one is negated, and then the result is too.
        P, failed = normalize(self.fixed_base.secret_comb(self.scalars.negate_if(k.bit(0), k)))
        return shift(negate_if(k.bit(0), P), -self.jacobian.curve.shift), failed

    def _short_commitment(self, s: Bytes, h: Bytes, public: Bytes) -> tuple[Mumford, Bit, Bit]:
        """Shares the code of signing, with its scans."""
        sG, no_sG = self._base_multiple(s)
        Q, no_key = self.decompression.decompress(public)
        base = wrap(self.jacobian.project(Q))
        bad_key = no_key | base[0].is_zero()
        start, base = self.ladder_start(base)
        state = self.kummer.ladder_steps(start, h, base, 8 * len(h) - 1, 0)
        hQ, no_hQ = self.recover_multiple(Q, state)
        T, no_sum = self.jacobian.add(sG, hQ)
        return T, bad_key | no_hQ | no_sG | no_sum, bad_key

    def _quick_commitment(self, s: Bytes, h: Bytes, public: Bytes) -> tuple[Mumford, Bit, Bit]:
        """Fetches the comb's entries, and inverts only once."""
        assert self.fixed_base is not None
        (Q, image, base), no_key = self.decompression.decompress_wrapped(public)
        bad_key = no_key | base[0].is_zero()
        kummer, top = self.kummer, 8 * len(h) - 1
        if kummer.compact:  # a doubling of its own would cost kernels that are not inlined
            start = constant_point(kummer.surface.dual), hadamard(*image), Bit.of(0)
        else:
            start, top = kummer.after_first_step(h.bit(top), image), top - 1
        double, total, last = kummer.ladder_steps(start, h, base, top, 0)
        hQ = self.jacobian.recover_sum(Q, *swap(last, double, total))
        sG = self.fixed_base.public_comb(self.scalars.negate_if(s.bit(0), s))
        T, no_sum = normalize(self.jacobian.shifted.add_sums(negate_sum_if(s.bit(0), sG), hQ))
        return shift(T, -self.jacobian.curve.shift), bad_key | no_sum, bad_key

    @formula
    def core_key_scalar(self, wide: Bytes32) -> Bytes32:
        return self.scalars.multiply(self.curve.cofactor, wide)

    @formula
    def core_nonce(self, digest: Bytes64) -> Bytes32:
        return self.scalars.reduce(digest)

    @formula
    def core_base(self, k: Bytes32) -> tuple[Bytes32, Bit]:
        P, failed = self._base_multiple(k)
        return compress(P), ~failed

    @formula
    def core_response(self, r: Bytes32, h: Bytes16, d: Bytes32) -> Bytes32:
        """Returns r - hd, for an r from `core_nonce`."""
        return self.scalars.subtract(self.scalars.assume_reduced(r), self.scalars.multiply(h, d))

    @formula
    def core_commitment(
        self, s: Public[Bytes32], h: Public[Bytes16], public: Public[Bytes32]
    ) -> tuple[Bytes32, Bit, Bit]:
        """Returns compress([s]G + [h]Q), whether all went well, and whether the key was usable."""
        commitment = self._quick_commitment if self.is_quick else self._short_commitment
        T, failed, bad_key = commitment(s, h, public)
        return compress(T), self.scalars.is_reduced(s) & ~failed, ~bad_key
