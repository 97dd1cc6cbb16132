"""car's ``outlierTest``."""

import math
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import number, public, whole_number
from pycal.errors import DataError
from pycal.numerics.tails import two_sided_p
from pycal.protocol.fit import require_fit
from pycal.protocol.results import labels

_COLUMNS = ("rstudent", "unadjusted p-value", "Bonferroni p")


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
    residuals = fit.rstudent()
    values = residuals.to_numpy()
    known = np.flatnonzero(~np.isnan(values))
    if fit.df_residual < 2 or not known.size:
        raise DataError("outlier_test needs two or more residual degrees of freedom.")
    worst = known[np.argsort(-np.abs(values[known]), kind="stable")[: whole_number(n_max, "n_max", least=1)]]
    p = two_sided_p(values[worst], math.inf if fit.kind.name == "glm" else fit.df_residual - 1)
    adjusted = len(known) * p
    count = max(1, np.count_nonzero(adjusted <= number(cutoff, "cutoff", above=0)))
    found = np.column_stack([values[worst], p, np.where(adjusted > 1, np.nan, adjusted)])[:count]
    return pd.DataFrame(found, residuals.index[worst[:count]], labels(_COLUMNS))
