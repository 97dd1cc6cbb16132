"""The maximum of a cumulative-link likelihood, by Newton's method on well-conditioned columns."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from pycal.errors import FitError
from pycal.numerics.cumulative_link import CumulativeLikelihood, Derivatives
from pycal.numerics.latent import DISTRIBUTIONS, Distribution
from pycal.numerics.least_squares import independent_columns

Ending = Literal["converged", "unbounded", "step limit"]

_ALIAS_TOLERANCE = 1e-11  # polr finds its aliased columns with glm.fit.
_WELL_CONDITIONED = 1e-4  # The smallest eigenvalue of the columns' correlations that needs no QR.
# Newton decrements per unit of weight. The first leaves a step of 1e-10, which is still taken.
_CONVERGED = 1e-20
_FLAT = 1e-12
_ROUNDING = 1e-14
_ROUGH, _ROUGH_STEPS = 1e-2, 10  # for fits that only supply start values
_LOGISTIC = DISTRIBUTIONS["logistic"]


@dataclass(frozen=True)
class Maximum:
    """The slopes of the ``kept`` columns, then the cut points, with their covariance."""

    kept: np.ndarray
    parameters: np.ndarray
    covariance: np.ndarray
    log_lik: float
    iterations: int
    ending: Ending


class _Climb(NamedTuple):
    parameters: np.ndarray
    point: Derivatives
    iterations: int
    ending: Ending


def fit_cumulative(
    x: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray | None,
    offset: np.ndarray | None,
    distribution: Distribution,
    *,
    starts: Sequence[np.ndarray] = (),
    maxit: int = 100,
) -> Maximum:
    """Fit P(Y <= j) = F(cut[j] - x b - offset). Every level from 0 to the last must have some weight.

    Each start holds a slope for each column of ``x`` and the cut points; one without likelihood is not used.
    """
    likelihood, kept, restore = _conditioned(CumulativeLikelihood.of(x, codes, weights, offset, distribution))
    climbs = []
    for start in starts:
        given = np.linalg.solve(restore, np.concatenate([start[kept], start[x.shape[1] :]]))
        climbs.append(_climb(likelihood, given, maxit))
    if not (any(climbs) and distribution.log_concave):
        climbs += [_climb(likelihood, each, maxit) for each in _starts(likelihood)]
    climb = max(filter(None, climbs), key=lambda each: each.point.log_lik, default=None)
    if climb is None:
        raise FitError("The offset leaves some rows no probability. Check its scale, or give start values.")
    root = restore @ _inverse_root(climb.point.information)
    return Maximum(
        kept, restore @ climb.parameters, root @ root.T, climb.point.log_lik, climb.iterations, climb.ending
    )


def _conditioned(likelihood: CumulativeLikelihood) -> tuple[CumulativeLikelihood, np.ndarray, np.ndarray]:
    """Centre the columns in place, and make them orthogonal if they are nearly collinear.

    Also gives the columns that are not aliased, and the matrix that takes parameters back to those columns.
    """
    columns = likelihood.columns
    centre = columns.mean(axis=1)
    columns -= centre[:, None]
    kept, basis = np.arange(len(columns)), np.eye(len(columns))
    if len(columns) and not _well_conditioned(columns, centre):
        ones = np.ones(columns.shape[1])
        independent = independent_columns(np.vstack([ones, columns + centre[:, None]]).T, _ALIAS_TOLERANCE)
        kept = independent[1:] - 1
        orthogonal, triangle = np.linalg.qr(columns[kept].T)
        likelihood = replace(likelihood, columns=np.ascontiguousarray(orthogonal.T))
        basis = np.linalg.inv(triangle)
    restore = np.eye(len(kept) + likelihood.codes[-1])
    restore[: len(kept), : len(kept)] = basis
    restore[len(kept) :, : len(kept)] = centre[kept] @ basis
    return likelihood, kept, restore


def _well_conditioned(centred: np.ndarray, centre: np.ndarray) -> bool:
    products = centred @ centred.T / centred.shape[1]
    spread = np.sqrt(products.diagonal())
    if not np.all(spread > 1e-7 * np.abs(centre)):
        return False
    return bool(np.linalg.eigvalsh(products / spread / spread[:, None])[0] > _WELL_CONDITIONED)


def _starts(likelihood: CumulativeLikelihood) -> Iterator[np.ndarray]:
    """Where to climb from. Cauchit can have several maxima, so the slopes of simpler fits are tried too."""
    marginal, p = _marginal_start(likelihood), len(likelihood.columns)
    yield marginal
    if likelihood.distribution.log_concave or not p:
        return
    middle_split = (likelihood.codes >= (likelihood.codes[-1] + 1) // 2).astype(np.intp)
    for simpler in (replace(likelihood, codes=middle_split), replace(likelihood, distribution=_LOGISTIC)):
        climb = _climb(simpler, _marginal_start(simpler), _ROUGH_STEPS, _ROUGH)
        if climb is not None and climb.ending == "converged":
            yield np.concatenate([climb.parameters[:p], marginal[p:]])


def _marginal_start(likelihood: CumulativeLikelihood) -> np.ndarray:
    """Cut points at the marginal shares, and slopes that cancel as much of the offset as they can."""
    totals = np.bincount(likelihood.codes, likelihood.weights)
    cuts = likelihood.distribution.quantile(np.cumsum(totals)[:-1] / totals.sum())
    if likelihood.offset is None:
        return np.concatenate([np.zeros(len(likelihood.columns)), cuts])
    columns, offset = likelihood.columns, likelihood.offset
    slopes = np.linalg.solve(columns @ columns.T, columns @ (offset.mean() - offset))
    left = offset + slopes @ columns
    # An extreme-value distribution has one tail so thin that every row must start clear of it.
    starts = [np.concatenate([slopes, cuts + level]) for level in (left.mean(), left.min(), left.max())]
    return max(starts, key=lambda start: likelihood.derivatives(start).log_lik)


def _climb(
    likelihood: CumulativeLikelihood, parameters: np.ndarray, maxit: int, tolerance: float = _CONVERGED
) -> _Climb | None:
    """Newton steps, halved until the likelihood does not fall. None if the start has no likelihood."""
    point = likelihood.derivatives(parameters)
    if point.log_lik == -math.inf:
        return None
    weight = len(likelihood.codes) if likelihood.weights is None else likelihood.weights.sum()
    previous = math.inf
    for iteration in range(1, maxit + 1):
        root = _inverse_root(point.information)
        step = root @ (point.gradient @ root)
        decrement = step @ point.gradient / weight
        if decrement <= tolerance:
            return _Climb(parameters + step, point, iteration, "converged")
        # Near a maximum the decrement squares at each step. Towards an infinite one it only shrinks.
        if previous < _FLAT and decrement > previous / 100:
            return _Climb(parameters, point, iteration, "unbounded")
        previous = decrement
        lowest = point.log_lik - _ROUNDING * (weight - point.log_lik)
        while (trial := likelihood.derivatives(parameters + step)).log_lik < lowest:
            step /= 2
        parameters, point = parameters + step, trial
    return _Climb(parameters, point, maxit, "step limit")


def _inverse_root(information: np.ndarray) -> np.ndarray:
    """A square root of the inverse, with any negative curvature (cauchit has some) turned positive."""
    if not np.isfinite(information).all():
        raise FitError("The information matrix overflows. Rescale the predictors, weights and offset.")
    with suppress(np.linalg.LinAlgError):
        return np.linalg.inv(np.linalg.cholesky(information).T)
    scale = 1 / np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-300))
    values, vectors = np.linalg.eigh(information * scale * scale[:, None])
    return scale[:, None] * vectors / np.sqrt(np.maximum(np.abs(values), 1e-15))
