"""One predictor swept over its range with the others held still, as plots of fitted values need it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.syntax import names_in
from pycal.plots import style

_GRID_POINTS = 200


@dataclass(frozen=True)
class Sweep:
    """The data column ``x`` at ``values``, with the other columns at ``held``."""

    x: str
    values: np.ndarray
    continuous: bool
    held: dict[str, Any]
    offset: np.ndarray | None  # One given outside the formula stays at its mean.

    @classmethod
    def of(cls, design: Design, x: str | None, at: Mapping[str, Any], by: str | None = None) -> "Sweep":
        """Sweep ``x``, or the first continuous column. Columns not in ``at`` stay at their mean or mode."""
        data, spec = design.predictors(), design.spec
        if not len(data.columns):
            raise DataError("The model has no predictor to plot against.")
        for name in (x, by, *at):
            if name is not None and name not in data:
                raise DataError(f"The model does not use a column {name!r}. It uses: {', '.join(data)}.")
        as_levels = {
            name for node in spec.parsed.variables if node.text in spec.levels for name in names_in(node)
        }
        smooth = [name for name in data if data[name].dtype.kind == "f" and name not in as_levels]
        if x is None:
            candidates = [name for name in data if name != by and name not in at] or list(data)
            x = next((name for name in candidates if name in smooth), candidates[0])
        values = np.linspace(data[x].min(), data[x].max(), _GRID_POINTS) if x in smooth else distinct(data[x])
        typical = {name: data[name].mean() if name in smooth else data[name].mode().iloc[0] for name in data}
        offset = None
        if design.offset is not None and (spec.offset_column or spec.has_offset_array):
            in_formula = spec.build(data, offset=np.zeros(len(data))).offset
            offset = np.full(len(values), np.mean(design.offset - in_formula))
        return cls(x, values, x in smooth, {**typical, **at}, offset)

    def frame(self, changes: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """New data to predict for."""
        return pd.DataFrame({**self.held, **(changes or {}), self.x: self.values})

    def draw(self, ax: Axes, band: np.ndarray, position: int, count: int, label: str | None) -> float:
        """Draw curve number ``position`` of ``count`` from rows of fit, lower and upper limit.

        Over levels, the curves are points set side by side. Returns this one's sideways shift.
        """
        middle, lower, upper = band
        look: dict[str, Any] = style.line_style(position) | {
            "label": None if label is None else style.as_text(label)
        }
        if self.continuous:
            ax.fill_between(self.values, lower, upper, color=look["color"], alpha=0.2, linewidth=0)
            ax.plot(self.values, middle, **look)
            return 0.0
        shift = 0.7 * (position - (count - 1) / 2) / count
        places, reach = np.arange(len(self.values)), np.abs([middle - lower, upper - middle])
        look.update(linestyle="none", marker="os^D"[position // len(style.PALETTE) % 4])
        ax.errorbar(places + shift, middle, reach, **look)
        ax.set_xticks(places, [style.as_text(value) for value in self.values])
        return shift


def distinct(column: pd.Series) -> np.ndarray:
    """A column's values, once each and in order."""
    return np.asarray(column.dropna().drop_duplicates().sort_values())
