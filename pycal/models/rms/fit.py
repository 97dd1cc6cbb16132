"""The result of ``lrm``."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycal.checks import choice
from pycal.errors import DataError
from pycal.models.base import Regression
from pycal.models.rms.logistic import expit
from pycal.models.rms.pooled_tests import pooled_anova
from pycal.models.rms.printout import summarise
from pycal.models.rms.problem import LrmSolution
from pycal.models.rms.statistics import fit_statistics
from pycal.models.rms.terms import RmsTerm
from pycal.protocol.kind import Kind
from pycal.protocol.results import Summary, labels

_PREDICTIONS = ("lp", "link", "fitted", "response", "fitted.ind", "fitted_ind", "mean", "class")
_RESIDUALS = ("li.shepherd", "li_shepherd", "ordinary", "response", "pearson", "deviance")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LrmFit(Regression):
    """A logistic or proportional odds model, whose intercepts are the log odds of Y >= each later level."""

    kind: ClassVar = Kind("lrm")

    solution: LrmSolution
    terms: tuple[RmsTerm, ...]
    penalty: Mapping[str, float] | None

    @property
    def stats(self) -> pd.Series:
        """rms's ``stats``: the likelihood ratio test and the indexes of discrimination."""
        return self._stats.copy()

    @property
    def freq(self) -> pd.Series:
        """The number of rows at each level of the response."""
        return pd.Series(np.bincount(self.solution.problem.y), index=labels(self.levels))

    @property
    def non_slopes(self) -> int:
        """The number of intercepts."""
        return len(self.levels) - 1

    @property
    def deviances(self) -> tuple[float, ...]:
        """R's ``fit$deviance``: of the intercepts, then with any offset, then of the whole model."""
        return self.solution.deviances

    @property
    def penalty_matrix(self) -> np.ndarray | None:
        """The penalty of the slopes, with its factors."""
        return self.solution.problem.penalty

    def predict(
        self, newdata: Any = None, type: str = "lp", *, se_fit: bool = False, offset: Any = None
    ) -> Any:
        """rms's ``predict``. Unlike rms's, it includes the offset.

        ``type`` is "lp" (or "link"), "fitted" for P(Y >= level), "fitted.ind" (or "response") for
        P(Y = level), "mean" or "class". With ``se_fit`` the result has the parts ``fit`` and ``se_fit``.
        """
        kind, design = choice(type, "type", _PREDICTIONS), self._rows(newdata, offset)
        if kind == "class":
            return self._classes(design, se_fit)
        if kind in ("lp", "link", "response") or (kind != "mean" and self.non_slopes == 1):
            return self._predict(design, kind not in ("lp", "link"), se_fit)
        if kind.endswith("ind"):
            return self._predict(
                design, True, se_fit, [f"{design.spec.response_name}={level}" for level in self.levels]
            )
        if se_fit:
            raise DataError(
                f"se_fit needs type='lp' or type='response' for an ordinal response, not {kind!r}."
            )
        if kind == "fitted":
            edges = self.solution.link(design)[:, None] + (
                self.estimates[: self.non_slopes] - self.estimates[0]
            )
            return self._by_row(expit(edges), self.parameter_names[: self.non_slopes], design)
        scores = pd.to_numeric(list(self.levels), errors="coerce")
        if self.non_slopes == 1 or np.isnan(scores).any():
            raise DataError("type='mean' needs a response with three or more levels that are numbers.")
        return self._by_row(self.solution.mean(design) @ scores, design=design)

    def residuals(self, type: str = "li.shepherd") -> pd.Series:
        """rms's ``residuals``: "li.shepherd", "ordinary" (or "response"), "pearson" or "deviance".

        All but the first are for Y above its first level. Unlike rms's, they all include the offset.
        """
        kind, eta, y = choice(type, "type", _RESIDUALS), self.solution.eta, self.solution.problem.y
        if kind.startswith("li"):
            edges = np.r_[np.inf, self.estimates[: self.non_slopes] - self.estimates[0], -np.inf]
            values = expit(-eta - edges[y]) - expit(eta + edges[y + 1])
            return self._by_row(values)
        sign = np.where(y > 0, 1.0, -1.0)
        margin = sign * eta
        if kind == "pearson":
            return self._by_row(sign * np.exp(-margin / 2))
        size = np.sqrt(2 * np.logaddexp(0, -margin)) if kind == "deviance" else expit(-margin)
        return self._by_row(sign * size)

    def anova(self, *others: Any, **options: Any) -> pd.DataFrame:
        """rms's ``anova``, with its ``test`` ("Chisq" or "LR"), ``main_effect``, ``india`` and ``indnl``."""
        if others:
            raise DataError(
                "rms's anova tests the terms of one lrm fit. Compare fits by their deviance or aic."
            )
        if self.penalty is not None and options.get("test", "Chisq") in ("L", "LR"):
            raise DataError("A penalised fit has no likelihood ratio tests. Use test='Chisq'.")
        return pooled_anova(self, self.terms, **options)

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """Odds ratios with Wald limits, where each slope is a predictor's effect."""
        if tangled := [term.name for term in self.terms if not term.is_plain]:
            raise DataError(
                f"The coefficients of {', '.join(map(repr, tangled))} are not the effects of the predictors "
                "that their labels name, because of a transformation, spline or interaction. "
                "pycal.effects(fit) gives each predictor's odds ratio."
            )
        return super().odds_ratios(level)

    def summary(self) -> Summary:
        """What rms prints for the fit."""
        return summarise(self)

    @cached_property
    def _stats(self) -> pd.Series:
        return fit_statistics(self.solution)

    def _other_link(self) -> str:
        return ""
