"""Efron's correction of any indexes for overfitting, as rms's ``predab.resample`` makes it."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.calibration.resampling.kernels import in_order
from pycal.calibration.resampling.plans import METHODS, Plan, Rounds
from pycal.calibration.resampling.subjects import Refits, Subject
from pycal.checks import choice, number, warn, whole_number
from pycal.errors import DataError
from pycal.formula.rows import members_of
from pycal.models.rms.fastbw import BackwardSelection
from pycal.parallel.chunks import map_chunks
from pycal.parallel.memory import require_memory
from pycal.random.rng import Rng, as_rng
from pycal.text import Printable, format_vector, layout_matrix

# The limits rest on the spread of training - 1.25 test, a factor that Harrell chose by simulation.
_TEST_FACTOR = 1.25
_FEWEST_FOR_TWO_SPREADS = 10


class Sample(NamedTuple):
    """Rows in ascending order of each fit's log odds. All three are (fits, n)."""

    eta: np.ndarray
    codes: np.ndarray
    counts: np.ndarray  # how often the sample holds the row


class Indexes(NamedTuple):
    """(fits, indexes) in the training and the test samples, and the fits whose samples allow none."""

    training: np.ndarray
    test: np.ndarray
    unscored: np.ndarray


Measure = Callable[[Refits, Sample, Sample], Indexes]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Resampled(Printable):
    """A table with R's rows and columns, and what became of the ``B`` rounds.

    A failed fit is not replaced, and lowers the table's ``n``. A separated one counts, with the estimates at
    which its fitter stopped. An unscored round is one on which rms would stop with an error.

    With backward selection, ``selection`` is that of the original fit, and ``kept`` marks each round's terms.
    """

    table: pd.DataFrame
    method: str
    B: int
    nobs: int
    n_failed: int
    n_separated: int
    n_unscored: int
    selection: BackwardSelection | None = None
    kept: pd.DataFrame | None = None

    def _retained(self) -> str:
        if self.kept is None:
            return ""
        marks = [["*" if stays else " " for stays in column] for column in self.kept.to_numpy().T]
        sizes = self.kept.sum(axis=1).value_counts().sort_index()
        parts = [
            "Factors Retained in Backwards Elimination",
            layout_matrix([""] * len(self.kept), self.kept.columns, marks, right=False),
            "Frequencies of Numbers of Factors Retained",
            format_vector(sizes),
        ]
        return "\n\n".join(["", *parts])

    def _troubles(self) -> str:
        fates = {
            "failed to fit and were left out": self.n_failed,
            "were separated and were kept": self.n_separated,
            "could not be scored and were left out": self.n_unscored,
        }
        lines = [f"{count} of the {self.B} resamples {fate}." for fate, count in fates.items() if count]
        return "\n\n" + "\n".join(lines) if lines else ""


def plan_for(subject: Subject, method: str, B: int, group: Any, cluster: Any) -> Plan:
    """Check the arguments that say how to resample."""
    return Plan(
        choice(method, "method", METHODS),
        whole_number(B, "B", least=1),
        len(subject.codes),
        subject.largest_batch,
        _members(subject, group, "group"),
        _members(subject, cluster, "cluster"),
    )


def _members(subject: Subject, values: Any, name: str) -> list[np.ndarray] | None:
    """The rows at each level of a column or a vector."""
    return None if values is None else members_of(subject.rows.groups(values, name))


def whole_sample(subject: Subject) -> Sample:
    """Every row once, under the original fit."""
    order = np.argsort(subject.original.eta[0])[None]
    eta = subject.original.eta[0][order]
    if eta[0, 0] == eta[0, -1] and not subject.stepdown:
        raise DataError("The model predicts the same value for every row, so there is nothing to correct.")
    return Sample(eta, subject.codes[order], np.ones_like(eta))


def correct(
    subject: Subject,
    plan: Plan,
    measure: Measure,
    apparent: np.ndarray,
    *,
    label: str,
    conf_int: float,
    seed: int | Rng | None,
    executor: Executor | None,
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """R's columns for the ``apparent`` indexes, and the other fields of a :class:`Resampled`."""
    if number(conf_int, "conf_int", least=0) >= 1:
        raise DataError(
            f"conf_int must be a level below 1, such as 0.95, or 0 for no limits; found {conf_int}."
        )
    require_memory(64 * plan.count * len(apparent), f"B = {plan.count:,}")
    work, batches = partial(_run, subject, measure), plan.batches(as_rng(seed))
    results = list(map_chunks(work, batches, total=len(plan.batch_sizes), label=label, executor=executor))
    training, test, unscored, separated, weights, kept = (
        np.concatenate(part) for part in zip(*results, strict=True)
    )
    if unscored.any():
        warn(
            f"{unscored.sum()} of the {plan.count} resamples could not be scored, because their predictions "
            "or outcomes do not vary enough. They were left out, where rms would have stopped."
        )
    if not len(training):
        warn(f"The model could be fitted to none of the {plan.count} resamples.")
    training, test, weights = training[~unscored], test[~unscored], weights[~unscored]

    known = ~np.isnan(training + test)
    n = known.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        in_training = training.sum(axis=0, where=known) / n
        if plan.method == ".632":
            in_test = (weights[:, None] * test).sum(axis=0, where=known)
            optimism = 0.632 * (apparent - in_test)
        else:
            in_test = test.sum(axis=0, where=known) / n
            optimism = in_training - in_test
        corrected = apparent - optimism
        columns = {
            "index.orig": apparent,
            "training": in_training,
            "test": in_test,
            "optimism": optimism,
            "index.corrected": corrected,
        }
        if conf_int:
            below, above = NormalDist().inv_cdf((1 + conf_int) / 2) * _spreads(training - _TEST_FACTOR * test)
            columns |= {"Lower": corrected - above, "Upper": corrected + below}
    fields = {
        "method": plan.method,
        "B": plan.count,
        "nobs": plan.n,
        "n_failed": plan.count - len(unscored),
        "n_separated": int(separated.sum()),
        "n_unscored": int(unscored.sum()),
        "selection": subject.selection,
        "kept": subject.stepdown and pd.DataFrame(kept[~unscored], columns=subject.stepdown.names),
    }
    return columns | {"n": n}, fields


def _spreads(values: np.ndarray) -> np.ndarray:
    """Hmisc's ``dualSD``: each column's standard deviation below and above its mean."""
    deviations = values - values.sum(axis=0) / len(values)
    squares = deviations * deviations
    if len(values) < _FEWEST_FOR_TWO_SPREADS:
        return np.sqrt([squares.sum(axis=0) / max(len(values) - 1, 0)] * 2)
    # A rank statistic can equal its mean. It then counts on both sides, however the mean was rounded.
    slack = 1e-14 * np.abs(values).max(axis=0)
    sides = (~(deviations > slack), ~(deviations < -slack))
    return np.sqrt([squares.sum(axis=0, where=side) / (side.sum(axis=0) - 1) for side in sides])


def _run(subject: Subject, measure: Measure, rounds: Rounds) -> tuple[np.ndarray, ...]:
    """One batch: its :class:`Indexes`, then which fits were separated, their weights and their terms."""
    n = len(subject.codes)
    counts = rounds.training_counts(n)
    refits = subject.refit(rounds, counts)
    order = np.argsort(refits.eta, axis=1)
    fits = np.arange(len(order))
    eta, counts = in_order(refits.eta, fits, order), in_order(counts, refits.rounds, order)
    codes = subject.codes.take(order)
    trained = (
        in_order(subject.codes[rounds.rows], refits.rounds, order) if rounds.shuffles_outcomes else codes
    )
    training = Sample(eta, trained, counts)
    test = Sample(eta, codes, 1.0 * (counts == 0) if rounds.tests_left_out else np.ones_like(counts))
    weights = np.ones(len(order)) if rounds.test_weights is None else rounds.test_weights[refits.rounds]
    return *measure(refits, training, test), refits.separated, weights, refits.kept
