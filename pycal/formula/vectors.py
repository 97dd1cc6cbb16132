"""Turning any one-dimensional input (list, numpy, pandas, polars or Arrow) into numbers or a factor."""

from collections.abc import Mapping, Set, Sized
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.formula.labels import number_label
from pycal.formula.values import Factor, is_missing, logical, merged, text_vector, to_factor

__all__ = ["Factor", "as_factor", "as_numbers", "as_vector", "check_lengths", "index_of"]

_NUMERIC = frozenset({"integer", "floating", "mixed-integer-float", "decimal", "empty"})


def level_label(level: object) -> str:
    """The label that R gives to a category."""
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    return number_label(float(level)) if isinstance(level, float | np.floating) else str(level)


def listed(values: Any) -> list[Any]:
    """The items of an index or array. Arrow lists its text several times sooner than pandas does."""
    array = values.array if isinstance(values, pd.Index) else values
    is_arrow = isinstance(array, pd.arrays.ArrowStringArray)
    return array.__arrow_array__().to_pylist() if is_arrow else values.tolist()


def _from_objects(values: np.ndarray, name: str) -> np.ndarray | Factor:
    missing = pd.isna(values)
    kind = pd.api.types.infer_dtype(values[~missing])
    if kind == "string":
        return _from_strings(values)
    if kind == "boolean":
        return logical(np.where(missing, False, values), missing)
    if kind in _NUMERIC:
        return np.where(missing, np.nan, values).astype(float)
    rows = np.flatnonzero(~missing)
    sorts = [_sort_of(value) for value in values[rows]]
    if None in sorts:
        raise _unsupported(name, type(values[rows[sorts.index(None)]]).__name__)
    other = next((row for row, sort in zip(rows, sorts, strict=True) if sort != sorts[0]), None)
    if other is None:
        raise _unsupported(name, kind)
    raise DataError(
        f"{name!r} mixes types: row {rows[0]} holds {values[rows[0]]!r} and row {other} holds "
        f"{values[other]!r}. Make it all numbers or all text."
    )


def _sort_of(value: object) -> type | None:
    return next((sort for sort in (bool, str, Number) if isinstance(value, sort)), None)


def _from_strings(values: Any) -> Factor:
    codes, strings = pd.factorize(values)
    return text_vector(codes, list(map(str, listed(strings))))


def _unsupported(name: str, kind: object) -> DataError:
    return DataError(
        f"{name!r} holds values of type {kind}, not numbers, logicals, text or categories. "
        "Convert it first: a date, for example, to a number of days."
    )


def _from_numpy(values: np.ndarray, name: str) -> np.ndarray | Factor:
    if values.ndim != 1:
        if values.shape[1:] not in ((), (1,)):
            raise DataError(f"{name!r} must be one-dimensional, but its shape is {values.shape}.")
        values = values.reshape(-1)
    kind = values.dtype.kind
    if kind in "fiu":
        return values if values.dtype.isnative else values.astype(float)
    if kind == "b":
        return logical(values)
    if kind in "OUT":
        return _from_objects(values.astype(object, copy=False), name)
    raise _unsupported(name, values.dtype)


def _from_pandas(values: Any, name: str) -> np.ndarray | Factor:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        labels = [level if type(level) is str else level_label(level) for level in listed(dtype.categories)]
        return merged(values.codes.astype(np.intp), labels, bool(dtype.ordered))
    if isinstance(dtype, pd.StringDtype):
        return _from_strings(values)
    if isinstance(dtype, pd.ArrowDtype):
        return as_column(values.__arrow_array__(), name)
    if dtype.kind in "fiu" and values.isna().any():
        return values.to_numpy(dtype=float, na_value=np.nan)
    return _from_numpy(np.asarray(values), name)


def as_column(values: Any, name: str) -> np.ndarray | Factor:
    """Like ``as_vector``, but numbers keep their own type, so that none is copied before it is needed."""
    if type(values) is np.ndarray:
        return _from_numpy(values, name)
    if isinstance(values, Factor):
        return values
    if isinstance(values, pd.Series | pd.Index):
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
        return as_column(values, name)
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return _from_pandas(values, name)
    if isinstance(values, np.ma.MaskedArray):
        return _from_numpy(np.where(np.ma.getmaskarray(values), None, values.data), name)  # type: ignore[call-overload]
    library = type(values).__module__.partition(".")[0]
    if library == "polars" and hasattr(values, "dtype"):
        return _from_polars(values, name)
    if library == "pyarrow" and hasattr(values, "type"):
        return as_column(values.to_pandas(), name)
    if hasattr(values, "__array__"):
        return _from_numpy(np.asarray(values), name)
    if values is None or isinstance(values, Mapping | Set):
        raise DataError(f"{name!r} must be a list, array or series, not {type(values).__name__}.")
    items = list(values) if pd.api.types.is_list_like(values) else [values]
    return as_column(pd.Series(items, dtype=None if items else float), name)


def _from_polars(series: Any, name: str) -> np.ndarray | Factor:
    kind = series.dtype.base_type().__name__
    if kind == "Enum":
        codes = series.to_physical().cast(int).fill_null(-1).to_numpy()
        return Factor(codes, tuple(series.dtype.categories.to_list()))
    # A polars Categorical has no order of its own, so it is sorted like text.
    if kind in ("String", "Categorical"):
        return as_column(series.cast(str).to_arrow(), name)
    return _from_numpy(series.to_numpy(), name)


def as_vector(values: Any, name: str) -> np.ndarray | Factor:
    """Doubles with NaN for NA, or a factor for logicals, text and categories."""
    vector = as_column(values, name)
    return vector if isinstance(vector, Factor) else vector.astype(float, copy=False)


def _refuse_rows(flagged: np.ndarray, values: Any, name: str, problem: str) -> None:
    if flagged.any():
        row = index_of(values, len(flagged))[[flagged.argmax()]].tolist()[0]
        raise DataError(f"{name!r} has {problem} value in row {row!r}. Remove or replace it.")


def as_numbers(values: Any, name: str, *, missing: bool = False, infinite: bool = False) -> np.ndarray:
    """Doubles, with logicals as 0 and 1. Missing and infinite values are refused unless allowed."""
    vector = as_vector(values, name)
    if isinstance(vector, Factor):
        if not vector.logical:
            example = f" such as {vector.levels[0]!r}" if vector.levels else ""
            raise DataError(f"{name!r} must hold numbers, not text or categories{example}.")
        vector = vector.lookup((0, 1), np.nan)
    if not (missing and infinite) and not np.isfinite(vector).all():
        if not missing:
            _refuse_rows(np.isnan(vector), values, name, "a missing")
        if not infinite:
            _refuse_rows(np.isinf(vector), values, name, "an infinite")
    return vector


def as_factor(values: Any, name: str, *, missing: bool = False) -> Factor:
    """R's ``as.factor``. Missing values are refused unless allowed."""
    factor = to_factor(as_column(values, name))
    if not missing:
        _refuse_rows(is_missing(factor), values, name, "a missing")
    return factor


def index_of(values: Any, length: int | None = None) -> pd.Index:
    """The row labels of a pandas object, and positions for anything else."""
    if isinstance(values, pd.Series | pd.DataFrame):
        return values.index
    return pd.RangeIndex(len(values) if length is None else length)


def check_lengths(**vectors: Sized) -> None:
    """Refuse vectors of different lengths, by name."""
    (first, expected), *others = ((name, len(vector)) for name, vector in vectors.items())
    for name, length in others:
        if length != expected:
            raise DataError(
                f"{first!r} has {expected:,} values but {name!r} has {length:,}. Their lengths must be equal."
            )
