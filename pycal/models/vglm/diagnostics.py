"""Residuals, leverages and the Hauck-Donner check of a fitted model with several linear predictors."""

from collections.abc import Callable

import numpy as np

from pycal.models.vglm.fisher_scoring import Scoring
from pycal.models.vglm.vector_model import VectorModel, lower_roots
from pycal.parallel.threads import map_blocks


def working_residuals(model: VectorModel, scoring: Scoring) -> np.ndarray:
    """The last working response minus the final linear predictors, as (M, n)."""

    def residuals(rows: slice) -> np.ndarray:
        score, entries = model.working(scoring.previous, rows)
        roots = lower_roots(model.matrices(entries))
        return np.linalg.solve(roots.mT, np.linalg.solve(roots, score.T[:, :, None]))[:, :, 0]

    return np.vstack(_by_block(model, residuals)).T + (scoring.previous.eta - scoring.final.eta)


def pearson_residuals(model: VectorModel, scoring: Scoring) -> np.ndarray:
    """The working residuals times the symmetric square root of the final weights, as (M, n)."""
    working = working_residuals(model, scoring)

    def residuals(rows: slice) -> np.ndarray:
        entries = model.weighted(model.family.information(scoring.final.eta[:, rows]), rows)
        if model.family.bands == 1:
            return (np.sqrt(entries) * working[:, rows]).T
        values, vectors = np.linalg.eigh(model.matrices(np.nan_to_num(entries)))
        turned = np.sqrt(values)[:, :, None] * (vectors.mT @ working[:, rows].T[:, :, None])
        return (vectors @ turned)[:, :, 0]

    return np.vstack(_by_block(model, residuals)).T


def leverages(model: VectorModel, scoring: Scoring, order: slice) -> np.ndarray:
    """The diagonal of the last step's hat matrix, as (M, n). It depends on the predictors' ``order``."""

    def diagonal(rows: slice) -> np.ndarray:
        roots = lower_roots(model.matrices(model.working(scoring.previous, rows)[1])[:, order, order])[
            :, order, order
        ]
        return ((roots.mT @ model.stacked(model.columns[:, rows]) @ scoring.inverse_root) ** 2).sum(axis=2)

    return np.vstack(_by_block(model, diagonal)).T


def wald_slopes(model: VectorModel, scoring: Scoring) -> np.ndarray:
    """The derivative of each Wald statistic in its own coefficient; negative under the Hauck-Donner effect.

    With V the covariance and A the information, the variance V[k, k] changes at the rate -V[k] A' V[k].
    """
    covariance = scoring.inverse_root @ scoring.inverse_root.T
    directions = [model.spread(row) for row in covariance]
    first, second = model.pairs
    multiplicity = np.where(first == second, 1.0, 2.0)[:, None]

    def curvature(rows: slice) -> np.ndarray:
        columns, sums = model.columns[:, rows], np.zeros(model.size)
        for predictor, positions in enumerate(model.slots.T):
            change = model.weighted(
                model.family.information_slope(scoring.final.eta[:, rows], predictor), rows
            )
            change *= multiplicity
            for column, position in zip(columns, positions, strict=True):
                if position == model.size:
                    continue
                moves = directions[position] @ columns
                sums[position] += np.einsum("ij,ij->j", change, model.family.products(moves, moves)) @ column
        return sums

    variances = covariance.diagonal()
    return (1 + 0.5 * scoring.coefficients * sum(_by_block(model, curvature)) / variances) / np.sqrt(
        variances
    )


def _by_block(model: VectorModel, work: Callable[[slice], np.ndarray]) -> list[np.ndarray]:
    def quietly(start: int, stop: int) -> np.ndarray:
        with np.errstate(all="ignore"):
            return work(slice(start, stop))

    return map_blocks(quietly, model.columns.shape[1], model.block_rows)
