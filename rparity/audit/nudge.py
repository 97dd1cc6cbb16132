"""Moving inputs by one rounding unit, to see how much of R's answer is noise."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rparity.oracle import Answer, R
from rparity.values import Node, from_python, to_python
from rparity.values.node import is_fractional


def nudged_answers(
    r: R, code: str, inputs: Mapping[str, Any], rounds: int = 3, *, whole: bool = False
) -> Iterator[Answer]:
    """R's answers to inputs moved at random. ``r`` should have no recordings, which allow for rounding."""
    nodes = {name: from_python(value) for name, value in inputs.items()}
    for seed in range(rounds):
        yield r.evaluate(code, {name: to_python(nudge(node, seed, whole)) for name, node in nodes.items()})


def nudge(node: Node, seed: int, whole: bool = False) -> Node:
    """Move each double up or down by a unit, or not at all.

    Equal values move together, so ties stay ties. A lone number is a setting, and stays. So do whole numbers,
    which may be counts or codes, unless ``whole`` moves them a unit towards zero.
    """
    if node.type == "list":
        return Node("list", [nudge(element, seed, whole) for element in node.values], node.attributes)
    if node.type != "double" or len(node.values) < 2:
        return node
    distinct, positions = np.unique(node.values, return_inverse=True)
    steps = np.random.default_rng(seed).integers(-1, 2, len(distinct))[positions]
    exact = ~is_fractional(node.values)
    steps[exact] = np.where(whole & np.isfinite(node.values) & (node.values != 0), -1, 0)[exact]
    return Node("double", (node.values.view("i8") + steps).view(float), node.attributes)
