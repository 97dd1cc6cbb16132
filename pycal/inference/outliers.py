"""car's ``outlierTest``."""

import math
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import number, public, whole_number
from pycal.errors import DataError
from pycal.numerics.tails import two_sided_p
from pycal.protocol.fit import require_fit


@public
def outlier_test(fit: Any, cutoff: float = 0.05, n_max: int = 10) -> pd.DataFrame:
    """car's ``outlierTest``: the rows whose studentized residual has a Bonferroni p-value within ``cutoff``.

    If there is none, it gives the most extreme row. A Bonferroni p-value above 1 is NaN, as R prints it.

    >>> import pycal
    >>> pycal.outlier_test(pycal.lm("dist ~ speed", pycal.datasets.load("cars"))).round(4).iloc[0].tolist()
    [3.185, 0.0026, 0.1285]
    """
    require_fit(fit, "outlier_test")
    if not hasattr(fit, "rstudent"):
        raise DataError(f"outlier_test takes a fit by lm, glm or glm_nb, not by {fit.kind.name}.")
    residuals = fit.rstudent().dropna()
    if fit.df_residual < 2 or residuals.empty:
        raise DataError("outlier_test needs two or more residual degrees of freedom.")
    p = two_sided_p(residuals.to_numpy(), math.inf if fit.kind.name == "glm" else fit.df_residual - 1)
    adjusted, order = len(p) * p, np.argsort(-residuals.abs().to_numpy(), kind="stable")
    count = np.count_nonzero(adjusted <= number(cutoff, "cutoff", above=0))
    columns = {"unadjusted p-value": p, "Bonferroni p": np.where(adjusted > 1, np.nan, adjusted)}
    shown = order[: max(1, min(int(count), whole_number(n_max, "n_max", least=1)))]
    return residuals.to_frame("rstudent").assign(**columns).iloc[shown]
