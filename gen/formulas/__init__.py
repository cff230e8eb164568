"""The mathematics of the curve, its Kummer surface and the protocols."""
