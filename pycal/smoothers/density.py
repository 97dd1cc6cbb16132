"""R's ``density``: a kernel density estimate on a regular grid."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.checks import ReadOnly, number, public, warn
from pycal.errors import DataError
from pycal.formula.pairing import line_up
from pycal.formula.vectors import as_numbers, check_lengths
from pycal.smoothers.bandwidths import bandwidth
from pycal.smoothers.binning import make_grid
from pycal.text import Printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Density(ReadOnly, Printable):
    """The estimate ``y`` at the points ``x``, from ``n`` observations and a kernel whose SD is ``bw``."""

    x: np.ndarray
    y: np.ndarray
    bw: float
    n: int
    kernel: str

    def to_frame(self) -> pd.DataFrame:
        """The curve as the columns x and y."""
        return pd.DataFrame({"x": self.x, "y": self.y})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the curve."""
        from pycal.plots.smoothers import plot_line

        across = f"N = {self.n}   Bandwidth = {self.bw:.4g}"
        return plot_line(ax, self.x, self.y, f"Bandwidth {self.bw:.3g}", across, "Density")

    def __str__(self) -> str:
        summary = self.to_frame().describe().loc[["min", "25%", "50%", "mean", "75%", "max"]]
        summary.index = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
        heading = f"Data: {self.n} obs.;\tBandwidth 'bw' = {self.bw:.4g};\tKernel: {self.kernel}"
        return f"{heading}\n\n{summary.to_string(float_format='{:.4g}'.format)}"


@public
def density(
    x: Any,
    bw: float | str = "nrd0",
    adjust: float = 1,
    kernel: str = "gaussian",
    weights: Any = None,
    *,
    n: int = 512,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3,
    ext: float = 4,
    subdensity: bool = False,
    na_rm: bool = False,
) -> Density:
    """Estimate a density at ``n`` points from ``from_`` to ``to``, as R's ``density`` does.

    ``bw`` is the kernel's standard deviation, or a rule: "nrd0", "nrd", "ucv", "bcv", "SJ" or "SJ-dpi". The
    grid reaches ``cut`` bandwidths past the data by default. ``weights`` should sum to 1 and are not
    rescaled. Infinite values are left out but keep their share of the mass.

    >>> import pycal
    >>> round(pycal.density(pycal.datasets.load("faithful")["eruptions"], bw="SJ").bw, 2)
    0.14
    """
    x, weights = line_up(x=x, weights=weights)
    values = as_numbers(x, "x", missing=na_rm, infinite=True)
    masses = row_weights(weights, values)
    if na_rm:
        values, masses = _without_missing(values, masses)
    count, finite = len(values), np.isfinite(values)
    if not finite.any():
        raise DataError("density needs at least one finite value of x.")
    if masses is not None and not subdensity and not _is_one(masses.sum()):
        warn(f"The weights sum to {masses.sum():g}, not 1, and so does the estimate.")

    scale = 1 / count if masses is None else 1.0
    if not finite.all():
        values = values[finite]
        if masses is not None:
            # R discounts the finite values' weights by their share once more.
            scale, masses = masses[finite].sum() / (masses.sum() or 1), masses[finite]
    width = number(adjust, "adjust", above=0) * bandwidth(bw, values, masses)
    grid = make_grid(values, width, kernel, n, from_, to, cut, ext)
    (heights,) = grid.densities(values, masses)
    return Density(grid.points, scale * heights, width, count, grid.kernel)


def row_weights(weights: Any, x: np.ndarray) -> np.ndarray | None:
    """One finite weight of at least 0 for each value of ``x``, if any are given."""
    if weights is None:
        return None
    values = as_numbers(weights, "weights")
    check_lengths(x=x, weights=values)
    if values.min(initial=0) < 0:
        raise DataError(f"weights must not be negative; found {values.min():g}.")
    return values


def _is_one(total: float) -> bool:
    return math.isclose(total, 1, abs_tol=1.5e-8)


def _without_missing(values: np.ndarray, masses: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Drop missing values. Weights that summed to 1 still do."""
    present = ~np.isnan(values)
    if masses is None or present.all():
        return values[present], masses
    kept = masses[present]
    return values[present], kept / kept.sum() if _is_one(masses.sum()) and kept.any() else kept
