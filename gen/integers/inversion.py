"""Constant-time inversion by divsteps."""

from __future__ import annotations

from kummergen.ir.graph import Graph


def divsteps_inverse(prime: int) -> Graph | None:
    """The inversion as a graph, or None for a prime that must use the power."""
    return None
