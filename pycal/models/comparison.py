"""``anova`` and ``drop1``, which each kind of fit answers in its own way."""

from typing import Any, Protocol, runtime_checkable

import pandas as pd

from pycal.errors import DataError
from pycal.protocol.fit import Fit


@runtime_checkable
class Comparable(Protocol):
    """A fit with an analysis table: a model, or a smoother such as loess."""

    @property
    def anova(self) -> Any: ...


def anova(fit: Comparable, *others: Comparable, **options: Any) -> pd.DataFrame:
    """R's ``anova``: the terms of one fit in turn, or several nested fits against each other.

    The options are R's for that kind of model, such as ``test="F"``.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> list(pycal.anova(fit).columns)
    ['Df', 'Deviance', 'Resid. Df', 'Resid. Dev', 'Pr(>Chi)']
    """
    if not isinstance(fit, Comparable):
        raise DataError(f"anova takes models fitted by pycal, not {type(fit).__name__}.")
    for other in others:
        if type(other) is not type(fit):
            kinds = f"{type(fit).__name__} and {type(other).__name__}"
            raise DataError(f"anova compares models of one kind, but got {kinds}.")
    return fit.anova(*others, **options)


def drop1(fit: Fit, scope: Any = None, **options: Any) -> pd.DataFrame:
    """R's ``drop1``: the fit without each term of ``scope`` in turn; by default, each that no other contains.

    The options are R's for that kind of model, such as ``test="Chisq"``.
    """
    if not isinstance(fit, Fit):
        raise DataError(f"drop1 takes regression models fitted by pycal, not {type(fit).__name__}.")
    return fit.drop1(scope, **options)
