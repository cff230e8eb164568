"""Symbolic checks of formulas' graphs, before and after the passes."""

from kummergen.verify.symbolic.claims import Finding, Transform
from kummergen.verify.symbolic.library import check_library
from kummergen.verify.symbolic.users import check_identities

__all__ = ["Finding", "Transform", "check_identities", "check_library"]
