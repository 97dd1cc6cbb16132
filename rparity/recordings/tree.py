"""Nodes as readable JSON. Doubles are written with the shortest digits that read back to the same bits."""

import json
from typing import Any

import numpy as np

from rparity.values.node import DTYPES, NA_INTEGER, NA_REAL, Node, is_na

_SPECIAL = {"NA": NA_REAL, "NaN": np.nan, "Inf": np.inf, "-Inf": -np.inf}


def to_json(node: Node) -> dict[str, Any]:
    values: list[Any]
    if node.type == "list":
        values = [to_json(element) for element in node.values]
    elif node.type in ("double", "complex"):
        values = _spelled(np.ascontiguousarray(node.values).view(float))
    elif node.type in ("integer", "logical"):
        cast = bool if node.type == "logical" else int
        values = [None if value == NA_INTEGER else cast(value) for value in node.values.tolist()]
    else:
        values = node.values.tolist() if node.type == "raw" else list(node.values)
    tree: dict[str, Any] = {"type": node.type, "values": values}
    if node.attributes:
        tree["attributes"] = {name: to_json(attribute) for name, attribute in node.attributes.items()}
    return tree


def _spelled(doubles: np.ndarray) -> list[Any]:
    values, missing = doubles.tolist(), is_na(doubles)
    for i in np.flatnonzero(~np.isfinite(doubles)):
        values[i] = "NA" if missing[i] else {np.inf: "Inf", -np.inf: "-Inf"}.get(values[i], "NaN")
    return values


def from_json(tree: dict[str, Any]) -> Node:
    kind, values = tree["type"], tree["values"]
    if kind == "list":
        values = [from_json(element) for element in values]
    elif kind in ("double", "complex"):
        values = np.array([_SPECIAL.get(value, value) for value in values], dtype=float).view(DTYPES[kind])
    elif kind in DTYPES:
        values = np.array([NA_INTEGER if value is None else value for value in values], dtype=DTYPES[kind])
    attributes = {name: from_json(attribute) for name, attribute in tree.get("attributes", {}).items()}
    return Node(kind, values, attributes)


def layout(document: Any, indent: str = "") -> str:
    """JSON with a line for each vector, so that a diff shows which one changed."""
    inner = indent + " "
    if isinstance(document, dict) and any(map(_is_nested, document.values())):
        lines = [f"{inner}{layout(key)}: {layout(value, inner)}" for key, value in document.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(document, list) and _is_nested(document):
        return "[\n" + ",\n".join(inner + layout(value, inner) for value in document) + f"\n{indent}]"
    return json.dumps(document, ensure_ascii=False, allow_nan=False)


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and bool(value) and isinstance(value[0], dict))
