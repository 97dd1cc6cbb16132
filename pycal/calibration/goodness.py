"""Global tests of fit for predicted probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source
from pycal.adapters.trials import binary_trials
from pycal.checks import choice, public, warn, whole_number
from pycal.errors import DataError
from pycal.formula.quantiles import quantile
from pycal.inference.chi_squared import ChiSquaredTest
from pycal.numerics.tails import two_sided_p
from pycal.protocol.results import labels
from pycal.text import Printable, format_vector

_GOF_LABELS = ("Sum of squared errors", "Expected value|H0", "SD", "Z", "P")


def group_codes(p: np.ndarray, g: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, and the quantiles of ``p`` that bound the groups. Each includes its upper end."""
    ends = np.unique(quantile(p, np.minimum(np.arange(g + 1) * (1 / g), 1)))
    return np.searchsorted(ends[1:-1], p), ends


def risk_groups(y: np.ndarray, p: np.ndarray, g: int) -> pd.DataFrame:
    """The groups that have any rows."""
    codes, ends = group_codes(p, g)
    sizes = np.bincount(codes)
    used = np.flatnonzero(sizes)
    columns = {"from": ends, "to": np.r_[ends[1:], ends[-1]], "n": sizes}
    columns |= {"observed": np.bincount(codes, y), "expected": np.bincount(codes, p)}
    return pd.DataFrame({name: values[used] for name, values in columns.items()}, range(1, len(used) + 1))


@public
def hosmer_lemeshow(
    model: Any, *data: Any, g: int = 10, devel: str | None = None, weights: Any = None, event: object = None
) -> ChiSquaredTest:
    """The Hosmer-Lemeshow test in ``g`` groups cut at quantiles, as ResourceSelection's ``hoslem.test``.

    Takes what :func:`performance` takes. Groups without rows do not count. The test has 2 degrees of freedom
    fewer than groups, unless ``devel`` is "external", which is the default for ``(fit, new_data)`` alone.

    >>> import pycal
    >>> fit = pycal.glm("type ~ glu + bmi", pycal.datasets.load("pima_te"), family="binomial")
    >>> pycal.hosmer_lemeshow(fit).df
    8
    """
    source = as_source(model, *data, event=event)
    y, p, _ = binary_trials(source, "hosmer_lemeshow", weights)
    usual = "internal" if source.origin is None else "external"
    lost = 2 * (choice(usual if devel is None else devel, "devel", ("internal", "external")) == "internal")
    if (g := whole_number(g, "g", least=lost + 1)) > len(y):
        raise DataError(f"g = {g} is more groups than the {len(y)} observations.")
    groups = risk_groups(y, p, g)
    if len(groups) <= lost:
        raise DataError(f"The predictions fall into only {len(groups)} groups, and the test needs 3.")
    if len(groups) < g:
        warn(f"Tied predictions leave {len(groups)} of the {g} groups, and fewer degrees of freedom.")
    n, observed, expected = groups[["n", "observed", "expected"]].to_numpy().T
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = (observed - expected) ** 2 * n / (expected * (n - expected))
    return ChiSquaredTest(
        method="Hosmer and Lemeshow goodness of fit (GOF) test",
        statistic=float(parts[observed != expected].sum()),
        df=len(groups) - lost,
        table=groups,
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GofTest(Printable):
    """``stats`` has rms's five numbers, of which ``statistic`` is Z."""

    stats: pd.Series

    @property
    def statistic(self) -> float:
        return float(self.stats["Z"])

    @property
    def p_value(self) -> float:
        return float(self.stats["P"])

    def __str__(self) -> str:
        return format_vector(self.stats)


@public
def gof_test(model: Any, *data: Any, weights: Any = None, event: object = None) -> GofTest:
    """rms's ``residuals(fit, "gof")``: le Cessie and van Houwelingen's test of the sum of squared errors.

    For a logistic regression it allows for the fitted coefficients. Plain predictions and new data are taken
    as external, which makes it Spiegelhalter's test. Weights are frequencies, where rms leaves them out.

    >>> import pycal
    >>> pycal.gof_test(pycal.lrm("y ~ x", pycal.datasets.load("challenger"))).stats.index[0]
    'Sum of squared errors'
    """
    source = as_source(model, *data, event=event)
    source.require_no_groups("gof_test")
    y, p, rows = binary_trials(source, "gof_test", weights)
    root = np.sqrt(p * (1 - p))
    tilt = unexplained = (1 - 2 * p) * root
    if source.library is not None:
        if source.names is None or source.family.link.name != "logit":
            raise DataError(
                "gof_test allows only for the fitting of a binary logistic regression. For another model, "
                "pass (outcomes, predictions) of rows that it has not seen."
            )
        columns = source.solution.problem.matrix[rows] * root[:, None]
        columns /= np.maximum(np.linalg.norm(columns, axis=0), np.finfo(float).tiny)
        unexplained = tilt - columns @ np.linalg.lstsq(columns, tilt, rcond=1e-10)[0]
    if (spread := np.linalg.norm(unexplained)) <= 1e-9 * np.linalg.norm(tilt):
        raise DataError("gof_test has nothing to test: the model is saturated, or its errors cannot vary.")
    errors, expected = np.sum((y - p) ** 2), root @ root
    z = (errors - expected) / spread
    return GofTest(stats=pd.Series([errors, expected, spread, z, *two_sided_p(z[None])], labels(_GOF_LABELS)))
