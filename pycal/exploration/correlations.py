"""Hmisc's ``rcorr`` and ``varclus``: correlations on the rows that each pair has, and clusters of them."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.checks import choice, public
from pycal.errors import DataError
from pycal.exploration.variables import centred_ranks, codes_of, predictors_of
from pycal.formula.contrasts import contrast_coding
from pycal.formula.data import Table, is_table
from pycal.formula.layout import shape_of
from pycal.formula.values import Factor
from pycal.formula.vectors import as_numbers
from pycal.protocol.results import table
from pycal.text import Printable, format_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# R's names for the methods of hclust, with SciPy's.
_LINKAGES = {
    "complete": "complete",
    "single": "single",
    "average": "average",
    "mcquitty": "weighted",
    "ward.D2": "ward",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Correlations(Printable):
    """The correlations ``r``, the number of rows ``n`` behind each, and their p-values ``P``."""

    r: pd.DataFrame
    n: pd.DataFrame
    P: pd.DataFrame

    def __str__(self) -> str:
        parts = (self.r.round(2), self.n, self.P.round(4))
        return "{}\n\nn\n{}\n\nP\n{}".format(*(format_matrix(part, missing="") for part in parts))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class VariableClusters(Printable):
    """The similarities ``sim``, the number of rows ``n`` behind each, and SciPy's ``linkage`` of 1 - sim."""

    sim: pd.DataFrame
    n: pd.DataFrame
    linkage: np.ndarray
    measure: str

    @property
    def height(self) -> np.ndarray:
        """R's ``hclust$height``."""
        return self.linkage[:, 2].copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The tree, on the scale of similarity."""
        from pycal.plots.tree import plot_tree

        return plot_tree(ax, self.linkage, list(self.sim.index), self.measure)

    def __str__(self) -> str:
        return (
            f"Similarity matrix ({self.measure})\n\n{format_matrix(self.sim.round(2))}\n\n"
            f"No. of observations used for each pair:\n\n{format_matrix(self.n)}"
        )


@public
def rcorr(x: Any, y: Any = None, type: str = "pearson") -> Correlations:
    """Hmisc's ``rcorr`` of the columns of a table or matrix, or of ``x`` and ``y``.

    >>> import pycal
    >>> round(float(pycal.rcorr(pycal.datasets.load("cars"), type="spearman").r.iloc[0, 1]), 4)
    0.8304
    """
    from scipy.special import stdtr

    ranked = choice(type, "type", ("pearson", "spearman")) == "spearman"
    source = Table({"x": x, "y": y}) if y is not None else _as_table(x)
    r, n = _pairwise(columns := _numbers(source), ranked)
    with np.errstate(all="ignore"):
        p = 2 * stdtr(n - 2, -np.abs(r) * np.sqrt((n - 2) / (1 - r * r)))
    np.fill_diagonal(p, np.nan)
    return Correlations(
        r=table(r, columns, columns), n=table(n, columns, columns), P=table(p, columns, columns)
    )


@public
def varclus(
    x: Any, data: Any = None, *, similarity: str = "spearman", method: str = "complete", trans: str = "square"
) -> VariableClusters:
    """Hmisc's ``varclus`` of a formula such as ``"~ a + b + c"`` with its ``data``, or of a table of numbers.

    A factor stands as its columns in a model. ``trans`` is "square", "abs" or "none".

    >>> import pycal
    >>> pycal.varclus("~ mpg + wt + qsec", pycal.datasets.load("mtcars")).height.round(3).tolist()
    [0.214, 0.949]
    """
    from scipy.cluster.hierarchy import linkage

    ranked = choice(similarity, "similarity", ("spearman", "pearson")) == "spearman"
    trans, method = choice(trans, "trans", ("square", "abs", "none")), choice(method, "method", _LINKAGES)
    columns = _expanded(x, data) if isinstance(x, str) else _numbers(_as_table(x))
    r, n = _pairwise(columns, ranked)
    if np.isnan(r).any():
        first, second = (list(columns)[j] for j in np.argwhere(np.isnan(r))[0])
        raise DataError(f"{first} and {second} have no correlation: one is constant in the rows they share.")
    alike = {"square": r * r, "abs": np.abs(r), "none": r}[trans]
    symbol = "Spearman rho" if ranked else "Pearson r"
    return VariableClusters(
        sim=table(alike, columns, columns),
        n=table(n, columns, columns),
        linkage=linkage(1 - alike[np.triu_indices(len(r), 1)], _LINKAGES[method]),
        measure={"square": f"{symbol}^2", "abs": f"|{symbol}|", "none": symbol}[trans],
    )


def _as_table(x: Any) -> Table:
    if not is_table(x) and np.ndim(x) != 2:
        raise DataError("x must be a table or a matrix, with a column for each variable.")
    return Table(x if is_table(x) else {str(j): column for j, column in enumerate(np.transpose(x), 1)})


def _numbers(source: Table) -> dict[str, np.ndarray]:
    return {name: as_numbers(source.column(name), name, missing=True) for name in source.positions}


def _expanded(formula: str, data: Any) -> dict[str, np.ndarray]:
    columns = {}
    for name, column in predictors_of(formula, data, "varclus").items():
        if not isinstance(column, Factor):
            columns[name] = codes_of(column)
            continue
        if len(column.levels) < 2:
            raise DataError(f"{name} has only one level.")
        coding = contrast_coding(shape_of(column).contrast, column.levels, name)  # type: ignore[arg-type]
        for suffix, own in zip(coding.suffixes, coding.dense(len(column.levels)).T, strict=True):
            columns[name + suffix] = column.lookup(own, np.nan)
    return columns


def _pairwise(columns: dict[str, np.ndarray], ranked: bool) -> tuple[np.ndarray, np.ndarray]:
    """Columns that lack the same rows are correlated with each other such set at once."""
    x = np.array(list(columns.values()))
    if len(x) < 2 or x.shape[1] < 5:
        raise DataError("Correlations need two or more columns, and five or more rows.")
    known, sets = ~np.isnan(x), dict[bytes, list[int]]()
    for j, pattern in enumerate(np.packbits(known, axis=1)):
        sets.setdefault(pattern.tobytes(), []).append(j)
    r, n = np.full((len(x), len(x)), np.nan), np.zeros((len(x), len(x)), dtype=int)
    for one, other in combinations_with_replacement(sets.values(), 2):
        rows, both = known[one[0]] & known[other[0]], one + other * (one is not other)
        block, mirror = np.ix_(one, other), np.ix_(other, one)
        n[block] = n[mirror] = count = np.count_nonzero(rows)
        if count > 1:
            part = x[both][:, rows]
            part = np.array([centred_ranks(each) for each in part]) if ranked else part - part[:, :1]
            with np.errstate(invalid="ignore"):
                found = np.atleast_2d(np.corrcoef(part))[: len(one), -len(other) :]
            r[block], r[mirror] = found, found.T
    np.fill_diagonal(r, 1.0)
    return r, n
