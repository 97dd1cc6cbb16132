"""Python objects that remember the R attributes that they cannot show, for the trip back."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from rparity.values.node import Node, Type

CODE_CLASS = "rparity_code"
# Text that R turns into a factor on arrival, so that its own collation orders the levels.
FACTOR_CLASS = "rparity_factor"


class Origin(str):
    """The R type and the remaining attributes of a value. They apply only while it keeps its ``shape``.

    ``nan`` holds the positions where R had NaN, which a Series would otherwise send back as NA.
    It is also a short text, because pandas writes ``attrs`` as JSON when it saves a frame.
    """

    type: Type
    shape: tuple[int, ...]
    attributes: dict[str, Node]
    columns: Mapping[Any, "Origin"]
    nan: tuple[int, ...] = ()

    @classmethod
    def of(
        cls,
        type: Type,
        shape: tuple[int, ...],
        attributes: dict[str, Node] | None = None,
        columns: Mapping[Any, "Origin"] | None = None,
        nan: tuple[int, ...] = (),
    ) -> Self:
        origin = cls(f"R {type} with attributes: {', '.join(attributes or ['none'])}")
        origin.type, origin.shape, origin.nan = type, shape, nan
        origin.attributes, origin.columns = attributes or {}, columns or {}
        return origin

    def __deepcopy__(self, memo: dict[int, Any]) -> "Origin":
        # pandas deep-copies attrs in every operation.
        return self


class RArray(np.ndarray):
    """An array with R attributes. Anything computed from it is a plain array."""

    attrs: dict[str, Origin]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain


class RList(list[Any]):
    """An R list without names. Unlike a plain list of numbers, it returns to R as a list."""

    attrs: dict[str, Origin]


class RDict(dict[str, Any]):
    """A named R list with further attributes, such as a class."""

    attrs: dict[str, Origin]


class RCode(str):
    """The text of an R formula, call, function or environment. It describes the object, and is not it."""


def shape_of(value: Any) -> tuple[int, ...]:
    return getattr(value, "shape", None) or (len(value),)


def origin_of(value: Any) -> Origin | None:
    origin = getattr(value, "attrs", {}).get("r")
    return origin if isinstance(origin, Origin) else None


def carry(value: Any, origin: Origin) -> Any:
    """``value``, or its nearest relative that can hold attributes, with ``origin`` attached."""
    if isinstance(value, pd.api.extensions.ExtensionArray):
        value = pd.Series(value)
    elif type(value) is np.ndarray:
        value = value.view(RArray)
    elif type(value) is dict:
        value = RDict(value)
    value.attrs = {"r": origin}
    return value
