"""The many layouts of one table, brought to two frames or two series."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.labels import INTERCEPT, pair_labels
from rparity.compare.records import fields_of, is_records
from rparity.compare.tables import counts_positions, label_of
from rparity.compare.walk import as_table, by_labels, same_form
from rparity.objects.fits import table_of
from rparity.objects.judge import Judge
from rparity.objects.kinds import Fit
from rparity.objects.names import are_headings, are_margins, are_statistics, heading, pair_names
from rparity.values.carriers import origin_of

_MOST_HEADINGS = 60
_MOST_RELAID = 100_000


def _classes(value: Any) -> list[str]:
    origin = origin_of(value)
    return origin.attributes["class"].values if origin and "class" in origin.attributes else []


def is_matrix(r: Any) -> bool:
    origin = origin_of(r)
    return origin is not None and "dim" in origin.attributes


def is_grouped(r: Any) -> bool:
    """Whether R made it by ``table`` or ``tapply``, so that its labels are values of the data."""
    classes = _classes(r)
    return ("table" in classes or (is_matrix(r) and r.ndim == 1)) and "summaryDefault" not in classes


def is_test_table(r: Any) -> bool:
    return isinstance(r, pd.DataFrame) and "anova" in _classes(r)


def p_values_of(r: Any) -> pd.Series | None:
    """Those of an analysis of variance or deviance, which are its main part."""
    labels = (
        [label for label in r.columns if heading(label_of(label)) == "pvalue"] if is_test_table(r) else []
    )
    return r[labels[0]].dropna() if len(labels) == 1 and r[labels[0]].notna().any() else None


def _labels(axis: Any) -> list[str]:
    return [label_of(label) for label in axis]


def _shared(ours: Any, theirs: Any) -> int:
    """How many labels pair by name, where they are few enough to be headings or groups."""
    if max(len(ours), len(theirs)) > 1000:
        return 0
    return len(pair_names(_labels(ours), _labels(theirs), headings=True))


def as_tables(port: Any, r: Any, *, displayed: bool = False) -> tuple[Any, Any] | None:
    """Both as frames or both as series, or None if they are not both tables.

    Counts by two factors read alike either way round if they are ``displayed``, but not to a program.
    """
    if not isinstance(r, pd.DataFrame | pd.Series):
        if not isinstance(port, pd.DataFrame) or (r := _as_frame(r, port)) is None:
            return None
    elif isinstance(port, Fit):
        if not (port.main and isinstance(port.quantities.get(port.main[0]), pd.Series) and len(r) > 1):
            return None
        estimates = port.quantities[port.main[0]]
        port = table_of(port) if r.ndim == 2 else estimates if _shared(estimates.index, r.index) else None
    elif r.ndim == 1 and isinstance(port, Mapping | pd.Series) and is_record(port, r):
        return None
    elif isinstance(port, Mapping) and r.ndim == 1:
        port = as_table(port, r)
    elif not isinstance(port, pd.DataFrame | pd.Series):
        port = _as_frame(port, r) if r.ndim == 2 else None
    if port is None:
        return None
    port = _as_long_or_wide(port, r)
    if (
        port.ndim == r.ndim == 2
        and len(port) == 1 < len(r)
        and _shared(port.columns, r.iloc[:, :1].to_numpy().ravel())
    ):
        port = port.iloc[0].rename(None)
    if port.ndim == r.ndim:
        port = _with_headings_as_index(port, r) if port.ndim == 2 else port
        turned = port.ndim == 2 and _is_turned(port, r, is_free=displayed or not is_grouped(r))
        return _as_in_anova(port.T.infer_objects() if turned else port, r), r
    series, frame = (port, r) if port.ndim == 1 else (r, port)
    if len(frame) == 1 and (_shared(series.index, frame.columns) or len(series) == frame.shape[1] > 1):
        series = series.to_frame().T.reset_index(drop=True).infer_objects()
    elif frame.shape[1] == 1 or (series.index.nlevels > 1 and not isinstance(frame.index, pd.RangeIndex)):
        if (relaid := same_form(port, r))[0].ndim == relaid[1].ndim:
            return relaid
        series = _as_column(series)
    else:
        series = _as_column(series)
    return (series, frame) if port.ndim == 1 else (frame, series)


def is_record(port: Any, r: Any) -> bool:
    """Whether R's named vector holds statistics under names of its own, and so pairs as a list does."""
    if not isinstance(r, pd.Series) or not isinstance(port, Mapping | pd.Series) or is_grouped(r):
        return False
    if max(len(port), len(r)) > _MOST_HEADINGS or not r.index.is_unique:
        return False
    ours, theirs = _labels(port.keys()), _labels(r.index)
    named = any(isinstance(label, str) for label in port.keys())  # noqa: SIM118
    alike = len(pair_labels(ours, theirs)) == len(ours) == len(theirs)
    return named and not alike and INTERCEPT not in theirs and are_statistics(theirs)


def _as_long_or_wide(port: Any, r: Any) -> Any:
    """The port's table in R's layout, where one has a column for each group and the other a row."""
    if r.ndim == 1 or is_grouped(r) or max(port.size, r.size) > _MOST_RELAID:
        return port
    headings = set(_labels(r.columns))
    port = _column_like(port, r, headings) if port.ndim == 2 and is_matrix(r) else port
    if port.ndim == 1:
        levels = getattr(port.index, "levels", ()) if port.index.is_unique else ()
        across = [i for i, level in enumerate(levels) if len(headings.intersection(_labels(level))) > 1]
        return port.unstack(across[-1]) if across else port
    if port.columns.nlevels > 1 or not port.columns.is_unique or len(port) >= len(r):
        return port
    groups = [label for label in port.columns if label_of(label) not in headings]
    for name, column in r.items():
        if (
            len(groups) > 1
            and column.dtype.kind != "f"
            and _shared(groups, column.map(label_of).unique()) == len(groups)
        ):
            kept = [label for label in port.columns if label not in groups]
            if column.is_unique and len(port) > 1 and not kept:
                return port.T.infer_objects().rename_axis(name)
            return port.melt(kept, groups, name, "\0", ignore_index=False).rename(columns={"\0": ""})
    return port


def _column_like(port: pd.DataFrame, r: pd.DataFrame, headings: set[str]) -> Any:
    """Of a long table with a row for each cell of R's matrix, the column that is closest to those."""
    index, values = port.index, port.select_dtypes("number")
    is_long = index.nlevels == 2 and any(set(_labels(level)) == headings for level in index.levels)
    if not (is_long and values.size and all(dtype.kind in "iuf" for dtype in r.dtypes)):
        return port
    gaps = (values.quantile([0.25, 0.5, 0.75]).T - np.nanquantile(r, [0.25, 0.5, 0.75])).abs().sum(axis=1)
    return values.iloc[:, int(gaps.argmin())]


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
        if len(other) == 1 and all(map(pd.api.types.is_scalar, elements)) and other.shape[1] > 1:
            return pd.DataFrame([dict(value)])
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


def _with_headings_as_index(port: pd.DataFrame, r: pd.DataFrame) -> pd.DataFrame:
    """A turned table that was saved to a file has R's headings in its first column."""
    if not isinstance(port.index, pd.RangeIndex) or port.shape != (r.shape[1], len(r) + 1):
        return port
    is_turned = _shared(port.iloc[:, 0], r.columns) == r.shape[1] and not _shared(port.columns, r.columns)
    return port.set_index(port.columns[0]).rename_axis(None) if is_turned else port


def _is_turned(port: pd.DataFrame, r: pd.DataFrame, *, is_free: bool) -> bool:
    """Whether the port has R's rows as its columns, as ``describe`` and ``sapply`` lead to."""
    titles = [r.columns.name, r.index.name]
    if all(titles) and titles[0] != titles[1] and [port.index.name, port.columns.name] == titles:
        return True
    if max(*port.shape, *r.shape) > 1000 or _shared(port.columns, r.columns):
        return False
    if are_headings(_labels(r.columns)):
        return bool(_shared(port.index, r.columns))
    across = _shared(port.columns, r.index) if r.index.dtype.kind == "O" else 0
    if are_headings(_labels(r.index)):
        return bool(across)
    return is_free and across == len(r) and _shared(port.index, r.columns) == r.shape[1]


def _as_in_anova(port: Any, r: Any) -> Any:
    """statsmodels has 0 for the first of several models, which R compares with nothing."""
    if is_test_table(r) and "df_diff" in port.keys():  # noqa: SIM118
        return port.assign(df_diff=np.r_[np.nan, port["df_diff"].to_numpy()[1:]])
    return port


def as_fit(table: pd.DataFrame, port: Any) -> Fit | None:
    """R's table as the object that the port holds: a single test, or a printed table of coefficients."""
    columns = {heading(label_of(label)): column for label, column in table.items()}
    if isinstance(port, Fit) and port.shown and {"estimate", "stderror"} <= columns.keys():
        roles = {
            "coefficients": "estimate",
            "std_errors": "stderror",
            "statistics": "statistic",
            "p_values": "pvalue",
        }
        terms = table.get("term", table.index)
        found = {role: pd.Series(columns[x].to_numpy(), terms) for role, x in roles.items() if x in columns}
        return Fit(found, main=tuple(found)) if len(found) + ("term" in table) == table.shape[1] else None
    from_broom = len(table) == 1 and "method" in table and isinstance(port, Fit)
    single = {known: column.dropna().iloc[0] for known, column in columns.items() if column.count() == 1}
    if "pvalue" not in single or not (from_broom or is_test_table(table)) or is_records(port):
        return None
    found = {"p_value": single["pvalue"], "statistic": single.get("statistic")}
    symbol = "F" if any(label.startswith("F") for label in _labels(table.columns)) else "chi-squared"
    if from_broom:
        # broom does not say which statistic it gives. It is R's usual one, where the port's has its name.
        own = port.conventions.get("statistic", "")
        symbol = "its own statistic" if " " in own else own
    found = {role: value for role, value in found.items() if value is not None}
    return Fit(found, main=("p_value",), conventions={"statistic": symbol})


def as_one_matrix(judge: Judge, port: pd.DataFrame, r: pd.DataFrame) -> Any:
    """The port's matrix under R's labels, if R's holds one thing throughout, as a covariance matrix does."""
    ours, theirs = _labels(port.columns), _labels(r.columns)
    if counts_positions(port.columns) and port.shape[1] == r.shape[1] and not _shared(ours, theirs):
        is_labelled = r.columns.is_unique and not counts_positions(port.index)
        return port.set_axis(r.columns, axis=1) if is_labelled else port
    if not is_matrix(r) or theirs == [""] or (any(map(heading, theirs)) and are_headings(theirs)):
        return None
    grouped = "table" in _classes(r)
    partners = judge.by_name(ours, theirs)
    numeric = all(dtype.kind in "biufc" for dtype in port.dtypes)
    if grouped and not numeric and not partners and port.shape[1] == 3:
        return by_labels(port, 2)
    if theirs == _labels(r.index[:1000]) and numeric and len(ours) == len(theirs):
        # The columns of a square matrix are labelled as its rows are, and pair as strictly.
        grouped = True
    if not grouped and not counts_positions(r.columns) and (len(partners) < len(theirs) or not numeric):
        return None
    renamed = {j: theirs[i] for i, (j, _) in partners.items()}
    renamed |= {len(ours) - 1: theirs[-1]} if ours and theirs and are_margins(ours[-1], theirs[-1]) else {}
    port = port.set_axis([renamed.get(j, label) for j, label in enumerate(port.columns)], axis=1)
    return port if grouped or counts_positions(r.columns) else port.iloc[:, sorted(renamed)]
