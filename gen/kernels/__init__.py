"""Kernel strategies on words, shared by all targets."""

from kummergen.kernels.dispatch import shared_kernels
from kummergen.kernels.shapes import choose_field

__all__ = ["choose_field", "shared_kernels"]
