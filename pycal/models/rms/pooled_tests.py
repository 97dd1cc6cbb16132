"""rms's analysis of variance, which tests each predictor together with every term that involves it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pycal.checks import choice
from pycal.errors import DataError, FitError
from pycal.models.rms.newton import Outcome
from pycal.models.rms.terms import Effect
from pycal.numerics.tails import chi_squared_p
from pycal.protocol.fit import labels
from pycal.text import format_numbers, layout_matrix, round_to

if TYPE_CHECKING:
    from pycal.models.rms.fit import LrmFit

_COLUMNS = ["Chi-Square", "d.f.", "P"]
_POOLED = "(Factor+Higher Order Factors)"


@dataclass(frozen=True)
class _Hypothesis:
    """That these slopes are all zero."""

    label: str
    slopes: np.ndarray
    is_nonlinear: bool = False  # whether it counts towards TOTAL NONLINEAR


class PooledAnova(pd.DataFrame):
    """A table with R's rows and columns, which prints as in R."""

    _metadata = ["heading"]  # noqa: RUF012

    def __repr__(self) -> str:
        if list(self.columns) != _COLUMNS:
            return super().__repr__()
        statistics, df, p_values = self.to_numpy().T
        columns = [
            list(self.index),
            format_numbers([round_to(value, 2) for value in statistics]),
            format_numbers(df),
            [
                "<.0001" if p_value < 0.00005 else text
                for p_value, text in zip(p_values, format_numbers(p_values.round(4)), strict=True)
            ],
        ]
        body = layout_matrix([""] * len(self), ["Factor    ", *self.columns], columns, right=False)
        return f"{' ' * 16}{self.heading} \n\n{body}"


def pooled_anova(
    fit: "LrmFit", *, test: str = "Chisq", main_effect: bool = False, india: bool = True, indnl: bool = True
) -> PooledAnova:
    """Wald or likelihood ratio tests. ``india`` and ``indnl`` list interactions and nonlinear parts apart."""
    is_wald = choice(test, "test", ("Chisq", "LR")) == "Chisq"
    shown: list[_Hypothesis] = []
    nonlinear: list[np.ndarray] = []
    for effect in fit.effects:
        shown += _effect_tests(effect, fit.effects, main_effect, india)
        curved = list(_nonlinear_tests(effect, fit.effects))
        nonlinear += [hypothesis.slopes for hypothesis in curved if hypothesis.is_nonlinear]
        shown += curved if indnl else []
    if all(_POOLED in hypothesis.label for hypothesis in shown):
        shown = [replace(hypothesis, label=hypothesis.label.replace(_POOLED, "")) for hypothesis in shown]
    interactions = [effect.slopes for effect in fit.effects if effect.is_interaction]
    # A total of one test is left out where that test is listed.
    totals = [
        ("TOTAL NONLINEAR", nonlinear, len(nonlinear) > indnl),
        ("TOTAL INTERACTION", interactions, len(interactions) > india),
        ("TOTAL NONLINEAR + INTERACTION", nonlinear + interactions, nonlinear and interactions),
        ("TOTAL", [effect.slopes for effect in fit.effects], True),
    ]
    shown += [
        _Hypothesis(label, np.unique(np.concatenate(parts))) for label, parts, wanted in totals if wanted
    ]

    statistic = _wald if is_wald else _likelihood_ratio
    statistics = np.array([statistic(fit, hypothesis.slopes) for hypothesis in shown])
    df = [len(hypothesis.slopes) for hypothesis in shown]
    values = np.column_stack([statistics, df, chi_squared_p(np.maximum(statistics, 0), df)])
    rows = labels(hypothesis.label for hypothesis in shown)
    result = PooledAnova(values, index=rows, columns=labels(_COLUMNS), copy=False)
    kind = "Wald" if is_wald else "Likelihood Ratio"
    result.heading = f"{kind} Statistics{' ' * 10}Response: {fit.design.spec.response_name}"
    return result


def _containing(effect: Effect, effects: tuple[Effect, ...]) -> list[Effect]:
    return [other for other in effects if set(other.variables) > set(effect.variables)]


def _effect_tests(
    effect: Effect, effects: tuple[Effect, ...], main_effect: bool, india: bool
) -> Iterator[_Hypothesis]:
    higher = [other.slopes for other in _containing(effect, effects)]
    is_pooled = bool(higher) or effect.is_interaction
    if main_effect or not is_pooled:
        yield _Hypothesis(effect.name, effect.slopes)
    if is_pooled:
        yield _Hypothesis(f"{effect.name}  {_POOLED}", np.concatenate([effect.slopes, *higher]))
    if india and higher and not effect.is_interaction:
        yield _Hypothesis(" All Interactions", np.concatenate(higher))


def _nonlinear_tests(effect: Effect, effects: tuple[Effect, ...]) -> Iterator[_Hypothesis]:
    curved = effect.nonlinear.any(axis=1)
    if not curved.any():
        return
    inherited = [
        other.slopes[
            other.nonlinear[:, [other.variables.index(name) for name in effect.variables]].any(axis=1)
        ]
        for other in _containing(effect, effects)
    ]
    label = f" Nonlinear {_POOLED}" if inherited else " Nonlinear"
    yield _Hypothesis(label, np.concatenate([effect.slopes[curved], *inherited]), is_nonlinear=True)
    if len(effect.variables) != 2:
        return
    yield _Hypothesis(" Nonlinear Interaction : f(A,B) vs. AB", effect.slopes[curved], is_nonlinear=True)
    if (in_both := effect.nonlinear.all(axis=1)).any():
        yield _Hypothesis(" f(A,B) vs. Af(B) + Bg(A)", effect.slopes[in_both])
        for name, in_one, simpler in zip(
            effect.variables, effect.nonlinear.T, ("Af(B)", "Bg(A)"), strict=True
        ):
            yield _Hypothesis(f" Nonlinear Interaction in {name} vs. {simpler}", effect.slopes[in_one])


def _wald(fit: "LrmFit", slopes: np.ndarray) -> float:
    positions = slopes + fit.non_slopes
    estimates = fit.estimates[positions]
    return float(estimates @ np.linalg.solve(fit.covariance[positions[:, None], positions], estimates))


def _likelihood_ratio(fit: "LrmFit", slopes: np.ndarray) -> float:
    if fit.penalty is not None:
        raise DataError("A penalised fit has no likelihood ratio tests. Use test='Chisq'.")
    if len(slopes) == fit.x.shape[1] - 1:
        return fit.statistics["Model L.R."]
    problems = fit.problems
    solved = replace(problems, columns=np.delete(problems.columns, slopes + 1, axis=1)).solve()
    if solved.outcomes[0] != Outcome.CONVERGED:
        raise FitError("A smaller model did not converge, so there is no likelihood ratio. Use test='Chisq'.")
    return float(solved.deviance[0]) - fit.deviance
