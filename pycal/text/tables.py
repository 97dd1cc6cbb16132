"""Coefficient and analysis-of-variance tables, as R's ``printCoefmat`` writes them."""

import math
from collections.abc import Sequence

import pandas as pd

from pycal.text.layout import layout_matrix
from pycal.text.numbers import format_numbers, format_p_values, round_to, zapsmall

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"  # noqa: RUF001

_Columns = list[list[float]]
_Cells = list[list[str]]


def format_coefficients(
    table: pd.DataFrame, digits: int = 4, *, missing: str | None = None, legend: bool = True
) -> str:
    """R's ``printCoefmat``, for estimates and errors, then a statistic, then perhaps a ``Pr(...)`` column.

    A missing cell reads ``missing``. By default that is NA in a row without an estimate, as for an aliased
    column, and NaN in any other row.
    """
    columns, p_values = _split(table)
    estimates = _estimate_cells(columns[:-1], digits)
    blanks = [("NA" if math.isnan(value) else "NaN") if missing is None else missing for value in columns[0]]
    return _assemble(
        table, [*estimates, _statistic_cells(columns[-1:], digits)[0]], p_values, digits, blanks, legend
    )


def format_anova(table: pd.DataFrame, heading: Sequence[str] = (), digits: int = 5) -> str:
    """R's ``print.anova``: the lines of ``heading``, then the table with its missing cells left blank."""
    columns, p_values = _split(table)
    names = [str(name) for name in table.columns[: len(columns)]]
    tests = [at for at, name in enumerate(names) if name[1:7] == " value" or name in ("F", "Cp", "Chisq")]
    statistics = dict(zip(tests, _statistic_cells([columns[at] for at in tests], digits), strict=True))
    cells = [
        statistics[at]
        if at in statistics
        else format_numbers(column if name.endswith("Df") else zapsmall(column, digits), digits)
        for at, (name, column) in enumerate(zip(names, columns, strict=True))
    ]
    return "\n".join([*heading, _assemble(table, cells, p_values, digits, [""] * len(table), legend=True)])


def _split(table: pd.DataFrame) -> tuple[_Columns, list[float] | None]:
    """The table's columns, with the p-values apart where it ends in some."""
    columns = table.to_numpy(dtype=float).T.tolist()
    if str(table.columns[-1]).startswith(("Pr(", "P(")):
        return columns[:-1], columns[-1]
    return columns, None


def _test_digits(digits: int) -> int:
    return max(1, min(5, digits - 1))


def _format_together(columns: _Columns, places: int, digits: int) -> _Cells:
    cells = iter(format_numbers([round_to(value, places) for column in columns for value in column], digits))
    return [[next(cells) for _ in column] for column in columns]


def _estimate_cells(columns: _Columns, digits: int) -> _Cells:
    """Estimates and errors share their decimals, which show ``digits`` of the smallest."""
    sizes = [abs(value) for column in columns for value in column if math.isfinite(value) and value != 0]
    leading = 1 + math.floor(math.log10(min(sizes, default=1.0)))
    return _format_together(columns, max(1, digits - leading), digits)


def _statistic_cells(columns: _Columns, digits: int) -> _Cells:
    return _format_together(columns, _test_digits(digits), digits)


def _assemble(
    table: pd.DataFrame,
    cells: _Cells,
    p_values: list[float] | None,
    digits: int,
    blanks: list[str],
    legend: bool,
) -> str:
    """Add the p-values and their stars, and write ``blanks[row]`` in each missing cell."""
    if p_values is not None:
        cells = [*cells, format_p_values(p_values, _test_digits(digits))]
    cells = [
        [blank if cell.strip() == "NA" else cell for cell, blank in zip(column, blanks, strict=True)]
        for column in cells
    ]
    if p_values is None or not any(value < 0.1 for value in p_values):
        return layout_matrix(table.index, table.columns, cells)
    stars = [next((mark for limit, mark in _STARS if value <= limit), "") for value in p_values]
    width = max(map(len, stars))
    text = layout_matrix(table.index, [*table.columns, ""], [*cells, [mark.ljust(width) for mark in stars]])
    return f"{text}\n{_LEGEND}" if legend else text
