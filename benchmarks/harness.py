"""How a benchmark row is stated. ``python -m benchmarks`` finds every ``ROWS`` in ``benchmarks/rows/``."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Row:
    """One piece of work, timed in pycal, R and the Python peers on the same fresh data.

    ``make(rng, n)`` builds the inputs; each Python function takes them by keyword and each piece of R code
    sees them as variables. Every one returns the same numbers (a vector or a scalar), which are compared
    to ``digits`` or ``atol``; a peer that solves only roughly is reported, not failed. ``prepare`` and
    ``r_prepare`` run untimed, to add inputs such as a fitted model. ``goals`` maps a rival ("R" or a peer's
    name) to the ratio to reach at the size ``sizes[-1]``. Everywhere else the goal is 2x R.
    """

    name: str
    sizes: tuple[int, ...]
    make: Callable[[np.random.Generator, int], dict[str, Any]]
    pycal: Callable[..., Any]
    r: str
    prepare: Callable[..., dict[str, Any]] | None = None
    r_prepare: str = ""
    peers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    r_peers: Mapping[str, str] = field(default_factory=dict)
    goals: Mapping[str, float] = field(default_factory=dict)
    digits: float = 8
    atol: float = 0.0
