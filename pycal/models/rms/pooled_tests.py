"""rms's analysis of variance, which tests each predictor together with every term that involves it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pycal.checks import choice, public
from pycal.inference.hypotheses import wald_statistic
from pycal.models.rms.terms import RmsTerm
from pycal.numerics.tails import chi_squared_p
from pycal.protocol.fit import Fit
from pycal.protocol.results import labels
from pycal.text import format_numbers, layout_matrix, round_to

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """rms's ``plot.anova``: each predictor's chi-square less its degrees of freedom."""
        from pycal.plots.importance import plot_importance

        rows = self[~self.index.str.startswith((" ", "TOTAL"))]
        return plot_importance(
            [name.replace(_POOLED, "").strip() for name in rows.index], rows.to_numpy().T, ax
        )


@public
def pooled_anova(
    fit: Fit,
    terms: tuple[RmsTerm, ...],
    *,
    test: str = "Chisq",
    main_effect: bool = False,
    india: bool = True,
    indnl: bool = True,
) -> PooledAnova:
    """Wald or likelihood ratio tests. ``india`` and ``indnl`` list interactions and nonlinear parts apart."""
    is_wald = choice(test, "test", ("Chisq", "LR")) == "Chisq"
    shown: list[_Hypothesis] = []
    nonlinear: list[np.ndarray] = []
    for term in terms:
        shown += _term_tests(term, terms, main_effect, india)
        curved = list(_nonlinear_tests(term, terms))
        nonlinear += [hypothesis.slopes for hypothesis in curved if hypothesis.is_nonlinear]
        shown += curved if indnl else []
    if all(_POOLED in hypothesis.label for hypothesis in shown):
        shown = [replace(hypothesis, label=hypothesis.label.replace(_POOLED, "")) for hypothesis in shown]
    interactions = [term.slopes for term in terms if term.is_interaction]
    # A total of one test is left out where that test is listed.
    totals = [
        ("TOTAL NONLINEAR", nonlinear, len(nonlinear) > indnl),
        ("TOTAL INTERACTION", interactions, len(interactions) > india),
        ("TOTAL NONLINEAR + INTERACTION", nonlinear + interactions, nonlinear and interactions),
        ("TOTAL", [term.slopes for term in terms], True),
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


def _containing(term: RmsTerm, terms: tuple[RmsTerm, ...]) -> list[RmsTerm]:
    return [other for other in terms if set(other.variables) > set(term.variables)]


def _term_tests(
    term: RmsTerm, terms: tuple[RmsTerm, ...], main_effect: bool, india: bool
) -> Iterator[_Hypothesis]:
    higher = [other.slopes for other in _containing(term, terms)]
    is_pooled = bool(higher) or term.is_interaction
    if main_effect or not is_pooled:
        yield _Hypothesis(term.name, term.slopes)
    if is_pooled:
        yield _Hypothesis(f"{term.name}  {_POOLED}", np.concatenate([term.slopes, *higher]))
    if india and higher and not term.is_interaction:
        yield _Hypothesis(" All Interactions", np.concatenate(higher))


def _nonlinear_tests(term: RmsTerm, terms: tuple[RmsTerm, ...]) -> Iterator[_Hypothesis]:
    curved = term.nonlinear.any(axis=1)
    if not curved.any():
        return
    inherited = [
        other.slopes[other.nonlinear[:, [other.variables.index(name) for name in term.variables]].any(axis=1)]
        for other in _containing(term, terms)
    ]
    label = f" Nonlinear {_POOLED}" if inherited else " Nonlinear"
    yield _Hypothesis(label, np.concatenate([term.slopes[curved], *inherited]), is_nonlinear=True)
    if len(term.variables) != 2:
        return
    yield _Hypothesis(" Nonlinear Interaction : f(A,B) vs. AB", term.slopes[curved], is_nonlinear=True)
    if (in_both := term.nonlinear.all(axis=1)).any():
        yield _Hypothesis(" f(A,B) vs. Af(B) + Bg(A)", term.slopes[in_both])
        for name, in_one, simpler in zip(term.variables, term.nonlinear.T, ("Af(B)", "Bg(A)"), strict=True):
            yield _Hypothesis(f" Nonlinear Interaction in {name} vs. {simpler}", term.slopes[in_one])


def _wald(fit: Fit, slopes: np.ndarray) -> float:
    return wald_statistic(fit.solution, slopes + len(fit.levels) - 1)


def _likelihood_ratio(fit: Fit, slopes: np.ndarray) -> float:
    return fit.solution.submodel(np.isin(np.arange(fit.design.matrix.shape[1]), slopes + 1)).rise
