"""The likelihood of the model P(Y <= j) = F(cut[j] - eta), with its gradient and observed information."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pycal.numerics.latent import DISTRIBUTIONS, FAR, Distribution, mass_between
from pycal.parallel.tiles import map_tiles

_BLOCK_ROWS = 8192


class Derivatives(NamedTuple):
    """The log-likelihood at one point. Parameters come in polr's order: slopes, then cut points."""

    log_lik: float  # -inf where the cut points are out of order or a row has no probability
    gradient: np.ndarray
    information: np.ndarray  # minus the Hessian


class Banded(NamedTuple):
    """The same, with the information in parts, whose size is linear in the number of cut points."""

    log_lik: float
    gradient: np.ndarray
    of_slopes: np.ndarray  # (p, p)
    across: np.ndarray  # (p, cuts)
    diagonal: np.ndarray  # (cuts,)
    beside: np.ndarray  # (cuts - 1,), between each cut point and the next


@dataclass(frozen=True)
class CumulativeLikelihood:
    """Rows of positive weight, sorted by level so that each cut point's sums run over adjacent rows."""

    columns: np.ndarray  # (p, n)
    codes: np.ndarray  # (n,) ascending
    weights: np.ndarray | None
    offset: np.ndarray | None
    distribution: Distribution

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        codes: np.ndarray,
        weights: np.ndarray | None = None,
        offset: np.ndarray | None = None,
        distribution: Distribution = DISTRIBUTIONS["logistic"],
    ) -> "CumulativeLikelihood":
        """From an (n, p) matrix without an intercept, and levels coded from 0. ``columns`` is a copy."""
        order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
        if weights is not None:
            order = order[weights[order] > 0]
        return cls(
            np.take(x.T, order, axis=1),
            codes[order],
            None if weights is None else weights[order],
            None if offset is None else offset[order],
            distribution,
        )

    def derivatives(self, parameters: np.ndarray) -> Derivatives:
        """With the information as one matrix."""
        parts, p = self.banded(parameters), len(self.columns)
        information, cuts = np.zeros((len(parameters), len(parameters))), np.arange(p, len(parameters))
        information[:p, :p], information[:p, p:] = parts.of_slopes, parts.across
        information[p:, :p], information[cuts, cuts] = parts.across.T, parts.diagonal
        information[cuts[1:], cuts[:-1]] = information[cuts[:-1], cuts[1:]] = parts.beside
        return Derivatives(parts.log_lik, parts.gradient, information)

    def banded(self, parameters: np.ndarray) -> Banded:
        """One pass over the rows."""
        p = len(self.columns)
        slopes, edges = parameters[:p], np.concatenate([[-FAR], parameters[p:], [FAR]])
        blocks = map_tiles(
            lambda start, stop: self._block(slopes, edges, slice(start, stop)), len(self.codes), _BLOCK_ROWS
        )
        log_lik, gradient = 0.0, np.zeros(len(parameters))
        of_slopes = np.zeros((p, p))
        by_level = np.zeros((2, 3 + p, len(edges) - 1))
        with np.errstate(all="ignore"):
            for block_log_lik, slope_gradient, slope_information, levels, sums in blocks:
                log_lik += block_log_lik
                gradient[:p] += slope_gradient
                of_slopes += slope_information
                by_level[:, :, levels] += sums
            # A cut point is the lower edge of the level above it and the upper edge of the level below.
            by_cut = by_level[0, :, 1:] + by_level[1, :, :-1]
        gradient[p:] = by_cut[0]
        log_lik = log_lik if np.isfinite(log_lik) else -np.inf
        return Banded(log_lik, gradient, of_slopes, -by_cut[3:], by_cut[1], by_level[0, 2, 1:-1])

    def _block(
        self, slopes: np.ndarray, edges: np.ndarray, rows: slice
    ) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """A block's log-likelihood and slope derivatives, then its levels and each one's sums.

        The sums are (lower or upper edge, quantity, level). The quantities are the edge's score, its
        information, that between the two edges, and minus that between the edge and each slope.
        """
        x, codes = self.columns[:, rows], self.codes[rows]
        starts = np.concatenate([[0], np.flatnonzero(codes[1:] != codes[:-1]) + 1])
        levels = codes[starts]
        eta = slopes @ x
        if self.offset is not None:
            eta += self.offset[rows]
        with np.errstate(all="ignore"):
            tails = self.distribution.tails(np.array([edges[:-1][codes], edges[1:][codes]]) - eta)
            mass = mass_between(tails)[0]
            log_mass = np.log(mass)
            score = unweighted = tails.density / mass
            score[0] *= -1.0
            if self.weights is not None:
                score = score * self.weights[rows]
                log_mass *= self.weights[rows]
            own = score * (unweighted - tails.bend)
            shared = score[0] * unweighted[1]
            sums = np.empty((2, 3 + len(x), len(levels)))
            for quantity, values in enumerate((score, own, shared)):
                sums[:, quantity] = np.add.reduceat(values, starts, axis=-1)
            lower = x * (own[0] + shared)
            upper = x * (own[1] + shared)
            sums[0, 3:] = np.add.reduceat(lower, starts, axis=1)
            sums[1, 3:] = np.add.reduceat(upper, starts, axis=1)
            lower += upper
            return float(log_mass.sum()), -(x @ (score[0] + score[1])), lower @ x.T, levels, sums
