"""rms's ``robcov`` and ``bootcov``: the same fit, with a covariance that trusts the model less."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pycal.checks import choice, flag, public, read_only, warn, whole_number
from pycal.errors import DataError, FitError
from pycal.formula.rows import members_of
from pycal.models.rms.base import Clusters, RmsFit
from pycal.models.rms.newton import Ending
from pycal.models.rms.problem import LrmProblem
from pycal.models.rms.ridge import OlsProblem
from pycal.models.rms.sparse import OrmProblem
from pycal.parallel.chunks import block_sizes, map_chunks
from pycal.parallel.memory import require_memory
from pycal.protocol.fit import require_fit
from pycal.protocol.problem import Problem
from pycal.random.rng import Rng, as_rng
from pycal.random.sampling import times_drawn

Kind = TypeVar("Kind", bound=RmsFit)

_CELLS_PER_BATCH = 2**17
_SEEDS = 10_000


def require_rms(fit: Any, caller: str, advice: str = "") -> None:
    """Refuse the kinds of fit that are not rms's own."""
    require_fit(fit, caller)
    if not isinstance(fit, RmsFit):
        raise DataError(
            f"{caller} is not available for a {fit.kind.name} fit. It takes lrm, ols and orm.{advice}"
        )


@public
def robcov(fit: Kind, cluster: Any = None, method: str = "huber") -> Kind:
    """rms's ``robcov``: the fit with Huber and White's covariance, which its tests and limits then use.

    ``cluster`` is a column's name or a value for each row. ``method="efron"`` divides each residual of an
    ``ols`` fit by one minus its hat value. Unlike rms's, the scores include the weights and the offset.

    >>> import pycal
    >>> fit = pycal.robcov(pycal.lrm("y ~ x", pycal.datasets.load("challenger")))
    >>> fit.std_errors.round(4).tolist()
    [5.919, 0.0907]
    """
    require_rms(fit, "robcov", " For other kinds, use vcov_hc or vcov_cl.")
    solution = fit.solution
    scores, bread = solution.scores(), solution.bread()
    if choice(method, "method", ("huber", "efron")) == "efron":
        if fit.error_variance is None or fit.penalty is not None:
            raise DataError("method='efron' needs an ols fit without a penalty.")
        if (hat := solution.leverages()).max() == 1:
            raise DataError("method='efron' is undefined, because the model fits some row exactly.")
        scores = scores / (1 - hat)[:, None]
    if fit.error_variance is not None and fit.penalty is not None:
        # rms divides the covariance by the plain mean square, which a penalised fit's variance is not.
        bread = bread * (fit.error_variance * fit.df_residual / fit.deviance)
    codes, clusters = _clusters(fit, cluster)
    if clusters:
        scores = np.transpose([np.bincount(codes, column) for column in scores.T])
    influence = scores @ bread
    return _restated(fit, influence.T @ influence, clusters, None)


@public
def bootcov(
    fit: Kind,
    cluster: Any = None,
    B: int = 200,
    *,
    group: Any = None,
    coef_reps: bool = True,
    seed: int | Rng | None = None,
    executor: Executor | None = None,
) -> Kind:
    """rms's ``bootcov``: the fit, with its estimates' covariance in ``B`` resamples of rows or clusters.

    Each level of ``group`` keeps its size. With ``coef_reps``, effects, grids and contrasts take
    percentile limits. A number as ``seed`` is R's argument ``seed``. From ``Rng(s)`` that seed is drawn, as
    in R after ``set.seed(s)``, and the generator goes on in the new stream. Unlike rms's,
    the refits keep the weights and the offset.
    """
    require_rms(fit, "bootcov")
    count, size = whole_number(B, "B", least=2), len(fit.estimates)
    require_memory(
        24 * size * (count + size), f"The estimates of {count:,} resamples, with their covariance,"
    )
    codes, clusters = _clusters(fit, cluster)
    strata = np.zeros(len(codes), np.intp) if group is None else fit.design.used_rows.groups(group, "group")
    if isinstance(seed, Rng):
        seed.state = Rng(int(seed.indices(_SEEDS, 1)[0]) + 1).state
    rng = as_rng(seed)
    problem = fit.solution.problem
    is_batched = isinstance(problem, OlsProblem) or (isinstance(problem, LrmProblem) and problem.levels == 2)
    sizes = block_sizes(count, max(1, _CELLS_PER_BATCH // len(codes)) if is_batched else 1)
    work = partial(_refit, problem, _numbers(fit))
    batches = map_chunks(
        work, _draws(rng, codes, strata, sizes), total=len(sizes), label="bootcov", executor=executor
    )
    replicates = np.vstack(list(batches))
    if len(replicates) < 2:
        raise FitError(f"The model could be fitted to only {len(replicates)} of the {count} resamples.")
    if len(replicates) < count:
        warn(f"The fit failed in {count - len(replicates)} of the {count} resamples, which were left out.")
    kept = read_only(replicates) if flag(coef_reps, "coef_reps") else None
    return _restated(fit, np.cov(replicates, rowvar=False), clusters, kept)


def _restated(fit: Kind, covariance: np.ndarray, clusters: Clusters | None, replicates: Any) -> Kind:
    solution = replace(fit.solution, stated_covariance=covariance)
    return replace(fit, solution=solution, clusters=clusters, replicates=replicates)


def _clusters(fit: RmsFit, cluster: Any) -> tuple[np.ndarray, Clusters | None]:
    """Each row's cluster, numbered in order of appearance."""
    if cluster is None:
        return np.arange(len(fit.y)), None
    codes, distinct = pd.factorize(fit.design.used_rows.groups(cluster, "cluster"))
    if len(distinct) < 2:
        raise DataError("cluster has only one value, and a clustered covariance needs two or more.")
    name = cluster if isinstance(cluster, str) else getattr(cluster, "name", None) or "cluster"
    return codes, Clusters(str(name), len(distinct))


def _draws(rng: Rng, clusters: np.ndarray, strata: np.ndarray, sizes: list[int]) -> Iterator[np.ndarray]:
    """How often each resample holds each row. The strata draw their own clusters in turn."""
    members = members_of(strata)
    units = [pd.factorize(clusters[rows]) for rows in members]
    for size in sizes:
        if len(members) == 1 and len(units[0][1]) == (n := len(strata)):
            yield times_drawn(rng.indices(n, size * n, replace=True).reshape(size, n), n)
            continue
        counts = np.empty((size, len(strata)))
        for resample in counts:
            for rows, (own, distinct) in zip(members, units, strict=True):
                resample[rows] = np.bincount(rng.indices(len(distinct), replace=True), None, len(distinct))[
                    own
                ]
        yield counts


def _numbers(fit: Any) -> np.ndarray | None:
    """The values of a numeric response of ``orm``, between which a missed intercept is interpolated."""
    return fit.level_values() if fit.kind.name == "orm" and fit.design.response.kind == "numeric" else None


def _refit(problem: Problem, values: np.ndarray | None, counts: np.ndarray) -> np.ndarray:
    """The estimates in those of the resamples that can be fitted."""
    if isinstance(problem, LrmProblem):
        weights = counts if problem.weights is None else counts * problem.weights
        batch = replace(problem.batch, weights=weights, counted=True)
        if problem.levels > 2 and not batch.totals.all():
            raise _missed_level()
        solved = batch.solve(control=problem.control)
        return solved.estimates[solved.endings == Ending.CONVERGED]
    if isinstance(problem, OlsProblem):
        estimates = problem.solve_counted(counts, problem.y[None])
        return estimates[~np.isnan(estimates).any(axis=1)]
    assert isinstance(problem, OrmProblem)
    resample = problem.on_rows(np.repeat(np.arange(counts.shape[1]), counts[0].astype(np.intp)))
    if (has_gaps := resample.levels > 2 and not resample.totals.all()) and values is None:
        raise _missed_level()
    with suppress(FitError):
        estimates = _interpolated(resample, values) if has_gaps else resample.solve().estimates  # type: ignore[arg-type]
        if not np.isnan(estimates).any():
            return estimates[None]
    return np.empty((0, problem.matrix.shape[1] + problem.levels - 2))


def _interpolated(problem: OrmProblem, values: np.ndarray) -> np.ndarray:
    """The intercepts of the levels that a resample misses lie on the lines through their neighbours."""
    smaller, present = problem.on_present_levels()
    if len(known := values[present][1:]) < 2:
        raise FitError("The resample has too few levels.")
    intercepts, slopes = np.split(smaller.solve().estimates, [len(known)])
    left = np.clip(np.searchsorted(known, values[1:], side="right") - 1, 0, len(known) - 2)
    rates = np.diff(intercepts) / np.diff(known)
    return np.append(intercepts[left] + rates[left] * (values[1:] - known[left]), slopes)


def _missed_level() -> FitError:
    return FitError(
        "A resample missed a level of the response. Pass the response as group, so that every resample keeps "
        "each level's count, or merge the rare levels."
    )
