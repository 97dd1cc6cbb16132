"""The statistics that rms reports for an ``lrm`` or ``orm`` fit."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pycal.models.rms.logistic import expit
from pycal.models.rms.problem import LrmSolution
from pycal.models.rms.sparse import OrmSolution
from pycal.numerics.ranks import count_pairs, gini_mean_difference, mid_ranks
from pycal.numerics.tails import chi_squared_p
from pycal.protocol.results import labels
from pycal.text import format_number, round_to


def nagelkerke(ratio: np.ndarray, null: np.ndarray, n: np.ndarray) -> np.ndarray:
    """R2, from the likelihood ratio statistic and the null deviance."""
    with np.errstate(over="ignore"):
        return np.expm1(-ratio / n) / np.expm1(-null / n)


def ratio_p_value(ratio: float, df: float) -> float:
    """Of a likelihood ratio statistic, which is negative for predictions that are worse than a constant."""
    return float(chi_squared_p(max(ratio, 0), df))


def median_level(counts: np.ndarray) -> np.ndarray:
    """The level, at least 1, whose intercept the statistics use, from the rows at each level."""
    below = np.cumsum(counts, axis=-1)
    return np.maximum((2 * below < below[..., -1:]).sum(axis=-1), 1)


def fit_statistics(solution: LrmSolution) -> pd.Series:
    """rms's ``stats``. Its probabilities are those of Y >= the median level."""
    problem, (deviance, df) = solution.problem, solution.unpenalised
    codes, weights, totals, null = (
        problem.y,
        problem.prior_weights,
        problem.batch.totals[0],
        solution.deviances[-2],
    )
    level, ratio = int(median_level(np.bincount(codes))), null - solution.deviance
    eta = solution.eta + (solution.estimates[level - 1] - solution.estimates[0])
    order = np.argsort(eta)
    eta, codes = eta[order], codes[order]
    weighted = bool((weights != 1).any())
    weights = weights[order] if weighted else weights
    total = totals.sum()
    probabilities = expit(eta)
    pairs = count_pairs(eta[None], codes[None], weights[None], len(totals))
    lead, spread = (pairs.concordant - pairs.discordant)[0], gini_mean_difference(eta)
    with np.errstate(all="ignore"):
        # Not a dict: the two sample sizes of Maddala's R2 can round alike, and then its names repeat.
        statistics: list[tuple[str, Any]] = [
            ("Obs", len(eta)),
            ("Max Deriv", np.abs(solution.solved.last_score).max()),
            ("Model L.R.", null - deviance),
            ("d.f.", df),
            ("P", ratio_p_value(null - deviance, df)),
            ("C", (1 + pairs.somers_d[0]) / 2),
            ("Dxy", pairs.somers_d[0]),
            ("Gamma", lead / (pairs.concordant + pairs.discordant)[0]),
            ("Tau-a", 2 * lead / (total * total - weights @ weights)),
            ("R2", nagelkerke(np.array(ratio), np.array(null), total)),
            *_maddala(ratio, problem.matrix.shape[1] - 1, totals),
            ("Brier", weights @ (probabilities - (codes >= level)) ** 2 / total),
            ("g", spread),
            ("gr", np.exp(spread)),
            ("gp", gini_mean_difference(probabilities)),
            *([("Sum of Weights", total)] if weighted else []),
        ]
    return _labelled(statistics)


@np.errstate(all="ignore")
def orm_statistics(solution: OrmSolution, median: float) -> pd.Series:
    """rms's ``stats`` for ``orm``, whose rank statistics and sample sizes take no account of weights."""
    problem, (deviance, df), null = solution.problem, solution.unpenalised, solution.deviances[-2]
    # BLAS may round equal rows differently, which would break the ties that rank statistics count.
    eta = np.einsum("j,jn->n", solution.estimates[problem.levels - 1 :], problem.matrix.T[1:])
    eta += solution.estimates[solution.reference] + (0.0 if problem.offset is None else problem.offset)
    order = np.argsort(eta)
    eta, codes, n, slopes = eta[order], problem.y[order], len(eta), problem.matrix.shape[1] - 1
    counts, total, ratio = np.bincount(codes), problem.totals.sum(), null - solution.deviance
    response_ranks = (np.cumsum(counts) - (counts - 1) / 2)[codes]
    effective, spread = n * (1 - ((problem.totals / total) ** 3).sum()), gini_mean_difference(eta)
    statistics: list[tuple[str, Any]] = [
        ("Obs", n),
        ("ESS", effective),
        ("Distinct Y", problem.levels),
        ("Median Y", median),
        ("Max Deriv", solution.largest_score),
        ("Model L.R.", null - deviance),
        ("d.f.", df),
        ("P", ratio_p_value(null - deviance, df)),
        ("Score", solution.score_statistic),
        ("Score P", ratio_p_value(solution.score_statistic, slopes)),
        ("rho", np.corrcoef(mid_ranks(eta), response_ranks)[0, 1] if eta[0] < eta[-1] else 0),
        ("Dxy", count_pairs(eta[None], codes[None], np.ones((1, n)), problem.levels).somers_d[0]),
        ("R2", nagelkerke(np.array(ratio), np.array(null), total)),
        *_maddala(ratio, slopes, problem.totals, n),
        ("g", spread),
        ("gr", np.exp(spread)),
        ("pdm", np.abs(solution.distribution.tails(-eta).above - 0.5).mean()),
    ]
    return _labelled(statistics)


def _labelled(statistics: list[tuple[str, Any]]) -> pd.Series:
    names, values = zip(*statistics, strict=True)
    return pd.Series(np.array(values, dtype=float), index=labels(names), copy=False)


def _maddala(
    ratio: float, df: int, totals: np.ndarray, rows: int | None = None
) -> Iterator[tuple[str, float]]:
    """R2, plain and adjusted for ``df``, for the sample size and then for the effective one."""
    # A size such as 58.65 is named by its last bit, so the totals shed the rounding of their own sums.
    exact = [float(f"{total:.13g}") for total in totals]
    total = math.fsum(exact)
    for n in (total, (rows or total) * (1 - math.fsum((level / total) ** 3 for level in exact))):
        size = format_number(round_to(n, 1), 15)
        yield f"R2({size})", -np.expm1(-ratio / n)
        yield f"R2({df},{size})", -np.expm1(-max(ratio - df, 0) / n)
