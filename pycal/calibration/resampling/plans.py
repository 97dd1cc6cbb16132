"""Which rows each round trains and tests on, drawn in the order of rms's ``predab.resample``."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pycal.errors import DataError
from pycal.random.rng import Rng
from pycal.random.sampling import times_drawn

METHODS = ("boot", "crossvalidation", ".632", "randomization")


@dataclass(frozen=True)
class Rounds:
    """Some rounds whose training samples have one size."""

    rows: np.ndarray  # (rounds, size), as drawn
    tests_left_out: bool = False  # test on the rows that were not drawn, instead of on all
    shuffles_outcomes: bool = False  # train on every row's predictors, with the outcomes of ``rows``
    test_weights: np.ndarray | None = None  # each round's share of the .632 estimate

    def training_counts(self, n: int) -> np.ndarray:
        """How often each round trains on each of the ``n`` rows."""
        return times_drawn(self.rows, n)

    def training_outcomes(self, outcomes: np.ndarray) -> np.ndarray:
        """Each row's outcome in training: for each round if they are shuffled, else once for all."""
        return outcomes[self.rows] if self.shuffles_outcomes else outcomes[None]


@dataclass(frozen=True)
class Plan:
    """``count`` rounds of a method on ``n`` rows. Strata and clusters are lists of row positions."""

    method: str
    count: int
    n: int
    largest_batch: int
    strata: list[np.ndarray] | None = None
    clusters: list[np.ndarray] | None = None

    def __post_init__(self) -> None:
        if self.strata and self.clusters:
            raise DataError("Give either group or cluster, not both.")
        if (self.strata or self.clusters) and self.method != "boot":
            raise DataError(f"group and cluster need method='boot', not {self.method!r}.")
        if self.method == "crossvalidation" and not 2 <= self.count <= self.n / 2:
            raise DataError(
                f"For cross-validation B is the number of folds, from 2 to half of the {self.n} rows; "
                f"found {self.count}."
            )

    @property
    def batch_sizes(self) -> list[int]:
        """The number of rounds in each batch. It does not depend on who works on them."""
        size = 1 if self.clusters or self.method == "crossvalidation" else self.largest_batch
        return [min(size, self.count - done) for done in range(0, self.count, size)]

    def batches(self, rng: Rng) -> Iterator[Rounds]:
        """The rounds, drawn as they are asked for."""
        if self.method == "crossvalidation":
            return self._folds(rng)
        if self.method == ".632":
            return self._weighted_samples(rng)
        if self.method == "randomization":
            return (
                Rounds(np.array([rng.indices(self.n) for _ in range(size)]), shuffles_outcomes=True)
                for size in self.batch_sizes
            )
        return self._samples(rng)

    def _samples(self, rng: Rng) -> Iterator[Rounds]:
        for size in self.batch_sizes:
            if self.clusters:
                drawn = rng.indices(len(self.clusters), replace=True)
                yield Rounds(np.concatenate([self.clusters[cluster] for cluster in drawn])[None])
            elif self.strata:
                yield Rounds(np.array([self._within_strata(rng, self.strata) for _ in range(size)]))
            else:
                yield Rounds(rng.indices(self.n, size * self.n, replace=True).reshape(size, self.n))

    def _within_strata(self, rng: Rng, strata: list[np.ndarray]) -> np.ndarray:
        rows = np.arange(self.n)
        for members in strata:
            if len(members) > 1:
                rows[members] = rng.sample(members, replace=True)
        return rows

    def _folds(self, rng: Rng) -> Iterator[Rounds]:
        order, size = rng.indices(self.n), self.n / self.count
        for fold in range(self.count):
            # Each end is rounded on its own, counting from 1, so R's folds can overlap or skip a row.
            first = 1 + round(fold * size)
            left_out = order[first - 1 : round(first + size - 1)]
            yield Rounds(np.delete(np.arange(self.n), left_out)[None], tests_left_out=True)

    def _weighted_samples(self, rng: Rng) -> Iterator[Rounds]:
        """Bootstrap samples, weighted so that every row counts equally over the rounds that leave it out."""
        absences = np.zeros(self.n)
        for rounds in self._samples(rng.copy()):
            absences += (rounds.training_counts(self.n) == 0).sum(axis=0)
        if not absences.all():
            raise DataError(
                f"The .632 method needs every row to be left out of some sample, but {np.sum(absences == 0)} "
                f"are in all {self.count}. Use a larger B."
            )
        for rounds in self._samples(rng):
            shares = ((rounds.training_counts(self.n) == 0) / absences).mean(axis=1)
            yield Rounds(rounds.rows, tests_left_out=True, test_weights=shares)
