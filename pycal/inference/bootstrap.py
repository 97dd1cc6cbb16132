"""A covariance from refits to resampled rows or clusters, for any kind of model."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import public, warn, whole_number
from pycal.errors import DataError, FitError
from pycal.parallel.chunks import map_chunks
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.problem import Problem
from pycal.protocol.random_effects import RandomEffects
from pycal.protocol.results import table
from pycal.random.rng import Rng, as_rng


@public
def vcov_bs(
    fit: Fit,
    cluster: Any = None,
    R: int = 250,
    *,
    seed: int | Rng | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """sandwich's ``vcovBS`` of type "xy": the covariance of ``R`` refits to clusters drawn with replacement.

    ``cluster`` is a column's name or a value for each row; by default each row is its own. The draws are R's
    after ``set.seed(seed)``, and the refits run on threads or on ``executor``.
    """
    require_fit(fit, "vcov_bs")
    problem, rounds, rng = fit.solution.problem, whole_number(R, "R", least=2), as_rng(seed)
    if isinstance(fit.solution, RandomEffects):
        raise DataError("vcov_bs takes no mixed model. Use the fit's own bootstrap.")
    codes = np.arange(len(problem.y)) if cluster is None else fit.design.used_rows.groups(cluster, "cluster")
    order, sizes = np.argsort(codes, kind="stable"), np.unique(codes, return_counts=True)[1]
    if len(sizes) < 2:
        raise DataError("cluster has only one value, and a clustered covariance needs two or more.")
    ends = np.cumsum(sizes)

    def rows_of(drawn: np.ndarray) -> np.ndarray:
        shifts = np.repeat(ends[drawn] - np.cumsum(sizes[drawn]), sizes[drawn])
        return order[np.arange(len(shifts)) + shifts]

    kept = np.flatnonzero(np.isfinite(fit.estimates))
    samples = (rows_of(rng.indices(len(sizes), replace=True)) for _ in range(rounds))
    work = partial(_estimates, problem, kept)
    draws = np.array(list(map_chunks(work, samples, total=rounds, label="bootstrap", executor=executor)))
    if lost := int(np.isnan(draws).any(axis=1).sum()):
        warn(f"{lost} of the {rounds} resamples gave no estimate of some coefficient.")
    names = [fit.parameter_names[position] for position in kept.tolist()]
    return table(pd.DataFrame(draws).cov().to_numpy(), names, names)


def _estimates(problem: Problem, kept: np.ndarray, rows: np.ndarray) -> np.ndarray:
    try:
        return problem.on_rows(rows).solve().estimates[kept]
    except FitError:
        return np.full(len(kept), np.nan)
