"""Groups of equal size, as Hmisc's ``cut2`` makes and labels them."""

from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import public, whole_number
from pycal.errors import DataError
from pycal.formula.values import Factor
from pycal.formula.vectors import as_numbers, index_of
from pycal.text import format_numbers


def equal_groups(values: np.ndarray, among: np.ndarray, count: int, name: str, digits: int = 3) -> Factor:
    """``values`` in the groups that divide ``among`` into ``count`` equal shares. Ties stay together."""
    distinct, sizes = np.unique(among[~np.isnan(among)], return_counts=True)
    if not distinct.size:
        raise DataError(f"{name} is missing in every row.")
    shares = np.arange(1, count + 1) * (sizes.sum() / count)
    last = np.unique(np.searchsorted(sizes.cumsum(), shares).clip(max=len(distinct) - 1))
    first = np.r_[0, last[:-1] + 1]
    lows, ups = (format_numbers(distinct[ends], digits) for ends in (first, np.r_[first[1:], last[-1]]))
    names = [
        low if start == stop else f"[{low},{up}{']' if stop == last[-1] else ')'}"
        for low, up, start, stop in zip(lows, ups, first, last, strict=True)
    ]
    if len(set(names)) < len(names):
        raise DataError(
            f"The numbers in {name} are too close to label. Group them first, with cut2 and more digits."
        )
    return Factor(np.where(np.isnan(values), -1, np.searchsorted(distinct[last], values)), tuple(names))


@public
def cut2(x: Any, *, g: int | None = None, m: int = 150, digits: int = 3) -> pd.Series:
    """Hmisc's ``cut2``: ``g`` groups of equal size, or else as many as have ``m`` rows each.

    A group includes its lower end, and ties can make fewer groups. ``cuts`` is not offered.

    >>> import pycal
    >>> pycal.cut2([1, 2, 3, 4, 5, 6], g=2).tolist()
    ['[1,4)', '[1,4)', '[1,4)', '[4,6]', '[4,6]', '[4,6]']
    """
    values = as_numbers(x, "x", missing=True)
    known = int(np.count_nonzero(~np.isnan(values)))
    count = max(1, known // whole_number(m, "m", least=1)) if g is None else whole_number(g, "g", least=1)
    groups = equal_groups(
        values, values, min(count, max(known, 1)), "x", whole_number(digits, "digits", least=1)
    )
    return pd.Series(pd.Categorical.from_codes(groups.codes, list(groups.levels)), index_of(x, len(values)))
