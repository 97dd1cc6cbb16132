"""Python objects as R values."""

import datetime
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rparity.errors import ConversionError
from rparity.values.carriers import FACTOR_CLASS, Origin, RCode, RList, carry, origin_of, shape_of
from rparity.values.dates import days_node, durations_node, times_node
from rparity.values.node import (
    MAX_DEPTH,
    NA_INTEGER,
    NA_REAL,
    NULL,
    Node,
    integers,
    named_list,
    nan_positions,
    strings,
)

# What pandas infers for a sequence of objects, and the dtype that holds it with its missing values.
_INFERRED = {
    "boolean": "boolean",
    "integer": "Int64",
    "datetime": None,
    "datetime64": None,
    "timedelta": None,
    "timedelta64": None,
}
_ATTRIBUTES_OF_EACH_ROW = {"names", "dim", "dimnames", "row.names", "tsp"}


def from_python(value: Any, depth: int = 0) -> Node:
    """The R value for a Python object. Raises ``ConversionError`` rather than change it."""
    if depth > MAX_DEPTH:
        raise ConversionError(f"The value is nested more than {MAX_DEPTH} deep, or contains itself.")
    if value is None:
        return NULL
    if isinstance(value, RCode):
        raise ConversionError(f"{value[:60]!r} only describes an R object. Pass str(value) to send the text.")
    if isinstance(value, str | os.PathLike):
        return strings(str(value))
    if isinstance(value, bytes):
        return Node("raw", np.frombuffer(value, np.uint8))
    if value is pd.NA:
        return Node("logical", np.array([NA_INTEGER]))
    if isinstance(value, pd.DataFrame):
        return _frame(value, depth)
    if hasattr(value, "to_arrow"):
        return from_python(_from_polars(value), depth)
    if isinstance(value, bool | int | float | complex | np.generic):
        return _vector(np.array([value]), depth)
    if isinstance(value, datetime.date | datetime.timedelta):
        return _objects([value], depth)
    origin = origin_of(value)
    if isinstance(value, Mapping):
        node = named_list({str(name): from_python(element, depth + 1) for name, element in value.items()})
    elif isinstance(value, RList):
        node = _list(value, depth)
    elif isinstance(value, list | tuple | range):
        node = _objects(list(value), depth) if len(value) else Node("list", [])
    elif isinstance(value, np.ndarray):
        node = _vector(np.ravel(value, order="F"), depth)
        if value.ndim > 1:
            node = node.with_attributes({"dim": integers(*value.shape)})
    elif isinstance(value, pd.Series):
        node = _column(value, origin, depth)
        if value.index.dtype.kind not in "iu" and not (origin and "dim" in origin.attributes):
            node = node.with_attributes({"names": _labels(value.index)})
    elif isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        node = _vector(value, depth)
    else:
        raise ConversionError(
            f"A {type(value).__name__} has no counterpart in R. Pass numbers, text, dates, lists, dicts, "
            "arrays, series or data frames."
        )
    return _restored(node, origin, shape_of(value) if origin else ())


def _from_polars(value: Any) -> pd.DataFrame | pd.Series:
    """An Enum is a factor in its own order, and a Categorical one in R's order. Neither is ordered."""
    converted = value.to_arrow().to_pandas(types_mapper=_nullable)
    if isinstance(converted, pd.Series):
        return _polars_column(converted, value.dtype)
    origins = {}
    for name, dtype in zip(converted.columns, value.dtypes, strict=True):
        converted[name] = column = _polars_column(converted[name], dtype)
        if origin := origin_of(column):
            origins[name] = origin
    return carry(converted, Origin.of("list", converted.shape, columns=origins))


def _polars_column(column: pd.Series, dtype: Any) -> pd.Series:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if type(dtype).__name__ == "Enum":
        return column.cat.set_categories(list(dtype.categories), ordered=False)
    return carry(
        column.astype(object), Origin.of("character", column.shape, {"class": strings(FACTOR_CLASS)})
    )


def _nullable(arrow_type: Any) -> pd.ArrowDtype | None:
    """Arrow's own types keep a null apart from NaN. Dictionaries, left to pandas, become categories."""
    return None if hasattr(arrow_type, "index_type") else pd.ArrowDtype(arrow_type)


def _restored(node: Node, origin: Origin | None, shape: tuple[int, ...]) -> Node:
    if origin is None:
        return node
    if origin.type == "integer" and {"Date", "POSIXct"} & set(node.classes):
        missing = np.isnan(node.values)
        node = Node("integer", np.where(missing, NA_INTEGER, node.values).astype("i4"), node.attributes)
    if origin.type != node.type or (
        shape != origin.shape and _ATTRIBUTES_OF_EACH_ROW & origin.attributes.keys()
    ):
        return node
    return node.with_attributes(origin.attributes)


def _labels(labels: pd.Index) -> Node:
    return strings(*(None if label is None or label != label else str(label) for label in labels.tolist()))


def _list(elements: Any, depth: int) -> Node:
    return Node("list", [from_python(element, depth + 1) for element in elements])


def _column(column: pd.Series, origin: Origin | None, depth: int) -> Node:
    if origin and origin.type == "list" and column.dtype == object:
        return _list(column, depth)
    if origin and origin.type == "raw" and column.dtype == np.uint8:
        return Node("raw", column.to_numpy())
    if origin and "Date" in Node("NULL", (), origin.attributes).classes and column.dtype.kind == "M":
        return days_node(column.to_numpy())
    node = _vector(column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array, depth)
    if node.type != "double" or not len(nan := nan_positions(node.values)):
        return node
    if origin and np.array_equal(nan, origin.nan):
        return node
    # NaN is how pandas spells "missing". R's factor(), table() and merge() would take it for a value.
    values = node.values.copy()
    values[nan] = NA_REAL
    return Node("double", values, node.attributes, nan)


def _vector(values: Any, depth: int) -> Node:
    """One dimension of numpy's or pandas' values."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _factor(pd.Categorical(values))
    if isinstance(values.dtype, pd.SparseDtype):
        values = np.asarray(values)
    kind = values.dtype.kind
    if kind == "M" and str(values.dtype).endswith("[D]"):
        return days_node(values)
    if kind == "M" and not str(values.dtype).startswith("date32"):
        return times_node(pd.DatetimeIndex(values))
    if kind == "m":
        return durations_node(pd.TimedeltaIndex(values))
    if kind == "c":
        return Node("complex", np.asarray(values, complex))
    if kind not in "biuf":
        return _objects(values.tolist(), depth, otherwise_text=True)
    if np.ma.isMaskedArray(values):
        return _numbers(values.data, np.ma.getmaskarray(values))
    if isinstance(values.dtype, np.dtype):
        return _numbers(np.asarray(values), None)
    plain = values.to_numpy(dtype=values.dtype.numpy_dtype, na_value=values.dtype.numpy_dtype.type(0))
    return _numbers(plain, np.asarray(pd.isna(values)))


def _numbers(values: np.ndarray, missing: np.ndarray | None) -> Node:
    kind = values.dtype.kind
    largest = max(-int(values.min(initial=0)), int(values.max(initial=0))) if kind in "iu" else 0
    if largest > 2**53:
        raise ConversionError(f"R cannot hold the integer {largest} exactly. Pass it as text or as a float.")
    if kind == "f" or largest > -NA_INTEGER - 1:
        doubles = values.astype(float, copy=False)
        return Node("double", doubles if missing is None else np.where(missing, NA_REAL, doubles))
    whole = values.astype(np.int32)
    if missing is not None:
        whole[missing] = NA_INTEGER
    return Node("logical" if kind == "b" else "integer", whole)


def _factor(values: pd.Categorical) -> Node:
    levels = _labels(values.categories)
    if len(set(levels.values)) < len(levels.values):
        raise ConversionError(f"The categories {list(values.categories)} are not distinct as text.")
    codes = np.where(values.codes < 0, NA_INTEGER, values.codes.astype(np.int32) + 1)
    classes = strings("ordered", "factor") if values.ordered else strings("factor")
    return Node("integer", codes, {"levels": levels, "class": classes})


def _objects(elements: list[Any], depth: int, *, otherwise_text: bool = False) -> Node:
    """A vector if the objects are scalars of one kind, and otherwise a list."""
    objects = np.fromiter(elements, dtype=object, count=len(elements))
    missing = pd.isna(objects)
    kind = pd.api.types.infer_dtype(objects, skipna=True)
    present = objects.copy()
    present[missing] = None
    if kind == "string" or (otherwise_text and missing.all()):
        return Node("character", present.tolist())
    has_nan = kind == "integer" and any(isinstance(element, float) for element in objects[missing])
    if has_nan or kind in ("floating", "mixed-integer-float", "integer-na"):
        absent = np.array([element is None or element is pd.NA for element in elements])
        return _numbers(np.where(absent, 0.0, objects).astype(float), absent)
    if kind == "date" and not any(isinstance(element, datetime.datetime) for element in objects[~missing]):
        return days_node(present.astype("M8[D]"))
    if kind == "complex":
        return Node("complex", objects.astype(complex))
    if kind == "integer" and (largest := max(map(abs, objects[~missing]))) > 2**53:
        raise ConversionError(f"R cannot hold the integer {largest} exactly. Pass it as text or as a float.")
    if kind in _INFERRED and (typed := pd.array(elements, dtype=_INFERRED[kind])).dtype.kind != "O":
        return _vector(typed, depth)
    return _list(elements, depth)


def _frame(frame: pd.DataFrame, depth: int) -> Node:
    origin = origin_of(frame)
    if origin and "dim" in origin.attributes and frame.dtypes.nunique() <= 1:
        return _matrix(frame, origin, depth)
    columns = []
    for name, column in frame.items():
        own = origin.columns.get(name) if origin else None
        columns.append(_restored(_column(column, own, depth + 1), own, column.shape))
    attributes = {
        "names": _labels(frame.columns),
        "class": strings("data.frame"),
        "row.names": _rows(frame.index),
    }
    return _restored(Node("list", columns, attributes), origin, frame.shape)


def _rows(index: pd.Index) -> Node:
    numbered = index.dtype.kind in "iu"
    if index.equals(pd.RangeIndex(len(index))) or (numbered and not index.is_unique):
        return integers(NA_INTEGER, -len(index)) if len(index) else integers()
    if not index.is_unique:
        raise ConversionError(
            f"R needs distinct row names, but {index[index.duplicated()][0]!r} repeats. Reset the index."
        )
    if numbered and (numbers := _vector(index, 0)).type == "integer":
        return numbers
    return _labels(index)


def _matrix(frame: pd.DataFrame, origin: Origin, depth: int) -> Node:
    cells = pd.concat([column for _, column in frame.items()]) if frame.shape[1] else None
    node = Node(origin.type, []) if cells is None else _column(cells, origin, depth)
    node = _restored(node, origin, frame.shape).with_attributes({"dim": integers(*frame.shape)})
    labels = [NULL if axis.dtype.kind in "iu" else _labels(axis) for axis in frame.axes]
    if labels == [NULL, NULL]:
        return node
    titles = [axis.name or "" for axis in frame.axes]
    earlier = origin.attributes.get("dimnames", NULL).attributes
    titled = {"names": strings(*titles)} if any(titles) or earlier else {}
    return node.with_attributes({"dimnames": Node("list", labels, titled)})
