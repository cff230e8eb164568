"""Kernel strategies on words, shared by all targets."""
