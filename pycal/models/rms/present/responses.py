"""rms's ``Mean``, ``Quantile`` and ``ExProb``: summaries of an ordinal model's whole distribution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import PublicMethods, choice, number
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.labels import number_label
from pycal.formula.vectors import as_numbers
from pycal.inference.delta import variances
from pycal.models.rms.logistic import expit
from pycal.models.rms.ordinal import OrdinalFit
from pycal.models.rms.present.axes import approx
from pycal.models.rms.present.model import Limits
from pycal.numerics.latent import FAR
from pycal.numerics.tails import critical_value
from pycal.parallel.memory import require_memory
from pycal.protocol.results import check_level

_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {"plogis": expit, "exp": np.exp}


@dataclass(frozen=True, eq=False, repr=False)
class _Summary(PublicMethods):
    """A function of an ``orm`` or ordinal ``lrm`` fit's linear predictor. ``codes`` takes Y as 1, 2, ..."""

    fit: Any
    codes: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.fit, OrdinalFit) or self.fit.non_slopes < 2:
            raise DataError(f"{type(self).__name__} needs an orm or lrm fit with three or more levels.")
        self.fit.level_values(self.codes)

    @cached_property
    def _values(self) -> np.ndarray:
        return self.fit.level_values(self.codes)

    def _table(self, found: Any, rows: Design) -> pd.DataFrame:
        return self.fit._by_row(np.column_stack(found), ("yhat", "lower", "upper"), rows)

    def _bands(self, rows: Design, level: float) -> Iterator[np.ndarray]:
        """P(Y >= each later level) and its limits, as (3, rows, intercepts), for a few rows at a time."""
        check_level(level)
        fit, solution, lp = self.fit, self.fit.solution, self.fit.solution.link(rows)
        cuts, reach = fit.non_slopes, critical_value(level) * np.array([0, -1, 1])[:, None, None]
        with_slopes = solution.covariance_times(np.eye(len(fit.estimates), rows.matrix.shape[1] - 1, -cuts))
        for block in fit.row_blocks(len(lp)):
            x = rows.matrix[block, 1:]
            of_slopes = np.einsum("np,np->n", x @ with_slopes[cuts:], x)[:, None]
            errors = np.sqrt(solution.variances[:cuts] + 2 * x @ with_slopes[:cuts].T + of_slopes)
            yield fit.tails(lp[block, None] + fit.intercept_gaps + reach * errors).above


def _predictors(lp: Any) -> np.ndarray:
    return as_numbers(np.atleast_1d(lp), "lp", missing=True)


class Mean(_Summary):
    """rms's ``Mean``: ``Mean(fit)(lp)`` is the mean response at each linear predictor.

    >>> import pycal
    >>> fit = pycal.orm("Volume ~ Girth", pycal.datasets.load("trees"))
    >>> pycal.Mean(fit).predict({"Girth": [12.0]}).shape
    (1, 3)
    """

    def __call__(self, lp: Any) -> np.ndarray:
        return self.fit.mean_at(_predictors(lp), self._values)

    def predict(self, newdata: Any = None, *, conf_int: float = 0.95, offset: Any = None) -> pd.DataFrame:
        """The mean for each row, as ``yhat``, with its limits by the delta method."""
        check_level(conf_int)
        rows = self.fit._rows(newdata, offset)
        return self._table(list(self.with_limits(rows, Limits(conf_int))), rows)

    def with_limits(self, rows: Design, limits: Limits) -> np.ndarray:
        """The means, stacked on their lower and upper limits."""
        fit, solution, values = self.fit, self.fit.solution, self._values
        lp = solution.link(rows)
        means = self(lp)
        if limits.replicates is not None:
            draws = [
                fit.mean_at(
                    solution.link(rows, each), values, each[: fit.non_slopes] - each[fit.intercept_ref - 1]
                )
                for each in limits.replicates
            ]
            return np.array([means, *limits.of_draws(means, np.transpose(draws))])
        spreads = []
        for block in fit.row_blocks(len(lp)):
            by_cut = fit.tails(lp[block, None] + fit.intercept_gaps).density * np.diff(values)
            gradient = np.hstack([by_cut, by_cut.sum(axis=1, keepdims=True) * rows.matrix[block, 1:]]).T
            spreads.append(np.einsum("pn,pn->n", gradient, solution.covariance_times(gradient)))
        reach = critical_value(limits.level) * np.sqrt(np.concatenate(spreads))
        return np.array([means, means - reach, means + reach])


class Quantile(_Summary):
    """rms's ``Quantile``: ``Quantile(fit)(0.5, lp)`` is the median response at each linear predictor.

    ``method`` is "interpolated", or "discrete" for the least value of Y at which the share is reached.
    """

    def __call__(self, q: float, lp: Any, method: str = "interpolated") -> np.ndarray:
        fit, lp = self.fit, _predictors(lp)
        blocks = (fit.tails(lp[block, None] + fit.intercept_gaps).above for block in fit.row_blocks(len(lp)))
        return np.concatenate([self._solve(q, method, chances, chances) for chances in blocks])

    def predict(
        self,
        q: float,
        newdata: Any = None,
        *,
        conf_int: float = 0.95,
        method: str = "interpolated",
        offset: Any = None,
    ) -> pd.DataFrame:
        """The quantile for each row, as ``yhat``, and those of the limits of the distribution function."""
        rows = self.fit._rows(newdata, offset)
        found = [
            [self._solve(q, method, band[0], each) for each in band] for band in self._bands(rows, conf_int)
        ]
        return self._table(list(np.hstack(found)), rows)

    def _solve(self, q: float, method: str, fitted: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Where each row of ``chances`` falls to 1 - q. The ``fitted`` ones place the steps."""
        if not 0 < number(q, "q") < 1:
            raise DataError(f"q must lie between 0 and 1, such as 0.5 for the median; found {q!r}.")
        values = self._values
        if choice(method, "method", ("interpolated", "discrete")) == "discrete":
            reached = np.column_stack([1 - chances >= q, np.ones(len(chances), bool)])
            return np.where(np.isnan(chances[:, 0]), np.nan, values[reached.argmax(axis=1)])
        with np.errstate(all="ignore"):
            shares = (fitted - fitted[:, :1]) / (fitted[:, -1:] - fitted[:, :1])
        steps = values[:-1] + shares * np.diff(values)
        return np.array(
            [
                approx(np.r_[1, row, 0], np.r_[values[0], at, values[-1]], np.array([1 - q]))[0]
                if np.isfinite(at[0])
                else np.nan
                for row, at in zip(chances, steps, strict=True)
            ]
        )


class ExProb(_Summary):
    """rms's ``ExProb``: ``ExProb(fit)(lp, y)`` is P(Y >= y) at each linear predictor.

    With several values of ``y``, or by default with every value, the result has a column for each.
    """

    def __call__(self, lp: Any, y: Any = None) -> np.ndarray | pd.DataFrame:
        wanted = self._values if y is None else as_numbers(np.atleast_1d(y), "y")
        levels, lp = self._levels(wanted), _predictors(lp)
        require_memory(48 * len(lp) * len(levels), "A probability for each row and value")
        gaps = np.r_[FAR, self.fit.intercept_gaps, -FAR][levels]
        chances = self.fit.tails(lp[:, None] + gaps).above * (gaps > -FAR)
        if y is not None and np.ndim(y) == 0:
            return chances[:, 0]
        return pd.DataFrame(chances, columns=[f"Prob(Y>={number_label(each)})" for each in wanted.tolist()])

    def predict(
        self, y: float, newdata: Any = None, *, conf_int: float = 0.95, offset: Any = None
    ) -> pd.DataFrame:
        """P(Y >= y) for each row, as ``yhat``, with limits from those of its linear predictor."""
        check_level(conf_int)
        fit, level = self.fit, int(self._levels(np.array([number(y, "y")]))[0])
        rows = fit._rows(newdata, offset)
        lp = fit.solution.link(rows) + np.r_[FAR, fit.intercept_gaps, -FAR][level]
        positions = np.r_[np.clip(level - 1, 0, fit.non_slopes - 1), fit.non_slopes : len(fit.estimates)]
        reach = critical_value(conf_int) * np.sqrt(variances(fit.solution, (positions, rows.matrix.T)))
        is_possible = level <= fit.non_slopes
        return self._table([fit.tails(lp + side * reach).above * is_possible for side in (0, -1, 1)], rows)

    def _levels(self, y: np.ndarray) -> np.ndarray:
        """The first level that is at least each ``y``."""
        if (np.diff(self._values) <= 0).any():
            raise DataError(
                "The levels of the response are not ascending numbers. codes=True takes 1, 2, ..."
            )
        return np.searchsorted(self._values, y)


def as_function(fun: Any, fit: Any) -> Callable[[np.ndarray], np.ndarray]:
    """rms's argument ``fun``: a function of an array of linear predictors, or the name of a usual one."""
    if isinstance(fun, str):
        name = choice(fun, "fun", (*_FUNCTIONS, "mean"))
        return Mean(fit) if name == "mean" else _FUNCTIONS[name]
    if isinstance(fun, Mean):
        return fun
    if not callable(fun):
        raise DataError(f"fun must be a function of an array, 'plogis', 'exp' or 'mean'; found {fun!r}.")

    def checked(lp: np.ndarray) -> np.ndarray:
        if (values := np.asarray(fun(lp.copy()), dtype=float)).shape != lp.shape:
            raise DataError(f"fun must give one number for each of the {len(lp)} that it is given.")
        return values

    return checked
