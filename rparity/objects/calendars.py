"""The times of R's ``ts``, which are labels although R keeps only the first of them and their spacing."""

from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.elements import mismatch
from rparity.compare.tolerance import Tolerance
from rparity.objects.part import Part
from rparity.values.carriers import origin_of

_PERIODS = {1: "Y", 4: "Q", 12: "M"}
# A series that starts outside these years only counts its cycles.
_YEARS = (1000, 3000)


def _calendar_of(r: Any) -> tuple[float, int] | None:
    """The start and frequency of a series of years, quarters or months."""
    origin = origin_of(r)
    if not (origin and "tsp" in origin.attributes):
        return None
    start, _, frequency = origin.attributes["tsp"].values
    return (start, frequency) if frequency in _PERIODS and _YEARS[0] <= start <= _YEARS[1] else None


def other_times(name: str, port: Any, r: Any) -> list[Part]:
    """A part that differs, if both sides say which years, quarters or months they hold and disagree."""
    calendar = _calendar_of(r)
    if not (calendar and isinstance(port, pd.Series | pd.DataFrame) and 0 < len(r) <= len(port)):
        return []
    start, frequency = calendar
    period, index = _PERIODS[frequency], _times_of(port, r)[-len(r) :]
    if isinstance(index, pd.PeriodIndex | pd.DatetimeIndex):
        ours = index.year * frequency + (index.month - 1) * frequency // 12
    elif frequency == 1 and index.dtype.kind in "iuf" and index.min() >= _YEARS[0]:
        ours = index
    else:
        return []
    theirs = round(start * frequency) + np.arange(len(r))
    if not (other := np.flatnonzero(np.asarray(ours) != theirs)).size:
        return []
    shown = pd.Period(ordinal=int(theirs[other[0]] - 1970 * frequency), freq=period)
    problem = f"R's value {other[0] + 1} is for {shown}, and the port's for {index[other[0]]}"
    return [Part(f"{name}.time", "compared", (mismatch(f"{name}.time", problem),), tolerance=Tolerance())]


def by_years(r: Any) -> Any:
    """A yearly series with its years as labels, and any other value as it is."""
    if (calendar := _calendar_of(r)) and calendar[1] == 1 and np.ndim(r) == 1:
        return pd.Series(np.asarray(r), [str(round(calendar[0]) + i) for i in range(len(r))])
    return r


def _times_of(port: pd.Series | pd.DataFrame, r: Any) -> pd.Index:
    """Its index or else a further first column, with labels such as "Jan 2024" or "Q1 2024" read as times."""
    has_more = port.ndim == 2 and port.shape[1] > np.size(r) // len(r)
    in_column = has_more and isinstance(port.index, pd.RangeIndex)
    labels = pd.Index(port.iloc[:, 0]) if in_column else port.index
    if labels.inferred_type == "string" and labels.str.contains(r"(?<!\d)[12]\d{3}(?!\d)").all():
        texts = labels.str.replace(r"^(Q[1-4])\W*(\d{4})$", r"\2\1", regex=True)
        texts = texts.str.replace(r"\W?Q([1-4])$", lambda found: f"-{3 * int(found[1]):02}", regex=True)
        # With the day first or the month first, a label's month is in doubt.
        if not texts.str.match(r"\d\d?\W\d\d?\W").any():
            times = pd.to_datetime(texts, format="mixed", errors="coerce", utc=True)
            return labels if times.hasnans else times
    return port.index if in_column and labels.dtype.kind == "f" else labels
