"""Hmisc's ``redun``: which variables the others predict."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import about, choice, flag, number, public, warn, whole_number
from pycal.errors import DataError
from pycal.exploration.variables import Variable, predictors_of
from pycal.formula.design import build_design
from pycal.formula.values import Factor, is_missing
from pycal.numerics.least_squares import independent_columns
from pycal.text import Printable, format_vector


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Redundancy(Printable):
    """``rsq1`` is each variable's R-squared on all the others, and ``rsquared`` that at its removal.

    ``In`` are the variables that stay, and ``Out`` those removed, in order.
    """

    In: list[str]
    Out: list[str]
    rsq1: pd.Series
    rsquared: pd.Series
    n: int
    r2: float

    def __str__(self) -> str:
        removed = (
            f"Redundant variables, with R^2 when deleted:\n\n{format_vector(self.rsquared.round(3))}\n\n"
            f"Predicted from variables:\n\n{' '.join(self.In)}"
        )
        return (
            f"Redundancy Analysis\n\nn: {self.n} \tp: {len(self.rsq1)}\n\nR-squared cutoff: {self.r2:g}\n\n"
            "R^2 with which each variable can be predicted from all other variables:\n\n"
            f"{format_vector(self.rsq1.round(3))}\n\n{removed if self.Out else 'No redundant variables'}"
        )


@public
def redun(
    formula: str, data: Any, *, r2: float = 0.9, type: str = "ordinary", nk: int = 3, tlinear: bool = True
) -> Redundancy:
    """Hmisc's ``redun``: remove the best predicted variable while its R-squared reaches ``r2``.

    A number is a spline with ``nk`` knots, unless ``nk`` is 0 or it is written in ``I()``. With ``tlinear``
    it is linear where it is the one predicted. The search also ends where an earlier removal would fall
    below ``r2``. ``type`` is "ordinary" or "adjusted".

    >>> import pycal
    >>> pycal.redun("~ mpg + disp + hp + wt", pycal.datasets.load("mtcars"), r2=0.8).Out
    ['mpg', 'disp']
    """
    cutoff, knots = number(r2, "r2", least=0), whole_number(nk, "nk", least=0)
    is_adjusted, is_linear = (
        choice(type, "type", ("ordinary", "adjusted")) == "adjusted",
        flag(tlinear, "tlinear"),
    )
    variables = predictors_of(formula, data, "redun")
    complete = ~np.any([is_missing(column) for column in variables.values()], axis=0)
    n = int(complete.sum())
    bases = {name: _basis(name, column[complete], knots) for name, column in variables.items()}
    for name in [name for name, basis in bases.items() if not basis.size]:
        warn(f"{name} is constant, so it was left out.")
        del bases[name]
    if len(bases) < 2:
        raise DataError(f"redun needs two or more variables that vary in the {n} complete rows.")
    # The triangular factor has the same angles between its columns as the centred data.
    whole = np.column_stack(list(bases.values()))
    ends = np.cumsum([basis.shape[1] for basis in bases.values()])
    root = np.linalg.qr(whole - whole.mean(axis=0), mode="r")
    small = dict(zip(bases, np.split(root, ends[:-1], axis=1), strict=True))

    def predicted(name: str, by: list[str]) -> float:
        """The square of the first canonical correlation."""
        y = small[name][:, :1] if is_linear and not isinstance(variables[name], Factor) else small[name]
        x = np.column_stack([small[other] for other in by if other != name])
        share = min(np.linalg.norm(_span(x).T @ _span(y), 2) ** 2, 1.0)
        left = n - x.shape[1] - y.shape[1]
        if is_adjusted and left < 1:
            raise DataError(f"An adjusted R-squared needs more than the {n} complete rows.")
        return float(max(0, 1 - (1 - share) * (n - 1) / left) if is_adjusted else share)

    kept, removed = list(bases), dict[str, float]()
    shares = first = {name: predicted(name, kept) for name in kept}
    while shares and shares[best := max(shares, key=shares.__getitem__)] >= cutoff:
        rest = [name for name in kept if name != best]
        if any(predicted(name, rest) < cutoff for name in removed):
            break
        kept, removed[best] = rest, shares[best]
        shares = {name: predicted(name, kept) for name in kept if len(kept) > 1}
    return Redundancy(
        In=kept,
        Out=list(removed),
        rsq1=pd.Series(first),
        rsquared=pd.Series(removed, dtype=float),
        n=n,
        r2=cutoff,
    )


def _basis(name: str, column: Variable, knots: int) -> np.ndarray:
    if isinstance(column, Factor):
        used = column.drop_unused()
        return (used.codes[:, None] == np.arange(1, len(used.levels))).astype(float)
    distinct = len(np.unique(column))
    if distinct < 3 or not knots or name.startswith("I("):
        return column[:, None][:, : int(distinct > 1)]
    if distinct < 5:
        raise DataError(f"{name} has only {distinct} values, too few for a spline. Write I({name}).")
    with about(name):
        return build_design(f"~ 0 + rcs(x, {knots})", {"x": column}, response="optional").matrix


def _span(columns: np.ndarray) -> np.ndarray:
    return np.linalg.qr(columns[:, independent_columns(columns)]).Q
