"""Tests on a linear model's residuals: whether they have one variance, and whether they curve."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pycal.checks import choice, flag, public, whole_number
from pycal.errors import DataError
from pycal.inference.chi_squared import ChiSquaredResult
from pycal.inference.update import on_rows_of
from pycal.numerics.least_squares import independent_columns
from pycal.numerics.tails import f_p
from pycal.protocol.fit import Fit, require_fit
from pycal.text import Printable, format_number, format_p_value


@public
def bptest(fit: Fit, varformula: str | None = None, studentize: bool = True) -> ChiSquaredResult:
    """lmtest's ``bptest``: whether the squared residuals depend on the predictors, or on ``varformula``.

    It takes a fit by ``lm`` without weights or an offset.

    >>> import pycal
    >>> round(pycal.bptest(pycal.lm("dist ~ speed", pycal.datasets.load("cars"))).statistic, 4)
    3.2149
    """
    _require_plain_lm(fit, "bptest")
    studentize = flag(studentize, "studentize")
    statistic, df = _score(fit, _columns(fit, varformula), studentize)
    method = "studentized " * studentize + "Breusch-Pagan test"
    return ChiSquaredResult(method=method, statistic=statistic, df=df, symbol="BP")


@public
def ncv_test(fit: Fit, var_formula: str | None = None) -> ChiSquaredResult:
    """car's ``ncvTest``: whether the variance depends on the fitted values, or on ``var_formula``.

    >>> import pycal
    >>> round(pycal.ncv_test(pycal.lm("dist ~ speed", pycal.datasets.load("cars"))).statistic, 4)
    4.6502
    """
    _require_plain_lm(fit, "ncv_test")
    if var_formula is not None:
        columns = _columns(fit, f"{var_formula} + 1")
    else:
        fitted = fit.solution.mean(fit.design)
        columns = np.vander(fitted - fitted.mean(), 2 if fit.design.term_labels else 1)
    statistic, df = _score(fit, columns, studentize=False)
    method = "Non-constant Variance Score Test"
    return ChiSquaredResult(method=method, statistic=statistic, df=df, symbol="Chisquare")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ResetTest(Printable):
    """What :func:`resettest` returns: an F statistic with its two degrees of freedom."""

    statistic: float
    df: tuple[int, int]

    @property
    def p_value(self) -> float:
        return float(f_p(self.statistic, *self.df))

    def __str__(self) -> str:
        p_value = format_p_value(self.p_value, digits=4)
        return (
            f"\tRESET test\n\nRESET = {format_number(self.statistic, 5)}, df1 = {self.df[0]}, "
            f"df2 = {self.df[1]}, p-value {'= ' * (not p_value.startswith('<'))}{p_value}"
        )


@public
def resettest(fit: Fit, power: int | Sequence[int] = (2, 3), type: str = "fitted") -> ResetTest:
    """lmtest's ``resettest``: whether powers of the fitted values add to the model.

    >>> import pycal
    >>> round(pycal.resettest(pycal.lm("dist ~ speed", pycal.datasets.load("cars"))).statistic, 4)
    1.5554
    """
    _require_plain_lm(fit, "resettest")
    choice(type, "type", ("fitted",))
    powers = sorted({whole_number(each, "power", least=2) for each in np.atleast_1d(power).tolist()})
    fitted, own = fit.solution.mean(fit.design), _columns(fit, None)
    centred = fitted - fit.y.mean() * fit.design.has_intercept
    columns = np.column_stack([own, *((centred / (np.abs(centred).max() or 1)) ** each for each in powers)])
    left = len(columns) - columns.shape[1]
    if not powers or left < 1 or len(independent_columns(columns)) < columns.shape[1]:
        raise DataError("resettest needs more distinct fitted values, or more rows, for these powers.")
    added, residuals = np.linalg.qr(columns).Q[:, own.shape[1] :], fit.y - fitted
    explained = residuals @ added
    rest = np.square(residuals - added @ explained).sum()
    return ResetTest(
        statistic=float(explained @ explained / len(powers) / (rest / left)), df=(len(powers), left)
    )


def _require_plain_lm(fit: Fit, caller: str) -> None:
    require_fit(fit, caller)
    if fit.kind.name != "lm" or fit.design.weights is not None or fit.design.offset is not None:
        raise DataError(f"{caller} takes a fit by lm without weights or an offset.")


def _columns(fit: Fit, formula: str | None) -> np.ndarray:
    """Of the fit, or of a formula on its rows, without those that are aliased."""
    about = fit
    if formula is not None:
        about = on_rows_of(fit, fit.design.rows if fit.design.n_dropped else None, formula)
        if about.nobs != fit.nobs:
            raise DataError(f"{formula} has missing values in rows that the fit uses. Drop those rows first.")
    return about.design.matrix[:, np.isfinite(about.estimates)]


def _score(fit: Fit, columns: np.ndarray, studentize: bool) -> tuple[float, int]:
    if columns.shape[1] < 2:
        raise DataError("The test needs an intercept and a predictor for the variance.")
    squares = np.square(fit.y - fit.solution.mean(fit.design))
    excess = squares - squares.mean()
    if not excess.any():
        raise DataError("The test needs residuals that differ in size.")
    explained = np.square(excess @ np.linalg.qr(columns).Q).sum()
    scale = np.square(excess).mean() if studentize else 2 * squares.mean() ** 2
    return float(explained / scale), columns.shape[1] - 1
