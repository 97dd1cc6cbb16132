"""R's ``AIC`` and ``BIC`` of several fits."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from pycal.checks import number, warn
from pycal.errors import DataError
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.results import labels


def aic(*fits: Fit, k: float = 2, **named: Fit) -> pd.DataFrame:
    """R's ``AIC(a, b)``. Fits given by keyword, as in ``aic(small=a, full=b)``, label their rows.

    >>> import pycal
    >>> cars = pycal.datasets.load("cars")
    >>> line, flat = pycal.lm("dist ~ speed", cars), pycal.lm("dist ~ 1", cars)
    >>> pycal.aic(line=line, flat=flat)["AIC"].round().tolist()
    [419.0, 470.0]
    """
    return _criteria("AIC", fits, named, lambda fit: -2 * fit.log_lik + number(k, "k") * fit.n_parameters)


def bic(*fits: Fit, **named: Fit) -> pd.DataFrame:
    """R's ``BIC(a, b)``, labelled as by :func:`aic`."""
    return _criteria("BIC", fits, named, lambda fit: fit.bic)


def _criteria(
    name: str, fits: Sequence[Fit], named: Mapping[str, Fit], of: Callable[[Fit], float]
) -> pd.DataFrame:
    every = [*fits, *named.values()]
    if not every or (fits and named):
        raise DataError(f"{name.lower()} takes fits, either all by position or all by keyword.")
    for fit in every:
        require_fit(fit, name.lower())
    if len({fit.nobs for fit in every}) > 1:
        warn("models are not all fitted to the same number of observations")
    rows = np.array([[fit.n_parameters, of(fit)] for fit in every], dtype=float)
    return pd.DataFrame(rows, labels(named) if named else None, labels(("df", name)))
