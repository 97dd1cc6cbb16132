"""What users see of every mixed model."""

import math
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from pycal.checks import choice, flag, hint, listing, warn, whole_number
from pycal.errors import DataError, FitError
from pycal.formula.design import Design
from pycal.inference.anova import falls, require_comparable
from pycal.models.base import Regression
from pycal.models.linear.responses import levels_of
from pycal.models.mixed.profile import Target, parameters_named, profile_limits, variance_targets
from pycal.models.mixed.solution import MixedProblem, MixedSolution
from pycal.numerics.families import Family
from pycal.numerics.tails import chi_squared_p, critical_value
from pycal.parallel.chunks import map_chunks
from pycal.protocol.fit import Fit, Parameters
from pycal.protocol.kind import Call
from pycal.protocol.results import AnovaTable, anova_table, interval_labels, labels, table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pycal.random.rng import Rng


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MixedFit(Regression):
    """A mixed model. ``coefficients`` are R's ``fixef``."""

    # R's labels in a comparison of models: of their parameters, deviance, and the test's degrees of freedom.
    _COMPARED: ClassVar[tuple[str, str, str]] = ("npar", "-2*log(L)", "Df")

    solution: MixedSolution

    @classmethod
    def _of(cls, design: Design, problem: MixedProblem, call: Call, **more: Any) -> Self:
        solution, names = problem.solve(), design.column_names
        if len(solution.kept) < len(names):
            dropped = [name for at, name in enumerate(names) if at not in solution.kept]
            warn(f"fixed-effect model matrix is rank deficient so dropping {listing(dropped)}")
            names = tuple(names[at] for at in solution.kept)
        for message in solution.warnings:
            warn(message)
        levels = levels_of(design, problem.family)
        return cls(design=design, solution=solution, call=call, parameter_names=names, levels=levels, **more)

    @property
    def family(self) -> Family:
        """The family, with its link."""
        return self.solution.family

    @property
    def sigma(self) -> float:
        """R's ``sigma``."""
        return self.solution.scale

    @property
    def is_singular(self) -> bool:
        """lme4's ``isSingular``: whether a variance is zero, or some effects are perfectly correlated."""
        return self.solution.is_singular

    @property
    def n_groups(self) -> dict[str, int]:
        """lme4's ``ngrps``: the number of levels of each grouping factor."""
        return {term.bar.group: term.size for term in self.solution.problem.terms}

    @property
    def var_corr(self) -> pd.DataFrame:
        """R's ``as.data.frame(VarCorr(fit))``: variances and covariances, deviations and correlations."""
        solution, terms = self.solution, self.solution.problem.terms
        groups, seen = [term.bar.group for term in terms], Counter[str]()
        if len(set(groups)) < len(groups):
            for number, group in enumerate(groups):
                groups[number] = re.sub(r"[^\w.]", ".", group) + (f".{seen[group]}" if seen[group] else "")
                seen[group] += 1
        rows: list[tuple[Any, ...]] = []
        for kind, number, columns in variance_targets(solution):
            root, names = solution.scale * solution.roots[number][list(columns)], terms[number].names
            value, sizes = root[0] @ root[-1], np.linalg.norm(root, axis=1).prod()
            if kind == "deviation":
                rows.append((groups[number], names[columns[0]], None, value, sizes))
            else:
                rows.append(
                    (
                        groups[number],
                        *(names[at] for at in columns),
                        value,
                        value / sizes if sizes else math.nan,
                    )
                )
        if self.family.kind == "gaussian":
            rows.append(("Residual", None, None, self.sigma**2, self.sigma))
        return pd.DataFrame(rows, columns=labels(["grp", "var1", "var2", "vcov", "sdcor"]))

    @property
    def ranef(self) -> dict[str, pd.DataFrame]:
        """R's ``ranef``: for each grouping factor, the conditional modes of its levels."""
        return self._by_group(self.solution.effects)

    @property
    def ranef_sd(self) -> dict[str, pd.DataFrame]:
        """The conditional standard deviations of ``ranef``."""
        return self._by_group(
            [np.sqrt(each.diagonal(axis1=1, axis2=2)) for each in self.solution.effect_covariances()]
        )

    @property
    def ranef_table(self) -> pd.DataFrame:
        """R's ``as.data.frame(ranef(fit))``: a row for each effect, with its standard deviation."""
        rows = [
            (group, name, *row)
            for (group, modes), spreads in zip(self.ranef.items(), self.ranef_sd.values(), strict=True)
            for at, name in enumerate(modes.columns)
            for row in zip(modes.index, modes.iloc[:, at], spreads.iloc[:, at], strict=True)
        ]
        return pd.DataFrame(rows, columns=labels(["grpvar", "term", "grp", "condval", "condsd"]))

    @property
    def group_coefficients(self) -> dict[str, pd.DataFrame]:
        """R's ``coef``: for each grouping factor, the fixed effects plus each level's own."""
        fixed, effects = self.coefficients, self.ranef
        only_random = dict.fromkeys(name for each in effects.values() for name in each if name not in fixed)
        fixed = fixed.reindex([*only_random, *fixed.index], fill_value=0.0)
        summed = {group: each.T.groupby(level=0).sum().T for group, each in effects.items()}
        return {
            group: each.reindex(columns=fixed.index, fill_value=0.0) + fixed for group, each in summed.items()
        }

    @property
    def fitted_values(self) -> pd.Series:
        """R's ``fitted``, with the random effects."""
        return self.predict(type="response")

    @property
    def linear_predictors(self) -> pd.Series:
        """The fit on the scale of the link, with the offset and the random effects."""
        return self._by_row(self.solution.eta)

    @abstractmethod
    def predict(self, newdata: Any = None, type: str = "link") -> Any:
        """R's ``predict``."""

    def simulate(
        self, nsim: int = 1, seed: "int | Rng | None" = None, *, conditional: bool = False
    ) -> pd.DataFrame:
        """R's ``simulate``, with new random effects unless ``conditional``. Binomial responses are counts."""
        from pycal.random.rng import as_rng

        nsim = whole_number(nsim, "nsim", least=1)
        (drawn,) = self.solution.responses(as_rng(seed), [nsim], flag(conditional, "conditional"))
        return self._by_row(drawn.T.astype(float), [f"sim_{number + 1}" for number in range(nsim)])

    def bootstrap(
        self,
        statistic: Callable[[Self], Any],
        nsim: int,
        seed: "int | Rng | None" = None,
        *,
        conditional: bool = False,
        executor: Executor | None = None,
    ) -> pd.DataFrame:
        """lme4's ``bootMer(fit, statistic, nsim)$t``: a row for the refit to each simulated response.

        ``statistic`` gives some numbers from a fit. The row of a refit that fails is missing. The refits run
        on threads or on ``executor``, with the same result.
        """
        from pycal.random.rng import as_rng

        solution, own = self.solution, pd.Series(statistic(self))
        nsim, conditional = whole_number(nsim, "nsim", least=1), flag(conditional, "conditional")
        trials = np.maximum(solution.trials, 1) if self.family.is_binomial else 1.0
        values, failures = np.full((nsim, len(own)), np.nan), 0
        responses = (drawn[0] / trials for drawn in solution.responses(as_rng(seed), [1] * nsim, conditional))
        work = partial(_refitted, solution.problem)
        refits = map_chunks(work, responses, total=nsim, label="bootstrap", executor=executor)
        for row, refitted in enumerate(refits):
            if refitted is None:
                failures += 1
            else:
                values[row] = statistic(replace(self, solution=refitted, call=None))
        if failures:
            warn(f"{failures} of the {nsim} refits failed.")
        return pd.DataFrame(values, columns=own.index)

    def extract_aic(self, k: float = 2, scale: float = 0) -> float:
        """The criterion of R's ``extractAIC``, which refits a REML fit by maximum likelihood."""
        return super().extract_aic(k) + 2 * (self.log_lik - self.solution.by_likelihood.log_lik)

    def anova(self, *others: Fit, refit: bool = True) -> pd.DataFrame:
        """Likelihood ratio tests of several fits, from the smallest to the largest, or the terms of one.

        REML fits are compared by maximum likelihood unless ``refit`` is false. Rows are numbered as given.
        """
        if not others:
            return self._sequential()
        fits = sorted(enumerate([self, *others], 1), key=lambda pair: pair[1].n_parameters)
        require_comparable([fit for _, fit in fits])
        solutions = [fit.solution for _, fit in fits]
        if any(each.problem.family is None or math.isnan(each.log_lik) for each in solutions):
            raise DataError("anova compares a mixed model with others, or with fits of lm, glm and glm_nb.")
        if len({getattr(each.problem, "nodes", 1) > 1 for each in solutions}) > 1:
            raise DataError(
                "With n_agq above 1 the log-likelihood lacks a constant, so all the fits need it or none."
            )
        if flag(refit, "refit"):
            solutions = [
                each.by_likelihood if isinstance(each, MixedSolution) else each for each in solutions
            ]
        counts, log_liks = np.array([[each.n_parameters, each.log_lik] for each in solutions]).T
        gains, df = np.maximum(falls(-2 * log_liks), 0), -falls(counts) + 0.0
        count, deviance, tested = self._COMPARED
        columns = {
            count: counts,
            "AIC": 2 * counts - 2 * log_liks,
            "BIC": math.log(self.nobs) * counts - 2 * log_liks,
            "logLik": log_liks,
            deviance: -2 * log_liks,
            "Chisq": gains,
            tested: df,
            "Pr(>Chisq)": chi_squared_p(gains, df),
        }
        rows = [f"MODEL{number}" for number, _ in fits]
        models = [f"{row}: {fit.formula}" for row, (_, fit) in zip(rows, fits, strict=True)]
        return anova_table(columns, rows, ["Models:", *models])

    def plot_ranef(
        self,
        group: str | None = None,
        term: str | None = None,
        *,
        level: float = 0.95,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """A caterpillar plot of one effect: each level's mode, with its interval. By default the first."""
        from pycal.plots.caterpillar import plot_caterpillar

        effects = self.ranef
        group = next(iter(effects), "") if group is None else group
        if group not in effects:
            raise DataError(f"The model has no grouping factor {group!r}. {hint(group, effects, 'It has')}")
        names = list(effects[group].columns)
        if term is not None and term not in names:
            raise DataError(f"{group} has no random effect {term!r}. {hint(term, names, 'It has')}")
        at = 0 if term is None else names.index(term)
        interval_labels(level)
        reach = critical_value(level, math.inf) * self.ranef_sd[group].iloc[:, at]
        return plot_caterpillar(effects[group].iloc[:, at], reach.to_numpy(), group, level, ax)

    def _coefficient_limits(self, level: float) -> pd.DataFrame:
        return self.confint_default(level=level)

    def _sequential(self) -> AnovaTable:
        raise DataError(
            f"anova of one {self.kind.name} fit needs type=2 or type=3. Or give it several fits to compare."
        )

    def _intervals(
        self, parm: Parameters, level: float, method: str, targets: dict[str, Target]
    ) -> pd.DataFrame:
        """Of the variance parameters in ``targets``, and then of the coefficients."""
        columns, method = interval_labels(level), choice(str(method).lower(), "method", ("profile", "wald"))
        groups = {"theta_": list(targets), "beta_": list(self.parameter_names)}
        targets = targets | {name: Target("coefficient", at) for at, name in enumerate(self.parameter_names)}
        names = parameters_named(parm, list(targets), groups)
        if method == "wald":
            return self.confint_default(level=level).reindex(labels(names))
        chosen = [targets[name] for name in names]
        return table(
            profile_limits(self.solution.by_likelihood, chosen, critical_value(level, math.inf)),
            names,
            columns,
        )

    def _with_errors(self, values: np.ndarray, errors: np.ndarray | None, design: Design) -> Any:
        if errors is None:
            return self._by_row(values, design=design)
        return self._by_row(np.column_stack([values, errors]), ["fit", "se_fit"], design)

    def _by_group(self, by_term: Sequence[np.ndarray]) -> dict[str, pd.DataFrame]:
        parts: dict[str, list[pd.DataFrame]] = {}
        for term, values in zip(self.solution.problem.terms, by_term, strict=True):
            frame = pd.DataFrame(
                values, index=pd.Index(term.factor.levels), columns=labels(term.names), copy=True
            )
            parts.setdefault(term.bar.group, []).append(frame)
        return {group: pd.concat(frames, axis=1) for group, frames in parts.items()}

    def _other_link(self) -> str:
        return "" if self.family.link.name == "logit" else self.family.link.name


def _refitted(problem: MixedProblem, response: np.ndarray) -> MixedSolution | None:
    try:
        return problem.with_response(response).solve()
    except (DataError, FitError):
        return None
