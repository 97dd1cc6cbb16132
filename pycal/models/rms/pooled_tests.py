"""rms's analysis of variance, which tests each predictor together with every term that involves it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pycal.checks import choice, flag, public
from pycal.errors import DataError
from pycal.inference.hypotheses import require_full_rank, wald_statistic
from pycal.models.rms.terms import RmsTerm
from pycal.numerics.tails import chi_squared_p, f_p
from pycal.protocol.fit import Fit
from pycal.protocol.results import labels
from pycal.text import format_number, format_numbers, layout_matrix, round_to

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pycal.models.rms.base import RmsFit

_DECIMALS = {"Chi-Square": 2, "F": 2, "d.f.": 0, "Partial SS": 15, "MS": 15, "P": 4}
_TITLES = {"F": "Analysis of Variance", "Chisq": "Wald Statistics", "LR": "Likelihood Ratio Statistics"}
_POOLED = "(Factor+Higher Order Factors)"


@dataclass(frozen=True)
class _Hypothesis:
    """That these slopes are all zero."""

    label: str
    slopes: np.ndarray
    is_nonlinear: bool = False  # whether it counts towards TOTAL NONLINEAR


class PooledAnova(pd.DataFrame):
    """A table with R's rows and columns, which prints as in R."""

    _metadata = ["heading", "footing"]  # noqa: RUF012
    heading = footing = ""

    def __repr__(self) -> str:
        if not (self.heading and "P" in self and set(self.columns) <= set(_DECIMALS)):
            return super().__repr__()
        names = ["REGRESSION" if name == "TOTAL" and "MS" in self else name for name in self.index]
        columns = [names, *(_cells(str(name), column.to_numpy()) for name, column in self.items())]
        body = layout_matrix([""] * len(self), ["Factor    ", *self.columns], columns, right=False)
        return f"{' ' * 16}{self.heading} \n\n{body}{self.footing}"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """rms's ``plot.anova``: each predictor's chi-square less its degrees of freedom."""
        from pycal.plots.importance import plot_importance

        rows = self[~self.index.str.startswith((" ", "TOTAL", "ERROR"))]
        statistics = rows["F"] * rows["d.f."] if "F" in rows else rows["Chi-Square"]
        names = [name.replace(_POOLED, "").strip() for name in rows.index]
        return plot_importance(names, np.array([statistics, rows["d.f."], rows["P"]]), ax)


def _cells(name: str, values: np.ndarray) -> list[str]:
    cells = format_numbers([round_to(value, _DECIMALS[name]) for value in values])
    return [
        "" if np.isnan(value) else "<.0001" if name == "P" and value < 0.00005 else cell
        for value, cell in zip(values, cells, strict=True)
    ]


@public
def pooled_anova(
    fit: "RmsFit",
    *names: str,
    test: str | None = None,
    main_effect: bool = False,
    india: bool = True,
    indnl: bool = True,
    ss: bool = True,
) -> PooledAnova:
    """Wald, F or likelihood ratio tests. ``india`` and ``indnl`` list interactions and nonlinear parts apart.

    Only a least squares fit has F tests and, with ``ss``, sums of squares.
    """
    tests = ("F", "Chisq") if fit.error_variance is not None else ("Chisq", "LR")
    test = choice(tests[0] if test is None else test, "test", tests)
    if test == "LR" and fit.penalty is not None:
        raise DataError("A penalised fit has no likelihood ratio tests. Use test='Chisq'.")
    by_name = {term.name: term for term in fit.terms}
    chosen = [by_name[choice(name, "each term", by_name)] for name in dict.fromkeys(names)] or fit.terms
    shown = _hypotheses(
        chosen, fit.terms, flag(main_effect, "main_effect"), flag(india, "india"), flag(indnl, "indnl")
    )
    statistic = _likelihood_ratio if test == "LR" else _wald
    statistics = np.array([statistic(fit, hypothesis.slopes) for hypothesis in shown])
    df = np.array([len(hypothesis.slopes) for hypothesis in shown], dtype=float)
    rows, columns = [hypothesis.label for hypothesis in shown], {"Chi-Square": statistics, "d.f.": df}
    if (variance := fit.error_variance) is not None and flag(ss, "ss"):
        rows.append("ERROR")
        squares = variance * np.append(statistics, fit.df_residual)
        statistics, df = np.append(statistics, np.nan), np.append(df, fit.df_residual)
        columns = {"d.f.": df, "Partial SS": squares, "MS": squares / df, "Chi-Square": statistics}
    if test == "F":
        columns["Chi-Square"] = statistics / df
        columns["P"] = f_p(statistics / df, df, fit.df_residual)
    else:
        columns["P"] = chi_squared_p(np.maximum(statistics, 0), df)
    headings = labels("F" if name == "Chi-Square" and test == "F" else name for name in columns)
    result = PooledAnova(
        np.column_stack([*columns.values()]), index=labels(rows), columns=headings, copy=False
    )
    result.heading = f"{_TITLES[test]}{' ' * 10}Response: {fit.design.spec.response_name}"
    if test == "F" and not ss:
        result.footing = f"\n\nError d.f.: {format_number(fit.df_residual)} "
    return result


def _hypotheses(
    chosen: Sequence[RmsTerm], terms: tuple[RmsTerm, ...], main_effect: bool, india: bool, indnl: bool
) -> list[_Hypothesis]:
    shown: list[_Hypothesis] = []
    nonlinear: list[np.ndarray] = []
    for term in chosen:
        shown += _term_tests(term, terms, main_effect, india)
        curved = list(_nonlinear_tests(term, terms))
        nonlinear += [hypothesis.slopes for hypothesis in curved if hypothesis.is_nonlinear]
        shown += curved if indnl else []
    if all(_POOLED in hypothesis.label for hypothesis in shown):
        shown = [replace(hypothesis, label=hypothesis.label.replace(_POOLED, "")) for hypothesis in shown]
    interactions = [term.slopes for term in chosen if term.is_interaction]
    # A total of one test is left out where that test is listed.
    totals = [
        ("TOTAL NONLINEAR", nonlinear, len(nonlinear) > indnl),
        ("TOTAL INTERACTION", interactions, len(interactions) > india),
        ("TOTAL NONLINEAR + INTERACTION", nonlinear + interactions, nonlinear and interactions),
        ("TOTAL", [each.slopes for term in chosen for each in (term, *_containing(term, terms))], True),
    ]
    return shown + [
        _Hypothesis(label, np.unique(np.concatenate(parts))) for label, parts, wanted in totals if wanted
    ]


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
    if curved.all() or not curved.any():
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
    if term.nonlinear.any(axis=0).all():
        for name, in_one, simpler in zip(term.variables, term.nonlinear.T, ("Af(B)", "Bg(A)"), strict=True):
            yield _Hypothesis(f" Nonlinear Interaction in {name} vs. {simpler}", term.slopes[in_one])


def _wald(fit: Fit, slopes: np.ndarray) -> float:
    positions = slopes + len(fit.estimates) - fit.x.shape[1] + 1
    require_full_rank(fit.solution, fit.solution.covariance_of(positions))
    return wald_statistic(fit.solution, positions)


def _likelihood_ratio(fit: Fit, slopes: np.ndarray) -> float:
    return fit.solution.submodel(np.isin(np.arange(fit.design.matrix.shape[1]), slopes + 1)).rise
