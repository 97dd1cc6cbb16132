"""What pairing needs to know about a value: its kind, its parts, and whether it could agree by chance."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.align import Mismatch, align
from rparity.compare.tables import label_of
from rparity.compare.vectors import Vector, as_text
from rparity.objects.kinds import Fit, Opaque

# Five significant digits, or a dozen tosses of a coin.
_UNLIKELY = 13.0
_SAMPLE = 200


def parts(value: Any) -> dict[str, Any]:
    """The named things inside an object, a list, a table or a short named vector. Nothing for the rest."""
    if isinstance(value, Fit):
        return value.everything
    if isinstance(value, Mapping | pd.DataFrame) or (isinstance(value, pd.Series) and len(value) <= _SAMPLE):
        named = not isinstance(getattr(value, "index", None), pd.RangeIndex) or value.ndim == 2  # type: ignore[union-attr]
        return {label_of(name): part for name, part in value.items()} if named else {}
    if isinstance(value, list) and (len(value) <= _SAMPLE or is_nested(value)):
        return {str(i): part for i, part in enumerate(value, 1)}
    return {}


def main_parts(value: Any) -> dict[str, Any]:
    """The parts that need a partner: all of them, except in a test or a model."""
    if isinstance(value, Fit):
        return {role: value.quantities[role] for role in value.main if role in value.quantities}
    return parts(value)


def is_nested(value: Any) -> bool:
    return isinstance(value, list) and not all(map(pd.api.types.is_scalar, value))


def vector_of(value: Any) -> Vector | None:
    """All the elements of a number, vector, matrix or list of those, in one dimension."""
    if value is None or isinstance(value, Fit | Opaque | Mapping | pd.DataFrame):
        return None
    if isinstance(value, pd.Series):
        return Vector.of(value)
    try:
        return align(value, value).theirs
    except Mismatch:
        return None


def kind_of(value: Any) -> tuple[Hashable, ...]:
    """Equal for two values of one kind and shape, whichever language they come from."""
    if isinstance(value, Fit):
        return ("test" if value.main == ("p_value",) else "model",)
    if isinstance(value, Opaque):
        return ("object", value.kind)
    if isinstance(value, Mapping) and value and all(map(pd.api.types.is_scalar, value.values())):
        value = pd.Series(list(value.values()), dtype=object)
    if isinstance(value, pd.DataFrame):
        columns = [Vector.of(column) for _, column in value.head(_SAMPLE).items()]
        numbers = sum(column.kind == "numbers" for column in columns)
        # Labels may be columns on one side and an index on the other.
        return ("numbers", len(value)) if numbers == 1 else ("table", len(value))
    vector = vector_of(value)
    if vector is None or vector.kind == "objects":
        return ("list", len(value)) if isinstance(value, Mapping | list) else ("nothing",)
    shape = [n for n in getattr(value, "shape", ()) if n != 1]
    return ("table", shape[0]) if len(shape) > 1 else (vector.kind, len(vector))


def particular(value: Any) -> bool:
    """Whether a value that agrees with another is too particular to do so by chance."""
    return information(value) >= _UNLIKELY


def information(value: Any) -> float:
    """Roughly the bits that it takes to guess a value. Round numbers and counting from 1 take none."""
    if isinstance(value, Vector):
        return _bits(value)
    vector = None if is_nested(value) else vector_of(value)
    if vector is not None:
        return _bits(vector)
    return sum(map(information, list(main_parts(value).values())[:_SAMPLE]))


def _bits(vector: Vector) -> float:
    if vector.kind == "objects":
        return 0.0
    present = vector.take(~vector.missing)
    if not len(present):
        return 0.0
    counts = np.bincount(pd.factorize(present.values)[0])
    arrangement = float(-np.sum(counts * np.log2(counts / len(present))))
    first = present.take(slice(_SAMPLE))
    if vector.kind != "numbers":
        return arrangement + sum(min(len(text), 8) for text in set(as_text(first).values))
    sizes = np.abs(first.values[np.isfinite(first.values)])
    if len(sizes) > 2 and np.allclose(np.diff(sizes, 2), 0, atol=1e-12 * sizes.max()):
        arrangement, sizes = 0.0, sizes[:2]
    digits = (len(f"{size:.11e}".partition("e")[0].replace(".", "").strip("0")) for size in set(sizes))
    return arrangement + np.log2(10) * sum(max(0, count - 1) for count in digits)
