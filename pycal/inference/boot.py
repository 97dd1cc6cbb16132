"""The ordinary bootstrap of R's boot package, and car's ``Boot`` of a fit."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import choice, collected_warnings, public, warn, whole_number
from pycal.errors import DataError, FitError
from pycal.formula.data import snapshot
from pycal.formula.rows import members_of
from pycal.formula.vectors import as_factor, check_lengths
from pycal.numerics.bootstrap_limits import normal_scale_quantiles
from pycal.numerics.least_squares import LeastSquares
from pycal.numerics.tails import critical_value
from pycal.parallel.chunks import map_chunks, progress
from pycal.parallel.memory import require_memory
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.problem import Problem
from pycal.protocol.random_effects import RandomEffects
from pycal.protocol.results import interval_labels, labels, table
from pycal.random.rng import Rng, as_rng
from pycal.text import Printable, format_matrix

_CELLS_IN_A_CHUNK = 2**16
_OF_SUMMARY = ("R", "original", "bootBias", "bootSE", "bootMed")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Bootstrap(Printable):
    """A statistic ``t0`` and its value ``t`` in each resample. ``rows`` are the resamples' positions."""

    t0: pd.Series
    t: pd.DataFrame
    rows: np.ndarray
    strata: np.ndarray
    _statistic: Callable[[np.ndarray], Any] | None = None  # of the rows at some positions

    @property
    def vcov(self) -> pd.DataFrame:
        """The covariance over the resamples that gave every value."""
        return self.t.dropna().cov()

    def summary(self) -> pd.DataFrame:
        """car's ``summary``: the number of values, the estimate, and the bias, error and median."""
        columns = (self.t.count(), self.t0, self.t.mean() - self.t0, self.t.std(), self.t.median())
        return table(np.array(columns, dtype=float).T, self.t0.index, _OF_SUMMARY)[self.t0.notna().to_numpy()]

    def confint(
        self, parm: str | int | Sequence[str | int] | None = None, level: float = 0.95, type: str = "bca"
    ) -> pd.DataFrame:
        """The limits of ``boot.ci``, of type "bca", "perc", "basic" or "norm". Positions count from 0.

        As in car, where BCa limits do not exist they are percentile limits, with a warning.
        """
        headings, names = interval_labels(level), list(self.t0.index)
        kind = choice(type, "type", ("bca", "norm", "basic", "perc"))
        asked = [parm] if isinstance(parm, str | int) else self.t0.dropna().index if parm is None else parm
        if unknown := [item for item in asked if item not in names and item not in range(len(names))]:
            raise DataError(f"There is no statistic {unknown[0]!r}. There are: {', '.join(names)}.")
        chosen = [names.index(item) if isinstance(item, str) else item for item in asked]
        limits = np.array([self._limits(j, level, kind) for j in chosen]).reshape(-1, 2)
        if kind == "bca" and np.isnan(limits).any():
            warn(
                "BCa method fails for this problem, as with fewer resamples than rows. Using 'perc' instead."
            )
            return self.confint(parm, level, "perc")
        return table(limits, [names[j] for j in chosen], headings)

    def _limits(self, position: int, level: float, kind: str) -> np.ndarray:
        from scipy.special import ndtr, ndtri

        estimate, draws = self.t0.iloc[position], self.t.to_numpy()[:, position]
        known = np.isfinite(draws)
        draws, ends = draws[known], np.array([-1, 1]) * critical_value(level)
        if len(draws) < 2 or not np.ptp(draws):
            raise DataError(
                f"{self.t0.index[position]} does not vary between resamples, so it has no limits."
            )
        if kind == "norm":
            return 2 * estimate - draws.mean() + draws.std(ddof=1) * ends
        if kind == "bca":
            shift, pulls = ndtri(np.mean(draws < estimate)), self._influence(position, known, draws)
            skew = (pulls**3).sum() / (6 * (pulls @ pulls) ** 1.5)
            with np.errstate(invalid="ignore"):
                ends = shift + (shift + ends) / (1 - skew * (shift + ends))
        shares = ndtr(ends)
        if np.minimum(shares, 1 - shares).min() * (len(draws) + 1) <= 1 + 1e-9:
            warn("extreme order statistics used as endpoints: raise R")
        limits = normal_scale_quantiles(draws, shares)
        return 2 * estimate - limits[::-1] if kind == "basic" else limits

    @cached_property
    def _left_out(self) -> np.ndarray:
        assert self._statistic
        every = np.arange(len(self.strata))
        rows = progress(every, total=len(every), label="jackknife")
        return np.array([np.ravel(self._statistic(np.delete(every, row))) for row in rows], dtype=float)

    def _influence(self, position: int, known: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Each row's slope in a regression of the statistic on the rows' shares of their strata.

        With fewer resamples than rows, it comes from leaving the row out, which car's ``Boot`` cannot do.
        """
        n, sizes = len(self.strata), np.bincount(self.strata)
        if len(self.t) < n and self._statistic:
            return (sizes[self.strata] - 1) * (self.t0.iloc[position] - self._left_out[:, position])
        free = np.delete(np.arange(n), np.unique(self.strata, return_index=True)[1])
        if len(draws) <= len(free):
            return np.full(n, np.nan)
        counts = np.array([np.bincount(rows, minlength=n)[free] for rows in self.rows[known]])
        x = np.column_stack([np.ones(len(draws)), counts / sizes[self.strata[free]]])
        solved, pulls = LeastSquares(x, 1e-11).fit(draws - draws.mean()), np.zeros(n)
        pulls[free] = solved.solve()[1:] if solved.rank == x.shape[1] else np.nan
        return pulls - (np.bincount(self.strata, pulls) / sizes)[self.strata]

    def __str__(self) -> str:
        return f"Number of bootstrap replications R = {len(self.t)}\n{format_matrix(self.summary(), 5)}"


@public
def boot(
    data: Any,
    statistic: Callable[[Any, np.ndarray], Any],
    R: int,
    *,
    strata: Any = None,
    seed: int | Rng | None = None,
) -> Bootstrap:
    """``boot::boot``: ``statistic(data, positions)`` in ``R`` resamples, those of R after ``set.seed(seed)``.

    The positions count from 0, as ``data.iloc`` takes them. Rows are drawn within their ``strata``.

    >>> import pycal
    >>> made = pycal.boot(pycal.datasets.load("cars"), lambda d, i: d["dist"].iloc[i].mean(), 199, seed=1)
    >>> made.confint(type="perc").round(2).to_numpy().tolist()
    [[36.16, 49.74]]
    """
    codes = (
        np.zeros(len(data), np.intp) if strata is None else as_factor(strata, "strata").drop_unused().codes
    )
    check_lengths(data=data, strata=codes)
    rows = _resamples(codes, R, seed)
    first = statistic(data, np.arange(len(codes)))
    with collected_warnings() as notes:
        draws = [statistic(data, each) for each in progress(rows, total=len(rows), label="bootstrap")]
    for note in notes:
        warn(f"In some resample: {note}")
    return replace(_result(first, draws, rows, codes), _statistic=partial(statistic, snapshot(data)))


@public
def Boot(
    fit: Fit,
    f: Callable[[Any], Any] | None = None,
    R: int = 999,
    method: str = "case",
    *,
    seed: int | Rng | None = None,
    executor: Executor | None = None,
) -> Bootstrap:
    """car's ``Boot``: the coefficients, or ``f`` of the fit, in ``R`` refits.

    ``method`` is "case" to draw rows, or "residual" to draw the residuals of an ``lm``. A resample that
    cannot estimate every coefficient gives NaN. The refits run on threads or on ``executor``.

    >>> import pycal
    >>> fit = pycal.lm("dist ~ speed", pycal.datasets.load("cars"))
    >>> round(float(pycal.Boot(fit, R=199, seed=1).summary().loc["speed", "bootSE"]), 4)
    0.4144
    """
    require_fit(fit, "Boot")
    if isinstance(fit.solution, RandomEffects):
        raise DataError("Boot takes no mixed model. Use the fit's own bootstrap.")
    errors = None
    if choice(method, "method", ("case", "residual")) == "residual":
        if fit.kind.name != "lm" or not fit.solution.problem.prior_weights.all():
            raise DataError("method='residual' needs an lm fit without zero weights.")
        if (hat := fit.solution.leverages()).max() == 1:
            raise DataError("The model fits some row exactly whatever its response, so it has no residual.")
        errors = fit.solution.residuals("pearson") / np.sqrt(1 - hat)  # type: ignore[attr-defined]
        errors -= errors.mean()
    codes = np.zeros(len(fit.y), np.intp)
    rows, first = _resamples(codes, R, seed), fit.coefficients if f is None else f(fit)
    size = max(1, _CELLS_IN_A_CHUNK // len(codes))
    chunks = [rows[start : start + size] for start in range(0, len(rows), size)]
    work = partial(_refits, fit, f, errors, np.size(first))
    found = map_chunks(work, chunks, total=len(chunks), label="bootstrap", executor=executor)
    return _result(first, [draw for chunk in found for draw in chunk], rows, codes)


def _resamples(strata: np.ndarray, count: int, seed: int | Rng | None) -> np.ndarray:
    """R draws a whole stratum at a time: its first row in every resample, then its second."""
    count, rng = whole_number(count, "R", least=2), as_rng(seed)
    if not len(strata):
        raise DataError("There are no rows to resample.")
    require_memory(20 * count * len(strata), f"The rows of {count:,} resamples")
    rows = np.empty((count, len(strata)), np.int32)
    for own in members_of(strata):
        is_alone = len(own) == 1 < len(strata)
        drawn = own if is_alone else own[rng.indices(len(own), count * len(own), replace=True)]
        rows[:, own] = drawn.reshape(len(own), -1).T
    return rows


def _refits(fit: Fit, f: Any, errors: np.ndarray | None, size: int, chunk: np.ndarray) -> list[Any]:
    problem, found = fit.solution.problem, []
    for rows in chunk:
        drawn: Problem = (
            problem.on_rows(rows)
            if errors is None
            else problem.with_response(
                fit.solution.mean(problem) + errors[rows] / np.sqrt(problem.prior_weights)
            )
        )
        try:
            solution = drawn.solve()
        except FitError:
            solution = None
        if solution is None or solution.rank != fit.solution.rank:
            found.append(np.full(size, np.nan))
        elif f is None:
            found.append(solution.estimates[:size])
        else:
            design = fit.design.on_rows(rows) if errors is None else fit.design
            found.append(f(replace(fit, design=design, solution=solution, call=None)))
    return found


def _result(first: Any, draws: list[Any], rows: np.ndarray, strata: np.ndarray) -> Bootstrap:
    size = np.size(first)
    if any(np.size(draw) != size for draw in draws):
        raise DataError(f"The statistic has {size} values on the data, and another number in some resample.")
    names = labels(
        map(str, first.index) if isinstance(first, pd.Series) else (f"t{j + 1}" for j in range(size))
    )
    values = np.array([np.ravel(each) for each in (first, *draws)], dtype=float)
    return Bootstrap(
        t0=pd.Series(values[0], names), t=pd.DataFrame(values[1:], columns=names), rows=rows, strata=strata
    )
