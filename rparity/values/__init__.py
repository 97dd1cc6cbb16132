"""Values on their way between Python and R."""

from rparity.values.decode import to_python
from rparity.values.encode import from_python
from rparity.values.node import NA_REAL, Node, is_na

__all__ = ["NA_REAL", "Node", "from_python", "is_na", "to_python"]
