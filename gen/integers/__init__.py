"""Integers beside the field: scalars modulo a group's order, comb tables, and divsteps."""
