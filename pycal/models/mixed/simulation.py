"""New responses from a mixed model, in the order in which lme4 and glmmTMB draw them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pycal.checks import warn
from pycal.errors import DataError
from pycal.models.linear.laws import law_of
from pycal.models.mixed.solution import MixedSolution
from pycal.random import mixtures
from pycal.random.rng import Rng

if TYPE_CHECKING:
    from pycal.models.mixed.tmb import TmbSolution

_WEIGHTS_IGNORED = "The simulated responses ignore the model's weights, as they do in R."


def _new_effects(solution: MixedSolution, rng: Rng, size: int) -> np.ndarray:
    """What new random effects add to the rows of ``size`` data sets."""
    terms = solution.problem.terms
    normals = rng.rnorm(size * sum(term.size * term.width for term in terms)).reshape(size, -1)
    added, start = np.zeros((size, len(solution.eta))), 0
    for term, root in zip(terms, solution.roots, strict=True):
        own = normals[:, start : (start := start + term.size * term.width)]
        added += term.times(own.reshape(size, term.size, term.width) @ (solution.scale * root.T))
    return added


def _predictors(solution: MixedSolution, rng: Rng, sizes: Sequence[int]) -> Iterator[np.ndarray]:
    """lme4 draws the effects of every data set first. ``rng`` skips them, and a copy draws them in turn."""
    early, fixed = rng.copy(), solution.fixed_eta
    rng.skip(2 * sum(sizes) * len(solution.spherical))
    return (fixed + _new_effects(solution, early, size) for size in sizes)


def linear_responses(
    solution: MixedSolution, rng: Rng, sizes: Sequence[int], conditional: bool
) -> Iterator[np.ndarray]:
    """Of lmer."""
    if (solution.problem.prior_weights != 1).any():
        warn(_WEIGHTS_IGNORED)
    means = [solution.eta] * len(sizes) if conditional else _predictors(solution, rng, sizes)
    for size, mean in zip(sizes, means, strict=True):
        yield rng.rnorm(size * len(solution.eta), mean.ravel(), solution.scale).reshape(size, -1)


def generalised_responses(
    solution: MixedSolution, rng: Rng, sizes: Sequence[int], conditional: bool
) -> Iterator[np.ndarray]:
    """Of glmer and glmer_nb."""
    problem, family = solution.problem, solution.family
    law = law_of(problem, family, solution.mu, solution.df_residual, None)
    if conditional and family.theta is None:
        yield from law(rng, sizes)
        return
    weights = problem.prior_weights
    predictors = [solution.eta] * len(sizes) if conditional else _predictors(solution, rng, sizes)
    for size, eta in zip(sizes, predictors, strict=True):
        count, mean = size * len(weights), family.link.mean_and_slope(eta.ravel())[0]
        if not family.accepts(eta.ravel(), mean):
            raise DataError(
                f"New random effects take the mean out of its range under the {family.link.name} link. "
                "Simulate with conditional=True."
            )
        if not family.is_binomial:
            drawn = (
                rng.rpois(count, mean) if family.theta is None else rng.rnbinom(count, family.theta, mu=mean)
            )
            yield drawn.reshape(size, -1)
        elif problem.from_factor:
            yield rng.rbinom(count, 1, mean).reshape(size, -1) * weights
        else:
            yield rng.rbinom(count, weights, mean).reshape(size, -1)


def tmb_responses(
    solution: "TmbSolution", rng: Rng, sizes: Sequence[int], conditional: bool
) -> Iterator[np.ndarray]:
    """glmmTMB draws one data set at a time: its effects, and then each row's response and extra zero."""
    problem, phi = solution.problem, solution.dispersions
    _, trials, weights, _ = problem.rows()
    if (weights[trials > 0] != 1).any():
        warn(_WEIGHTS_IGNORED)
    if (trials % 1).any():
        raise DataError("Binomial weights must be whole numbers of trials to be simulated.")
    name, keeps = problem.distribution.name, 1 - solution.zero_chances

    def draw(size: int, mu: np.ndarray) -> np.ndarray:
        count = size * len(mu)
        if name == "gaussian":
            drawn = mixtures.normal(rng, count, mu, phi, keeps)
        elif name == "poisson":
            drawn = mixtures.poisson(rng, count, mu, keeps)
        elif name in ("nbinom1", "nbinom2"):
            scales = phi if name == "nbinom1" else mu / phi
            drawn = mixtures.negative_binomial(rng, count, mu / scales, scales, keeps)
        elif name == "binomial":
            drawn = mixtures.binomial(rng, count, trials, mu, keeps)
        else:
            drawn = mixtures.beta(
                rng, count, mu * phi, (1 - mu) * phi, None if name == "beta" else trials, keeps
            )
        return drawn.reshape(size, -1)

    fixed, inverse = solution.fixed_eta, solution.family.link.inverse
    for size in sizes:
        if conditional or not problem.terms:
            yield draw(size, solution.mu)
        else:
            yield np.concatenate(
                [draw(1, inverse(fixed + _new_effects(solution, rng, 1)[0])) for _ in range(size)]
            )
