"""Causes that keep the values but move or lose some: order, orientation and rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rparity.diagnosis.cause import Cause
from rparity.diagnosis.evidence import SOLVER_NOISE, Evidence, Pair, cause, distance, gap

_MOST_COLUMNS = 100


def _is_transposed(pair: Pair) -> bool:
    r, port = pair.r.values, pair.port.values
    if r.ndim != 2 or r.shape != port.shape[::-1]:
        return False
    if r.shape[0] != r.shape[1] or (pair.r.labels and pair.gap < SOLVER_NOISE):
        return pair.gap < SOLVER_NOISE and (r.shape != port.shape or pair.gap < 1e-12)
    return gap(port.T, r) < min(SOLVER_NOISE, gap(port, r) / 100)


def _filled_the_other_way(pair: Pair) -> bool:
    """Whether one side ran through a matrix by row and the other by column."""
    size = pair.r.size
    if size != pair.port.size or size < 4 or pair.gap < SOLVER_NOISE:
        return False
    shapes = [(rows, size // rows) for rows in range(2, min(size, _MOST_COLUMNS)) if size % rows == 0]
    readings = [(pair.port.flat, pair.r.flat), (pair.r.flat, pair.port.flat)]
    return any(
        gap(source.reshape(shape).T.flat[:100], target[:100]) < SOLVER_NOISE * 10
        and gap(source.reshape(shape).T, target) < pair.allowance
        for shape in shapes
        for source, target in readings
    )


def transposed(evidence: Evidence) -> Iterator[Cause]:
    for pair in evidence.differing:
        if _is_transposed(pair):
            yield cause("transposed", "The port's {} is R's with rows and columns exchanged.", [pair])
        elif _filled_the_other_way(pair):
            text = "The port's {} is R's read as a matrix by row instead of by column."
            # Some reordering of a few values looks like that by chance.
            yield cause("transposed", text, [pair], guess=pair.r.size == 4 and pair.r.values.ndim == 1)


def reordered(evidence: Evidence) -> Iterator[Cause]:
    for pair in evidence.differing:
        if pair.gap == 0 or _is_transposed(pair):
            continue
        if pair.r.size > 1 and gap(np.sort(pair.port.flat), np.sort(pair.r.flat)) < pair.allowance:
            # Flags that mark other rows, as many as before, are no matter of order.
            text = "Both sides of {} hold the same values in another order."
            yield cause("reordered", text, [pair], guess=pair.is_counts and np.unique(pair.r.flat).size < 3)


def _is_subsequence(short: np.ndarray, long: np.ndarray) -> bool:
    """Whether the rows of ``short`` are some of the rows of ``long``, in order."""
    if short.shape[1:] != long.shape[1:]:
        return False
    short, long = (np.nan_to_num(values.reshape(len(values), -1)).sum(axis=1) for values in (short, long))
    allowance = 1e-6 * np.abs(long).mean()
    remaining = iter(long.tolist())
    return all(any(abs(value - other) <= allowance for other in remaining) for value in short.tolist())


def _summaries(table: pd.DataFrame) -> np.ndarray:
    numeric = table.select_dtypes("number").iloc[:, :_MOST_COLUMNS].astype(float)
    if numeric.empty or len(numeric) < 2:
        return np.empty(0)
    parts = [numeric.describe(), numeric.var(), numeric.sum(), numeric.cov(), numeric.corr()]
    return np.concatenate([part.to_numpy().ravel() for part in parts])


def _summarises_other_rows(pair: Pair, available: np.ndarray, complete: np.ndarray) -> bool:
    """Whether one side skips each column's missing values, and the other whole rows or none."""

    def among(values: np.ndarray, known: np.ndarray) -> bool:
        values = values[np.isfinite(values)]
        return bool((distance(values, known) <= 1e-9 * np.abs(values)).all())

    r, port = pair.r.flat, pair.port.flat
    if np.isnan(r).sum() != np.isnan(port).sum():
        return among(r, available) and among(port, available)
    return any(
        among(one, available) and among(other, complete) and not among(other, available)
        for one, other in ((r, port), (port, r))
    )


def rows_dropped(evidence: Evidence) -> Iterator[Cause]:
    incomplete = [table for table in evidence.context.tables if table.isna().any(axis=None)]
    summaries = [(_summaries(table), _summaries(table.dropna())) for table in incomplete]
    sizes = {len(table) for table in evidence.context.tables}
    sizes |= {size for table in incomplete for size in (len(table.dropna()), *table.count())}
    sizes |= {len(regression.y) for _, regression in evidence.regressions()}
    for pair in evidence.differing:
        r, port = (np.atleast_1d(side.values) for side in (pair.r, pair.port))
        short, long = sorted((r, port), key=len)
        counts = f"R has {len(r)} rows of {{}} and the port {len(port)}"
        if pair.r.size != pair.port.size and len(short) > 1 and _is_subsequence(short, long):
            # Coefficients are not rows, and a few values less their first may have lost an intercept.
            guess = pair.is_short and (pair.r.intercepts.any() or gap(short, long[1:]) < SOLVER_NOISE)
            text = f"{counts}; the shorter is the longer less some rows."
            yield cause("rows-dropped", text, [pair], guess=bool(guess or pair.is_counts))
        elif len(r) != len(port) and not pair.is_short and r.shape[1:] == port.shape[1:]:
            if len(long) in map(len, incomplete) and len(short) in sizes:
                yield cause("rows-dropped", f"{counts}: the data with and without some rows.", [pair])
            elif len(short) > 0.7 * len(long):
                yield cause("rows-dropped", f"{counts}.", [pair], guess=True)
        elif r.size == port.size == 1 and {r[0], port[0]} <= sizes:
            yield cause(
                "rows-dropped", "The two sides of {} count the data with and without some rows.", [pair]
            )
        elif pair.is_short and any(_summarises_other_rows(pair, *known) for known in summaries):
            text = "Treating the data's missing values in two ways gives the two sides of {}."
            yield cause("rows-dropped", text, [pair])
        elif np.isnan(r).all() and not np.isnan(port).any() and (incomplete or not sizes):
            text = "R's {} is missing, as a summary of data with missing values is."
            yield cause("rows-dropped", text, [pair], guess=True)
