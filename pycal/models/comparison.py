"""``anova`` and ``drop1``, which each kind of fit answers in its own way."""

from typing import Any

import pandas as pd

from pycal.errors import DataError
from pycal.models.fit import Fit


def anova(fit: Fit, *others: Fit, **options: Any) -> pd.DataFrame:
    """R's ``anova``: the terms of one fit in turn, or several nested fits against each other.

    The options are R's for that kind of model, such as ``test="F"``.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> list(pycal.anova(fit).columns)
    ['Df', 'Deviance', 'Resid. Df', 'Resid. Dev', 'Pr(>Chi)']
    """
    _require_fits("anova", fit, *others)
    for other in others:
        if type(other) is not type(fit):
            kinds = f"{type(fit).__name__} and {type(other).__name__}"
            raise DataError(f"anova compares models of one kind, but got {kinds}.")
    return fit.anova(*others, **options)


def drop1(fit: Fit, scope: Any = None, **options: Any) -> pd.DataFrame:
    """R's ``drop1``: the fit without each term of ``scope`` in turn; by default, each that no other contains.

    The options are R's for that kind of model, such as ``test="Chisq"``.
    """
    _require_fits("drop1", fit)
    return fit.drop1(scope, **options)


def _require_fits(function: str, *fits: object) -> None:
    for fit in fits:
        if not isinstance(fit, Fit):
            raise DataError(f"{function} takes models fitted by pycal, not {type(fit).__name__}.")
