"""The tagged tree that stands for an R value."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Type = Literal["NULL", "logical", "integer", "double", "complex", "raw", "character", "list"]

DTYPES = {"logical": "<i4", "integer": "<i4", "double": "<f8", "complex": "<c16", "raw": "u1"}
NA_INTEGER = -(2**31)
# R's missing double is the NaN whose lower 32 bits spell 1954.
_NA_PAYLOAD = 1954
NA_REAL = float(np.array(0x7FF0_0000_0000_0000 | _NA_PAYLOAD, dtype="<u8").view("<f8"))
MAX_DEPTH = 100


@dataclass(frozen=True, eq=False)
class Node:
    """An R value as R stores it.

    ``values`` is a flat array for the types in ``DTYPES``, a list of str or None for "character", and a
    list of nodes for "list". ``were_nan`` holds the positions of the NA that stood in a Series as NaN.
    """

    type: Type
    values: Any = ()
    attributes: dict[str, "Node"] = field(default_factory=dict)
    were_nan: NDArray[np.intp] | None = None

    @property
    def classes(self) -> list[str]:
        return self.attributes["class"].values if "class" in self.attributes else []

    def with_attributes(self, attributes: dict[str, "Node"]) -> "Node":
        return Node(self.type, self.values, {**self.attributes, **attributes}, self.were_nan)

    def walk(self) -> Iterator["Node"]:
        """This node and all the elements below it, attributes aside."""
        yield self
        if self.type == "list":
            for element in self.values:
                yield from element.walk()

    def entries(self) -> dict[str, Any]:
        """The elements of a named list or vector."""
        return dict(zip(self.attributes["names"].values, self.values, strict=True))


NULL = Node("NULL")


def strings(*values: str | None) -> Node:
    return Node("character", list(values))


def integers(*values: int) -> Node:
    return Node("integer", np.array(values, dtype=DTYPES["integer"]))


def named_list(entries: dict[str, Node]) -> Node:
    return Node("list", list(entries.values()), {"names": strings(*entries)})


def is_na(values: ArrayLike) -> NDArray[np.bool_]:
    """Which doubles are R's NA, as opposed to NaN or a number."""
    doubles = np.asarray(values, dtype="<f8")
    return np.isnan(doubles) & (doubles.view("<u8") & 0xFFFF_FFFF == _NA_PAYLOAD)


def nan_positions(doubles: np.ndarray) -> NDArray[np.intp]:
    """Where the doubles are NaN, as opposed to R's NA or a number."""
    positions = np.flatnonzero(np.isnan(doubles))
    return positions[~is_na(doubles[positions])]


def is_fractional(doubles: np.ndarray) -> NDArray[np.bool_]:
    """Which doubles can carry rounding error. Whole numbers are exact, and may be counts, codes or names."""
    with np.errstate(invalid="ignore"):
        return np.isfinite(doubles) & (doubles != np.rint(doubles))
