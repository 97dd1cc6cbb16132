"""What ``lrm`` and ``orm`` share: a model of P(Y >= level), with an intercept for each later level."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import choice, flag, whole_number
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.labels import number_label
from pycal.formula.values import require_order
from pycal.inference.delta import variances
from pycal.models.linear.least_squares_fit import LmProblem
from pycal.models.rms.base import RmsFit
from pycal.models.rms.influence import DELETIONS, deletion
from pycal.numerics.families import make_family
from pycal.numerics.latent import DISTRIBUTIONS, FAR, Distribution, Tails
from pycal.parallel.memory import require_memory
from pycal.protocol.results import labels

_PREDICTIONS = ("lp", "link", "fitted", "response", "fitted.ind", "fitted_ind", "mean", "class")
_RESIDUALS = ("li.shepherd", "li_shepherd", "ordinary", "response", "pearson", "deviance", "score")
_OF_WORKING_FIT = ("partial", *DELETIONS)
_RESPONSE_DECIMALS = 7
_CELLS_AT_ONCE = 2**18


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class OrdinalFit(RmsFit):
    """The base of ``LrmFit`` and ``OrmFit``."""

    solution: Any

    @property
    def freq(self) -> pd.Series:
        """The number of rows at each level of the response."""
        return pd.Series(np.bincount(self.y), index=pd.Index(self.levels))

    @property
    def deviances(self) -> tuple[float, ...]:
        """R's ``fit$deviance``: of the intercepts, then with any offset, then of the whole model."""
        return self.solution.deviances

    def predict(
        self,
        newdata: Any = None,
        type: str = "lp",
        *,
        se_fit: bool = False,
        kint: int | None = None,
        codes: bool = False,
        offset: Any = None,
    ) -> Any:
        """rms's ``predict``. Unlike rms's, it includes the offset.

        ``type`` is "lp" (or "link"), "fitted" for P(Y >= level), "fitted.ind" (or "response") for
        P(Y = level), "mean" or "class". With ``se_fit`` the result has the parts ``fit`` and ``se_fit``.
        ``kint`` picks the linear predictor's intercept, from 1. With ``codes`` a mean is of 1, 2, ...
        """
        kind, design = choice(type, "type", _PREDICTIONS), self._rows(newdata, offset)
        if kint is not None:
            if kind not in ("lp", "link"):
                raise DataError(f"kint picks the intercept of type='lp', so it cannot go with {kind!r}.")
            return self._at_intercept(design, checked_kint(kint, self.non_slopes), se_fit)
        if kind in ("lp", "link"):
            return self._predict(design, False, se_fit)
        require_memory(48 * design.nobs * len(self.levels) * (kind != "mean"), "A probability for each level")
        if kind == "class":
            return self._classes(design, se_fit)
        if kind == "response" or (kind != "mean" and self.solution.problem.family):
            return self._predict(design, True, se_fit)
        if kind.endswith("ind") and self.non_slopes > 1:
            names = [f"{design.spec.response_name}={level}" for level in self.levels]
            return self._predict(design, True, se_fit, names)
        if se_fit:
            raise DataError(
                f"se_fit needs type='lp' or type='response' for an ordinal response, not {kind!r}."
            )
        lp = self.solution.link(design)
        if kind == "mean":
            return self._by_row(self.mean_at(lp, self.level_values(codes)), design=design)
        chances = self.tails(lp[:, None] + self.intercept_gaps).above
        names = list(self.parameter_names[: self.non_slopes])
        return self._by_row(chances if self.non_slopes > 1 else chances[:, 0], names, design)

    def residuals(self, type: str = "li.shepherd") -> pd.Series | pd.DataFrame:
        """rms's ``residuals``: "li.shepherd", "ordinary" (or "response"), "pearson", "deviance" or "score".

        There are also "partial", "hat", "dfbeta(s)" and "dffit(s)", from one step of least squares. All but
        "li.shepherd" and "score" are for Y above its first level. Unlike rms's, they include the offset.
        """
        kind, solution, y = choice(type, "type", _RESIDUALS + _OF_WORKING_FIT), self.solution, self.y
        if kind == "score":
            unweighted = replace(solution, problem=replace(solution.problem, weights=None))
            return self._by_row(unweighted.scores(), self.parameter_names)
        lp = solution.link(solution.problem)
        if kind.startswith("li"):
            gaps = np.r_[FAR, self.intercept_gaps, -FAR]
            return self._by_row(self.tails(lp + gaps[y]).below - self.tails(lp + gaps[y + 1]).above)
        tails, sign = self.tails(lp + self.intercept_gaps[0]), np.where(y > 0, 1.0, -1.0)
        observed, other = np.where(y > 0, [tails.above, tails.below], [tails.below, tails.above])
        if kind in _OF_WORKING_FIT:
            return self._of_working_fit(kind, sign / observed, observed * other)
        with np.errstate(divide="ignore"):
            if kind in ("pearson", "deviance"):
                odds = other / observed
                return self._by_row(sign * np.sqrt(odds if kind == "pearson" else 2 * np.log1p(odds)))
        return self._by_row(sign * other)

    def _of_working_fit(self, kind: str, working: np.ndarray, weights: np.ndarray) -> Any:
        own = np.r_[0, self.non_slopes : len(self.estimates)]
        names = [self.parameter_names[position] for position in own]
        if kind == "partial":
            if self.non_slopes > 1:
                raise DataError("Partial residuals are for a binary response. Fit each cut by itself.")
            return self._by_row(self.x[:, 1:] * self.estimates[1:] + working[:, None], names[1:])
        step = LmProblem(matrix=self.x, y=working, weights=weights, family=make_family("gaussian")).solve()
        return self._by_row(deletion(kind, step, self.solution.variances[own]), names)

    @property
    def intercept_gaps(self) -> np.ndarray:
        """Each intercept, less the one in the linear predictor."""
        return self.estimates[: self.non_slopes] - self.estimates[self.intercept_ref - 1]

    def tails(self, lp: np.ndarray) -> Tails:
        """P(Y >= level) as ``above``, with its complement and slope, at that level's linear predictor."""
        with np.errstate(all="ignore"):
            return self._distribution.tails(-lp)

    def level_values(self, codes: bool = False) -> np.ndarray:
        """The levels of the response as numbers, or with ``codes`` as 1, 2, ..."""
        if flag(codes, "codes"):
            return np.arange(1.0, len(self.levels) + 1)
        values = np.asarray(pd.to_numeric(list(self.levels), errors="coerce"), dtype=float)
        if np.isnan(values).any():
            raise DataError(
                "This needs a response whose levels are numbers. codes=True takes 1, 2, ... instead."
            )
        return values

    def mean_at(self, lp: np.ndarray, values: np.ndarray, gaps: np.ndarray | None = None) -> np.ndarray:
        """The mean of the levels' ``values`` at each ``lp``, perhaps with other ``intercept_gaps``."""
        if self.non_slopes == 1:
            raise DataError("A mean needs a response with three or more levels that are numbers.")
        gaps, rises = self.intercept_gaps if gaps is None else gaps, np.diff(values)
        means = [self.tails(lp[rows, None] + gaps).above @ rises for rows in self.row_blocks(len(lp))]
        return values[0] + np.concatenate(means)

    def row_blocks(self, count: int) -> list[slice]:
        """Few enough rows at a time that a number for each row and level stays small."""
        size = max(1, _CELLS_AT_ONCE // len(self.levels))
        return [slice(start, start + size) for start in range(0, max(count, 1), size)]

    @property
    def _distribution(self) -> Distribution:
        return DISTRIBUTIONS["logistic"]

    def _at_intercept(self, design: Design, intercept: int, se_fit: bool) -> Any:
        lp = self.solution.link(design) + self.intercept_gaps[intercept]
        if not se_fit:
            return self._by_row(lp, design=design)
        positions = np.r_[intercept, self.non_slopes : len(self.estimates)]
        errors = np.sqrt(variances(self.solution, (positions, design.matrix.T)))
        return self._by_row(np.column_stack([lp, errors]), labels(("fit", "se_fit")), design)


def checked_kint(kint: Any, count: int) -> int:
    """The position of the intercept that rms's ``kint`` picks, counting from 1."""
    if (number := whole_number(kint, "kint", least=1)) > count:
        raise DataError(f"kint picks one of the model's {count} intercepts, from 1; found {number}.")
    return number - 1


def read_outcomes(name: str, design: Design, normwt: bool) -> tuple[np.ndarray, tuple[str, ...], Any]:
    """The response as codes from 0, the label of each, and the rows' weights."""
    response = design.response
    assert response is not None
    if response.kind == "matrix":
        raise DataError(
            f"{name} takes one response column, not {response.name}. Use glm, or rows with weights."
        )
    values, levels = response.values, response.levels
    if response.kind == "numeric" and ((values == 0) | (values == 1)).all():
        levels = ("0", "1")
    elif response.kind == "numeric":
        distinct, values = np.unique(values.round(_RESPONSE_DECIMALS), return_inverse=True)
        levels = tuple(map(number_label, distinct.tolist()))
    require_order(response.name, levels, response.text)
    codes = values.astype(np.intp)
    if len(codes) < 3:
        raise DataError(f"{name} needs at least 3 complete rows, but there are {len(codes)}.")
    if codes.min() == codes.max():
        raise DataError(
            f"The response {response.name} is always {levels[codes[0]]!r}; {name} needs two values."
        )
    if not (counts := np.bincount(codes, minlength=len(levels))).all():
        raise DataError(
            f"No row has the level {levels[counts.argmin()]!r} of {response.name}. Drop the unused levels, "
            "as with .cat.remove_unused_categories()."
        )
    weights = design.weights
    if flag(normwt, "normwt") and weights is not None and weights.any():
        weights = weights * len(codes) / weights.sum()
    if not (totals := np.bincount(codes, weights)).all():
        raise DataError(f"The response {levels[totals.argmin()]!r} has only rows of weight zero.")
    return codes, levels, weights


def intercept_names(levels: tuple[str, ...]) -> list[str]:
    """rms's labels for the intercepts."""
    return ["Intercept"] if len(levels) == 2 else [f"y>={level}" for level in levels[1:]]
