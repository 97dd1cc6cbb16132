"""The fixed table of functions that a formula may call.

Each takes its ``Site`` and then R's arguments, in R's order and in snake_case. None means "not given".
"""

from collections.abc import Callable

from pycal.errors import FormulaError
from pycal.formula.arguments import Argument
from pycal.formula.functions import bases, elementary, factors, restricted, summaries

FUNCTIONS: dict[str, Callable[..., Argument]] = {
    **elementary.FUNCTIONS,
    **summaries.FUNCTIONS,
    **factors.FUNCTIONS,
    **bases.FUNCTIONS,
    **restricted.FUNCTIONS,
}
_PACKAGES = ("", "base", "stats", "splines", "rms", "VGAM", "car", "emmeans")


def find_function(name: str) -> Callable[..., Argument]:
    """The function that ``ns`` or ``splines::ns`` names."""
    package, _, bare = name.rpartition("::")
    # R does not treat stats::offset as an offset, but silently estimates a slope for it.
    if package and bare == "offset":
        raise FormulaError(f"Write offset(), not {name}(), which R would fit as an ordinary term.")
    if package not in _PACKAGES or bare not in FUNCTIONS:
        raise FormulaError(
            f"The formula calls the unknown function {name[:100]!r}. Compute that column beforehand, or use "
            f"one of: {', '.join(sorted(FUNCTIONS, key=str.lower))}."
        )
    return FUNCTIONS[bare]
