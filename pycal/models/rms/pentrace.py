"""rms's ``pentrace``: the penalty, among some, at which an information criterion is best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.checks import choice, flag, public
from pycal.errors import DataError
from pycal.formula.vectors import as_numbers
from pycal.models.rms.base import RmsFit
from pycal.models.rms.covariances import require_rms
from pycal.models.rms.ols import ols_statistics
from pycal.models.rms.present.frames import format_frame
from pycal.models.rms.ridge import RidgeSolution
from pycal.models.rms.terms import penalty_factors, scaled_penalty
from pycal.protocol.kind import Call
from pycal.protocol.results import anova_table
from pycal.text import Printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CRITERIA = ("aic.c", "aic", "bic")
_MOST_PENALTIES = 100_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PenaltyTrace(Printable):
    """The best ``penalty``, with its ``fit``, effective ``df`` and ``objective``.

    ``table`` is rms's ``results.all``. Its criteria are on the scale of chi-square, so larger is better.
    ``coefficients`` has the estimates for each of its rows.
    """

    penalty: float | dict[str, float]
    df: float
    objective: float
    fit: RmsFit
    table: pd.DataFrame
    coefficients: pd.DataFrame

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each criterion against the penalty or, with several kinds of penalty, the degrees of freedom."""
        from pycal.plots.effects import plot_trace

        across = self.table.iloc[:, 0] if self.table.shape[1] == 5 else self.table["df"]
        best = across.iloc[int((self.table["df"] - self.df).abs().to_numpy().argmin())]
        label = "Penalty" if self.table.shape[1] == 5 else "Effective degrees of freedom"
        return plot_trace(across.to_numpy(), self.table[list(_CRITERIA)], best, label, ax)

    def __str__(self) -> str:
        factors = self.penalty if isinstance(self.penalty, dict) else {"penalty": self.penalty}
        best = pd.DataFrame([[*factors.values(), self.df]], columns=self.table.columns[: len(factors) + 1])
        tables = (format_frame(frame, [""] * len(frame)) for frame in (best, self.table))
        return "\n\n".join(["Best penalty:", *tables])


@public
def pentrace(
    fit: RmsFit,
    penalty: Any,
    *,
    penalty_matrix: Any = None,
    which: str = "aic.c",
    complex_more: bool = True,
    noaddzero: bool = False,
) -> PenaltyTrace:
    """rms's ``pentrace``: refit with each penalty, and choose by ``which`` of "aic.c", "aic" and "bic".

    ``penalty`` is a list of numbers, to which 0 is added, or maps the kinds of :func:`pycal.lrm` to lists.
    Then every combination is tried in which, if ``complex_more``, no kind is below the one before it.

    >>> import pycal
    >>> pycal.pentrace(pycal.lrm("y ~ x", pycal.datasets.load("challenger")), [0.5, 1, 2]).table.shape
    (4, 5)
    """
    require_rms(fit, "pentrace")
    criterion = choice(str(which).replace("_", "."), "which", _CRITERIA)
    kinds, tried = _candidates(penalty, flag(complex_more, "complex_more"), flag(noaddzero, "noaddzero"))
    problem, n, is_linear = fit.solution.problem, len(fit.y), fit.error_variance is not None
    if is_linear and problem.weights is not None:
        raise DataError("ols takes weights or a penalty, but not both.")
    rows, estimates = np.empty((len(tried), 4)), np.empty((len(tried), len(fit.estimates)))
    best, winner = 0, None
    for at, values in enumerate(tried):
        factors = penalty_factors(dict(zip(kinds or ["simple"], values, strict=True)))
        matrix = scaled_penalty(fit.x[:, 1:], fit.terms, factors, penalty_matrix) if any(values) else None
        solution: Any = replace(problem, penalty=matrix).solve()  # type: ignore[call-arg]
        if is_linear:
            ratio, df = ols_statistics(solution).iloc[1:3]
        else:
            ratio, df = solution.deviances[-2] - solution.unpenalised[0], solution.unpenalised[1]
        corrected = ratio - 2 * df * (1 + (df + 1) / (n - df - 1)) if n - df != 1 else -math.inf
        rows[at], estimates[at] = (
            (df, ratio - 2 * df, ratio - df * math.log(n), corrected),
            solution.estimates,
        )
        objectives = rows[:, ("df", "aic", "bic", "aic.c").index(criterion)]
        if winner is None or objectives[at] > objectives[best]:
            best, winner = at, (solution, factors if any(values) else None)
    assert winner is not None
    chosen = dict(zip(kinds, tried[best], strict=True)) if kinds else tried[best][0]
    options = {"penalty": chosen, "penalty_matrix": penalty_matrix if winner[1] else None}
    call = fit.call and Call(fit.call.function, {**fit.call.options, **options})
    names = [*(kind.replace("_", ".") for kind in kinds or ["penalty"]), "df", "aic", "bic", "aic.c"]
    return PenaltyTrace(
        penalty=chosen,
        df=float(rows[best, 0]),
        objective=float(objectives[best]),
        fit=replace(fit, solution=winner[0], penalty=winner[1], call=call, clusters=None, replicates=None),
        table=pd.DataFrame(np.hstack([tried, rows]), columns=names),
        coefficients=pd.DataFrame(estimates, columns=list(fit.parameter_names)),
    )


@public
def effective_df(fit: RmsFit) -> pd.DataFrame:
    """rms's ``effective.df``: the degrees of freedom of each kind of slope, before and after the penalty.

    >>> import pycal
    >>> fit = pycal.lrm("y ~ x", pycal.datasets.load("challenger"), penalty=1)
    >>> pycal.effective_df(fit).columns.tolist()
    ['Original', 'Penalized']
    """
    require_rms(fit, "effective_df")
    shares = _shares(fit)
    curved = np.concatenate([term.nonlinear.any(axis=1) for term in fit.terms])
    crossed = np.concatenate([[term.is_interaction] * len(term.slopes) for term in fit.terms])
    kinds = {
        "All": np.ones(len(shares), bool),
        "Simple Terms": ~(curved | crossed),
        "Interaction or Nonlinear": curved | crossed,
        "Nonlinear": curved,
        "Interaction": crossed,
        "Nonlinear Interaction": curved & crossed,
    }
    columns = {
        "Original": [chosen.sum() for chosen in kinds.values()],
        "Penalized": [shares[chosen].sum() for chosen in kinds.values()],
    }
    return anova_table(columns, kinds, ["Original and Effective Degrees of Freedom\n"])


def _shares(fit: RmsFit) -> np.ndarray:
    """What the penalty leaves of each slope's degree of freedom. The best penalty of a trace may be 0."""
    solution, slopes = fit.solution, slice(fit.non_slopes, None)
    if fit.penalty_matrix is None:
        return np.ones(len(fit.estimates) - fit.non_slopes)
    if isinstance(solution, RidgeSolution):
        inverse, scale = solution.inverse[slopes, slopes], solution.penalised_squares / solution.deviance
    else:
        inverse, scale = replace(solution, stated_covariance=None).covariance_of(slopes), 1.0
    return scale * (1 - (fit.penalty_matrix * inverse).sum(axis=1))


def _candidates(
    penalty: Any, complex_more: bool, noaddzero: bool
) -> tuple[list[str], list[tuple[float, ...]]]:
    """The kinds that were named, if any, and the values of each penalty to try."""
    given = penalty if isinstance(penalty, Mapping) else {"": penalty}
    lists = [as_numbers(np.atleast_1d(values), "penalty").tolist() for values in given.values()]
    if not (lists and all(lists)) or min(map(min, lists)) < 0:
        raise DataError("penalty needs one or more numbers, none of them negative.")
    if (count := math.prod(map(len, lists))) > _MOST_PENALTIES:
        raise DataError(f"That is {count:,} penalties; the limit is {_MOST_PENALTIES:,}.")
    if not isinstance(penalty, Mapping):
        return [], [(value,) for value in (lists[0] if noaddzero else [0.0, *filter(None, lists[0])])]
    tried = [values[::-1] for values in product(*lists[::-1])]
    if complex_more and count > 1:
        tried = [values for values in tried if all(first <= second for first, second in pairwise(values))]
    if not tried:
        raise DataError("In every combination some kind is below the one before it. Set complex_more=False.")
    return [str(kind).replace(".", "_") for kind in given], tried
