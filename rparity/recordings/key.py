"""What identifies a recording: the code and its inputs, to the last bit or very nearly.

Another CPU may compute an input a few rounding units differently. So a recording keeps the last byte of
each double. Putting those bytes back moves a double by at most 128 units, and the checksum then decides
whether the rest is the same.
"""

import base64
import hashlib
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rparity.values import wire
from rparity.values.node import Node, is_fractional


def _is_measured(node: Node) -> bool:
    """Dates and times are exact wherever they were computed."""
    return node.type == "double" and not {"Date", "POSIXct"} & set(node.classes)


def _without_doubles(node: Node) -> Node:
    if node.type == "list":
        return Node("list", [_without_doubles(element) for element in node.values], node.attributes)
    if _is_measured(node):
        return Node("integer", np.array([len(node.values)]), {**node.attributes, "": Node("NULL")})
    return node


def _with_nan(node: Node) -> Node:
    if node.type == "list":
        return Node("list", [_with_nan(element) for element in node.values], node.attributes)
    if node.were_nan is None:
        return node
    values = node.values.copy()
    values[node.were_nan] = np.nan
    return Node("double", values, node.attributes)


def _digest(*parts: bytes | memoryview) -> str:
    checksum = hashlib.sha256()
    for part in parts:
        checksum.update(len(part).to_bytes(8, "little"))
        checksum.update(part)
    return checksum.hexdigest()


@dataclass(frozen=True)
class Key:
    """``variant`` keeps another R profile's recordings beside those of the default."""

    code: str
    inputs: Node
    variant: str = ""

    @cached_property
    def outline(self) -> str:
        """A checksum of everything but the values of the doubles."""
        code = self.code.replace("\r\n", "\n").encode("utf-8", "surrogateescape")
        return _digest(code, self.variant.encode(), wire.dump(_without_doubles(self.inputs)))

    @cached_property
    def checksum(self) -> str:
        return self._checksum_with(self._doubles)

    @property
    def file_name(self) -> str:
        return f"{self.outline[:12]}-{self.checksum[:12]}.json"

    @property
    def last_bytes(self) -> str:
        return base64.b64encode(zlib.compress(self._doubles.view("u1")[::8].tobytes())).decode()

    @cached_property
    def with_nan(self) -> "Key | None":
        """The key that rparity 0.1 gave these inputs, if another: it sent the NaN of a Series as NaN."""
        if all(node.were_nan is None for node in self.inputs.walk()):
            return None
        return Key(self.code, _with_nan(self.inputs), self.variant)

    def is_rounding_of(self, checksum: str, last_bytes: str) -> bool:
        """Whether these inputs differ from a recording's by rounding alone."""
        doubles = self._doubles
        recorded = np.frombuffer(zlib.decompress(base64.b64decode(last_bytes)), "u1")
        steps = (recorded - doubles.view("u1")[::8]).view("i1")
        moved = (doubles.view("<i8") + steps).view("<f8")
        # Two whole numbers, such as long identifiers, differ on purpose, and so do NA and NaN.
        exact = ~(is_fractional(doubles) | is_fractional(moved))
        return not steps[exact].any() and self._checksum_with(moved) == checksum

    @cached_property
    def _doubles(self) -> np.ndarray:
        vectors = [node.values for node in self.inputs.walk() if _is_measured(node)]
        doubles = np.concatenate([np.empty(0), *vectors])
        # The sign of a computed NaN depends on the CPU.
        return np.copysign(doubles, 1.0, out=doubles, where=np.isnan(doubles))

    def _checksum_with(self, doubles: np.ndarray) -> str:
        return _digest(self.outline.encode(), doubles.view("u1").data)
