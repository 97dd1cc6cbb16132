"""Any fit with one linear predictor as rms sees it, and estimates of sums of its parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pycal.checks import choice, flag, number
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.quantiles import quantile
from pycal.formula.syntax import names_in
from pycal.inference.delta import variances
from pycal.models.rms.base import RmsFit
from pycal.models.rms.present.datadist import Datadist, Predictor
from pycal.models.rms.terms import RmsTerm, rms_terms
from pycal.numerics.bootstrap_limits import normal_scale_quantiles
from pycal.numerics.tails import critical_value
from pycal.parallel.memory import require_memory
from pycal.protocol.fit import Fit, require_fit

MOST_COMBINATIONS = 100_000
_BOOTSTRAP_NAMES = {"percentile": "bootstrap nonparametric percentile", "basic": "basic bootstrap"}


class Limits(NamedTuple):
    """How confidence limits are to be found: from standard errors, or from bootcov's ``replicates``."""

    level: float
    replicates: np.ndarray | None = None
    kind: str = "percentile"

    @property
    def bootstrap_name(self) -> str:
        """rms's name for the kind of bootstrap limits, if they are such."""
        return "" if self.replicates is None else _BOOTSTRAP_NAMES[self.kind]

    def of_draws(self, estimates: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """(lower and upper, estimates), from (estimates, resamples)."""
        shares = np.array([(1 - self.level) / 2, 1 - (1 - self.level) / 2])
        if self.kind == "percentile":
            return np.array([quantile(row, shares) for row in draws]).T
        return 2 * estimates - np.array([normal_scale_quantiles(row, shares[::-1]) for row in draws]).T


@dataclass(frozen=True, eq=False)
class RmsModel:
    """An ``lm`` is seen as rms's ``ols``, and a ``glm`` as its ``Glm``."""

    fit: Fit
    terms: tuple[RmsTerm, ...]
    intercepts: int
    reference: int  # the position of the intercept in the linear predictor
    df: float  # of the t distribution for limits and tests
    scale: tuple[str, ...]  # see RmsFit.scale_pred

    @classmethod
    def of(cls, fit: Any, caller: str) -> "RmsModel":
        """Refuse, by name, what ``caller`` cannot serve."""
        require_fit(fit, caller)
        if isinstance(fit, RmsFit):
            df = fit.solution.wald_df
            return cls(fit, fit.terms, fit.non_slopes, fit.intercept_ref - 1, df, fit.scale_pred)
        if fit.kind.name not in ("lm", "glm"):
            raise DataError(
                f"{caller} is not available for a {fit.kind.name} fit. It takes lrm, orm, ols, lm and glm."
            )
        if not fit.design.has_intercept or len(fit.estimates) < 2 or np.isnan(fit.estimates).any():
            raise DataError(f"{caller} needs a model with an intercept, a predictor and no aliased column.")
        scale = str(fit.design.spec.response_name) if fit.kind.name == "lm" else "X * Beta"
        return cls(fit, rms_terms(fit.design.spec), 1, 0, fit.df_residual, (scale,))

    @cached_property
    def datadist(self) -> Datadist:
        """The predictors' typical values and ranges."""
        return Datadist.of(self.fit.design)

    @property
    def slopes(self) -> np.ndarray:
        """Their positions among the parameters."""
        return np.arange(self.intercepts, len(self.fit.estimates))

    @cached_property
    def term_columns(self) -> list[list[str]]:
        """The predictors in each term."""
        spec = self.fit.design.spec
        written = [spec.terms[spec.assign[term.slopes[0] + 1] - 1] for term in self.terms]
        used = [
            {name for at in term.positions for name in names_in(spec.parsed.variables[at])}
            for term in written
        ]
        return [[name for name in self.datadist if name in names] for names in used]

    def rows(self, columns: Mapping[str, np.ndarray], offset: Mapping[str, Any] | None = None) -> Design:
        """The design for a value of every predictor. Its offset means nothing unless ``offset`` is given."""
        design, count = self.fit.design, len(next(iter(columns.values())))
        data: dict[str, Any] = {name: self.datadist[name].as_data(each) for name, each in columns.items()}
        for name in design.inputs.keys() - data.keys():
            data[name] = np.full(count, (offset or {}).get(name, 1.0))
        rows = design.spec.build(data, offset=np.zeros(count))
        if not (finite := np.isfinite(rows.matrix).all(axis=1)).all():
            place = ", ".join(f"{name}={each[finite.argmin()]}" for name, each in columns.items())
            raise DataError(f"The model has no finite value at {place}. Give values at which it is defined.")
        return rows

    def crossed(self, values: Mapping[str, np.ndarray], held: Datadist) -> dict[str, np.ndarray]:
        """Every combination of the values, as by ``expand.grid``, with the other predictors ``held``.

        As in rms, the columns are in the model's order unless every predictor is given.
        """
        names = list(values) if len(values) == len(self.datadist) else list(self.datadist)
        sizes = {name: len(values[name]) for name in names if name in values}
        if (count := math.prod(sizes.values())) > MOST_COMBINATIONS:
            raise DataError(f"That is {count:,} combinations; the limit is {MOST_COMBINATIONS:,}.")
        places = np.unravel_index(np.arange(count), [*sizes.values(), 1], order="F")
        whole = held.filled({name: values[name][at] for name, at in zip(sizes, places, strict=False)}, count)
        return {name: whole[name] for name in names}

    def limits(self, conf_int: Any, usebootcoef: Any, boot_type: Any) -> Limits:
        """From rms's arguments."""
        if not 0 <= (level := number(conf_int, "conf_int")) < 1:
            raise DataError(f"conf_int must be a level below 1, such as 0.95; found {conf_int!r}.")
        kind, fit = choice(boot_type, "boot_type", _BOOTSTRAP_NAMES), self.fit
        is_used = flag(usebootcoef, "usebootcoef") and isinstance(fit, RmsFit)
        return Limits(level, fit.replicates if is_used else None, kind)  # type: ignore[attr-defined]

    def estimate(
        self, positions: np.ndarray, weights: np.ndarray, limits: Limits, extra_variance: float = 0.0
    ) -> np.ndarray:
        """The estimate, standard error and limits of each row of ``weights`` times those parameters."""
        estimates = weights @ self.fit.estimates[positions]
        errors = np.sqrt(variances(self.fit.solution, (positions, weights.T)) + extra_variance)
        if limits.replicates is None:
            reach = critical_value(limits.level, self.df) * errors
            return np.array([estimates, errors, estimates - reach, estimates + reach])
        require_memory(16 * len(weights) * len(limits.replicates), "The estimates in every resample")
        draws = weights @ limits.replicates[:, positions].T
        return np.array([estimates, errors, *limits.of_draws(estimates, draws)])


def default_values(predictor: Predictor, count: int) -> np.ndarray:
    """A discrete predictor's values, or ``count`` even steps over the range that rms plots."""
    if predictor.values is not None:
        return predictor.values
    return np.linspace(predictor.shown[0], predictor.shown[1], count)
