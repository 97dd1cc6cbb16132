"""VGAM's constraint matrices: how each column's coefficients enter the linear predictors.

A column with the matrix H and the coefficients b has the slopes H b, one for each linear predictor.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pycal.checks import hint, listing
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.vectors import as_numbers


@dataclass(frozen=True, eq=False)
class Constraints:
    """A matrix for each column, with a row for each linear predictor in the user's order."""

    matrices: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, parallel: np.ndarray, size: int) -> "Constraints":
        """One shared coefficient for the ``parallel`` columns, and ``size`` for each other."""
        free, shared = np.eye(size), np.ones((size, 1))
        return cls(tuple(shared if flag else free for flag in parallel))

    @cached_property
    def widths(self) -> list[int]:
        """Each column's number of coefficients."""
        return [matrix.shape[1] for matrix in self.matrices]

    def without(self, columns: np.ndarray) -> "Constraints":
        return Constraints(tuple(each for each, gone in zip(self.matrices, columns, strict=True) if not gone))

    def slopes(self, coefficients: np.ndarray) -> np.ndarray:
        """A row for each column, and a column for each linear predictor."""
        parts = np.split(coefficients, np.cumsum(self.widths)[:-1])
        return np.array([matrix @ part for matrix, part in zip(self.matrices, parts, strict=True)])

    @property
    def slots(self) -> np.ndarray:
        """A :class:`VectorModel`'s, for the ``expanded`` columns."""
        return self._cells[2]

    def expanded(self, columns: np.ndarray) -> np.ndarray:
        """Columns that each enter a linear predictor through one coefficient, or not at all."""
        sources, scales, _ = self._cells
        return columns if scales is None else columns[sources] * scales[:, None]

    @cached_property
    def _cells(self) -> tuple[list[int], np.ndarray | None, np.ndarray]:
        """A column whose matrix does more than pick coefficients is repeated, once for each multiplier."""
        sources, scales, slots, first, absent = [], [], [], 0, sum(self.widths)
        for source, matrix in enumerate(self.matrices):
            rows = matrix.tolist()
            if all(row.count(0) + (1 in row) == len(row) for row in rows):
                copies = [(1.0, [first + row.index(1) if 1 in row else absent for row in rows])]
            else:
                copies = [
                    (scale, [first + position if entry == scale else absent for entry in entries])
                    for position, entries in enumerate(matrix.T.tolist())
                    for scale in sorted(set(entries) - {0})
                ]
            sources += [source] * len(copies)
            scales += [scale for scale, _ in copies]
            slots += [positions for _, positions in copies]
            first += matrix.shape[1]
        is_plain = len(sources) == len(self.matrices) and set(scales) <= {1}
        return sources, None if is_plain else np.array(scales), np.array(slots, dtype=np.intp)

    def names(self, design: Design) -> tuple[str, ...]:
        """VGAM's labels: by column, then by coefficient."""
        return tuple(
            name + f":{number + 1}" * (width > 1)
            for name, width in zip(design.column_names, self.widths, strict=True)
            for number in range(width)
        )


def read_constraints(given: Any, design: Design, size: int) -> Constraints:
    """R's ``constraints``: a matrix for the intercept and for each term, by name."""
    labels = ["(Intercept)", *design.term_labels]
    wanted = labels[not design.has_intercept :]
    if not isinstance(given, Mapping):
        raise DataError(f"constraints must be a dict with a matrix for each of {listing(wanted)}.")
    # R's labels have spaces after commas, which are easily left out.
    matrices = {str(name).replace(" ", ""): (name, matrix) for name, matrix in given.items()}
    found = {label: matrices.pop(key)[1] for label in wanted if (key := label.replace(" ", "")) in matrices}
    for name, _ in matrices.values():
        raise DataError(
            f"constraints names {name!r}, which is no term. {hint(name, wanted, 'The terms are')}"
        )
    if lacking := [label for label in wanted if label not in found]:
        raise DataError(f"constraints needs a matrix for every term, and lacks {listing(lacking)}.")
    checked = {label: _matrix(matrix, label, size) for label, matrix in found.items()}
    return Constraints(tuple(checked[labels[term]] for term in design.assign))


def _matrix(given: Any, label: str, size: int) -> np.ndarray:
    name = f"the constraint of {label}"
    cells = np.array(given, dtype=object)
    if cells.ndim not in (1, 2) or len(cells) != size or not cells.size:
        raise DataError(f"The constraint of {label!r} needs a row for each of the {size} linear predictors.")
    matrix = as_numbers(cells.ravel(), name).reshape(size, -1)
    if np.linalg.matrix_rank(matrix) < matrix.shape[1]:
        raise DataError(f"The constraint of {label!r} has columns that follow from each other. Drop some.")
    return matrix


def intercept_only(constraints: Constraints, zero: Any, design: Design, size: int) -> Constraints:
    """R's ``zero``: the linear predictors with these numbers, from 1, have no slopes."""
    numbers = as_numbers(zero, "zero")
    if not np.isin(numbers, np.arange(1, size + 1)).all() or len(set(numbers)) == size:
        raise DataError(f"zero must hold some, but not all, of the numbers from 1 to {size}; found {zero!r}.")
    kept = ~np.isin(np.arange(1, size + 1), numbers)[:, None]
    matrices = [
        each * kept if term else each for each, term in zip(constraints.matrices, design.assign, strict=True)
    ]
    return Constraints(tuple(each[:, each.any(axis=0)] for each in matrices))
