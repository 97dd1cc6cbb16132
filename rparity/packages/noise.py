"""R's own rounding noise in a result that is all but zero, as the skewness of symmetric data is.

It is measured by calling R again with the arguments moved by a few rounding units. A tail probability
keeps its digits then, so it is never excused.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from rparity.packages.captures import Call
from rparity.values.node import Node, is_fractional

# As shares of the largest argument: what counts as all but zero, and the most that can be rounding.
_TINY, _MOST_NOISE = 1e-7, 1e-10
_LOST = 1e-8
# A move of one unit is often rounded away again.
_UNITS, _MARGIN = 16, 8


def _doubles(*nodes: Node) -> np.ndarray:
    parts = [
        part.values for node in nodes for part in node.walk() if part.type == "double" and not part.classes
    ]
    values = np.concatenate([np.empty(0), *parts])
    return np.where(np.isfinite(values), values, np.nan)


def _scale(call: Call) -> float:
    return float(np.nanmax(np.abs(_doubles(*(node for _, node in call.arguments))), initial=0))


def nudged(call: Call) -> Call | None:
    """The call to ask again, if its result may hold noise."""
    if (
        call.error is not None
        or call.prints
        or not (np.abs(_doubles(call.value)) < _TINY * _scale(call)).any()
    ):
        return None
    moved = replace(call, arguments=tuple((name, _nudge(node)) for name, node in call.arguments))
    return moved if moved.question != call.question else None


def _nudge(node: Node) -> Node:
    """Equal values move together. A lone whole number is a count or a setting, and stays."""
    if node.type == "list":
        return replace(node, values=list(map(_nudge, node.values)))
    if node.type != "double" or node.classes or (len(node.values) == 1 and not is_fractional(node.values)[0]):
        return node
    distinct, positions = np.unique(node.values, return_inverse=True)
    steps = np.random.default_rng(0).choice(
        [*range(-_UNITS, -_UNITS // 2), *range(_UNITS // 2, _UNITS)], len(distinct)
    )
    steps = steps[positions]
    steps[~np.isfinite(node.values) | (node.values == 0)] = 0
    return replace(node, values=(node.values.view("i8") + steps).view(float))


def shows_noise(call: Call, moved: Node) -> bool:
    """Whether the moved result lost digits, and by no more than rounding can explain."""
    return 0 < allowance(_doubles(moved), _doubles(call.value)) <= _MARGIN * _MOST_NOISE * _scale(call)


def allowance(moved: Any, r: Any) -> float:
    """The difference to allow: a multiple of the largest move among the elements that lost digits."""
    try:
        after, before = (np.asarray(side, dtype=float) for side in (moved, r))
    except (TypeError, ValueError):
        return 0.0
    if after.shape != before.shape:
        return 0.0
    moves = np.abs(after - before)
    return _MARGIN * float(moves[np.isfinite(moves) & (moves > _LOST * np.abs(before))].max(initial=0))
