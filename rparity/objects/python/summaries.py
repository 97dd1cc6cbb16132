"""statsmodels' summaries, which keep their numbers only as they print them."""

from decimal import Decimal, InvalidOperation
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rparity.objects.kinds import Fit

_COLUMNS = {
    **dict.fromkeys(("coef", "Coef.", "log HR"), "coefficients"),
    **dict.fromkeys(("std err", "Std.Err.", "log HR SE"), "std_errors"),
    **dict.fromkeys(("t", "z"), "statistics"),
    **dict.fromkeys(("P>|t|", "P>|z|"), "p_values"),
}
_FIGURES = {
    "R-squared:": "r_squared",
    "Adj. R-squared:": "adj_r_squared",
    "F-statistic:": "f_statistic",
    "Prob (F-statistic):": "f_p_value",
    "Deviance:": "deviance",
    "No. Observations:": "nobs",
}


def _number(cell: Any) -> tuple[float, float]:
    """A cell's value, and half a unit in its last place."""
    if not isinstance(cell, str):
        return float(cell), 0.0
    try:
        number = Decimal(cell.strip())
    except InvalidOperation:
        return np.nan, 0.0
    exponent = number.as_tuple().exponent
    return float(number), 0.5 * 10.0**exponent if isinstance(exponent, int) else 0.0


def _rows(table: Any) -> list[list[Any]]:
    if isinstance(table, pd.DataFrame):
        return [["", *table.columns], *(list(row) for row in table.itertuples())]
    return table.data


def read_summary(summary: Any) -> Fit | None:
    tables = list(map(_rows, summary.tables))
    headed = [rows for rows in tables if _COLUMNS.get(str(rows[0][1]).strip()) == "coefficients"]
    if len(headed) != 1:
        return None
    headings, *rows = headed[0]
    mixed = any("MixedLM" in str(cell) for row in tables[0] for cell in row)
    # A mixed model lists its variances below its coefficients, without a test.
    rows = [row for row in rows if not mixed or str(row[3]).strip()]
    found: dict[str, Any] = {}
    shown: dict[str, Any] = {}
    for position, heading in enumerate(headings):
        if role := _COLUMNS.get(str(heading).strip()):
            values, halves = zip(*(_number(row[position]) for row in rows), strict=True)
            labels = [str(row[0]).strip() for row in rows]
            found[role], shown[role] = pd.Series(values, labels), pd.Series(halves, labels)
    found["test"] = "t" if "t" in map(str.strip, map(str, headings)) else "z"
    for row in tables[0]:
        for label, cell in pairwise(row):
            if role := _FIGURES.get(str(label).strip()):
                found[role], shown[role] = _number(cell)
    conventions = {"std_errors": "from the information of all parameters together"} if mixed else {}
    return Fit(found, shown=shown, conventions=conventions)
