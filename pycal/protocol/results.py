"""The labelled things that fits hand out: tables, summaries and analysis tables."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.text import Text, format_anova, format_matrix


@lru_cache(maxsize=256)
def _shared_labels(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def labels(names: Iterable[str]) -> pd.Index:
    """An index of text labels. Building one costs as much as a small fit, so they are cached."""
    return _shared_labels(tuple(names)).view()


def table(values: np.ndarray, rows: Iterable[str], columns: Iterable[str]) -> pd.DataFrame:
    """A labelled copy of a matrix."""
    return pd.DataFrame(np.array(values), index=labels(rows), columns=labels(columns), copy=False)


def check_level(level: float) -> None:
    """Refuse a confidence level outside (0, 1)."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise DataError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")


def interval_labels(level: float) -> list[str]:
    """R's column labels for a confidence interval, such as ``2.5 %`` and ``97.5 %``."""
    check_level(level)
    ends = (50 * (1 - level), 50 * (1 + level))
    decimals = max(len(np.format_float_positional(float(f"{end:.3g}")).split(".")[1]) for end in ends)
    return [f"{end:.{decimals}f} %" for end in ends]


class Summary(Text):
    """The text of R's ``summary``, with the numbers behind it as attributes, such as ``coefficients``."""

    def __new__(cls, text: str, **parts: Any) -> "Summary":
        summary = super().__new__(cls, text)
        vars(summary).update(parts)
        return summary

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"This summary has no {name!r}. It has: {', '.join(vars(self))}.")

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A summary cannot be changed.")


class AnovaTable(pd.DataFrame):
    """A data frame that prints as R's analysis tables do, under its ``heading``."""

    _metadata: ClassVar[list[str]] = ["heading"]
    heading: tuple[str, ...] = ()

    def __repr__(self) -> str:
        if all(dtype.kind == "f" for dtype in self.dtypes):
            return format_anova(self, self.heading)
        return "\n".join([*self.heading, format_matrix(self, missing="")])


def anova_table(columns: Mapping[str, Any], rows: Iterable[str], heading: Iterable[str]) -> AnovaTable:
    """A table of columns of numbers, and perhaps of text."""
    if any(len(column) and isinstance(column[0], str) for column in columns.values()):
        result = AnovaTable(dict(columns), index=labels(rows))
    else:
        values = np.array(list(columns.values()), dtype=float).T
        result = AnovaTable(values, index=labels(rows), columns=labels(columns), copy=False)
    result.heading = tuple(heading)
    return result
