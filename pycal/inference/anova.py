"""Analysis of deviance: several fits against each other, or the terms of one. The labels are the kind's."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pycal.checks import warn
from pycal.errors import DataError
from pycal.numerics.tails import chi_squared_p, f_p
from pycal.protocol.fit import Fit
from pycal.protocol.problem import Solution, Submodel
from pycal.protocol.results import AnovaTable, anova_table

DEVIANCE_TITLE = "Analysis of Deviance Table\n"


class Test(NamedTuple):
    """How gains in deviance are judged: "Chisq", "LRT", "Rao", "F", "Cp", or "" for not at all."""

    name: str
    dispersion: float = 1.0
    df: float = math.inf  # of the dispersion

    def columns(self, gains: np.ndarray, df: np.ndarray, deviances: np.ndarray, sizes: np.ndarray) -> dict:
        """The columns that R's ``stat.anova`` adds. ``sizes`` counts each model's parameters."""
        if self.name in ("", "Cp"):
            return {"Cp": deviances + 2 * self.dispersion * sizes} if self.name else {}
        with np.errstate(all="ignore"):
            scaled = gains / self.dispersion * np.sign(df)
            if self.name != "F":
                return {"Pr(>Chi)": chi_squared_p(scaled, np.abs(df))}
            ratios = np.where((scaled >= 0) & (df != 0), scaled / np.abs(df), np.nan)
        return {"F": ratios, "Pr(>F)": f_p(ratios, np.abs(df), self.df)}


def falls(values: ArrayLike) -> np.ndarray:
    """How far each value lies below the one before it; NaN for the first."""
    values = np.asarray(values, dtype=float)
    return np.concatenate([[np.nan], values[:-1] - values[1:]])


def without_terms(fit: Fit, terms: Iterable[int]) -> Submodel:
    """The fit without the terms of these numbers."""
    gone = set(terms)
    return fit.solution.submodel(np.array([term in gone for term in fit.design.assign], dtype=bool))


def require_comparable(fits: Sequence[Fit]) -> None:
    """Refuse to compare fits of different responses or rows."""
    first, *others = designs = [fit.design for fit in fits]
    responses = dict.fromkeys(design.spec.response_name for design in designs)
    if len(responses) > 1:
        raise DataError(f"The models have different responses: {', '.join(map(repr, responses))}.")
    advice = "Drop the rows with missing values before fitting any of them."
    if len(sizes := dict.fromkeys(str(design.nobs) for design in designs)) > 1:
        raise DataError(f"The models were fitted to different numbers of rows: {', '.join(sizes)}. {advice}")
    if any(
        first.n_dropped and other.n_dropped and not other.index.isin(first.index).all() for other in others
    ):
        raise DataError(f"The models lost different rows to missing values. {advice}")


def numbered_table(columns: Mapping[str, Any], title: str, formulas: Sequence[str]) -> AnovaTable:
    """A row for each model, under the lines ``Model 1: y ~ x``."""
    numbers = [str(number + 1) for number in range(len(formulas))]
    lines = [
        f"Model {number:>{len(numbers[-1])}}: {text}" for number, text in zip(numbers, formulas, strict=True)
    ]
    return anova_table(columns, numbers, [title, "\n".join(lines)])


def compare(
    fits: Sequence[Fit],
    test: Test,
    title: str = DEVIANCE_TITLE,
    names: Sequence[str] = ("Resid. Df", "Resid. Dev", "Df", "Deviance"),
) -> AnovaTable:
    """Each fit against the one before it."""
    require_comparable(fits)
    df, deviances = np.array([[fit.df_residual, fit.deviance] for fit in fits]).T
    columns = dict(zip(names, (df, deviances, falls(df), gains := falls(deviances)), strict=True))
    if test.name == "Rao":
        gains = columns["Rao"] = np.array([np.nan, *(_signed_score(*pair) for pair in pairwise(fits))])
    columns |= test.columns(gains, falls(df), deviances, fits[0].design.nobs - df)
    return numbered_table(columns, title, [fit.formula for fit in fits])


def _signed_score(first: Fit, second: Fit) -> float:
    growth = first.df_residual - second.df_residual
    small, large = (first, second) if growth > 0 else (second, first)
    score = small.solution.score_test(large.design.matrix, small.design.has_intercept)
    return -score if growth < 0 else score


def compare_likelihoods(fits: Sequence[Any], title: str, own: Mapping[str, str], df_name: str) -> AnovaTable:
    """MASS's comparison, from the smallest fit to the largest. ``own`` names the attribute in each column."""
    fits = sorted(fits, key=lambda fit: -fit.df_residual)
    require_comparable(fits)
    response = fits[0].design.spec.response_name
    df, gains = falls([fit.df_residual for fit in fits]), falls([-2 * fit.log_lik for fit in fits])
    columns = {
        "Model": [fit.formula.removeprefix(f"{response} ~ ") for fit in fits],
        **{name: np.array([getattr(fit, part) for fit in fits], dtype=float) for name, part in own.items()},
        "Test": ["", *(f"{number} vs {number + 1}" for number in range(1, len(fits)))],
        df_name: df,
        "LR stat.": gains,
        "Pr(Chi)": chi_squared_p(np.maximum(gains, 0), df),
    }
    rows = [str(number + 1) for number in range(len(fits))]
    return anova_table(columns, rows, (f"Likelihood ratio tests of {title}\n", f"Response: {response}"))


def _term_columns(fit: Fit, small: Sequence[Submodel], df: np.ndarray, gains: np.ndarray) -> dict[str, Any]:
    lost, rises = np.array([model[:2] for model in small]).T
    residual = {"Resid. Df": fit.df_residual + lost, "Resid. Dev": fit.deviance + rises}
    return {"Df": df, "Deviance": np.maximum(gains, 0.0), **residual}


def sequential(fit: Fit, test: Test, heading: Sequence[str], null: Submodel | None = None) -> AnovaTable:
    """What each term adds to those before it. ``null`` is the model without any, if it is known."""
    design, terms = fit.design, range(1, len(fit.design.term_labels) + 1)
    models = [without_terms(fit, terms[count:]) for count in range(null is not None, len(terms) + 1)]
    models = models if null is None else [null, *models]
    columns = _term_columns(
        fit, models, *(falls(values) for values in np.array([each[:2] for each in models]).T)
    )
    gains = columns["Deviance"]
    if test.name == "Rao":
        smaller: list[Any] = [without_terms(fit, terms).solution, *(model.solution for model in models[1:])]
        scores = (a.score_test(b.problem.matrix, design.has_intercept) for a, b in pairwise(smaller))
        gains = columns["Rao"] = np.array([np.nan, *scores])
    columns |= test.columns(gains, columns["Df"], columns["Resid. Dev"], design.nobs - columns["Resid. Df"])
    return anova_table(columns, ["NULL", *design.term_labels], heading)


def warn_if_perfect(fit: Fit) -> None:
    """R's warning about a linear model whose residuals are rounding noise."""
    problem = fit.solution.problem
    if fit.deviance < 1e-10 * problem.prior_weights @ fit.solution.mean(problem) ** 2:
        warn("F tests and model selection on an essentially perfect fit are unreliable")


def variance_table(
    fit: Fit, title: str, rows: Sequence[str], df: np.ndarray, squares: np.ndarray
) -> AnovaTable:
    """F tests of a linear model's sums of squares, above its residuals."""
    warn_if_perfect(fit)
    with np.errstate(all="ignore"):
        ratios = squares / df / fit.solution.dispersion
        columns = {
            "Df": [*df, fit.df_residual],
            "Sum Sq": [*squares, fit.deviance],
            "Mean Sq": [*squares / df, fit.solution.dispersion],
            "F value": [*ratios, np.nan],
            "Pr(>F)": [*f_p(ratios, df, fit.df_residual), np.nan],
        }
    return anova_table(columns, [*rows, "Residuals"], [title, f"Response: {fit.design.spec.response_name}"])


def containing(fit: Fit, kind: int) -> list[list[int]]:
    """For each term, the terms that its test leaves out: those that contain it (type 2), or none (type 3)."""
    members = [set(term.variables) for term in fit.design.spec.terms]
    return [
        [number for number, other in enumerate(members, 1) if kind == 2 and other > own] for own in members
    ]


def marginal(fit: Fit, kind: int, whole: Solution | None = None) -> dict[str, Any]:
    """The columns of the tests of type 2 or 3. ``whole`` stands in for the fit itself."""
    outer = containing(fit, kind)
    small = [without_terms(fit, [term, *others]) for term, others in enumerate(outer, 1)]
    full = fit.solution.compared_with(whole or fit.solution)
    large = [without_terms(fit, others) if others else full for others in outer]
    df, gains = np.array([(a.df - b.df, a.rise - b.rise) for a, b in zip(small, large, strict=True)]).T
    return _term_columns(fit, small, df, gains)
