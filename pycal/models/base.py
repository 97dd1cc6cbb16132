"""What all fits share beyond the protocol: rows labelled by the data, predictions and a plot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.parser import parse_expression
from pycal.formula.syntax import names_in
from pycal.inference.curves import fitted_curves
from pycal.inference.delta import std_errors, warn_if_inestimable
from pycal.protocol.fit import Fit
from pycal.protocol.results import labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Regression(Fit):
    """The base of each kind's fit."""

    @property
    def fitted_values(self) -> Any:
        """R's ``fitted``: each row's mean, or a column with the probability of each level."""
        return self._predict(self.design, of_mean=True)

    @property
    def linear_predictors(self) -> Any:
        """The fit on the scale of the link, with the offset."""
        return self._predict(self.design, of_mean=False)

    @property
    def knots(self) -> dict[str, np.ndarray]:
        """The knots of each ``rcs`` or ``lsp`` term, by its column's name: rms's ``fit$Design$parms``."""
        found = self.design.spec.knots
        names = [next(names_in(parse_expression(label))) for label in found]
        return {
            name if names.count(name) == 1 else label: knots.copy()
            for name, (label, knots) in zip(names, found.items(), strict=True)
        }

    def plot(
        self,
        x: str | None = None,
        *,
        by: str | None = None,
        at: Mapping[str, Any] | None = None,
        level: float = 0.95,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """The fitted mean, or each level's probability, against the data column ``x``, with its band.

        ``by`` draws a mean for each level of another column. The remaining columns stay at their values in
        ``at``, or else at typical ones, which the plot states.
        """
        from pycal.plots.fitted import plot_curves

        return plot_curves(ax=ax, **fitted_curves(self, x, by, at or {}, level))

    @property
    def _link_names(self) -> Sequence[str]:
        """Of the linear predictors, where there are several."""
        return ()

    def _rows(self, newdata: Any, offset: Any) -> Design:
        """The design to predict for."""
        if newdata is None:
            if offset is not None:
                raise DataError("offset applies to new data, but no newdata was given.")
            return self.design
        if offset is None and self.design.spec.has_offset_array:
            raise DataError("The model's offset was an array, so new data needs its own: pass offset=.")
        design = self.design.spec.build(newdata, offset=offset)
        warn_if_inestimable(self.solution, design.matrix)
        return design

    def _predict(self, design: Design, of_mean: bool, se_fit: bool = False, names: Sequence[str] = ()) -> Any:
        """The means or linear predictors. With ``se_fit`` the result has the parts fit and se_fit."""
        solution = self.solution
        values = (solution.mean if of_mean else solution.link)(
            solution.problem if design is self.design else design
        )
        names = names or (self.levels if of_mean else self._link_names)
        if not se_fit:
            return self._by_row(values, names, design)
        parts = ["fit", "se_fit"]
        columns = pd.MultiIndex.from_product([parts, names]) if values.ndim > 1 else parts
        return self._by_row(
            np.column_stack([values, std_errors(solution, design, of_mean=of_mean)]), columns, design
        )

    def _classes(self, design: Design, se_fit: bool) -> pd.Series:
        """The likeliest level of each row, and the first of equals."""
        if se_fit:
            raise DataError("A class has no standard error. Use se_fit with type='response' or type='link'.")
        chances = self.solution.mean(design)
        chances = chances if chances.ndim > 1 else np.column_stack([1 - chances, chances])
        best, index = design.pad(np.where(np.isnan(chances[:, 0]), np.nan, chances.argmax(axis=1)))
        codes = np.where(np.isnan(best), -1, best).astype(np.intp)
        return pd.Series(pd.Categorical.from_codes(codes, labels(self.levels), validate=False), index=index)

    def _by_row(self, values: np.ndarray, columns: Any = (), design: Design | None = None) -> Any:
        """A Series or a frame, labelled like the rows of the data."""
        values, index = (design or self.design).pad(values)
        if values.ndim == 1:
            return pd.Series(values, index=index, copy=not values.flags.writeable)
        columns = columns if isinstance(columns, pd.Index) else labels(columns)
        return pd.DataFrame(values, index=index, columns=columns, copy=not values.flags.writeable)
