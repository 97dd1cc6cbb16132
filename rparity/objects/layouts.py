"""The many layouts of one table, brought to two frames or two series."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.records import fields_of, is_records
from rparity.compare.tables import counts_positions, label_of
from rparity.compare.walk import as_table, by_labels, same_form
from rparity.objects.fits import table_of
from rparity.objects.judge import Judge
from rparity.objects.kinds import Fit
from rparity.objects.names import are_headings, heading, pair_names
from rparity.values.carriers import origin_of

_MOST_HEADINGS = 60


def _classes(value: Any) -> list[str]:
    origin = origin_of(value)
    return origin.attributes["class"].values if origin and "class" in origin.attributes else []


def is_matrix(r: Any) -> bool:
    origin = origin_of(r)
    return origin is not None and "dim" in origin.attributes


def is_test_table(r: Any) -> bool:
    return isinstance(r, pd.DataFrame) and "anova" in _classes(r)


def _labels(axis: Any) -> list[str]:
    return [label_of(label) for label in axis]


def _shared(ours: Any, theirs: Any) -> int:
    """How many labels pair by name, where they are few enough to be headings or groups."""
    if max(len(ours), len(theirs)) > 1000:
        return 0
    return len(pair_names(_labels(ours), _labels(theirs), headings=True))


def as_tables(port: Any, r: Any) -> tuple[Any, Any] | None:
    """Both as frames or both as series, or None if they are not both tables."""
    if not isinstance(r, pd.DataFrame | pd.Series):
        if not isinstance(port, pd.DataFrame) or (r := _as_frame(r, port)) is None:
            return None
    elif isinstance(port, Fit):
        if not (port.main and isinstance(port.quantities.get(port.main[0]), pd.Series) and len(r) > 1):
            return None
        estimates = port.quantities[port.main[0]]
        port = table_of(port) if r.ndim == 2 else estimates if _shared(estimates.index, r.index) else None
    elif isinstance(port, Mapping) and r.ndim == 1:
        port = None if are_headings(_labels(r.index[:_MOST_HEADINGS])) else as_table(port, r)
    elif not isinstance(port, pd.DataFrame | pd.Series):
        port = _as_frame(port, r) if r.ndim == 2 else None
    if port is None:
        return None
    if port.ndim == r.ndim:
        turned = port.ndim == 2 and _is_turned(port, r)
        return _as_in_anova(port.T.infer_objects() if turned else port, r), r
    series, frame = (port, r) if port.ndim == 1 else (r, port)
    if len(frame) == 1 and _shared(series.index, frame.columns):
        series = series.to_frame().T.reset_index(drop=True).infer_objects()
    elif frame.shape[1] == 1 or (series.index.nlevels > 1 and not isinstance(frame.index, pd.RangeIndex)):
        if (relaid := same_form(port, r))[0].ndim == relaid[1].ndim:
            return relaid
        series = _as_column(series)
    else:
        series = _as_column(series)
    return (series, frame) if port.ndim == 1 else (frame, series)


def _as_column(series: pd.Series) -> pd.DataFrame:
    frame = series.to_frame("" if series.name is None else series.name)
    frame.attrs = series.attrs
    return frame


def _as_frame(value: Any, other: pd.DataFrame) -> Any:
    """Columns in a dictionary, rows in a list or a dictionary, or a matrix without labels."""
    if is_records(value):
        return pd.DataFrame([dict(fields_of(row) or {}) for row in value])
    if isinstance(value, Mapping) and value:
        elements = list(value.values())
        if all(isinstance(element, Mapping | pd.Series) for element in elements):
            cells = [dict(element.items()) for element in elements[:_MOST_HEADINGS]]
            if not all(pd.api.types.is_scalar(cell) for row in cells for cell in row.values()):
                return None
            frame = pd.DataFrame(dict(value))
            by_row = _shared(frame.index, other.columns) > _shared(frame.columns, other.columns)
            return frame.T.infer_objects() if by_row else frame
        return as_table(value, other) if not any(isinstance(x, Fit | Mapping) for x in elements) else None
    is_rows = isinstance(value, list) and all(
        isinstance(row, list) and len(row) == other.shape[1] for row in value
    )
    if is_rows and value:
        return pd.DataFrame(value, columns=other.columns)
    if getattr(value, "ndim", 0) == 2 and value.shape != other.shape and not is_matrix(other):
        numeric = other.select_dtypes("number").columns
        return pd.DataFrame(value, columns=numeric) if value.shape[1] == len(numeric) else None
    return None


def _is_turned(port: pd.DataFrame, r: pd.DataFrame) -> bool:
    """Whether one side has a row for each statistic, as ``describe`` gives, and the other a column."""
    if max(*port.shape, *r.shape) > 1000 or _shared(port.columns, r.columns):
        return False
    if are_headings(_labels(r.columns)):
        return bool(_shared(port.index, r.columns))
    return are_headings(_labels(r.index)) and bool(_shared(port.columns, r.index))


def _as_in_anova(port: Any, r: Any) -> Any:
    """statsmodels has 0 for the first of several models, which R compares with nothing."""
    if is_test_table(r) and "df_diff" in port.keys():  # noqa: SIM118
        return port.assign(df_diff=np.r_[np.nan, port["df_diff"].to_numpy()[1:]])
    return port


def with_headings_of(judge: Judge, port: Any, r: Any) -> Any:
    """Where R's rows are statistics, the port's under R's labels and without those that only it has."""
    theirs = _labels(r.index[:_MOST_HEADINGS])
    grouped = "table" in _classes(r) and "summaryDefault" not in _classes(r)
    if len(r) > _MOST_HEADINGS or grouped or port.index.dtype.kind in "iu" or not are_headings(theirs):
        return port
    partners = judge.by_name(_labels(port.index), theirs)
    if not partners:
        return port
    return (
        port.iloc[[j for j, _ in partners.values()]].set_axis([theirs[i] for i in partners]).infer_objects()
    )


def as_one_matrix(judge: Judge, port: pd.DataFrame, r: pd.DataFrame) -> Any:
    """The port's matrix under R's labels, if R's holds one thing throughout, as a covariance matrix does."""
    ours, theirs = _labels(port.columns), _labels(r.columns)
    if counts_positions(port.columns) and port.shape[1] == r.shape[1] and not _shared(ours, theirs):
        return port
    if not is_matrix(r) or (any(map(heading, theirs)) and are_headings(theirs)):
        return None
    grouped = "table" in _classes(r)
    partners = judge.by_name(ours, theirs)
    numeric = all(dtype.kind in "biufc" for dtype in port.dtypes)
    if grouped and not numeric and not partners and port.shape[1] == 3:
        return by_labels(port, 2)
    if not grouped and not counts_positions(r.columns) and (len(partners) < len(theirs) or not numeric):
        return None
    renamed = {j: theirs[i] for i, (j, _) in partners.items()}
    port = port.set_axis([renamed.get(j, label) for j, label in enumerate(port.columns)], axis=1)
    port = port.rename(index=judge.rules.renaming(r.index[:1000], port.index[:1000]))
    return port if grouped or counts_positions(r.columns) else port.iloc[:, sorted(renamed)]
