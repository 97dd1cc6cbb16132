"""Draws of several steps, each taken before the next draw begins, as glmmTMB simulates a row.

The parameters are recycled. A draw is kept with its chance in ``keeps``, and is otherwise zero.
"""

import numpy as np

from pycal.random import binomial as binomials
from pycal.random import variates
from pycal.random.rng import Floats, Rng


def _variates(rng: Rng, n: int, law: int, firsts: Floats, scales: Floats, keeps: Floats) -> Floats:
    return rng._fill(variates.fill_inflated, n, law, np.array([firsts, scales, keeps]), np.zeros(1, np.int64))


def normal(rng: Rng, n: int, means: Floats, deviations: Floats, keeps: Floats) -> Floats:
    return _variates(rng, n, variates.NORMAL, means, deviations, keeps)


def poisson(rng: Rng, n: int, means: Floats, keeps: Floats) -> Floats:
    return _variates(rng, n, variates.POISSON, means, means, keeps)


def negative_binomial(rng: Rng, n: int, shapes: Floats, scales: Floats, keeps: Floats) -> Floats:
    """Poisson counts, each from its own gamma mean."""
    return _variates(rng, n, variates.GAMMA_POISSON, shapes, scales, keeps)


def binomial(rng: Rng, n: int, trials: Floats, chances: Floats, keeps: Floats) -> Floats:
    return rng._fill(
        binomials.fill_beta_binomial, n, False, True, np.array([chances, chances, trials, keeps])
    )


def beta(rng: Rng, n: int, a: Floats, b: Floats, trials: Floats | None, keeps: Floats) -> Floats:
    """Beta variates or, with ``trials``, the binomial counts that have them as chances."""
    rows = np.array([a, b, a if trials is None else trials, keeps])
    return rng._fill(binomials.fill_beta_binomial, n, True, trials is not None, rows)
