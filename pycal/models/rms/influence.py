"""What each row does to an rms fit, and rms's ``which.influence`` and ``show.influence``."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import hint, number, public
from pycal.errors import DataError
from pycal.models.rms.base import RmsFit

DELETIONS = ("hat", "dfbeta", "dfbetas", "dffit", "dffits")


@np.errstate(all="ignore")
def deletion(kind: str, solution: Any, variances: np.ndarray) -> np.ndarray:
    """One of ``DELETIONS`` or "studentized", for a least squares solution. ``variances`` scale dfbetas."""
    plain, hat, weights = solution.residuals("response"), solution.leverages(), solution.problem.prior_weights
    left_out = plain / (1 - hat)
    if kind.startswith("dfbeta"):
        moves = (solution.problem.matrix * (left_out * weights)[:, None]) @ solution.bread()
        return moves / np.sqrt(variances) if kind == "dfbetas" else moves
    sigma = np.sqrt((solution.deviance - weights * plain * left_out) / (solution.df_residual - 1))
    return {
        "hat": hat,
        "studentized": np.sqrt(weights * (1 - hat)) * left_out / sigma,
        "dffit": hat * left_out,
        "dffits": np.sqrt(hat) * left_out / sigma,
    }[kind]


@public
def which_influence(fit: Any, cutoff: float = 0.2) -> dict[str, list[Any]]:
    """rms's ``which.influence``: for each term, the labels of the rows with a dfbetas of ``cutoff`` or more.

    >>> import pycal
    >>> pycal.which_influence(pycal.ols("dist ~ speed", pycal.datasets.load("cars")), 0.5)
    {'Intercept': [48], 'speed': [48]}
    """
    if not isinstance(fit, RmsFit):
        raise DataError("which_influence takes an lrm, orm or ols fit. Other fits have dfbetas().")
    moves = fit.residuals("dfbetas")  # type: ignore[attr-defined]
    large = np.abs(moves.to_numpy()) >= number(cutoff, "cutoff", least=0)
    columns = {"Intercept": [0]} | {term.name: term.slopes + 1 for term in fit.terms}
    found = {name: moves.index[large[:, own].any(axis=1)].tolist() for name, own in columns.items()}
    return {name: rows for name, rows in found.items() if rows}


@public
def show_influence(
    influence: Mapping[str, Sequence[Any]], data: pd.DataFrame, report: Sequence[str] = ()
) -> pd.DataFrame:
    """rms's ``show.influence``: those rows of the data, with a star at each value that has influence.

    ``Count`` is the number of terms that the row moves, and ``report`` names further columns to show.
    """
    counts = Counter(row for rows in influence.values() for row in rows)
    names = [name for name in influence if name != "Intercept" and "*" not in name]
    report = [report] if isinstance(report, str) else report
    if unknown := [name for name in (*names, *report) if name not in data]:
        raise DataError(f"The data has no column {unknown[0]!r}. {hint(unknown[0], data, 'It has')}")
    rows = data[data.index.isin(counts)]
    starred = {
        name: [f"{'*' * (row in influence[name])}{value}" for row, value in rows[name].items()]
        for name in names
    }
    columns = {"Count": [counts[row] for row in rows.index]} | starred | {name: rows[name] for name in report}
    return pd.DataFrame(columns, rows.index)
