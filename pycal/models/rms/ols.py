"""rms's ``ols``: least squares with rms's labels, statistics and penalties."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycal.checks import choice, public
from pycal.errors import DataError
from pycal.models.linear.solution import MeanSolution
from pycal.models.rms.base import RmsFit, refuse_aliased_columns, require_kept
from pycal.models.rms.influence import DELETIONS, deletion
from pycal.models.rms.printout import summarise_ols
from pycal.models.rms.ridge import OlsProblem
from pycal.models.rms.terms import build_rms_design, read_penalty
from pycal.numerics.families import make_family
from pycal.numerics.ranks import gini_mean_difference
from pycal.protocol.kind import Call, Kind
from pycal.protocol.results import Summary, labels

_RESIDUALS = ("ordinary", "response", "score", "hscore", "studentized", *DELETIONS)
# rms aliases nothing, so only a column that is a combination of others to within rounding is refused.
_TOLERANCE = 1e-10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class OlsFit(RmsFit):
    """The result of ``ols``. Its ``deviance`` is the weighted residual sum of squares."""

    kind: ClassVar = Kind("ols", t_tests=True)

    solution: MeanSolution

    @property
    def error_variance(self) -> float:
        return self.solution.dispersion

    @property
    def scale_pred(self) -> tuple[str, ...]:
        return (str(self.design.spec.response_name),)

    def predict(
        self, newdata: Any = None, type: str = "lp", *, se_fit: bool = False, offset: Any = None
    ) -> Any:
        """rms's ``predict``, with the offset. With ``se_fit`` the result has the parts fit and se_fit."""
        choice(type, "type", ("lp", "link", "response"))
        return self._predict(self._rows(newdata, offset), False, se_fit)

    def residuals(self, type: str = "ordinary") -> pd.Series | pd.DataFrame:
        """rms's types: "ordinary", "score", "hscore", "hat", "studentized", "dfbeta(s)" and "dffit(s)"."""
        kind, solution = choice(type, "type", _RESIDUALS), self.solution
        plain = solution.residuals("response")
        if kind in ("ordinary", "response"):
            return self._by_row(plain)
        if kind == "score":
            return self._by_row(self.x * plain[:, None], self.parameter_names)
        if kind == "hscore":
            with np.errstate(all="ignore"):
                return self._by_row(
                    self.x * (plain / (1 - solution.leverages()))[:, None], self.parameter_names
                )
        return self._by_row(deletion(kind, solution, solution.variances), self.parameter_names)

    def summary(self) -> Summary:
        """What rms prints for the fit. rms's ``summary`` is :func:`pycal.effects`."""
        return summarise_ols(self)

    def _statistics(self) -> pd.Series:
        return ols_statistics(self.solution)

    def _other_link(self) -> str:
        return "identity"


@np.errstate(all="ignore")
def ols_statistics(solution: Any) -> pd.Series:
    """rms's ``stats``. It keeps an offset among what the model explains, unless there is a penalty."""
    problem, n, left = solution.problem, len(solution.eta), np.float64(solution.deviance)
    shift = problem.offset if problem.penalty is not None and problem.offset is not None else 0.0
    y, fitted, weights = problem.y - shift, solution.eta - shift, problem.prior_weights
    if problem.weights is None:
        total = np.square(y - y.mean()).sum()
    else:
        total = left + weights @ np.square(fitted - np.average(fitted, weights=weights))
    variance = left / n if problem.penalty is None else solution.dispersion
    statistics = {
        "n": n,
        "Model L.R.": n * np.log(total / n / variance)
        + (0 if problem.penalty is None else n - left / variance),
        "d.f.": solution.n_parameters - 2,
        "R2": 1 - left / total,
        "g": gini_mean_difference(np.sort(fitted)),
        "Sigma": np.sqrt(solution.dispersion),
    }
    return pd.Series(np.array([*statistics.values()], dtype=float), index=labels(statistics))


@public
def ols(
    formula: str,
    data: Any,
    *,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    penalty: float | Mapping[str, float] = 0,
    penalty_matrix: Any = None,
    var_penalty: str = "simple",
    na_action: str = "omit",
    x: bool = True,
    y: bool = True,
) -> OlsFit:
    """rms's ``ols``. The arguments are those of :func:`pycal.lrm`.

    ``var_penalty`` is "simple" or "sandwich", the form of a penalised fit's covariance.

    >>> import pycal
    >>> round(float(pycal.ols("Volume ~ Girth", pycal.datasets.load("trees")).stats["R2"]), 4)
    0.9353
    """
    call = Call.of(ols, locals())
    require_kept("ols", x, y)
    design, terms = build_rms_design(call, formula, data)
    response = design.response
    assert response is not None
    if response.kind not in ("numeric", "logical"):
        raise DataError(f"ols needs one column of numbers as its response, but {response.name} is not that.")
    factors, matrix = read_penalty(design, terms, penalty, penalty_matrix)
    if factors and design.weights is not None:
        raise DataError("ols takes weights or a penalty, but not both.")
    if design.weights is not None and not design.weights.any():
        raise DataError("Every row has the weight zero.")
    problem = OlsProblem(
        matrix=design.matrix,
        y=response.values,
        weights=design.weights,
        offset=design.offset,
        family=make_family("gaussian"),
        tol=_TOLERANCE,
        penalty=matrix,
        sandwich=choice(var_penalty, "var_penalty", ("simple", "sandwich")) == "sandwich",
    )
    solution, names = problem.solve(), ("Intercept", *(label for term in terms for label in term.labels))
    if solution.rank < len(names):
        refuse_aliased_columns("ols", problem, names, 10 * _TOLERANCE)
    known: dict[str, Any] = {"design": design, "solution": solution, "call": call, "parameter_names": names}
    return OlsFit(**known, terms=terms, penalty=factors)
