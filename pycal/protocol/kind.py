"""What a fit knows of its origin: the call that made it, and R's conventions for its kind of model."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pycal.formula.data import snapshot
from pycal.formula.design import Design, build_design

_OF_DESIGN = ("weights", "offset", "subset", "na_action", "contrasts")


class Call(NamedTuple):
    """A model function with its options, apart from the formula and the data."""

    function: Callable[..., Any]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, function: Callable[..., Any], arguments: Mapping[str, Any]) -> "Call":
        """From the ``locals()`` on the function's first line."""
        options = {
            name: value if isinstance(value, str | float | int) else snapshot(value)
            for name, value in arguments.items()
            if value is not None and name not in ("formula", "data")
        }
        return cls(function, options)

    def design(self, formula: str, data: Any, **rules: Any) -> Design:
        """The design under these options, and the kind's own ``rules`` for ``build_design``."""
        given = {name: value for name, value in self.options.items() if name in _OF_DESIGN}
        return build_design(formula, data, **given, **rules)


class Kind(NamedTuple):
    """R's name for a kind of model, and the form of its tables. The first three are for ``drop1``."""

    name: str
    tests: tuple[str, ...] = ()  # that those tables offer, "none" first; empty where R has no such tables
    columns: tuple[str, ...] = ("Df", "AIC", "LRT")  # those that they may show
    by_formula: bool = False  # whether R refits a changed formula, instead of changing the columns
    counts_residual_df: bool = False  # whether the "#Df" of R's lrtest are residual ones
    t_tests: bool = False  # whether lmtest's coeftest takes t tests on the residual degrees of freedom
    renamed: tuple[tuple[str, str], ...] = ()  # columns of ``drop1`` that the kind labels otherwise
