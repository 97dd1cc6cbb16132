"""Calls as code that can be pasted into R or Python."""

import dataclasses
import datetime
import enum
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from keyword import iskeyword
from typing import Any

import numpy as np
import pandas as pd

from rparity.recordings.tree import to_json
from rparity.values.carriers import CODE_CLASS
from rparity.values.node import NA_INTEGER, Node

_RESERVED = "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA".split()  # noqa: SIM905
_MISSING = {"logical": "NA", "integer": "NA_integer_", "double": "NA_real_", "character": "NA_character_"}


def r_call(function: str, arguments: Iterable[tuple[str, Node]]) -> str:
    parts = (f"{_r_name(name)} = " * bool(name) + _r_value(node) for name, node in arguments)
    return f"{_r_name(function)}({', '.join(parts)})"


def _r_name(name: str) -> str:
    if re.fullmatch(r"(?:[A-Za-z]|\.(?!\d))[A-Za-z0-9._]*", name) and name not in _RESERVED:
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def _r_value(node: Node) -> str:
    rest = dict(node.attributes)
    if node.classes == [CODE_CLASS]:
        return node.values[0] if "~" in node.values[0] else f"quote({node.values[0]})"
    if node.classes == ["Date"] and len(rest) == 1 and len(node.values) and _are_days(node.values):
        days = node.values.astype("i8").astype("M8[D]").astype(str).tolist()
        return f"as.Date({_r_value(Node('character', days))})"
    rows = rest.get("row.names")
    if node.classes == ["data.frame"] and len(rest) == 3 and rows and list(rows.values[:1]) == [NA_INTEGER]:
        names = rest["names"].values
        if all(name and _r_name(name) == name for name in names) and all(
            c.type != "list" for c in node.values
        ):
            return r_call("data.frame", zip(names, node.values, strict=True))
    names = rest["names"].values if "names" in rest else []
    if names and all(names) and node.type not in ("raw", "complex"):
        del rest["names"]
    else:
        names = []
    text = _r_vector(node, names)
    more = "".join(f", {_r_name(name)} = {_r_value(attribute)}" for name, attribute in rest.items())
    return f"structure({text}{more})" if more else text


def _are_days(values: np.ndarray) -> bool:
    return bool(np.all(np.isfinite(values)) and np.all((np.abs(values) < 3e5) & (values == np.rint(values))))


def _r_vector(node: Node, names: Sequence[str]) -> str:
    if node.type == "NULL":
        return "NULL"
    if node.type == "list":
        elements = list(map(_r_value, node.values))
    elif not len(node.values):
        return f"{node.type.replace('double', 'numeric')}()"
    elif node.type == "complex":
        real, imaginary = (
            _r_vector(Node("double", part), []) for part in (node.values.real, node.values.imag)
        )
        return f"complex(real = {real}, imaginary = {imaginary})"
    else:
        values = to_json(Node(node.type, node.values))["values"]
        absent = [value is None or (value == "NA" and node.type == "double") for value in values]
        missing = _MISSING[node.type] if all(absent) else "NA"
        elements = [
            missing if gone else _r_element(v, node.type) for v, gone in zip(values, absent, strict=True)
        ]
    if names:
        elements = [f"{_r_name(name)} = {element}" for name, element in zip(names, elements, strict=True)]
    elif len(elements) == 1 and node.type not in ("list", "raw"):
        return elements[0]
    text = f"{'list' if node.type == 'list' else 'c'}({', '.join(elements)})"
    return f"as.raw({text})" if node.type == "raw" else text


def _r_element(value: Any, kind: str) -> str:
    if kind == "character":
        return json.dumps(value, ensure_ascii=False)
    return (
        str(value).upper() if kind == "logical" else str(value).removesuffix(".0") + "L" * (kind == "integer")
    )


def python_call(function: str, positional: Iterable[Any], keywords: Mapping[str, Any]) -> str:
    """It uses ``np``, ``pd``, ``datetime`` and the port's own classes."""
    odd = {name: value for name, value in keywords.items() if not name.isidentifier() or iskeyword(name)}
    parts = [
        *map(python_value, positional),
        *(f"{k}={python_value(v)}" for k, v in keywords.items() if k not in odd),
    ]
    return f"{function}({', '.join(parts + [f'**{python_value(odd)}'] * bool(odd))})"


def python_value(value: Any) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, float) and not math.isfinite(value):
        return f"{'-' * (value < 0)}np.{abs(value)}"
    if value is pd.NaT or value is pd.NA:
        return "None"
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return f"pd.{value!r}"
    if isinstance(value, datetime.date | datetime.timedelta | str | bytes):
        return repr(value)
    if isinstance(value, Mapping):
        text = "{" + ", ".join(f"{key!r}: {python_value(element)}" for key, element in value.items()) + "}"
        return text if type(value) is dict else f"{type(value).__name__}({text})"
    if isinstance(value, list):
        return f"[{', '.join(map(python_value, value))}]"
    if dataclasses.is_dataclass(value):
        given = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
        return python_call(type(value).__name__, (), given)
    return _array(value)


def _array(value: Any) -> str:
    if isinstance(value, np.ndarray):
        typed = value.dtype.kind in "OMm" or not value.size
        return f"np.array({python_value(value.tolist())}{f', {str(value.dtype)!r}' * typed})"
    if isinstance(value, pd.Categorical):
        levels = python_value(value.categories.tolist()) + ", ordered=True" * bool(value.ordered)
        return f"pd.Categorical({python_value(value.tolist())}, {levels})"
    if isinstance(value, pd.DatetimeIndex | pd.TimedeltaIndex):
        days = isinstance(value, pd.DatetimeIndex) and value.tz is None and value.is_normalized
        elements = value.strftime("%Y-%m-%d") if days else value
        return f"pd.{type(value).__name__}({python_value(elements.tolist())})"
    if isinstance(value, pd.Series | pd.DataFrame):
        index = (
            "" if isinstance(value.index, pd.RangeIndex) else f", index={python_value(value.index.tolist())}"
        )
        data = (
            _column(value) if value.ndim == 1 else {name: _column(column) for name, column in value.items()}
        )
        return f"pd.{type(value).__name__}({python_value(data)}{index})"
    return repr(value)


def _column(column: pd.Series) -> Any:
    return column.array if isinstance(column.dtype, pd.CategoricalDtype) else column.tolist()
