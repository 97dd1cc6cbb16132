"""The residuals of the model refitted to each of its own simulations."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from pycal.adapters.regression import RegressionSource
from pycal.adapters.source import Source
from pycal.checks import warn
from pycal.errors import FitError, PycalError
from pycal.models.linear.laws import HELD_VALUES
from pycal.numerics.families import Family
from pycal.parallel.chunks import map_chunks, progress
from pycal.parallel.threads import BLOCK_ROWS
from pycal.random.rng import Rng
from pycal.residuals.kernels import Block, Floats
from pycal.residuals.scaling import interpolated_ranks
from pycal.residuals.simulations import Simulations, Stored

_CHUNK_VALUES = 2**17
_MOST_IN_CHUNK = 32
# Smaller fits spend their time in Python, and larger ones spread over the threads themselves.
_THREADED_ROWS = range(4000, BLOCK_ROWS)


@dataclass(frozen=True, eq=False)
class Refits:
    """The response ``residuals`` of the refits that succeeded, and their Pearson sums of squares."""

    residuals: Simulations
    pearson: Floats
    own_residuals: Floats


@dataclass(frozen=True, eq=False)
class _Refitted(Simulations):
    """Refits as they are computed, with NaN for a failed one. The latest pass leaves its ``pearson`` sums."""

    source: Source
    responses: Simulations
    executor: Executor | None
    pearson: list[float] = field(default_factory=list)

    def blocks(self) -> Iterator[Block]:
        size = min(max(_CHUNK_VALUES // self.nobs, 1), _MOST_IN_CHUNK)
        chunks = (batch.copy() for batch in self.responses.batches(size))
        work, total = partial(_refit_each, self.source), math.ceil(self.count / size)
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
) -> tuple[Floats, Refits]:
    """Place the model's response residuals among those of its refits."""
    refitted = _Refitted(responses.count, responses.nobs, source, responses, executor)
    stored = Stored.of(refitted.matrix()) if responses.count * responses.nobs <= HELD_VALUES else None
    own = source.outcomes - source.fitted
    ranks = interpolated_ranks(stored or refitted, own, rng if integer else None)
    pearson = np.array(refitted.pearson)
    pearson = pearson[~np.isnan(pearson)]
    if pearson.size < 2:
        raise FitError(f"Only {pearson.size} of {responses.count} refits succeeded. Use refit=False.")
    if pearson.size < responses.count:
        message = f"{responses.count - pearson.size} of {responses.count} refits failed and are left out."
        warn(message)
    kept = _Successful(pearson.size, responses.nobs, stored or replace(refitted, executor=None))
    return ranks, Refits(kept, pearson, own)


def pearson_sum(source: Source) -> float:
    """The model's own sum of squared Pearson residuals."""
    family = source.solution.family if isinstance(source, RegressionSource) else None
    return _pearson_sum(source.outcomes, source.fitted, source.weights, family)


def _pearson_sum(outcomes: Floats, fitted: Floats, weights: Floats, family: Family | None) -> float:
    """A classifier has no family, and may be certain of an outcome."""
    variance = family.variance(fitted) if family else np.maximum(fitted * (1 - fitted), np.finfo(float).eps)
    return float(weights @ ((outcomes - fitted) ** 2 / variance))


def _refit_each(source: Source, responses: Floats) -> tuple[Floats, Floats]:
    residuals, sums = np.full(responses.shape, np.nan), np.full(len(responses), np.nan)
    for i, response in enumerate(responses):
        outcomes = response / source.weights if source.family == "binomial" else response
        try:
            fitted, family = _refit(source, outcomes)
        except PycalError:
            continue
        residuals[i], sums[i] = outcomes - fitted, _pearson_sum(outcomes, fitted, source.weights, family)
    return residuals, sums


def _refit(source: Source, outcomes: Floats) -> tuple[Floats, Family | None]:
    """The fitted values and family. As in DHARMa, a fit that stops at its limit of steps still counts."""
    if not isinstance(source, RegressionSource):
        return source.refit(outcomes=outcomes), None
    solution: Any = source.solution.problem.with_response(outcomes).solve()
    return solution.mu, solution.family
