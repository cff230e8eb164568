"""From builds to a folder that a firmware project vendors."""

from kummergen.export.runtime import flat_files

__all__ = ["flat_files"]
