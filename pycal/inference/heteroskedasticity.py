"""Whether a linear model's errors have one variance."""

from dataclasses import dataclass

import numpy as np

from pycal.checks import flag, public
from pycal.errors import DataError
from pycal.inference.update import on_rows_of
from pycal.numerics.tails import chi_squared_p
from pycal.protocol.fit import Fit, require_fit
from pycal.text import Printable, format_number, format_p_value


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BreuschPaganTest(Printable):
    """What :func:`bptest` returns."""

    method: str
    statistic: float
    df: int
    p_value: float

    def __str__(self) -> str:
        p_value = format_p_value(self.p_value, digits=4)
        return (
            f"\t{self.method}\n\nBP = {format_number(self.statistic, 5)}, df = {self.df}, "
            f"p-value {'= ' * (not p_value.startswith('<'))}{p_value}"
        )


@public
def bptest(fit: Fit, varformula: str | None = None, studentize: bool = True) -> BreuschPaganTest:
    """lmtest's ``bptest``: whether the squared residuals depend on the predictors, or on ``varformula``.

    It takes a fit by ``lm`` without weights or an offset.

    >>> import pycal
    >>> round(pycal.bptest(pycal.lm("dist ~ speed", pycal.datasets.load("cars"))).statistic, 4)
    3.2149
    """
    require_fit(fit, "bptest")
    design = fit.design
    if fit.kind.name != "lm" or design.weights is not None or design.offset is not None:
        raise DataError("bptest takes a fit by lm without weights or an offset.")
    about = fit
    if varformula is not None:
        about = on_rows_of(fit, design.rows if design.n_dropped else None, varformula)
        if about.nobs != fit.nobs:
            raise DataError("varformula has missing values in rows that the fit uses. Drop those rows first.")
    # The other columns are aliased, and add nothing.
    columns = about.design.matrix[:, np.isfinite(about.estimates)]
    if columns.shape[1] < 2:
        raise DataError("bptest needs an intercept and a predictor for the variance.")
    squares = np.square(fit.y - fit.solution.mean(design))
    excess = squares - squares.mean()
    if not excess.any():
        raise DataError("bptest needs residuals that differ in size.")
    explained = np.square(excess @ np.linalg.qr(columns).Q).sum()
    studentize = flag(studentize, "studentize")
    statistic = float(explained / (np.square(excess).mean() if studentize else 2 * squares.mean() ** 2))
    df = columns.shape[1] - 1
    return BreuschPaganTest(
        method="studentized " * studentize + "Breusch-Pagan test",
        statistic=statistic,
        df=df,
        p_value=float(chi_squared_p(statistic, df)),
    )
