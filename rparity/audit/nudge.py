"""Moving inputs by one rounding unit, to see how much of R's answer is noise."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rparity.oracle import Answer, R
from rparity.values import Node, from_python, to_python
from rparity.values.node import is_fractional


def nudged_answers(r: R, code: str, inputs: Mapping[str, Any], rounds: int = 3) -> Iterator[Answer]:
    """R's answers to inputs moved at random. ``r`` should have no recordings, which allow for rounding."""
    nodes = {name: from_python(value) for name, value in inputs.items()}
    for seed in range(rounds):
        yield r.evaluate(code, {name: to_python(nudge(node, seed)) for name, node in nodes.items()})


def nudge(node: Node, seed: int) -> Node:
    """Move each double up or down by a unit, or not at all.

    Equal values move together, so ties stay ties. Whole numbers may be counts or codes, and a lone number
    is a setting, so those stay.
    """
    if node.type == "list":
        return Node("list", [nudge(element, seed) for element in node.values], node.attributes)
    if node.type != "double" or len(node.values) < 2:
        return node
    distinct, positions = np.unique(node.values, return_inverse=True)
    steps = np.random.default_rng(seed).integers(-1, 2, len(distinct))[positions]
    steps[~is_fractional(node.values)] = 0
    return Node("double", (node.values.view("i8") + steps).view(float), node.attributes)
