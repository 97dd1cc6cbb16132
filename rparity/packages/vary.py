"""Other arguments for a captured call, and simpler ones for a call that differs."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rparity.packages.captures import FUZZED, Call, Signature
from rparity.values.carriers import CODE_CLASS
from rparity.values.node import DTYPES, NA_INTEGER, NA_REAL, Node, integers, strings

_MISSING = {"double": NA_REAL, "integer": NA_INTEGER, "logical": NA_INTEGER, "character": None}
_KNOWN_CLASSES = {"factor", "ordered", "Date", "POSIXct", "POSIXt", "difftime"}
_MOST_SIMPLER = 60


def _asking(call: Call, arguments: Sequence[tuple[str, Node]]) -> Call:
    return Call(call.function, call.method, tuple(arguments), state=call.state, origin=FUZZED)


def _with(call: Call, position: int, node: Node) -> Call:
    arguments = list(call.arguments)
    arguments[position] = arguments[position][0], node
    return _asking(call, arguments)


def _is_vector(node: Node) -> bool:
    """Another class may have rules of its own, which a changed value would break."""
    return node.type in _MISSING and set(node.classes) <= _KNOWN_CLASSES and "tsp" not in node.attributes


def has_missing(node: Node) -> bool:
    if node.type == "double":
        return bool(np.isnan(node.values).any())
    return node.type in _MISSING and _MISSING[node.type] in node.values


def _is_frame(node: Node) -> bool:
    return "data.frame" in node.classes and bool(node.values) and all(map(_is_column, node.values))


def _is_column(node: Node) -> bool:
    return _is_vector(node) and "dim" not in node.attributes


def _rows(node: Node) -> int | None:
    return len(node.values[0].values) if _is_frame(node) else len(node.values) if _is_column(node) else None


def _taken(node: Node, rows: Sequence[int]) -> Node:
    if _is_frame(node):
        numbers = integers(NA_INTEGER, -len(rows)) if rows else integers()
        return Node("list", [_taken(c, rows) for c in node.values], node.attributes | {"row.names": numbers})
    names = {"names": _taken(node.attributes["names"], rows)} if "names" in node.attributes else {}
    return _holding(node, [node.values[row] for row in rows]).with_attributes(names)


def _holding(node: Node, values: Sequence[object]) -> Node:
    return replace(
        node, values=list(values) if node.type == "character" else np.array(values, DTYPES[node.type])
    )


def _on_rows(call: Call, count: int, rows: Sequence[int]) -> Call:
    """Arguments of one length belong together, as x and its weights do, so all lose the same rows."""
    return _asking(call, [(name, _taken(n, rows) if _rows(n) == count else n) for name, n in call.arguments])


def variations(call: Call, signature: Signature, rng: random.Random) -> Iterator[Call]:
    """Calls that differ from this one in one way. The numbers in R's code are its likely boundaries."""
    constants = signature.constants
    for count in sorted({rows for _, node in call.arguments if (rows := _rows(node)) and rows > 1}):
        everything = list(range(count))
        tied = [rng.choice(everything[: max(2, count // 2)]) for _ in everything]
        for kept in (
            [],
            [rng.randrange(count)],
            everything[:2],
            tied,
            [0] * count,
            rng.sample(everything, count),
        ):
            yield _on_rows(call, count, kept)
    for position, (name, node) in enumerate(call.arguments):
        yield from (
            _with(call, position, other)
            for other in _others(node, signature.choices.get(name), constants, rng)
        )
    given = dict(call.arguments)
    for name in (name for name in signature.parameters if name != "..."):
        default = signature.defaults.get(name)
        if name in given and default is not None:
            yield _asking(call, [pair for pair in call.arguments if pair[0] != name])
        elif name not in given:
            others = [strings(choice) for choice in signature.choices.get(name, ())]
            if default is not None and not others:
                others = list(_others(default, None, constants, rng))
            yield from (_asking(call, [*call.arguments, (name, other)]) for other in others)


def _others(
    node: Node, choices: Sequence[str] | None, constants: Sequence[float], rng: random.Random
) -> Iterator[Node]:
    if _is_frame(node) or (node.type == "list" and not node.classes):
        for position, part in enumerate(node.values):
            for other in _others(part, None, constants, rng):
                yield replace(node, values=[*node.values[:position], other, *node.values[position + 1 :]])
        return
    if not _is_vector(node) or not len(node.values) or node.classes == [CODE_CLASS]:
        return
    values = list(node.values)
    if len(values) == 1 and node.type == "character" and choices:
        yield from (strings(choice) for choice in choices if choice != values[0])
        return
    at = rng.randrange(len(values))
    # A lone value is mostly a setting, and an NA there only tries R's if().
    options = [_MISSING[node.type]] * (len(values) > 1) + _neighbours(node, values[at], constants, rng)
    yield from (_holding(node, [*values[:at], option, *values[at + 1 :]]) for option in options)
    if len(values) > 1:
        yield _holding(node, [_MISSING[node.type]] * len(values))
        yield _holding(node, [values[at]] * len(values))


def _neighbours(node: Node, value: object, constants: Sequence[float], rng: random.Random) -> list[object]:
    if node.type == "logical":
        return [int(not value)]
    if node.type == "character":
        return ["", str(value or "").swapcase(), f" {value} ", "é"]
    if "levels" in node.attributes:
        return (
            [rng.randint(1, len(node.attributes["levels"].values))]
            if node.attributes["levels"].values
            else []
        )
    number = (
        float(value) if isinstance(value, np.number) and np.isfinite(value) and value != NA_INTEGER else 1.0
    )
    if node.classes:
        return [number + step for step in (-1, 1, 31, 366)]
    near = [0, 1, -1, -number, number + 1, number - 1, *rng.sample(list(constants), min(len(constants), 4))]
    if node.type == "integer" or (len(node.values) == 1 and number.is_integer()):
        return [int(each) for each in near if abs(each) < 1e5]
    halves = [np.floor(number) + 0.5, round(round(number, 2) + 0.005, 3)]
    return [*near, *halves, float(f"{number * rng.uniform(0.5, 2):.4g}")]


def simpler(call: Call, signature: Signature) -> list[Call]:
    """Smaller calls, the boldest first."""
    found = [
        _asking(call, [other for other in call.arguments if other[0] != name])
        for name, _ in call.arguments
        if name in signature.defaults
    ]
    for count in sorted({rows for _, node in call.arguments if (rows := _rows(node)) and rows > 1}):
        step = count
        while (step := step // 2) and len(found) < _MOST_SIMPLER:
            for start in range(0, count, step):
                found.append(
                    _on_rows(call, count, [row for row in range(count) if not start <= row < start + step])
                )
    for position, (_, node) in enumerate(call.arguments):
        if node.type == "double" and not node.classes:
            with np.errstate(all="ignore"):
                rounded = (
                    np.where(np.isfinite(node.values), node.values.round(n), node.values) for n in (0, 1, 3)
                )
                found += [_with(call, position, replace(node, values=values)) for values in rounded]
    return [other for other in found if other.size < call.size][:_MOST_SIMPLER]
