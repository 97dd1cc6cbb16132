"""Python's ways of holding named parts. Nothing here needs numpy or pandas."""

import dataclasses
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any


def fields_of(value: Any) -> Mapping[Any, Any] | None:
    """The parts of a mapping, a named tuple, a dataclass or a namespace."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return vars(value) if isinstance(value, SimpleNamespace) else None


def is_records(value: Any) -> bool:
    """Whether it is a table held as a list of its rows, each with named parts."""
    return isinstance(value, list | tuple) and bool(value) and all(fields_of(x) is not None for x in value)
