"""Proofs about the bytes that the assembler produced."""
