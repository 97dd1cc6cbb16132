"""R's contrasts: the columns that stand for a factor's levels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pycal.errors import DataError
from pycal.formula.polynomials import orthonormal_polynomials
from pycal.formula.values import Contrast, Factor

SCHEMES = ("treatment", "sum", "helmert", "poly", "SAS", "Treatment", "Sum", "Helmert")
_MOST_POLYNOMIAL_LEVELS = 95


@dataclass(frozen=True, slots=True, eq=False)
class Coding:
    """The columns of a factor: indicators of the ``chosen`` levels, or a matrix with a row per level."""

    suffixes: tuple[str, ...]
    chosen: tuple[int, ...] = ()
    matrix: np.ndarray | None = None

    def columns(self, codes: np.ndarray, wanted: slice) -> np.ndarray:
        """The wanted columns, each as a row."""
        if self.matrix is None:
            return np.equal.outer(self.chosen[wanted], codes)
        return self.matrix.T[wanted].take(codes, axis=1)

    def dense(self, levels: int) -> np.ndarray:
        """The contrast matrix."""
        return np.eye(levels)[:, list(self.chosen)] if self.matrix is None else self.matrix


def scheme_named(name: str) -> str | None:
    """The scheme that "sum" or "contr.sum" stands for."""
    scheme = name.removeprefix("contr.")
    return scheme if scheme in SCHEMES else None


def numbered(count: int) -> tuple[str, ...]:
    return tuple(str(number) for number in range(1, count + 1))


def indicators(levels: tuple[str, ...]) -> Coding:
    """A column for every level."""
    return Coding(levels, tuple(range(len(levels))))


def contrast_coding(contrast: Contrast, levels: tuple[str, ...], variable: str) -> Coding:
    """The coding of R's ``contrasts(x)``."""
    full = (
        _from_matrix(contrast, len(levels), variable)
        if contrast.rows
        else _from_scheme(contrast, levels, variable)
    )
    kept = slice(contrast.count or len(levels) - 1)
    return Coding(
        full.suffixes[kept], full.chosen[kept], None if full.matrix is None else full.matrix[:, kept]
    )


def _from_scheme(contrast: Contrast, levels: tuple[str, ...], variable: str) -> Coding:
    count = len(levels)
    if contrast.scheme not in SCHEMES:
        raise DataError(
            f"{variable!r} was saved with the unknown contrasts {contrast.scheme!r}. Pass contrasts=."
        )
    if contrast.scheme in ("Treatment", "Sum", "Helmert"):
        # car's versions differ only in their labels.
        plain = _from_scheme(replace(contrast, scheme=contrast.scheme.lower()), levels, variable)
        names = levels[:-1] if contrast.scheme == "Sum" else plain.suffixes
        return replace(plain, suffixes=tuple(f"[{contrast.scheme[0]}.{name}]" for name in names))
    if contrast.scheme == "sum":
        return Coding(numbered(count - 1), matrix=np.vstack([np.eye(count - 1), -np.ones(count - 1)]))
    if contrast.scheme == "helmert":
        level, column = np.ogrid[:count, 1:count]
        return Coding(numbered(count - 1), matrix=np.where(level == column, column, 0.0) - (level < column))
    if contrast.scheme == "poly":
        if count > _MOST_POLYNOMIAL_LEVELS:
            raise DataError(
                f"{variable!r} has {count:,} ordered levels; polynomial contrasts allow "
                f"{_MOST_POLYNOMIAL_LEVELS}. Use it as a number or as an unordered factor."
            )
        suffixes = (".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, count)))
        return Coding(suffixes, matrix=orthonormal_polynomials(np.arange(float(count)), count - 1)[0])
    base = count if contrast.scheme == "SAS" else contrast.base
    if base > count:
        raise DataError(f"The base level of {variable!r} is number {base}, but it has {count} levels.")
    chosen = tuple(code for code in range(count) if code != base - 1)
    return Coding(tuple(levels[code] for code in chosen), chosen)


def _from_matrix(contrast: Contrast, count: int, variable: str) -> Coding:
    matrix = np.array(contrast.rows)
    given = matrix.shape[1]
    if len(matrix) != count or not np.isfinite(matrix).all():
        raise DataError(
            f"The contrasts of {variable!r} need a row of finite numbers for each of its {count} levels; "
            f"they have {len(matrix)} rows."
        )
    if given >= (contrast.count or count - 1):
        return Coding(contrast.names or numbered(given), matrix=matrix)
    spanned = np.column_stack([np.ones(count), matrix])
    if np.linalg.matrix_rank(spanned) <= given:
        raise DataError(f"The contrasts of {variable!r} are singular: they repeat each other or the mean.")
    rest = np.linalg.qr(spanned, mode="complete").Q[:, given + 1 :]
    suffixes = contrast.names + ("",) * rest.shape[1] if contrast.names else numbered(count - 1)
    return Coding(suffixes, matrix=np.column_stack([matrix, rest]))


def matrix_contrast(matrix: np.ndarray, names: tuple[str, ...] | None, count: int | None) -> Contrast:
    """Contrasts given as a matrix with a row per level."""
    rows = tuple(map(tuple, (matrix if matrix.ndim == 2 else matrix[:, None]).tolist()))
    return Contrast("matrix", count=count, rows=rows, names=names)


def with_saved_contrast(factor: Factor, saved: Mapping[str, Any] | None) -> Factor:
    """A factor with the contrasts that it had in R. As there, they go when its levels change."""
    if saved is None or tuple(saved["levels"]) != factor.levels or factor.text:
        return factor
    if "scheme" in saved:
        return replace(factor, contrast=Contrast(scheme_named(saved["scheme"]) or saved["scheme"]))
    matrix = np.array(saved["matrix"], dtype=float)
    return replace(factor, contrast=matrix_contrast(matrix, tuple(saved["names"]) or None, matrix.shape[1]))
