"""The R code that unfolds a script's objects, and the values that it returns."""

from functools import cache
from importlib.resources import files
from typing import Any

from rparity.objects.kinds import Fit, Opaque
from rparity.values import Node, to_python
from rparity.values.carriers import RList


def _joined(*names: str) -> str:
    """The files' definitions in one environment, which nothing that a script defines can mask."""
    texts = [files(__package__).joinpath("r", f"{name}.R").read_text("utf-8") for name in names]
    return "base::local(envir = base::new.env(parent = base::baseenv()), {\n" + "\n".join(texts) + "})"


@cache
def r_unfolder() -> str:
    """R code that evaluates to ``function(x, refit = NULL)``, which reduces anything to vectors and lists.

    ``refit`` is the environment in which to fit a model again, for the diagnosis.
    """
    return _joined("shared", "refit", "models", "results", "unfold")


@cache
def r_tightener() -> str:
    """R code that evaluates to ``function()``, after which R's solvers stop as late as doubles allow."""
    return _joined("tighten")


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
