"""glmmTMB's Wald intervals. Those of deviations and correlations are symmetric in its own parameters."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pycal.models.mixed.predictions import variances_of
from pycal.models.mixed.profile import parameters_named
from pycal.models.mixed.tmb import TmbSolution
from pycal.numerics.tails import critical_value
from pycal.protocol.results import interval_labels, table

_NUDGE = 1e-6


def wald_limits(
    solution: TmbSolution,
    columns: Sequence[Sequence[str]],
    models_dispersion: bool,
    parm: Any,
    level: float,
    full: bool,
) -> pd.DataFrame:
    """``columns`` name those of the three formulas."""
    headings = [*interval_labels(level), "Estimate"]
    sides = np.array([[-1.0], [1.0], [0.0]]) * critical_value(level, math.inf)
    rows: dict[str, np.ndarray] = {}
    parts = solution.conditional, solution.zero, solution.spread
    for prefix, part, names in zip(("cond", "zi", "disp"), parts, columns, strict=True):
        limits = (part.estimates + sides * np.sqrt(part.covariance.diagonal())).T
        if prefix != "disp" or models_dispersion:
            rows |= {f"{prefix}.{names[at]}": each for at, each in zip(part.kept, limits, strict=True)}
        elif len(limits) and (full or parm == "sigma"):
            rows["sigma"] = np.exp(limits[0])
    fixed = [name for name in rows if name != "sigma"]
    with np.errstate(all="ignore"):
        random = dict(_variance_limits(solution, sides))
    rows |= random
    groups = {name.removeprefix("cond."): [name] for name in rows} | {"beta_": fixed, "theta_": list(random)}
    chosen = parameters_named(parm, list(rows), groups)
    bare = all(name.startswith("cond.") for name in chosen)
    values = np.array([rows[name] for name in chosen]).reshape(-1, 3)
    return table(values, [name.removeprefix("cond." * bare) for name in chosen], headings)


def _variance_limits(solution: TmbSolution, sides: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    structure, x = solution.problem.structure, solution.x
    if not structure:
        return
    nudged = [
        [structure.term_roots(solution.coordinates.root(x + sign * step)) for step in _NUDGE * np.eye(len(x))]
        for sign in (1, -1)
    ]
    for number, (term, root) in enumerate(zip(structure.terms, solution.roots, strict=True)):
        above, below = (np.array([_parameters(roots[number]) for roots in side]) for side in nudged)
        errors = np.sqrt(variances_of(solution, np.nan_to_num((above - below) / (2 * _NUDGE))))
        own, width, group = _parameters(root), term.width, term.bar.group
        # A parameter at its bound has no curvature, and R's limits span all that it could be.
        ends = np.where(np.isfinite(own) | (sides == 0), own + sides * errors, sides * np.inf)
        for at, name in enumerate(term.names):
            yield f"cond.Std.Dev.{name}|{group}", np.exp(ends[:, at])
        if term.bar.independent:
            continue
        lowers = np.tile(np.eye(width), (3, 1, 1))
        lowers[:, *np.tril_indices(width, -1)] = np.clip(ends[:, width:], -1e100, 1e100)
        lowers /= np.linalg.norm(lowers, axis=2, keepdims=True)
        for a, b in zip(*np.triu_indices(width, 1), strict=True):
            yield (
                f"cond.Cor.{term.names[b]}.{term.names[a]}|{group}",
                (lowers[:, a] * lowers[:, b]).sum(axis=1),
            )


def _parameters(root: np.ndarray) -> np.ndarray:
    """The logs of the deviations, and then the Cholesky factor's rows over their last entries."""
    ratios = (root / root.diagonal()[:, None])[np.tril_indices(len(root), -1)]
    return np.concatenate([np.log(np.linalg.norm(root, axis=1)), ratios])
