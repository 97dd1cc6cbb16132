"""Hmisc's ``describe``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import public
from pycal.exploration.variables import Variable, finite
from pycal.formula.data import Table, is_table
from pycal.formula.labels import number_label
from pycal.formula.quantiles import quantile
from pycal.formula.values import Factor
from pycal.formula.vectors import as_vector
from pycal.numerics.ranks import gini_mean_difference
from pycal.protocol.results import labels, table
from pycal.random.rng import Rng, as_rng
from pycal.text import Printable, format_number, format_numbers, layout_matrix, layout_vector, round_to

_SHARES = {".05": 0.05, ".10": 0.1, ".25": 0.25, ".50": 0.5, ".75": 0.75, ".90": 0.9, ".95": 0.95}
_COLUMNS = ("n", "missing", "distinct", "Info", "Sum", "Mean", "pMedian", "Gmd", *_SHARES)
_MOST_LISTED = 20
_DRAWS_PER_PSEUDOMEDIAN = 1000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Description(Printable):
    """``table`` has a row for each column of the data, with NaN where R gives no such statistic.

    ``frequencies`` are those of columns with up to 20 values. ``extremes`` are the five lowest and the five
    highest of each column's values.
    """

    table: pd.DataFrame
    frequencies: dict[str, pd.Series]
    extremes: dict[str, np.ndarray]

    def __str__(self) -> str:
        blocks = [f" {len(self.table)}  Variables      {self.table.iloc[0, :2].sum():.0f}  Observations"]
        for name, row in self.table.iterrows():
            row = row.dropna()
            cells = [format_number(value, 4) for key, value in row.items() if key not in _SHARES]
            lines = [name, layout_vector(row.index, cells + format_numbers(row.iloc[len(cells) :], 4))]
            if (counts := self.frequencies.get(name)) is not None:
                columns = [[str(count), f"{count / counts.sum():.3f}"] for count in counts]
                lines += ["", layout_matrix(("Frequency", "Proportion"), counts.index, columns)]
            elif (ends := self.extremes.get(name)) is not None:
                spec = ".6g" if ends.dtype == float else ""
                low, high = (" ".join(format(value, spec) for value in half) for half in ends.reshape(2, 5))
                lines += ["", f"lowest : {low}, highest: {high}"]
            blocks.append("\n".join(lines))
        return f"\n{'-' * 80}\n".join([*blocks, ""]).rstrip()


@public
def describe(x: Any, *, seed: int | Rng | None = None) -> Description:
    """Hmisc's ``describe`` of a table or of one column. Blank text counts as missing.

    No result depends on ``seed``. But R draws numbers for each pseudomedian, so an ``Rng`` given here moves
    on as R's stream does, and later draws stay R's.

    >>> import pycal
    >>> float(pycal.describe(pycal.datasets.load("cars")).table.loc["speed", "pMedian"])
    15.5
    """
    source = Table(x if is_table(x) else {str(getattr(x, "name", None) or "x"): x})
    rows, frequencies, extremes, draws = [], {}, {}, 0
    for name in source.positions:
        column = as_vector(source.raw(name), name)
        values, counts = _distinct(column if isinstance(column, Factor) else finite(column, name))
        row = {"n": counts.sum(), "missing": len(column) - counts.sum(), "distinct": len(counts)}
        if isinstance(values, np.ndarray) and len(values):
            row |= _of_numbers(values, counts)
        if len(values) >= 5:
            extremes[name] = np.concatenate([values[:5], values[-5:]])
        if 0 < len(values) <= _MOST_LISTED and "Sum" not in row:
            names = map(number_label, values.tolist()) if isinstance(values, np.ndarray) else values
            frequencies[name] = pd.Series(counts, labels(names))
        draws += "pMedian" in row
        rows.append([row.get(key, np.nan) for key in _COLUMNS])
    if seed is not None:
        as_rng(seed).runif(_DRAWS_PER_PSEUDOMEDIAN * draws)
    cells = np.array(rows, dtype=float).reshape(-1, len(_COLUMNS))
    return Description(
        table=table(cells, source.positions, _COLUMNS), frequencies=frequencies, extremes=extremes
    )


def _distinct(column: Variable) -> tuple[np.ndarray | list[str], np.ndarray]:
    if not isinstance(column, Factor):
        return np.unique(column[~np.isnan(column)], return_counts=True)
    counts = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]
    kept = [j for j in np.flatnonzero(counts) if not (column.text and column.levels[j] in ("", " "))]
    return [column.levels[j] for j in kept], counts[kept]


def _of_numbers(values: np.ndarray, counts: np.ndarray) -> dict[str, Any]:
    n, rising = counts.sum(), np.repeat(values, counts)
    # The efficiency of a rank test on these ties, beside that on none. R keeps three decimals.
    untied = (1 - ((counts / n) ** 3).sum()) / (1 - 1 / n / n) if len(values) > 1 else 0.0
    found = {"Info": round_to(untied, 3), "Mean": rising.mean()}
    if len(values) > 2:
        found |= {"pMedian": _pseudomedian(values, counts), "Gmd": gini_mean_difference(rising)}
    elif values.tolist() == [0, 1]:
        found["Sum"] = counts[1]
    if len(values) >= 10:
        found |= zip(_SHARES, quantile(rising, list(_SHARES.values())), strict=True)
    return found


def _pseudomedian(values: np.ndarray, counts: np.ndarray) -> float:
    """The median of the means of all pairs of observations, each also with itself.

    The pairs are never all listed. An interval around their middle sum is narrowed until few are left in it.
    """
    own, before = np.arange(len(values)), np.append(0, counts.cumsum())
    with_itself = counts * (counts + 1) // 2

    def up_to(limit: float) -> tuple[np.ndarray, int]:
        """For each value, the end of its partners with a sum up to the limit; and the number of pairs."""
        ends = np.maximum(np.searchsorted(values, limit - values, "right"), own)
        return ends, int((counts * (before[ends] - before[1:]) + with_itself)[ends > own].sum())

    total = int(before[-1]) * (int(before[-1]) + 1) // 2
    wanted = np.array([(total + 1) // 2, total // 2 + 1])
    low, high, starts, ends, below = 2 * values[0], 2 * values[-1], own, np.full(len(own), len(own)), 0
    while (ends - starts).sum() > 4 * len(values) + 2000 and low < (middle := (low + high) / 2) < high:
        reach, count = up_to(middle)
        if count < wanted[0]:
            low, starts, below = middle, reach, count
        elif count >= wanted[1]:
            high, ends = middle, reach
        else:
            # The two middle sums lie on either side of this one.
            has_lower, has_upper = reach > own, reach < len(own)
            lower = (values[has_lower] + values[reach[has_lower] - 1]).max()
            return float(lower + (values[has_upper] + values[reach[has_upper]]).min()) / 4
    sizes = ends - starts
    first = np.repeat(own, sizes)
    second = np.arange(len(first)) + np.repeat(ends - sizes.cumsum(), sizes)
    order = np.argsort(sums := values[first] + values[second])
    weights = np.where(first == second, with_itself[first], counts[first] * counts[second])[order]
    return float(sums[order[np.searchsorted(weights.cumsum(), wanted - below)]].sum()) / 4
