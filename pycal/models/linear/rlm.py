"""MASS's ``rlm``: a linear model by M-estimation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycal.checks import choice, number, public, warn, whole_number
from pycal.errors import DataError, FitError
from pycal.models.base import Regression
from pycal.models.linear.responses import read_response
from pycal.models.linear.solution import MeanSolution
from pycal.numerics.families import make_family
from pycal.numerics.least_squares import LeastSquares
from pycal.protocol.fit import wald_matrix
from pycal.protocol.kind import Call, Kind
from pycal.protocol.problem import Problem, Solution
from pycal.protocol.results import Summary, table
from pycal.text import format_matrix, format_number, signif

_GAUSSIAN = make_family("gaussian")
_TUNING: dict[str, dict[str, float]] = {
    "psi.huber": {"k": 1.345},
    "psi.bisquare": {"c": 4.685},
    "psi.hampel": {"a": 2, "b": 4, "c": 8},
}
_NORMAL_QUARTILE = 0.6745


def _weights_and_slopes(u: np.ndarray, tuning: tuple[float, ...], psi: str) -> tuple[np.ndarray, np.ndarray]:
    """psi(u) / u and the derivative of psi, at residuals of the sizes ``u``."""
    if psi == "psi.bisquare":
        share = np.minimum(u / tuning[0], 1) ** 2
        return (1 - share) ** 2, (1 - share) * (1 - 5 * share)
    level = tuning[0] / np.maximum(u, tuning[0])
    if psi == "psi.huber":
        return level, u <= tuning[0]
    a, b, c = tuning
    return level * np.clip((c - u) / (c - b), 0, 1), (u <= a) - a / (c - b) * ((b < u) & (u <= c))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RlmProblem(Problem):
    """``k2`` is given for Huber's proposal 2 of the scale, which is otherwise the median residual's."""

    psi: str
    tuning: tuple[float, ...]
    k2: float | None
    maxit: int
    acc: float

    def solve(self, start: Solution | None = None) -> "RlmSolution":
        root = np.sqrt(self.prior_weights)
        x, y = self.matrix * root[:, None], (self.y if self.offset is None else self.y - self.offset) * root
        solver, (n, size) = LeastSquares(x, 1e-7), x.shape
        if (plain := solver.fit(y)).rank < size or n <= size:
            raise FitError(
                "rlm needs more rows than coefficients, no unused level of a factor, and no column that "
                "the others explain."
            )
        estimates = plain.solve()
        residuals, steps, done = y - x @ estimates, 0, False
        scale = 1.4826 * np.median(np.abs(residuals))
        while not done and steps < self.maxit:
            if not (scale := self._scale(np.abs(residuals), scale, n - size)):
                raise FitError("Half of the rows or more are fitted exactly, so the residuals have no scale.")
            weights = _weights_and_slopes(np.abs(residuals) / scale, self.tuning, self.psi)[0]
            if (weighted := solver.fit(y, np.sqrt(weights))).rank < size:
                raise FitError("The rows that keep any weight cannot estimate every coefficient.")
            estimates, before, steps = weighted.solve(), residuals, steps + 1
            residuals = y - x @ estimates
            done = np.square(residuals - before).sum() <= self.acc**2 * max(before @ before, 1e-20)
        final, slopes = _weights_and_slopes(np.abs(residuals) / scale, self.tuning, self.psi)
        # Huber's correction for the number of coefficients.
        inflation = (1 + size * slopes.var(ddof=1) / (n * slopes.mean() ** 2)) / slopes.mean()
        return RlmSolution(
            problem=self,
            estimates=estimates,
            eta=self.matrix @ estimates + (0 if self.offset is None else self.offset),
            deviance=float(residuals @ residuals),
            iterations=steps,
            converged=bool(done),
            stated_covariance=np.square(final * residuals).sum()
            / (n - size)
            * inflation**2
            * plain.unscaled_covariance(),
            scale=float(scale),
            robustness=weights,
        )

    def _scale(self, sizes: np.ndarray, last: float, df: int) -> float:
        if (k := self.k2) is None:
            return float(np.median(sizes)) / _NORMAL_QUARTILE
        inside = math.erf(k / math.sqrt(2))
        expected = inside + k * k * (1 - inside) - k * math.sqrt(2 / math.pi) * math.exp(-k * k / 2)
        return math.sqrt(np.square(np.minimum(sizes, k * last)).sum() / (df * expected))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RlmSolution(MeanSolution):
    """It maximises no likelihood, so it has no tests but Wald's."""

    scale: float
    robustness: np.ndarray

    @property
    def log_lik(self) -> float:
        raise self.lacks("a likelihood")

    def bread(self) -> np.ndarray:
        raise self.lacks("a likelihood")

    def working(self) -> tuple[np.ndarray, np.ndarray]:
        raise self.lacks("working residuals")

    @property
    def _law(self) -> Any:
        raise self.lacks("simulated responses")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RlmFit(Regression):
    """The result of ``rlm``."""

    kind: ClassVar = Kind("rlm")

    solution: RlmSolution

    @property
    def s(self) -> float:
        """The robust scale of the residuals."""
        return self.solution.scale

    @property
    def w(self) -> pd.Series:
        """Each row's weight in the last step, which is low for an outlier."""
        return self._by_row(self.solution.robustness)

    def residuals(self) -> pd.Series:
        """Observed minus fitted."""
        return self._by_row(self.solution.residuals("response"))

    def predict(self, newdata: Any = None, type: str = "response", *, offset: Any = None) -> pd.Series:
        """R's ``predict``."""
        choice(type, "type", ("response", "link"))
        return self._predict(self._rows(newdata, offset), True)

    def summary(self) -> Summary:
        """R's ``summary.rlm``, which gives no p-values."""
        cells = table(
            wald_matrix(self.solution)[:, :3], self.parameter_names, ("Value", "Std. Error", "t value")
        )
        return Summary(
            f"\nCall: rlm(formula = {self.formula})\n\nCoefficients:\n{format_matrix(cells.round(4), 15)}\n\n"
            f"Residual standard error: {format_number(signif(self.s, 4))} "
            f"on {self.df_residual} degrees of freedom",
            coefficients=cells,
            sigma=self.s,
        )

    def _other_link(self) -> str:
        return "identity"


@public
def rlm(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    contrasts: Mapping[str, Any] | None = None,
    psi: str = "psi.huber",
    scale_est: str = "MAD",
    k2: float = 1.345,
    maxit: int = 20,
    acc: float = 1e-4,
    k: float | None = None,
    a: float | None = None,
    b: float | None = None,
    c: float | None = None,
) -> RlmFit:
    """MASS's ``rlm`` with ``method = "M"``, from a least squares start. ``weights`` are inverse variances.

    ``psi`` is "psi.huber", which takes ``k``; "psi.bisquare", which takes ``c``; or "psi.hampel", which takes
    ``a``, ``b`` and ``c``. ``scale_est`` is "MAD" or "Huber".

    >>> import pycal
    >>> round(float(pycal.rlm("dist ~ speed", pycal.datasets.load("cars")).coefficients["speed"]), 4)
    3.7734
    """
    call, psi = Call.of(rlm, locals()), choice(psi, "psi", _TUNING)
    given = {name: number(call.options[name], name, above=0) for name in "kabc" if name in call.options}
    if unknown := given.keys() - _TUNING[psi].keys():
        raise DataError(f"{psi} takes {', '.join(_TUNING[psi])}, and not {min(unknown)}.")
    tuning = tuple((_TUNING[psi] | given).values())
    if len(tuning) == 3 and not tuning[0] <= tuning[1] < tuning[2]:
        raise DataError("psi.hampel needs a <= b < c.")
    is_median = choice(scale_est, "scale_est", ("MAD", "Huber", "proposal 2")) == "MAD"
    design = call.design(formula, data, keep_levels=True)
    solution = RlmProblem(
        matrix=design.matrix,
        offset=design.offset,
        family=_GAUSSIAN,
        psi=psi,
        tuning=tuning,
        k2=None if is_median else number(k2, "k2", above=0),
        maxit=whole_number(maxit, "maxit", least=1),
        acc=number(acc, "acc", least=0),
        **read_response(design, _GAUSSIAN),
    ).solve()
    if not solution.converged:
        warn(f"'rlm' failed to converge in {maxit} steps")
    return RlmFit(design=design, solution=solution, call=call, parameter_names=design.column_names)
