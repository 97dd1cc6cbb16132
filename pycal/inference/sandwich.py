"""Robust covariances, as R's sandwich package gives them, from any kind's scores and bread.

A row of weight zero is no observation: it counts in no sample size and in no cluster.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import choice, flag, public, warn
from pycal.errors import DataError
from pycal.formula.terms import formula_terms
from pycal.formula.values import Matrix, to_factor
from pycal.parallel.threads import serial_blas
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.problem import Solution
from pycal.protocol.results import table

_HC_TYPES = ("HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5")
_NEARLY_ONE = 1 - math.sqrt(np.finfo(float).eps)


class _Sandwich:
    """The scores of the rows with weight, in coordinates in which the bread is the identity.

    That keeps the digits which a product of three nearly singular matrices would lose.
    """

    def __init__(self, fit: Fit, caller: str) -> None:
        require_fit(fit, caller)
        self.fit, self.solution = fit, fit.solution
        self.kept = np.flatnonzero(np.isfinite(fit.estimates))
        weights = fit.solution.problem.weights
        self.rows = slice(None) if weights is None or weights.all() else weights > 0
        root = fit.solution.bread_root
        self.root = _root(fit.solution, self.kept) if root is None else root[self.kept]
        self.scores = self.rotated(fit.solution.scores())
        self.n, self.size = self.scores.shape

    def rotated(self, by_row: np.ndarray) -> np.ndarray:
        """A matrix with a column for each parameter, in those coordinates."""
        chosen = by_row if len(self.kept) == by_row.shape[1] else by_row[:, self.kept]
        return (self.root.T @ chosen[self.rows].T).T

    def covariance(self, meat: np.ndarray) -> pd.DataFrame:
        """The labelled result, without the aliased parameters."""
        names, product = (
            [self.fit.parameter_names[position] for position in self.kept.tolist()],
            self.root @ meat @ self.root.T,
        )
        return table((product + product.T) / 2, names, names)

    def leverages(self, kind: str) -> np.ndarray:
        """The hat values, which ``kind`` needs."""
        try:
            hat = self.solution.leverages()[self.rows]
        except DataError:
            name = self.fit.kind.name
            raise DataError(
                f"{kind} needs hat values, which a {name} fit does not give. Use type='HC0'."
            ) from None
        if (hat > _NEARLY_ONE).any():
            row = self.fit.design.index[self.rows][hat.argmax()]
            raise DataError(
                f"{kind} is undefined, because the model fits the row labelled {row} exactly whatever its "
                "response. Merge or drop its level, or use type='HC1'."
            )
        return hat


def _root(solution: Solution, kept: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.cholesky(solution.bread()[np.ix_(kept, kept)])
    except np.linalg.LinAlgError:
        raise DataError("The fit's information is singular, so it has no robust covariance.") from None


@public
@serial_blas()
def vcov_hc(fit: Fit, type: str = "HC3") -> pd.DataFrame:
    """sandwich's ``vcovHC``: a covariance that allows each row its own variance.

    ``type`` is "HC0" to "HC5", "HC4m" or "const". "HC0" is R's ``sandwich(fit)``. It and "HC1" serve every
    kind of model, and the others need the hat values of ``lm`` or ``glm``.

    >>> import pycal
    >>> fit = pycal.lm("dist ~ speed", pycal.datasets.load("cars"))
    >>> round(float(pycal.vcov_hc(fit).loc["speed", "speed"]), 5)
    0.18279
    """
    kind, parts = choice(type, "type", _HC_TYPES), _Sandwich(fit, "vcov_hc")
    n, scores = parts.n, parts.scores
    inflation = n / (n - parts.size) if n > parts.size else math.nan
    if kind == "const":
        weights, residuals = fit.solution.working()
        pulls, x = (weights * residuals)[parts.rows], parts.rotated(fit.design.matrix)
        return parts.covariance(x.T @ x * (inflation * (pulls @ pulls) / n))
    if kind in ("HC", "HC0", "HC1"):
        return parts.covariance(scores.T @ scores * (inflation if kind == "HC1" else 1))
    hat = parts.leverages(kind)
    relative = n * hat / parts.size
    power = {
        "HC2": lambda: 1,
        "HC3": lambda: 2,
        "HC4": lambda: np.minimum(relative, 4),
        "HC4m": lambda: np.minimum(relative, 1) + np.minimum(relative, 1.5),
        "HC5": lambda: np.minimum(relative, max(4, 0.7 * relative.max())) / 2,
    }[kind]()
    scores /= ((1 - hat) ** (power / 2))[:, None]
    return parts.covariance(scores.T @ scores)


@public
@serial_blas()
def vcov_cl(
    fit: Fit,
    cluster: Any = None,
    type: str | None = None,
    *,
    cadjust: bool = True,
    multi0: bool = False,
    fix: bool = False,
) -> pd.DataFrame:
    """sandwich's ``vcovCL``: a covariance that allows any dependence within clusters.

    ``cluster`` is a column's name or a value for each row; for several ways, a list of those, a data frame,
    or a formula such as ``"~ firm + year"``. ``type`` is "HC0" to "HC3": by default "HC1" for ``lm`` and
    "HC0" otherwise. ``fix`` sets the negative eigenvalues that several ways can give to zero.
    """
    parts, cadjust = _Sandwich(fit, "vcov_cl"), flag(cadjust, "cadjust")
    default = "HC1" if fit.kind.name == "lm" else "HC0"
    kind, n = choice(type or default, "type", ("HC", "HC0", "HC1", "HC2", "HC3")), parts.n
    ways = [_codes(fit, given, parts.rows) for given in _ways(cluster)] or [np.arange(n)]
    shrinkage = (
        (n - 1) / (n - parts.size) if kind == "HC1" and n > parts.size else math.nan if kind == "HC1" else 1
    )
    meat = np.zeros((parts.size, parts.size))
    for sign, codes, is_last in _crossings(ways):
        plain = is_last and flag(multi0, "multi0")
        codes = np.arange(n) if plain and len(ways) > 1 else codes
        count = int(codes.max()) + 1
        if count < 2:
            raise DataError("cluster has only one value, and a clustered covariance needs two or more.")
        sums = _corrected(parts, codes, count, kind) if kind in ("HC2", "HC3") else _sums(parts.scores, codes)
        meat += sign * (1 if plain else shrinkage * (count / (count - 1) if cadjust else 1)) * (sums.T @ sums)
    result = parts.covariance(meat)
    if flag(fix, "fix") and (spectrum := np.linalg.eigh(result)).eigenvalues[0] < 0:
        values, vectors = spectrum
        result[:] = vectors * np.maximum(values, 0) @ vectors.T
    elif (np.diagonal(result) < 0).any():
        warn("Some variances are negative, as clustering in several ways allows. fix=True mends that.")
    return result


def _ways(cluster: Any) -> list[Any]:
    if isinstance(cluster, pd.DataFrame):
        return [column for _, column in cluster.items()]
    if isinstance(cluster, str) and cluster.lstrip().startswith("~"):
        return [variable.text for variable in formula_terms(cluster).variables]
    if isinstance(cluster, np.ndarray) and cluster.ndim == 2:
        return list(cluster.T)
    # A list of values for each row is at least as long as a fit, and a list of ways is short.
    if isinstance(cluster, list | tuple) and len(cluster) <= 3:
        return list(cluster)
    return [] if cluster is None else [cluster]


def _codes(fit: Fit, given: Any, rows: np.ndarray | slice) -> np.ndarray:
    """Each row's cluster, numbered from 0 without gaps."""
    values = fit.design.variable(given, "cluster")
    if isinstance(values, Matrix):
        raise DataError("Each way of clustering needs one value for each row, not a matrix.")
    codes = pd.factorize(values)[0] if isinstance(values, np.ndarray) else to_factor(values).codes
    if (codes := codes[rows]).min() < 0:
        raise DataError(f"cluster is missing in the row labelled {fit.design.index[rows][codes.argmin()]}.")
    return pd.factorize(codes)[0]


def _crossings(ways: list[np.ndarray]) -> Iterator[tuple[int, np.ndarray, bool]]:
    """Each set of ways: its sign by inclusion and exclusion, its joint clusters, and whether it has all."""
    for size in range(1, len(ways) + 1):
        for codes, *others in combinations(ways, size):
            for other in others:
                codes = pd.factorize(codes * (other.max() + 1) + other)[0]
            yield (-1) ** (size + 1), codes, size == len(ways)


def _sums(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(codes, column) for column in values.T]).reshape(values.shape[1], -1).T


def _corrected(parts: _Sandwich, codes: np.ndarray, count: int, kind: str) -> np.ndarray:
    """Each cluster's scores, with its residuals times a power of I - H (Bell and McCaffrey, 2002).

    H has no higher rank than the model, so the power is taken among the parameters, not among the rows.
    """
    power, scale = -0.5 if kind == "HC2" else -1.0, math.sqrt((count - 1) / count)
    if count == parts.n:
        return scale * parts.scores * ((1 - parts.leverages(kind)) ** power)[:, None]
    weights, order = parts.solution.working()[0][parts.rows], np.argsort(codes, kind="stable")
    x = parts.rotated(parts.fit.design.matrix)
    sums, weighted = _sums(parts.scores, codes), _sums(parts.scores * weights[:, None], codes)
    for cluster, rows in enumerate(np.split(order, np.cumsum(np.bincount(codes))[:-1])):
        own = x[rows]
        shares, axes = np.linalg.eigh((own.T * weights[rows]) @ own)
        if shares[-1] > _NEARLY_ONE:
            raise DataError(
                f"{kind} is undefined, because one cluster alone determines a coefficient, as with an "
                "effect for each cluster. Use type='HC1'."
            )
        # ((1 - t) ** power - 1) / t, in a form that holds at zero.
        growth = 1 / (1 - shares) if kind == "HC3" else 1 / (1 - shares + np.sqrt(1 - shares))
        sums[cluster] += own.T @ (own @ (axes @ (growth * (weighted[cluster] @ axes))))
    return scale * sums
