"""R's ``lowess``: a robust local line through a scatter plot."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.checks import PublicMethods, ReadOnly, number, public, whole_number
from pycal.errors import DataError
from pycal.formula.pairing import line_up
from pycal.formula.vectors import as_numbers, check_lengths
from pycal.smoothers.lowess_kernel import lowess_rows
from pycal.smoothers.robustness import bisquare, six_medians

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Lowess(ReadOnly, PublicMethods):
    """The smooth ``y`` at each ``x``, in ascending order of ``x`` with ties kept."""

    x: np.ndarray
    y: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        """The curve as the columns x and y."""
        return pd.DataFrame({"x": self.x, "y": self.y})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the curve."""
        from pycal.plots.smoothers import plot_line

        return plot_line(ax, self.x, self.y, "lowess", "x", "y")

    def __repr__(self) -> str:
        return f"Lowess curve\n{self.to_frame()!r}"

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=10)


@public
def lowess(x: Any, y: Any = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None) -> Lowess:
    """Smooth ``y`` against ``x`` as R's ``lowess`` does.

    ``f`` is the share of points in each window and ``iter`` the number of robustness passes; use
    ``iter=0`` for 0/1 outcomes. Points within ``delta`` (1% of the range by default) of a fitted one are
    interpolated. Without ``y``, ``x`` is a table of two columns, or a series to smooth against 1, 2, ...

    >>> lowess([1, 2, 3, 4], [2, 4, 6, 8], f=1).y.round(8)
    array([2., 4., 6., 8.])
    """
    x, y = _coordinates(x, y)
    f = number(f, "f", above=0)
    passes = whole_number(iter, "iter", least=0)
    if delta is not None:
        delta = number(delta, "delta", least=0)

    order = x.argsort()
    sorted_x = x[order]
    if passes and (sorted_x[1:] == sorted_x[:-1]).any():
        # A window whose points are all distrusted returns the y of the first tied row.
        order = np.argsort(x, kind="stable")
    x, y = sorted_x, y[order]

    fitted = lowess_rows(x[None], y[None], f, delta)[0]
    for _ in range(passes):
        misses = np.abs(y - fitted)
        limit = six_medians(misses)
        if limit < 1e-7 * (misses.sum() / len(misses)):
            break
        fitted = lowess_rows(x[None], y[None], f, delta, bisquare(misses, limit))[0]
    return Lowess(x, fitted)


def _coordinates(x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    if y is None and np.ndim(x) == 2:
        if np.shape(x)[1] != 2:
            raise DataError(f"Without y, x must have two columns; found {np.shape(x)[1]}.")
        x, y = np.asarray(x).T
    elif y is None:
        x, y = np.arange(1.0, np.size(x) + 1), x
    x, y = line_up(x=x, y=y)
    x, y = as_numbers(x, "x"), as_numbers(y, "y", missing=True)
    check_lengths(x=x, y=y)
    if not len(x):
        raise DataError("lowess needs at least one point; x is empty.")
    return x, y
