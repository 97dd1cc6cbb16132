"""The calibration of an outcome with several levels: each level against the rest, and each cut."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source
from pycal.adapters.levels import one_by_one, probability_of
from pycal.adapters.trials import row_weights, tied
from pycal.calibration.performance import COLUMNS, Performance, percentile_limits, performance_of
from pycal.checks import about, flag, public, warn, whole_number
from pycal.errors import DataError
from pycal.protocol.results import table
from pycal.random.rng import Rng, as_rng
from pycal.text import Printable, format_matrix, round_to

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LEVELS = 100
OVERALL = ("ordinal C", "concordance", "Brier", "scaled Brier")
_COLUMNS = (
    *("observed", "expected"),
    *(name + end for name in ("C", "intercept", "slope") for end in ("", "_lower", "_upper")),
    "ICI",
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CategoryCalibration(Printable):
    """``table`` has a row for each level and, if they are ordered, ``cuts`` one for each "level or above".

    ``overall`` has the measures of all levels at once, with their limits. ``curves`` and ``cut_curves`` hold
    each row's lowess curve.
    """

    table: pd.DataFrame
    cuts: pd.DataFrame | None
    overall: pd.DataFrame
    curves: dict[str, pd.DataFrame]
    cut_curves: dict[str, pd.DataFrame]
    nobs: int

    @property
    def ordinal_c(self) -> float:
        """The mean, over pairs of levels, of the C of the expected level; NaN without an order."""
        return float(self.overall["estimate"].get("ordinal C", np.nan))

    @property
    def brier(self) -> float:
        """The mean over rows of the squared errors of all levels, from 0 to 2."""
        return float(self.overall["estimate"]["Brier"])

    def plot(self, ax: "Axes | None" = None, *, cuts: bool = False) -> "Axes":
        """Observed against predicted for each level, or for each cut."""
        from pycal.plots.performance import plot_curves

        if flag(cuts, "cuts") and self.cuts is None:
            raise DataError("These levels have no order, and so no cuts.")
        return plot_curves(ax, self.cut_curves if cuts else self.curves)

    def __str__(self) -> str:
        shown = ["observed", "expected", "C", "intercept", "slope", "ICI"]
        parts = {f"{self.nobs} observations": self.overall, "Each level against the rest": self.table[shown]}
        parts |= {} if self.cuts is None else {"Each cut": self.cuts[shown]}
        return "\n\n".join(
            f"{title}\n{format_matrix(part.map(round_to, digits=4))}" for title, part in parts.items()
        )


@public
def category_calibration(
    model: Any,
    *data: Any,
    weights: Any = None,
    ordered: bool | None = None,
    level: float = 0.95,
    B: int = 200,
    seed: int | Rng | None = 1,
    executor: Executor | None = None,
) -> CategoryCalibration:
    """:func:`performance` for each level of an outcome against the rest, and for each cut of an ordinal one.

    Pass a fit, ``(fit, new_data)``, ``(classifier, X, y)``, or outcomes and a matrix with a column of
    probabilities for each level. ``weights`` are frequencies. The levels are ``ordered`` if the model or the
    outcomes say so. ``B`` resamples after R's ``set.seed(seed)`` give the limits of the overall measures.
    They run on threads or on ``executor``, with the same result.

    >>> import pycal
    >>> fit = pycal.polr("Taste ~ Cheese", pycal.datasets.load("cheese"), weights="N")
    >>> pycal.category_calibration(fit).table.loc["S1", "observed"].item()
    7.0
    """
    source = as_source(model, *data, levels="always")
    if not source.has_levels:
        raise DataError("category_calibration needs a probability for each level. For one, use performance.")
    if (count := len(source.levels)) > MOST_LEVELS:
        raise DataError(
            f"The outcome has {count} levels, and at most {MOST_LEVELS} can be checked one by one."
        )
    problem, p, _ = one_by_one(source, "category_calibration", row_weights(source, weights))
    ordered = source.ordered if ordered is None else flag(ordered, "ordered")
    y, rng, exact = problem.y, as_rng(seed), source.library is None and source.origin is None

    def against_the_rest(chosen: dict[str, list[int]]) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
        rows, curves = [], {}
        for name, codes in chosen.items():
            events, risk = np.isin(y, codes).astype(float), probability_of(p, codes)
            rows.append([events.sum(), risk.sum(), *[np.nan] * (len(_COLUMNS) - 2)])
            with about(f"For {name!r}"):
                if not np.ptp(events):
                    warn(f"{'Every' if events[0] else 'No'} row has this outcome, so it cannot be checked.")
                    continue
                found = performance_of(events, risk if exact else tied(risk), name, level, 0, rng)
            rows[-1][2:], curves[name] = _cells(found), found.curve[["predicted", "smoothed"]]
        return table(np.array(rows), list(chosen), _COLUMNS), curves

    each, curves = against_the_rest({name: [code] for code, name in enumerate(source.levels)})
    above = {f">={source.levels[code]}": list(range(code, count)) for code in range(1, count)}
    cuts, cut_curves = against_the_rest(above) if ordered else (None, {})
    measure, rounds = overall_measures(y, p), whole_number(B, "B", least=0)
    limits = percentile_limits(measure, len(y), len(OVERALL), level, rounds, rng, executor)
    overall = table(np.column_stack([measure(np.ones((1, len(y))))[0], *limits]), OVERALL, COLUMNS)
    return CategoryCalibration(
        table=each,
        cuts=cuts,
        overall=overall if ordered else overall.iloc[2:],
        curves=curves,
        cut_curves=cut_curves,
        nobs=len(y),
    )


def _cells(found: Performance) -> list[float]:
    return [*found.table.to_numpy()[:3].ravel(), found.table["estimate"]["ICI"]]


def overall_measures(y: np.ndarray, p: np.ndarray) -> Any:
    """A function from (samples, rows) of counts to each sample's ordinal C, concordance and Brier scores."""
    _, ranks = np.unique(tied(p @ np.arange(1.0, p.shape[1] + 1)), return_inverse=True)
    errors = ((p - (y[:, None] == np.arange(p.shape[1]))) ** 2).sum(axis=1)
    return partial(_overall, ranks * p.shape[1] + y, (ranks.max() + 1, p.shape[1]), errors)


@np.errstate(divide="ignore", invalid="ignore")
def _overall(cells: np.ndarray, shape: tuple[int, int], errors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    results = []
    for weights in counts:
        by_rank = np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
        totals = by_rank.sum(axis=0)
        pairs = np.tril(np.outer(totals, totals), -1)
        right, pairs = (by_rank.T @ (by_rank.cumsum(axis=0) - by_rank / 2))[pairs > 0], pairs[pairs > 0]
        brier, blind = weights @ errors / totals.sum(), 1 - totals @ totals / totals.sum() ** 2
        results.append(
            [(right / pairs).sum() / len(pairs), right.sum() / pairs.sum(), brier, 1 - brier / blind]
        )
    return np.array(results)
