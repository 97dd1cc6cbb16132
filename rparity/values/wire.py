"""Nodes to and from the bytes of R's ``serialize(xdr = FALSE, version = 2)``.

The format is in "R Internals", section 1.8. The worker reduces every answer to vectors and lists first.
"""

import struct
from typing import Any

import numpy as np

from rparity.errors import ConversionError
from rparity.values.node import DTYPES, NULL, Node, Type

_CODES: dict[Type, int] = {
    "logical": 10,
    "integer": 13,
    "double": 14,
    "complex": 15,
    "character": 16,
    "list": 19,
    "raw": 24,
}
_TYPES = {code: name for name, code in _CODES.items()}
_SYMBOL, _PAIR, _STRING, _NIL, _REFERENCE = 1, 2, 9, 254, 255
_IS_OBJECT, _HAS_ATTRIBUTES, _HAS_TAG, _LATIN1, _UTF8 = 1 << 8, 1 << 9, 1 << 10, 1 << 14, 1 << 15
_HEADER = b"B\n" + struct.pack("<3i", 2, 0x040000, 0x020300)
_ONE, _TWO = struct.Struct("<i"), struct.Struct("<2i")


def dump(node: Node) -> bytes:
    parts: list[Any] = [_HEADER]
    _write(node, parts)
    return b"".join(parts)


def _string(text: str | None) -> bytes:
    if text is None:
        return _TWO.pack(_STRING, -1)
    if "\0" in text:
        raise ConversionError(f"R's strings cannot hold the NUL character in {text[:60]!r}.")
    try:
        encoded = text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise ConversionError(f"R's strings cannot hold the lone surrogate in {text[:60]!r}.") from None
    return _TWO.pack(_STRING | _UTF8, len(encoded)) + encoded


def _write(node: Node, parts: list[Any]) -> None:
    if node.type == "NULL":
        parts.append(_ONE.pack(_NIL))
        return
    flags = _CODES[node.type] | _HAS_ATTRIBUTES * bool(node.attributes) | _IS_OBJECT * bool(node.classes)
    parts.append(_TWO.pack(flags, len(node.values)))
    if node.type == "list":
        for element in node.values:
            _write(element, parts)
    elif node.type == "character":
        encoded = {text: _string(text) for text in set(node.values)}
        parts.extend(map(encoded.__getitem__, node.values))
    else:
        parts.append(np.ascontiguousarray(node.values, dtype=DTYPES[node.type]).data)
    for name, attribute in node.attributes.items():
        parts.append(_TWO.pack(_PAIR | _HAS_TAG, _SYMBOL) + _string(name))
        _write(attribute, parts)
    if node.attributes:
        parts.append(_ONE.pack(_NIL))


def load(data: bytes) -> Node:
    return _Reader(data).node()


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = len(_HEADER)
        self.symbols: list[str] = []

    def integer(self) -> int:
        self.position += 4
        return _ONE.unpack_from(self.data, self.position - 4)[0]

    def strings(self, count: int) -> list[Any]:
        data, position, unpack = self.data, self.position, _TWO.unpack_from
        texts: list[str | None] = []
        for _ in range(count):
            flags, size = unpack(data, position)
            position += 8
            if size < 0:
                texts.append(None)
                continue
            # R reads text that is marked as latin1 as Windows-1252, which has the euro sign and curly quotes.
            encoding = "cp1252" if flags & _LATIN1 else "utf-8"
            texts.append(data[position : position + size].decode(encoding, "surrogateescape"))
            position += size
        self.position = position
        return texts

    def symbol(self) -> str:
        flags = self.integer()
        if flags & 0xFF == _REFERENCE:
            return self.symbols[(flags >> 8) - 1]
        self.symbols += self.strings(1)
        return self.symbols[-1]

    def node(self) -> Node:
        flags = self.integer()
        if flags & 0xFF == _NIL:
            return NULL
        kind, length = _TYPES[flags & 0xFF], self.integer()
        values: Any
        if kind == "list":
            values = [self.node() for _ in range(length)]
        elif kind == "character":
            values = self.strings(length)
        else:
            values = np.frombuffer(self.data, DTYPES[kind], length, self.position).copy()
            self.position += values.nbytes
        attributes = {}
        while flags & _HAS_ATTRIBUTES and self.integer() != _NIL:
            name = self.symbol()
            attributes[name] = self.node()
        return Node(kind, values, attributes)
