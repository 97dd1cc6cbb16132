"""rms's ``summary``: the effect of each predictor, with the others held at typical values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.checks import flag
from pycal.errors import DataError
from pycal.models.rms.present.datadist import Datadist, Predictor, as_label
from pycal.models.rms.present.model import RmsModel
from pycal.protocol.fit import Fit
from pycal.protocol.results import check_level, table
from pycal.text import Printable, format_number, format_numbers, layout_matrix, signif

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BOOTSTRAP_NOTES = {
    "percentile": "Bootstrap nonparametric percentile confidence intervals",
    "basic": "Basic bootstrap confidence intervals",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Effects(Printable):
    """rms's rows and columns. ``Type`` is 1 for a difference, and 2 for its antilog in the row below it.

    For a category, ``Low`` and ``High`` count the levels from 1.
    """

    table: pd.DataFrame
    response: str
    adjusted_to: str  # the values of the predictors that interact
    conf_int: float
    scale: str  # of the rows that the plot shows
    captions: tuple[str, ...]  # one for each comparison
    note: str = ""

    def plot(self, ax: "Axes | None" = None, *, log: bool = True) -> "Axes":
        """A forest plot of the ratios or, where there are none, the differences. ``log`` is for ratios."""
        from pycal.plots.effects import plot_forest

        rows = self.table[self.table["Type"] == self.table["Type"].max()]
        return plot_forest(
            self.captions,
            rows.iloc[:, [3, 5, 6]].to_numpy().T,
            is_ratio=bool(rows["Type"].iloc[0] == 2),
            log=flag(log, "log"),
            xlabel=f"{self.scale}, with {100 * self.conf_int:g}% confidence limits",
            adjusted_to=self.adjusted_to,
            ax=ax,
        )

    def __str__(self) -> str:
        shown = self.table.iloc[:, :7]
        columns = [format_numbers([signif(value, 5) for value in column]) for _, column in shown.items()]
        body = layout_matrix(
            [""] * len(shown), ["Factor", *shown], [list(shown.index), *columns], right=False
        )
        parts = [f"{'Effects':>20}{' ' * 14}Response : {self.response} ", body]
        parts += [f"Adjusted to: {self.adjusted_to}  "] if self.adjusted_to else []
        return "\n\n".join([*parts, self.note] if self.note else parts)


class _Comparison(NamedTuple):
    label: str
    caption: str
    name: str
    values: Any  # the two that are compared
    numbers: tuple[float, float, float]  # Low, High and Diff.


def effects(
    fit: Fit,
    /,
    *names: str | Mapping[str, Any],
    est_all: bool = True,
    antilog: bool | None = None,
    conf_int: float = 0.95,
    usebootcoef: bool = True,
    boot_type: str = "percentile",
    **values: Any,
) -> Effects:
    """rms's ``summary``: each number's third quartile against its first, and levels against the commonest.

    ``age=(50, 70)`` compares those values, ``age=60`` holds age there while the other effects are taken, and
    ``age=(50, 60, 70)`` does both. ``sex="male"`` sets the reference level. ``est_all=False`` keeps only the
    predictors that are named.

    >>> import pycal
    >>> fit = pycal.lrm("y ~ x", pycal.datasets.load("challenger"))
    >>> round(float(pycal.effects(fit, x=(60, 70)).table.loc[" Odds Ratio", "Effect"]), 4)
    10.1922
    """
    model = RmsModel.of(fit, "effects")
    check_level(conf_int)
    limits, given = model.limits(conf_int, usebootcoef, boot_type), model.datadist.settings(names, values)
    dist = Datadist({name: _as_given(each, given.get(name)) for name, each in model.datadist.items()})
    if not (chosen := list(dist if flag(est_all, "est_all") else given)):
        raise DataError("With est_all=False, name the predictors whose effects are wanted.")
    in_order = sorted((dist[name] for name in chosen), key=lambda each: each.is_category)
    comparisons = [comparison for each in in_order for comparison in _comparisons(each)]
    columns = dist.filled({}, 2 * len(comparisons))
    for at, comparison in enumerate(comparisons):
        columns[comparison.name][2 * at : 2 * at + 2] = comparison.values
    x = model.rows(columns).matrix[:, 1:]
    found = model.estimate(model.slopes, x[1::2] - x[::2], limits).T
    rows = np.column_stack([[each.numbers for each in comparisons], found, np.ones(len(found))])
    labels, scale = [each.label for each in comparisons], f"Difference in {model.scale[0]}"
    if len(model.scale) == 2 if antilog is None else flag(antilog, "antilog"):
        scale, ratios = (*model.scale, "Antilog")[1], rows.copy()
        with np.errstate(over="ignore"):
            ratios[:, 3:7] = np.exp(found)
        ratios[:, 4], ratios[:, 7] = np.nan, 2
        rows = np.hstack([rows, ratios]).reshape(-1, 8)
        labels = [label for own in labels for label in (own, f" {scale}")]
    level = format_number(signif(conf_int, 3))
    headings = ["Low", "High", "Diff.", "Effect", "S.E.", f"Lower {level}", f"Upper {level}", "Type"]
    joined = {name for together in model.term_columns if len(together) > 1 for name in together}
    return Effects(
        table=table(rows, labels, headings),
        response=str(fit.design.spec.response_name),
        adjusted_to=dist.describe((name for name in chosen if name in joined), 7),
        conf_int=conf_int,
        scale=scale,
        captions=tuple(each.caption for each in comparisons),
        note="" if limits.replicates is None else _BOOTSTRAP_NOTES[limits.kind],
    )


def _as_given(predictor: Predictor, given: Any) -> Predictor:
    """One value is the typical one, two are compared, and three are both. None or NaN keeps the default."""
    items = list(given) if np.ndim(given) == 1 else [given]
    places = {1: [1], 2: [0, 2], 3: [0, 1, 2]}.get(len(items))
    if predictor.is_category and len(items) != 1:
        raise DataError(
            f"{predictor.name} is a category, so give one level: that against which the rest are set."
        )
    if places is None:
        raise DataError(f"{predictor.name} takes one, two or three values; found {len(items)}.")
    low, high = (None, None) if predictor.is_category else predictor.effect
    values = [low, predictor.adjust_to, high]
    for place, item in zip(places, items, strict=True):
        if not (np.ndim(item) == 0 and pd.isna(item)):
            values[place] = predictor.read_one(item)
    return replace(predictor, adjust_to=values[1], effect=values[::2])


def _comparisons(predictor: Predictor) -> Iterator[_Comparison]:
    name = predictor.name
    if not predictor.is_category:
        low, high = predictor.effect
        caption = f"{name} - {as_label(high, 4)}:{as_label(low, 4)}"
        yield _Comparison(name, caption, name, (low, high), (low, high, float(high) - float(low)))
        return
    assert predictor.values is not None
    levels, base = list(predictor.values), predictor.adjust_to
    for count, level in enumerate(levels, start=1):
        if level != base:
            label = f"{name} - {as_label(level)}:{as_label(base)}"
            yield _Comparison(label, label, name, (base, level), (levels.index(base) + 1, count, np.nan))
