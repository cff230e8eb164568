"""Proofs by exact reasoning on integer polynomials with ranges."""
