"""The residuals of the model refitted to each of its own simulations."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from pycal.adapters.source import Source
from pycal.checks import warn
from pycal.errors import DataError, FitError
from pycal.models.linear.laws import HELD_VALUES
from pycal.numerics.links import EPSILON
from pycal.parallel.chunks import map_chunks, progress
from pycal.parallel.threads import BLOCK_ROWS
from pycal.protocol.problem import Problem, Solution
from pycal.protocol.random_effects import RandomEffects
from pycal.random.rng import Rng
from pycal.residuals.kernels import Block, Floats
from pycal.residuals.scaling import interpolated_ranks
from pycal.residuals.simulations import Simulations, Stored

_CHUNK_VALUES = 2**17
_MOST_IN_CHUNK = 32
# Smaller fits spend their time in Python, and larger ones spread over the threads themselves.
_THREADED_ROWS = range(4000, BLOCK_ROWS)


@dataclass(frozen=True, eq=False)
class RefitResiduals:
    """The response ``residuals`` of the refits that succeeded, and their Pearson sums of squares."""

    residuals: Simulations
    pearson: Floats
    own_residuals: Floats


@dataclass(frozen=True, eq=False)
class _Refitted(Simulations):
    """Refits as they are computed, with NaN for a failed one. The latest pass leaves its ``pearson`` sums."""

    problem: Problem
    responses: Simulations
    executor: Executor | None
    pearson: list[float] = field(default_factory=list)

    def blocks(self) -> Iterator[Block]:
        size = min(max(_CHUNK_VALUES // self.nobs, 1), _MOST_IN_CHUNK)
        chunks = (batch.copy() for batch in self.responses.batches(size))
        work, total = partial(_refit_each, self.problem), math.ceil(self.count / size)
        self.pearson.clear()
        if self.executor is None and self.nobs not in _THREADED_ROWS:
            results = progress(map(work, chunks), total=total, label="Refitting")
        else:
            results = map_chunks(work, chunks, total=total, label="Refitting", executor=self.executor)
        for residuals, sums in results:
            self.pearson.extend(sums)
            yield residuals


@dataclass(frozen=True, eq=False)
class _Successful(Simulations):
    parent: Simulations

    def blocks(self) -> Iterator[Block]:
        return (block[~np.isnan(block[:, 0])] for block in self.parent.blocks())


def refitted_ranks(
    source: Source, responses: Simulations, integer: bool, rng: Rng, executor: Executor | None
) -> tuple[Floats, RefitResiduals]:
    """Place the model's response residuals among those of its refits."""
    refitted = _Refitted(responses.count, responses.nobs, source.solution.problem, responses, executor)
    stored = Stored.of(refitted.matrix()) if responses.count * responses.nobs <= HELD_VALUES else None
    own = source.outcomes - source.fitted
    ranks = interpolated_ranks(stored or refitted, own, rng if integer else None)
    pearson = np.array(refitted.pearson)
    pearson = pearson[~np.isnan(pearson)]
    if pearson.size < 2:
        raise FitError(f"Only {pearson.size} of {responses.count} refits succeeded. Use refit=False.")
    if pearson.size < responses.count:
        warn(f"{responses.count - pearson.size} of {responses.count} refits failed and are left out.")
    kept = _Successful(pearson.size, responses.nobs, stored or replace(refitted, executor=None))
    return ranks, RefitResiduals(kept, pearson, own)


def pearson_sum(solution: Solution) -> float:
    """The sum of squared Pearson residuals. A classifier may be certain of an outcome."""
    if isinstance(solution, RandomEffects):
        return float(np.sum(solution.residuals("pearson") ** 2))
    problem, mean = solution.problem, solution.mean(solution.problem)
    family = solution.nested.family
    variance = family.variance(mean)
    return float(
        problem.prior_weights @ ((problem.y - mean) ** 2 / np.where(variance == 0, EPSILON, variance))
    )


def _refit_each(problem: Problem, responses: Floats) -> tuple[Floats, Floats]:
    """As in DHARMa, a fit that stops at its limit of steps still counts."""
    residuals, sums = np.full(responses.shape, np.nan), np.full(len(responses), np.nan)
    trials = problem.prior_weights if problem.family and problem.family.is_binomial else 1
    for i, response in enumerate(responses / trials):
        with suppress(FitError, DataError):
            solution = problem.with_response(response).solve()
            residuals[i], sums[i] = response - solution.mean(solution.problem), pearson_sum(solution)
    return residuals, sums
