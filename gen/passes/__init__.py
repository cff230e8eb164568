"""Rewrites of formula graphs, and their lowering to routines."""
