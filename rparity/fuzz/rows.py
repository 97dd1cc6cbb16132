"""Shrinking a failure further than its strategy can, by deleting rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rparity.audit.suite import Inputs

_TABULAR = (pd.DataFrame, pd.Series, pd.Categorical, np.ndarray)


def delete_rows(inputs: Inputs, still_fails: Callable[[Inputs], bool]) -> None:
    """Delete ever shorter runs of rows from the longest inputs, keeping each deletion that still fails."""
    lengths = {
        name: len(value) for name, value in inputs.items() if isinstance(value, _TABULAR) and value.ndim
    }
    size = max(lengths.values(), default=0)
    names = [name for name, length in lengths.items() if length == size]
    kept, run = np.arange(size), size // 2
    while run:
        start = 0
        while start < len(kept) > run:
            fewer = np.delete(kept, slice(start, start + run))
            if still_fails({**inputs, **{name: _take(inputs[name], fewer) for name in names}}):
                kept = fewer
            else:
                start += run
        run //= 2


def _take(value: Any, rows: np.ndarray) -> Any:
    if isinstance(value, pd.DataFrame | pd.Series):
        taken = value.iloc[rows]
        return taken.reset_index(drop=True) if isinstance(value.index, pd.RangeIndex) else taken
    return value[rows]
