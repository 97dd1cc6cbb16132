"""The values that R's unfolder returns."""

from typing import Any

from rparity.objects.kinds import Fit, Opaque
from rparity.values import Node, to_python
from rparity.values.carriers import RList


def from_r(node: Node) -> Any:
    """The value for what ``r_unfolder``'s function returned."""
    return _revived(to_python(node))


def _revived(value: Any) -> Any:
    if isinstance(value, list):
        return RList(map(_revived, value))
    if not isinstance(value, dict):
        return value
    if ".opaque" in value:
        return Opaque(value[".opaque"])
    if ".fit" not in value:
        return {name: _revived(element) for name, element in value.items()}
    fields = {name: _revived(part) for name, part in value[".fit"].items() if part is not None}
    fields["main"] = tuple(fields["main"])
    for name in ("quantities", "extras", "conventions", "converged", "shown"):
        fields[name] = dict(fields.get(name, ()))
    return Fit(**fields)
