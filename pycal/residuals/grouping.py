"""Observations and their simulations, combined within groups."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pycal.checks import choice
from pycal.errors import DataError
from pycal.formula.pairing import on_rows
from pycal.formula.vectors import Factor
from pycal.numerics.extended import extended_sums
from pycal.residuals.kernels import Block, Floats
from pycal.residuals.simulations import Simulations

Aggregate = str | Callable[[Floats], float]


@dataclass(frozen=True, eq=False)
class Grouping:
    """Combines the values at ``rows``, which are listed group by group; each group begins at its start."""

    rows: NDArray[np.intp]
    starts: NDArray[np.intp]
    index: pd.Index
    combine: Aggregate

    def __call__(self, values: Block) -> Floats:
        """One value per group, along the last axis."""
        values = values.take(self.rows, axis=-1).astype(float, copy=False)
        if callable(self.combine):
            groups = np.split(values, self.starts[1:], axis=-1)
            combined = [np.apply_along_axis(self.combine, -1, group) for group in groups]
            return np.stack(combined, axis=-1, dtype=float)
        # R adds in extended precision, which decides whether sums of decimals tie.
        return extended_sums(values, self.starts, mean=self.combine == "mean")

    def shared(self, values: Floats, name: str) -> Floats:
        """Each group's value of something that must not vary within groups."""
        values = values[self.rows]
        lowest, highest = np.minimum.reduceat(values, self.starts), np.maximum.reduceat(values, self.starts)
        if (varies := lowest < highest).any():
            raise DataError(
                f"{name} varies within group {self.index[varies.argmax()]!r}. Give one value per group."
            )
        return lowest


@dataclass(frozen=True, eq=False)
class Grouped(Simulations):
    """Other data sets, combined within groups."""

    parent: Simulations
    grouping: Grouping

    @classmethod
    def of(cls, parent: Simulations, grouping: Grouping) -> "Grouped":
        """The same number of data sets, with a value per group."""
        return cls(parent.count, grouping.index.size, parent, grouping)

    def blocks(self) -> Iterator[Block]:
        return map(self.grouping, self.parent.blocks())


def group_rows(index: pd.Index, groups: Factor | None, selection: Any, combine: Aggregate) -> Grouping:
    """Group the selected rows in level order, or keep them apart. Rows with a missing group drop out."""
    if not callable(combine):
        combine = choice(combine, "aggregate_by", ("sum", "mean"))
    rows = np.arange(index.size)
    codes, labels = (rows, index) if groups is None else (groups.codes, pd.Index(groups.levels))
    if selection is not None:
        selection = (
            on_rows(selection, index, "sel", "the residuals")
            if np.asarray(selection).dtype == bool
            else selection
        )
        try:
            rows = rows[np.atleast_1d(selection)].ravel()
        except IndexError as error:
            raise DataError(
                f"sel must be a mask or positions among the {index.size} rows: {error}."
            ) from None
    rows = rows[codes[rows] >= 0]
    rows = rows[np.argsort(codes[rows], kind="stable")]
    used, starts = np.unique(codes[rows], return_index=True)
    if used.size < 2:
        raise DataError(f"Residuals need at least 2 groups or rows; found {used.size}.")
    return Grouping(rows, starts, labels[used], combine)
