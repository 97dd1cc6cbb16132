"""ROC curves with DeLong's intervals and tests, as in R's pROC package."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source, is_model
from pycal.adapters.plain import binary_outcomes
from pycal.adapters.trials import binary_trials, observations, require_both, row_weights
from pycal.checks import choice, flag, number, public, read_only, warn
from pycal.errors import DataError
from pycal.formula.pairing import labels_of, line_up
from pycal.formula.values import Factor
from pycal.formula.vectors import as_numbers, as_vector, check_lengths
from pycal.numerics.tails import critical_value, two_sided_p
from pycal.text import Printable, format_number, format_numbers, format_p_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Interval(NamedTuple):
    """An estimate between its limits, in pROC's order."""

    lower: float
    estimate: float
    upper: float


def half_width(level: float) -> float:
    """Of a normal interval at a user's ``level``, in standard errors."""
    if not 0 < number(level, "level") < 1:
        raise DataError(f"level must be between 0 and 1, such as 0.95; found {level}.")
    return critical_value(level)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RocCurve(Printable):
    """What :func:`roc` returns. With the ``direction`` "<", values from a threshold upwards are positive."""

    direction: str
    event: str | None
    _y: np.ndarray  # for every row of the data, with NaN where missing
    _x: np.ndarray
    _labels: pd.Index

    @cached_property
    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        """The values of the controls and of the cases, signed so that those of the cases should be higher."""
        x, known = self._x if self.direction == "<" else -self._x, ~np.isnan(self._x)
        return x[known & (self._y == 0)], x[known & (self._y == 1)]

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        return np.sort(self._sides[0]), np.sort(self._sides[1])

    @cached_property
    def _placements(self) -> tuple[np.ndarray, np.ndarray]:
        """In ascending order, each control's and each case's share of pairs that are ranked rightly."""
        controls, cases = self._sorted
        # A case's two positions among the controls also tell each control how many cases lie under it.
        ends = [np.searchsorted(controls, cases, side) for side in ("left", "right")]
        under = np.bincount(np.concatenate(ends), minlength=len(controls) + 1).cumsum()[:-1]
        return 1 - under / (2 * len(cases)), (ends[0] + ends[1]) / (2 * len(controls))

    @property
    def n_controls(self) -> int:
        return len(self._sides[0])

    @property
    def n_cases(self) -> int:
        return len(self._sides[1])

    @property
    def auc(self) -> float:
        """The area under the curve, which is the C statistic."""
        return float(self._placements[1].mean())

    @property
    def variance(self) -> float:
        """DeLong's variance of the area; NaN with a single case or control."""
        return _delong(self._placements)

    def ci_auc(self, level: float = 0.95) -> Interval:
        """pROC's ``ci.auc``: DeLong's interval, cut to [0, 1]."""
        margin = half_width(level) * np.sqrt(self.variance)
        if margin == 0:
            warn("DeLong's interval has no width here, as for any perfect curve, and is misleading.")
        lower, upper = np.clip([self.auc - margin, self.auc + margin], 0, 1).tolist()
        return Interval(lower, self.auc, upper)

    @cached_property
    def table(self) -> pd.DataFrame:
        """pROC's ``coords``: the ``specificity`` and ``sensitivity`` at each ``threshold``."""
        controls, cases = self._sorted
        values = np.unique(np.concatenate(self._sorted))
        between = values[:-1] / 2 + values[1:] / 2
        cuts = np.r_[-np.inf, np.where(between > values[:-1], between, values[1:]), np.inf]
        return pd.DataFrame(
            {
                "threshold": cuts if self.direction == "<" else 0.0 - cuts,
                "specificity": np.searchsorted(controls, cuts) / len(controls),
                "sensitivity": (len(cases) - np.searchsorted(cases, cuts)) / len(cases),
            }
        )

    @property
    def thresholds(self) -> np.ndarray:
        return read_only(self.table["threshold"].to_numpy())

    @property
    def specificities(self) -> np.ndarray:
        return read_only(self.table["specificity"].to_numpy())

    @property
    def sensitivities(self) -> np.ndarray:
        return read_only(self.table["sensitivity"].to_numpy())

    def best_threshold(
        self, method: str = "youden", *, cost: float = 1.0, prevalence: float = 0.5
    ) -> pd.DataFrame:
        """pROC's ``coords(curve, "best")``: the rows of ``table`` that are best, all of them if they tie.

        ``method`` is "youden" or "closest.topleft". ``cost`` is that of a false negative over that of a false
        positive; with ``prevalence`` it makes pROC's ``best.weights``.
        """
        if number(prevalence, "prevalence", above=0) >= 1:
            raise DataError(f"prevalence must be between 0 and 1; found {prevalence}.")
        ratio = (1 - prevalence) / (number(cost, "cost", above=0) * prevalence)
        found, spared = self.sensitivities, self.specificities
        if choice(method, "method", ("youden", "closest.topleft")) == "youden":
            merit = found + ratio * spared
        else:
            merit = -((1 - found) ** 2 + ratio * (1 - spared) ** 2)
        return self.table[merit == merit.max()].reset_index(drop=True)

    def coords(
        self,
        x: Any = "all",
        *,
        ret: str | Sequence[str] = ("threshold", "specificity", "sensitivity"),
        best_method: str = "youden",
    ) -> pd.DataFrame:
        """pROC's ``coords``: the measures in ``ret`` at "all" thresholds, the "best", or the given ones."""
        if not isinstance(x, str):
            thresholds = as_numbers(np.atleast_1d(x), "x", infinite=True)
        elif choice(x, "x", ("all", "best")) == "best":
            thresholds = self.best_threshold(best_method)["threshold"].to_numpy()
        else:
            thresholds = self.thresholds
        cuts = thresholds if self.direction == "<" else -thresholds
        tn, fn = (np.searchsorted(side, cuts).astype(float) for side in self._sorted)
        fp, tp = self.n_controls - tn, self.n_cases - fn
        with np.errstate(invalid="ignore"):
            found = {"threshold": thresholds, "specificity": tn / (tn + fp), "sensitivity": tp / (tp + fn)}
            found |= {"accuracy": (tn + tp) / (tn + fn + fp + tp), "tn": tn, "tp": tp, "fn": fn, "fp": fp}
            found |= {"npv": tn / (tn + fn), "ppv": tp / (tp + fp), "fpr": fp / (tn + fp)}
        found |= {"precision": found["ppv"], "recall": found["sensitivity"], "tpr": found["sensitivity"]}
        found |= {"1-specificity": found["fpr"], "youden": found["sensitivity"] + found["specificity"]}
        names = [ret] if isinstance(ret, str) else ret
        return pd.DataFrame({name: found[choice(name, "ret", tuple(found))] for name in names})

    def plot(self, ax: "Axes | None" = None, *, label: str | None = None) -> "Axes":
        """Sensitivity against 1 - specificity. Axes that hold a curve gain another."""
        from pycal.plots.performance import plot_roc

        name = f"{label}: " if label else ""
        return plot_roc(ax, 1 - self.specificities, self.sensitivities, f"{name}AUC {self.auc:.3f}")

    def __str__(self) -> str:
        return (
            f"Data: {self.n_controls} controls {self.direction} {self.n_cases} cases.\n"
            f"Area under the curve: {format_number(self.auc, 4)}"
        )


def _delong(placements: Any) -> float:
    return float(sum(side.var(ddof=1) / len(side) if len(side) > 1 else np.nan for side in placements))


def curve_of(y: np.ndarray, x: np.ndarray, event: str | None = None) -> RocCurve:
    """The curve of checked arrays, in which higher values speak for the event."""
    return RocCurve(direction="<", event=event, _y=y, _x=x, _labels=pd.RangeIndex(len(y)))


@public
def roc(
    model: Any, *data: Any, direction: str = "auto", weights: Any = None, event: object = None
) -> RocCurve:
    """pROC's ``roc`` of binary outcomes and a predictor, which may be any numbers or an ordered category.

    A model may stand in for both: ``(fit)``, ``(fit, new_data)`` or ``(classifier, X, y)``. ``direction`` is
    "<" if cases should have the higher values, or ">". As in pROC, "auto" compares the two medians, except
    that a model's predictions are never turned round. ``weights`` are frequencies.

    >>> import pycal
    >>> pycal.roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).auc
    0.75
    """
    direction = choice(direction, "direction", ("auto", "<", ">"))
    if is_model(model) or len(data) != 1:
        curve = _of_model(as_source(model, *data, event=event), weights)
        return replace(curve, direction=">") if direction == ">" else curve
    curve = _of_vectors(model, data[0], weights, event)
    if direction == "auto":
        controls, cases = ((side[(len(side) - 1) // 2] + side[len(side) // 2]) / 2 for side in curve._sorted)
        if controls > cases:
            direction = ">"
            warn(
                "The controls have the higher median, so lower values count as positive, as in pROC. "
                'Pass direction="<" for predicted risks, or ">" to confirm.'
            )
    return replace(curve, direction=">") if direction == ">" else curve


def _of_model(source: Any, weights: Any) -> RocCurve:
    trials, rows = binary_trials(source, "roc", weights), source.rows
    # Rows that stand once each go back to their places in the data, where another curve can pair with them.
    if rows.positions is not None and np.all(np.diff(rows.positions[trials.rows]) > 0):
        labels = rows.table().index()
        y, x = np.full((2, len(labels)), np.nan)
        places = rows.positions[trials.rows]
        y[places], x[places] = trials.y, trials.p
    else:
        y, x, labels = trials.y, trials.p, rows.labels[trials.rows]
    return replace(curve_of(y, x, source.event), _labels=labels)


def _of_vectors(outcomes: Any, predictor: Any, weights: Any, event: object) -> RocCurve:
    outcomes, predictor = line_up(outcomes=outcomes, predictor=predictor)
    y, level = binary_outcomes(outcomes, event)
    x = as_vector(predictor, "predictor")
    if isinstance(x, Factor) and x.ordered:
        x = x.lookup(list(range(1, len(x.levels) + 1)), np.nan)
    else:
        x = as_numbers(predictor, "predictor", missing=True)
    check_lengths(outcomes=y, predictor=x)
    labels = labels_of(y, outcomes, predictor)
    if weights is not None:
        blank = pd.Series(0.0, labels)
        rows, _ = observations(row_weights(as_source(blank, blank), weights)[:, None], "roc")
        y, x, labels = y[rows], x[rows], labels[rows]
    require_both(y[~np.isnan(y + x)], "roc")
    return replace(curve_of(y.copy(), x.copy(), level), _labels=labels)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RocTest(Printable):
    """What :func:`roc_test` returns. A paired test has a ``conf_int``, and an unpaired one ``df``."""

    estimate: tuple[float, float]
    statistic: float
    p_value: float
    alternative: str
    paired: bool
    df: float | None
    conf_int: tuple[float, float] | None
    level: float

    def __str__(self) -> str:
        p_value, statistic = format_p_value(self.p_value, digits=4), format_number(self.statistic, 5)
        relation = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
        lines = [
            f"\tDeLong's test for two {'correlated ' * self.paired}ROC curves\n",
            (f"Z = {statistic}" if self.df is None else f"D = {statistic}, df = {format_number(self.df, 5)}")
            + f", p-value {'= ' * (not p_value.startswith('<'))}{p_value}",
            f"alternative hypothesis: true difference in AUC is {relation[self.alternative]} 0",
        ]
        if self.conf_int:
            limits = " ".join(format_numbers(self.conf_int))
            lines.append(f"{100 * self.level:g} percent confidence interval:\n {limits}")
        areas = " ".join(area.rjust(11) for area in format_numbers(self.estimate))
        return "\n".join([*lines, "sample estimates:", "AUC of roc1 AUC of roc2", areas])


@public
def roc_test(
    roc1: RocCurve,
    roc2: RocCurve,
    *,
    paired: bool | None = None,
    alternative: str = "two.sided",
    level: float = 0.95,
) -> RocTest:
    """pROC's ``roc.test`` by DeLong's method: whether two curves have the same area.

    Curves of the same rows and outcomes are ``paired``, and are compared on the rows that both have.

    >>> import pycal
    >>> d = pycal.datasets.load("pima_te")
    >>> pycal.roc_test(pycal.roc(d["type"], d["glu"]), pycal.roc(d["type"], d["bmi"])).paired
    True
    """
    if not (isinstance(roc1, RocCurve) and isinstance(roc2, RocCurve)):
        raise DataError("roc_test compares two curves. Make each with pycal.roc(outcomes, predictor).")
    alternative = choice(alternative, "alternative", ("two.sided", "less", "greater"))
    width, pair = half_width(level), None if paired is False else _on_shared_rows(roc1, roc2)
    if paired is not None and flag(paired, "paired") and not pair:
        raise DataError("These curves cannot be paired: their rows or their outcomes differ.")
    curves = pair or (roc1, roc2)
    if not (fewest := min(len(side) for curve in curves for side in curve._sides)):
        raise DataError("The rows that both curves have are all cases or all controls.")
    if fewest == 1:
        warn("With a single case or control there is no variance, and the test is NaN.")
    if roc1.direction != roc2.direction:
        warn("The two curves have different directions, which DeLong's test does not allow for.")
    difference, df = curves[0].auc - curves[1].auc, None
    if pair:
        variance = _delong(one - other for one, other in zip(*map(_by_row, pair), strict=True))
    elif variance := roc1.variance + roc2.variance:
        df = variance**2 / sum(each.variance**2 / (each.n_cases + each.n_controls - 1) for each in curves)
    error = np.sqrt(variance)
    with np.errstate(divide="ignore"):
        statistic = float(difference / error) if difference or error else 0.0
    p_value = float(two_sided_p(np.array([statistic]), df or np.inf)[0])
    if alternative != "two.sided":
        p_value = p_value / 2 if (statistic > 0) == (alternative == "greater") else 1 - p_value / 2
    return RocTest(
        estimate=(curves[0].auc, curves[1].auc),
        statistic=statistic,
        p_value=p_value,
        alternative=alternative,
        paired=bool(pair),
        df=df,
        conf_int=(float(difference - width * error), float(difference + width * error)) if pair else None,
        level=level,
    )


def _by_row(curve: RocCurve) -> list[np.ndarray]:
    """The placements in the order of the rows."""
    sides = [np.empty(len(side)) for side in curve._sides]
    for result, values, placements in zip(sides, curve._sides, curve._placements, strict=True):
        result[np.argsort(values)] = placements
    return sides


def _on_shared_rows(one: RocCurve, other: RocCurve) -> tuple[RocCurve, RocCurve] | None:
    """Both curves on the rows that they share, by label or else by position, if the outcomes there agree."""
    if len(one._y) != len(other._y):
        return None
    orders = [np.arange(len(one._y))]
    if other._labels.is_unique and (found := other._labels.get_indexer(one._labels)).min() >= 0:
        orders.insert(0, found)
    for order in orders:
        y, x = other._y[order], other._x[order]
        shared = ~np.isnan(one._x + one._y + x + y)
        if shared.any() and not np.any(one._y + y == 1):
            y = np.where(shared, y, np.nan)
            return replace(one, _y=y), replace(other, _y=y, _x=x)
    return None
