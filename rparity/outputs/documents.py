"""JSON in the shapes of jsonlite, of Python's json and of pandas."""

import json
from typing import Any

import numpy as np
import pandas as pd

# jsonlite writes these as text among numbers.
_SPECIAL = {"NA": np.nan, "NaN": np.nan, "Inf": np.inf, "-Inf": -np.inf}


def read_json(content: bytes) -> Any:
    return _shaped(json.loads(content))


def read_json_lines(content: bytes) -> Any:
    return _shaped([json.loads(line) for line in content.splitlines() if line.strip()])


def _is_cell(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _shaped(value: Any) -> Any:
    if isinstance(value, dict):
        return _object(value)
    if isinstance(value, list):
        return _array(value)
    return np.nan if value is None else _SPECIAL.get(value, value)


def _array(values: list[Any]) -> Any:
    if all(map(_is_cell, values)):
        words = any(isinstance(value, str) and value not in _SPECIAL for value in values)
        cells = values if words else list(map(_shaped, values))
        # R has no single values, so jsonlite puts each in an array.
        return cells[0] if len(cells) == 1 and cells[0] is not None else cells
    shaped = list(map(_shaped, values))
    if all(isinstance(row, dict) and all(map(_is_cell, row.values())) for row in shaped):
        frame = pd.DataFrame(shaped)
        return frame.set_index("_row").rename_axis(None) if "_row" in frame else frame
    rows = all(isinstance(row, list) and all(isinstance(x, int | float) for x in row) for row in shaped)
    return np.array(shaped) if rows and len(set(map(len, shaped))) == 1 else shaped


def _object(fields: dict[str, Any]) -> Any:
    if {"columns", "data"} <= fields.keys() <= {"columns", "data", "index"}:
        return pd.DataFrame(fields["data"], fields.get("index"), fields["columns"])
    if fields.keys() == {"schema", "data"} and "fields" in fields["schema"]:
        return pd.DataFrame(fields["data"])
    shaped = {name: _shaped(value) for name, value in fields.items()}
    columns = list(shaped.values())
    # By default pandas writes each column as an object, keyed by the numbers of the rows.
    if columns and all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        cells = all(_is_cell(cell) for column in columns for cell in column.values())
        if cells and list(columns[0]) == [str(i) for i in range(len(columns[0]))]:
            return pd.DataFrame(shaped).reset_index(drop=True)
    return shaped
