"""R values as labelled pandas and numpy objects."""

from typing import Any

import numpy as np
import pandas as pd

from rparity.values.carriers import CODE_CLASS, Origin, RCode, RList, carry, origin_of, shape_of
from rparity.values.dates import to_times
from rparity.values.node import NA_INTEGER, Node, nan_positions

Attributes = dict[str, Node]


def to_python(node: Node) -> Any:
    """The Python object for an R value. ``from_python`` turns it back into an identical one."""
    if node.type == "NULL":
        return None
    if node.classes == [CODE_CLASS]:
        return RCode(node.values[0])
    if "data.frame" in node.classes and (frame := _frame(node)) is not None:
        return frame
    rest = dict(node.attributes)
    vector = _vector(node, rest)
    if "dim" in rest:
        value = _array(vector, rest)
    elif "names" in rest:
        value = _named(vector, rest)
    else:
        value = vector if rest else _unwrapped(vector)
    nan = _nan(node) if isinstance(value, pd.Series | pd.DataFrame) else ()
    if rest or nan:
        value = carry(value, Origin.of(node.type, shape_of(value), rest, nan=nan))
    return value


def _nan(node: Node) -> tuple[int, ...]:
    return tuple(nan_positions(node.values).tolist()) if node.type == "double" else ()


def _vector(node: Node, rest: Attributes) -> Any:
    """The elements in one dimension. Attributes that the result shows are taken out of ``rest``."""
    values = node.values
    if node.type == "list":
        return RList(map(to_python, values))
    if node.type == "character":
        return pd.array(values, dtype="string[python]") if None in values else np.array(values, dtype=object)
    if "factor" in node.classes and None not in (levels := rest["levels"].values):
        del rest["levels"]
        if node.classes in (["factor"], ["ordered", "factor"]):
            del rest["class"]
        codes = np.where(values == NA_INTEGER, 0, values) - 1
        return pd.Categorical.from_codes(codes, levels, ordered="ordered" in node.classes)
    if {"Date", "POSIXct"} & set(node.classes) and (times := to_times(node)) is not None:
        if node.type == "double" and node.classes in (["Date"], ["POSIXct", "POSIXt"]):
            del rest["class"]
        if getattr(times, "tz", None) is not None and rest["tzone"].values == [str(times.tz)]:
            del rest["tzone"]
        return times
    if node.type in ("integer", "logical"):
        missing = values == NA_INTEGER
        plain = values.astype(np.int64 if node.type == "integer" else bool)
        nullable = pd.arrays.IntegerArray if node.type == "integer" else pd.arrays.BooleanArray
        return nullable(plain, missing) if missing.any() else plain
    return values


def _unwrapped(vector: Any) -> Any:
    """A scalar for a vector of one, unless that would lose its type, as for an integer NA."""
    if isinstance(vector, np.ndarray) and vector.dtype == np.uint8:
        return vector.tobytes()
    if len(vector) != 1:
        return vector
    if isinstance(vector, np.ndarray):
        return vector[0] if vector.dtype.kind == "M" else vector.item()
    if isinstance(vector, pd.arrays.BooleanArray):
        return pd.NA
    if isinstance(vector, pd.arrays.DatetimeArray) and vector[0] is not pd.NaT:
        return vector[0]
    return vector


def _series(vector: Any, index: Any = None) -> pd.Series:
    return pd.Series(vector, index=index, dtype=object if isinstance(vector, RList) else None)


def _mark(node_vector: Any, value: Any, rest: Attributes) -> Any:
    """pandas shows dates as times, lists as objects and bytes as numbers, so these note what they were."""
    if isinstance(node_vector, np.ndarray) and node_vector.dtype == "M8[D]":
        rest.setdefault("class", Node("character", ["Date"]))
    elif isinstance(node_vector, RList) and not rest:
        return carry(value, Origin.of("list", value.shape))
    elif getattr(node_vector, "dtype", None) == np.uint8:
        return carry(value, Origin.of("raw", value.shape))
    return value


def _named(vector: Any, rest: Attributes) -> Any:
    names = rest.pop("names").values
    if isinstance(vector, RList) and all(names) and len(set(names)) == len(names):
        return dict(zip(names, vector, strict=True))
    return _mark(vector, _series(vector, pd.Index(names, dtype=object)), rest)


def _array(vector: Any, rest: Attributes) -> Any:
    shape = tuple(rest["dim"].values.tolist())
    if "dimnames" not in rest and isinstance(vector, np.ndarray):
        if len(shape) > 1:
            del rest["dim"]
        return vector.reshape(shape, order="F")
    axes: list[pd.Index] = [pd.RangeIndex(size) for size in shape]
    if dimnames := rest.get("dimnames"):
        titles = dimnames.attributes["names"].values if "names" in dimnames.attributes else [""] * len(shape)
        for axis, (labels, title) in enumerate(zip(dimnames.values, titles, strict=True)):
            axes[axis] = pd.Index(labels.values or axes[axis], name=title or None)
    if len(shape) == 1:
        return _mark(vector, _series(vector, axes[0]), rest)
    if len(shape) == 2 and isinstance(vector, np.ndarray) and vector.dtype.kind in "bifc":
        return pd.DataFrame(vector.reshape(shape, order="F"), axes[0], axes[1], copy=False)
    if len(shape) > 2:
        index = pd.MultiIndex.from_product(axes[::-1]).reorder_levels(range(len(shape))[::-1])
        return _mark(vector, _series(vector, index), rest)
    cells = _series(vector)
    columns = {j: cells[j * shape[0] : (j + 1) * shape[0]].reset_index(drop=True) for j in range(shape[1])}
    frame = pd.DataFrame(columns, index=pd.RangeIndex(shape[0])).set_axis(axes[0]).set_axis(axes[1], axis=1)
    return _mark(vector, frame, rest)


def _frame(node: Node) -> pd.DataFrame | None:
    """A data frame, or None if it has columns that pandas cannot hold, such as matrices."""
    rest = dict(node.attributes)
    if not {"names", "row.names"} <= rest.keys() or any(
        {"dim", "row.names"} & column.attributes.keys() or "POSIXlt" in column.classes
        for column in node.values
    ):
        return None
    names, rows = rest.pop("names").values, rest.pop("row.names")
    compact = rows.type == "integer" and (len(rows.values) == 0 or rows.values[0] == NA_INTEGER)
    if compact:
        index = pd.RangeIndex(abs(rows.values[1]) if len(rows.values) else 0)
    else:
        index = pd.Index(rows.values, dtype=np.int64 if rows.type == "integer" else None)
    if node.classes == ["data.frame"]:
        del rest["class"]
    columns, origins = {}, {}
    for position, column in enumerate(node.values):
        own = dict(column.attributes)
        vector = _vector(column, own)
        columns[position] = _mark(vector, _series(vector), own)
        if (nan := _nan(column)) or own or origin_of(columns[position]):
            origins[names[position]] = Origin.of(column.type, (len(index),), own, nan=nan)
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(index))).set_axis(index).set_axis(names, axis=1)
    return carry(frame, Origin.of("list", frame.shape, rest, origins)) if rest or origins else frame
