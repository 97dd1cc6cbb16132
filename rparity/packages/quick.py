"""Recognising the answers that plainly agree, at a hundredth of the cost of the full comparison.

Nothing here finds a difference. Whatever is not plainly equal goes to the full comparison.
"""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.records import fields_of
from rparity.values.node import NA_INTEGER, Node

# No two whole numbers below the largest size are this close.
_CLOSE, _LARGEST = 1e-11, 1e10
_EPOCH = datetime.date(1970, 1, 1)


def plain_gap(value: Any, node: Node) -> tuple[float, int] | None:
    """The largest relative gap and the number of elements, where agreement is beyond question."""
    if node.type in ("NULL", "complex", "raw") or not len(node.values):
        return None
    if node.type == "list":
        return _list(value, node)
    attributes = dict(node.attributes)
    names = attributes.pop("names").values if "names" in attributes else None
    if type(value) is dict and list(value) == names:
        value = list(value.values())
    elif type(value) is pd.Series:
        if not (_is_numbered(value.index) if names is None else value.index.tolist() == names):
            return None
        value = value.to_numpy() if isinstance(value.dtype, np.dtype) else value.array
    if "dim" in attributes and len(attributes) == 1:
        same = type(value) is np.ndarray and value.shape == tuple(attributes["dim"].values)
        return _numbers(value.ravel(order="F"), node) if same and node.type != "character" else None
    if not attributes:
        return _texts(value, node.values) if node.type == "character" else _numbers(value, node)
    if "factor" in node.classes and NA_INTEGER not in node.values:
        return _texts(value, [attributes["levels"].values[code - 1] for code in node.values.tolist()])
    if node.classes == ["Date"] and type(value) is datetime.date:
        return _numbers((value - _EPOCH).days, node)
    if (
        node.classes == ["Date"]
        and isinstance(value, np.ndarray | pd.DatetimeIndex)
        and value.dtype.kind == "M"
    ):
        naive = isinstance(value.dtype, np.dtype)
        return (
            _numbers((np.asarray(value) - np.datetime64(_EPOCH)) / np.timedelta64(1, "D"), node)
            if naive
            else None
        )
    return None


def _is_numbered(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) and index.step == 1


def _texts(value: Any, theirs: Sequence[str | None]) -> tuple[float, int] | None:
    if isinstance(value, np.ndarray | pd.api.extensions.ExtensionArray):
        value = value.tolist()
    texts = [value] if isinstance(value, str) else value
    plain = type(texts) is list and all(isinstance(text, str) for text in texts)
    return (0.0, len(texts)) if plain and texts == theirs else None


def _numbers(value: Any, node: Node) -> tuple[float, int] | None:
    elements = value if type(value) is list else [value]
    if type(value) is not np.ndarray and not all(isinstance(x, int | float | np.generic) for x in elements):
        return None
    ours, theirs = np.atleast_1d(value), node.values
    if ours.shape != theirs.shape or ours.dtype.kind not in ("b" if node.type == "logical" else "iuf"):
        return None
    if node.type != "double" and NA_INTEGER in theirs:
        return None
    unequal = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    if not unequal.any():
        return 0.0, len(theirs)
    sizes = np.abs(theirs[unequal], dtype=float)
    if not sizes.all():
        return None
    gap = float((np.abs(ours[unequal].astype(float) - theirs[unequal]) / sizes).max())
    return (gap, len(theirs)) if gap <= _CLOSE and sizes.max() < _LARGEST else None


def _list(value: Any, node: Node) -> tuple[float, int] | None:
    names = node.attributes["names"].values if "names" in node.attributes else None
    fields: Mapping[Any, Any] | None
    if "data.frame" in node.classes:
        numbered = list(node.attributes["row.names"].values[:1]) == [NA_INTEGER]
        fields = dict(value.items()) if numbered and type(value) is pd.DataFrame else None
    elif names is None and type(value) in (list, tuple) and len(value) == len(node.values):
        fields = dict(enumerate(value))
        names = list(fields)
    else:
        fields = None if isinstance(value, pd.DataFrame) else fields_of(value)
    if not names or not fields or "dim" in node.attributes:
        return None
    gap, size = 0.0, 0
    for name, element in zip(names, node.values, strict=True):
        if not (plain := plain_gap(fields.get(name, fields.get(str(name).replace(".", "_"))), element)):
            return None
        gap, size = max(gap, plain[0]), size + plain[1]
    return gap, size
