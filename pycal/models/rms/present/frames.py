"""Printing the data frames that hold predictors' values."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pycal.models.rms.present.datadist import as_label
from pycal.text import format_numbers, layout_matrix


def format_values(values: np.ndarray) -> list[str]:
    """R's ``format`` of a column of numbers, logicals or levels, less the padding of the last two."""
    if values.dtype.kind in "fi":
        return format_numbers(values, missing="NaN")
    return [as_label(value) for value in values]


def format_frame(frame: pd.DataFrame, row_names: Iterable[object]) -> str:
    """R's ``print.data.frame``."""
    return layout_matrix(
        row_names, frame.columns, [format_values(each.to_numpy()) for _, each in frame.items()]
    )
