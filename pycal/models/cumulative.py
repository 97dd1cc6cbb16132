"""Predictions and scores of the model P(Y <= j) = F(cut[j] - eta), which polr and lrm share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pycal.numerics.latent import FAR, Distribution, Tails, mass_between
from pycal.parallel.tiles import map_tiles
from pycal.protocol.problem import Gradient, Rows, Solution


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CumulativeSolution(Solution):
    """Its slopes and cut points may come in any order, which ``columns`` gives."""

    CUT_SIGN: ClassVar[float] = (
        1.0  # -1 where the parameters are intercepts of P(Y > j) instead of cut points
    )

    distribution: Distribution

    def shift(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        """The slopes' part of the linear predictor, with the offset."""
        columns, slopes = self.columns, np.zeros(rows.matrix.shape[1])
        slopes[columns[columns >= 0]] = (self.estimates if parameters is None else parameters)[columns >= 0]
        return rows.matrix @ slopes + (0.0 if rows.offset is None else rows.offset)

    def mean(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        eta = self.shift(rows, parameters)
        tiles = map_tiles(
            lambda start, stop: mass_between(self.edges(eta[start:stop], parameters)), len(eta), 8192
        )
        return np.hstack(tiles).T

    def edges(self, eta: np.ndarray, parameters: np.ndarray | None = None) -> Tails:
        """The latent distribution at each cut point and at both infinities, as (levels + 1, rows)."""
        cuts = self.CUT_SIGN * (self.estimates if parameters is None else parameters)[self.columns < 0]
        with np.errstate(all="ignore"):
            return self.distribution.tails(np.r_[-FAR, cuts.clip(-FAR, FAR), FAR][:, None] - eta)

    def mean_gradients(self, rows: Rows) -> Iterator[Gradient]:
        columns, density = self.columns, self.edges(self.shift(rows)).density
        slopes, cuts = np.flatnonzero(columns >= 0), np.flatnonzero(columns < 0)
        x, finite = rows.matrix.T[columns[slopes]], np.r_[False, np.isfinite(self.estimates[cuts]), False]
        for level in range(len(cuts) + 1):
            sides = [(edge, sign) for edge, sign in ((level, -1), (level + 1, 1)) if finite[edge]]
            own = [sign * self.CUT_SIGN * density[edge] for edge, sign in sides]
            positions = np.array([*slopes, *(cuts[edge - 1] for edge, _ in sides)], dtype=np.intp)
            yield positions, np.vstack([x * (density[level] - density[level + 1]), *own])

    def scores(self) -> np.ndarray:
        problem = self.problem
        rows, columns = np.arange(len(problem.y)), self.columns
        edges, weights = self.edges(self.shift(problem)), problem.prior_weights
        own = Tails(*(np.array([part[problem.y, rows], part[problem.y + 1, rows]]) for part in edges))
        lower, upper = weights * own.density / np.where(weights > 0, mass_between(own)[0], 1)
        by_edge = np.zeros((len(rows), len(edges.density)))
        by_edge[rows, problem.y], by_edge[rows, problem.y + 1] = -lower, upper
        scores = problem.matrix[:, columns.clip(0)] * (lower - upper)[:, None]
        scores[:, columns < 0] = self.CUT_SIGN * by_edge[:, 1:-1]
        return scores
