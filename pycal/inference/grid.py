"""Prediction grids: some columns of the data over their values, with the others held still."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import hint
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.syntax import names_in
from pycal.formula.values import Factor
from pycal.parallel.memory import require_memory


class Predictors:
    """The columns of the data that a design's right side uses, on the rows that it kept."""

    def __init__(self, design: Design) -> None:
        self.design, self.data = design, design.predictors()
        spec = design.spec
        nodes = [spec.parsed.variables[position] for position in spec.parsed.used]
        # The columns that enter through a factor or a comparison, each with that variable.
        self.grouping = {
            name: node.text
            for node, shape in zip(nodes, spec.shapes, strict=True)
            if shape.contrast
            for name in names_in(node)
        }

    def require(self, names: Iterable[str]) -> None:
        """Refuse a name that is not among the columns."""
        for name in names:
            if name not in self.data:
                raise DataError(
                    f"The model does not use a column {name!r}. {hint(name, self.data, 'It uses')}"
                )

    def is_continuous(self, name: str) -> bool:
        """Whether a column holds numbers that the model takes as such."""
        return self.data[name].dtype.kind == "f" and name not in self.grouping

    def distinct(self, name: str) -> np.ndarray:
        """A column's values, once each and in order."""
        return np.asarray(self.data[name].dropna().drop_duplicates().sort_values())

    def typical(self, name: str) -> Any:
        """The mean of a continuous column; otherwise the middle value at its term's most common level."""
        column = self.data[name]
        if self.is_continuous(name):
            return column.mean()
        if column.dtype.kind != "f":
            return column.mode().iloc[0]
        term = self.design.variable(self.grouping[name], name)
        assert isinstance(term, Factor)
        return column[term.codes == np.bincount(term.codes).argmax()].quantile(interpolation="lower")

    def grid(self, values: Mapping[str, Any]) -> tuple[pd.DataFrame, Design]:
        """Every combination of some values of each column, the first changing fastest, and their design.

        An offset that was given outside the formula stays at its mean.
        """
        design, spec = self.design, self.design.spec
        axes = {name: np.atleast_1d(each) for name, each in values.items()}
        sizes = [len(axis) for axis in axes.values()]
        count = math.prod(sizes)
        require_memory(16 * count * (len(axes) + len(spec.columns)), f"A grid of {count:,} combinations")
        places = np.unravel_index(np.arange(count), sizes or [1], order="F")
        frame = pd.DataFrame(
            {name: axis[at] for (name, axis), at in zip(axes.items(), places, strict=False)}, range(count)
        )
        offset = None
        if design.offset is not None and (spec.offset_column or spec.has_offset_array):
            in_formula = spec.build(self.data, offset=np.zeros(design.nobs)).offset
            assert in_formula is not None
            typical = np.mean(design.offset.T - in_formula.T, axis=-1)
            offset = np.full((count, *typical.shape), typical)
        return frame, spec.build(frame, offset=offset)
