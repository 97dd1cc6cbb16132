"""A table of marginal means or contrasts, as R's emmeans prints it."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from pycal.text import format_numbers, round_to, signif, zapsmall


class MeansTable(pd.DataFrame):
    """A data frame that prints in blocks by the columns ``by``, above its ``notes``.

    Its first ``keys_count`` columns say what each row is.
    """

    _metadata: ClassVar[list[str]] = ["by", "keys_count", "notes"]
    by: Sequence[str] = ()
    keys_count: int = 0
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        if not set(self.by) <= set(self) or list(self.columns[self.keys_count + 1 :][:1]) != ["SE"]:
            return super().__repr__()
        cells = {name: self._cells(position) for position, name in enumerate(self.columns)}
        blocks: dict[str, list[int]] = {}
        for row in range(len(self)):
            blocks.setdefault(
                ", ".join(f"{name} = {cells[name][row].strip()}" for name in self.by), []
            ).append(row)
        columns = []
        for name in (name for name in self.columns if name not in self.by):
            justify = str.rjust if self[name].dtype.kind == "f" else str.ljust
            width = max(map(len, [name, *cells[name]]))
            columns.append([justify(cell, width) for cell in (name, *cells[name])])
        lines = ["".join(f" {cell}" for cell in row) for row in zip(*columns, strict=True)]
        texts = [
            "\n".join([*[f"{title}:"] * bool(title), lines[0], *(lines[row + 1] for row in rows)])
            for title, rows in blocks.items()
        ]
        return "\n\n".join([*texts, *["\n".join(f"{note} " for note in self.notes)] * bool(self.notes)])

    def _cells(self, position: int) -> list[str]:
        name, column = self.columns[position], self.iloc[:, position]
        if column.dtype.kind != "f":
            return [level_label(value).rjust(5 * (column.dtype.kind == "b")) for value in column]
        values, keys = zapsmall(column), self.keys_count
        if position < keys:
            return format_numbers(values)
        if name == "p.value":
            return ["<0.0001" if value < 1e-4 else f"{value:.4f}".replace("nan", "NA") for value in values]
        if name.endswith(".ratio") and position > keys:
            return format_numbers([round_to(value, 3) for value in values], nsmall=3)
        values = [signif(value, 3) if name == "SE" else value for value in values]
        return format_numbers(values, self._digits(), missing="nonEst" if position == keys else "NA")

    def _digits(self) -> int:
        """Enough to show some 30 steps across four standard errors of each estimate, and at least 3."""
        reach = np.array([2 * signif(error, 3) for error in zapsmall(self["SE"])])
        with np.errstate(all="ignore"):
            widths = 2 * reach / (np.abs(self.iloc[:, self.keys_count].to_numpy()) + reach)
        return max([3, *(round(1.51 - math.log10(width)) for width in widths if width > 1e-8)])


def level_label(value: object) -> str:
    """A value of a predictor, as R writes it."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)
