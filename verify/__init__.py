"""Checks, simulators and proofs of what the generator produces."""
