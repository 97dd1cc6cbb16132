"""The values in the files that a script wrote, in forms that ``objects.match`` compares across formats."""

from rparity.outputs.formats import OutputError, read, readable

__all__ = ["OutputError", "read", "readable"]
