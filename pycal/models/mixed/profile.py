"""Profile intervals of a mixed model's standard deviations, correlations and coefficients.

Each limit is the root itself, where lme4 interpolates between the points of a profile.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import null_space

from pycal.checks import warn
from pycal.errors import DataError, FitError
from pycal.models.mixed.search import OUTSIDE, Point, descend, hessian
from pycal.models.mixed.solution import MixedSolution

_SMALL = 1e-30


class Target(NamedTuple):
    """A coefficient, sigma, or of a term the deviation of one column or the correlation of two."""

    kind: str
    position: int = 0
    columns: tuple[int, ...] = ()


def variance_targets(solution: MixedSolution) -> list[Target]:
    """In the order of ``var_corr``'s rows."""
    targets = []
    for number, term in enumerate(solution.problem.terms):
        targets += [Target("deviation", number, (a,)) for a in range(term.width)]
        if not term.bar.independent:
            pairs = ((a, b) for a in range(term.width) for b in range(a + 1, term.width))
            targets += [Target("correlation", number, pair) for pair in pairs]
    return targets


def parameters_named(parm: Any, names: Sequence[str], groups: Mapping[str, Sequence[str]]) -> list[str]:
    """Those that ``parm`` picks by label, by position, or by the name of one of the ``groups``."""
    asked: Any = names if parm is None else [parm] if isinstance(parm, str | int | np.integer) else parm
    asked = [name for item in asked for name in groups.get(item, [item])]
    for item in asked:
        if item not in names and item not in range(len(names)):
            raise DataError(f"The model has no parameter {item!r}. It has: {', '.join(names)}.")
    return [item if isinstance(item, str) else names[item] for item in asked]


class _Chart:
    """Coordinates of the surface, of which number ``held`` is the target or a rising function of it.

    The target's columns lead its term's Cholesky factor. The first entry is then a deviation, and the second
    row, as a length and an angle, holds a correlation.
    """

    def __init__(self, solution: MixedSolution, target: Target) -> None:
        self.surface, rest = solution.surface()
        self.structure, self.target = solution.problem.structure, target
        self.layouts, self.held = [], 0
        entries: list[float] = []
        self.shown: Callable[[float], float] = float
        self.ends = -math.inf, math.inf
        for number, (term, root) in enumerate(zip(solution.problem.terms, solution.roots, strict=True)):
            leading = target.columns if number == target.position else ()
            order = [*leading, *(a for a in range(term.width) if a not in leading)]
            # In units of what a column adds to the predictor, so that all coordinates have like sizes.
            units = solution.scale / np.sqrt(np.maximum(np.mean(term.columns**2, axis=0), _SMALL))[order]
            lower = np.linalg.qr((solution.scale * root[order] / units[:, None]).T).R.T
            lower *= np.where(lower.diagonal() < 0, -1, 1)
            places = np.diag_indices(term.width) if term.bar.independent else np.tril_indices(term.width)
            own = lower[places]
            if leading:
                self.held = len(entries) + len(leading) - 1
                self.shown, self.ends = units[0].__mul__, (0.0, math.inf)
            if len(leading) == 2:
                own[1:3] = math.atan2(own[1], own[2]), math.hypot(own[1], own[2])
                self.shown, self.ends = math.sin, (-math.pi / 2, math.pi / 2)
            self.layouts.append((len(entries), places, np.argsort(order), units, len(leading) == 2))
            entries += own.tolist()
        self.count, self.turn, back = len(entries), np.eye(len(rest)), self.surface.basis.back
        self.turn[: len(back), : len(back)] *= solution.scale
        if target.kind == "sigma":
            self.held, self.shown = self.count + len(rest) - 1, math.exp
        elif target.kind == "coefficient":
            row = back[target.position]
            length = float(np.linalg.norm(row))
            self.turn[: len(back), : len(back)] @= np.column_stack([row / length, null_space(row[None])])
            self.held, self.shown = self.count, (solution.scale * length).__mul__
        self.centre = np.concatenate([entries, np.linalg.solve(self.turn, rest)])

    def root(self, x: np.ndarray) -> np.ndarray:
        roots = []
        for start, places, order, units, polar in self.layouts:
            own = x[start : start + len(places[0])].copy()
            if polar:
                own[0], own[1:3] = (
                    own[0] * np.sign(own[0].real),
                    own[2] * np.sign(own[2].real) * np.array([np.sin(own[1]), np.cos(own[1])]),
                )
            lower = np.zeros((len(units), len(units)), dtype=x.dtype)
            lower[places] = own
            roots.append((units[:, None] * lower)[order][:, order])
        return self.structure.root_of(roots) if self.structure else np.empty((0, 0))

    def at(self, x: np.ndarray) -> Point:
        height = self.surface.at(self.root(x), self.turn @ x[self.count :])
        if not math.isfinite(height.value):
            return OUTSIDE
        # A complex step gives the root's derivative to the last digit.
        nudges = 1j * _SMALL * np.eye(len(x))[: self.count]
        own = [(self.root(x + nudge).imag * height.slope).sum() / _SMALL for nudge in nudges]
        return Point(height.value, np.concatenate([own, height.gradient @ self.turn]))


def _limits(chart: _Chart, critical: float) -> list[float]:
    point, held = chart.at(chart.centre), chart.held
    sizes, directions = np.linalg.eigh(np.nan_to_num(hessian(chart.at, chart.centre, point)))
    inverse = directions / np.maximum(np.abs(sizes), 1.0) @ directions.T
    others = np.delete(np.arange(len(inverse)), held)
    given = (inverse - np.outer(inverse[held], inverse[held]) / inverse[held, held])[np.ix_(others, others)]
    centre, error = chart.centre[held], math.sqrt(2 * inverse[held, held])

    def limit(side: int) -> float:
        end, inside, outside = chart.ends[side > 0], centre, math.nan
        start, value, guess = chart.centre[others], centre + side * critical * error, given

        def objective(x: np.ndarray) -> Point:
            found = chart.at(np.insert(x, held, value))
            return (
                found
                if found is OUTSIDE
                else Point(found.value, found.gradient[others], found.gradient[held])
            )

        for _ in range(60):
            value = end if side * (value - end) > 0 else value
            # A variance of zero is a stationary point, from which a search would never move.
            start = np.where((np.abs(start) < 1e-3) & (others < chart.count), 0.05, start)
            try:
                found = descend(objective, start, guess, 1e-11)
                height = math.sqrt(max(found.point.value - point.value, 1e-12))
                start, slope = found.x, found.point.state / (2 * height)
            except FitError:
                height, slope = math.inf, math.nan
            if abs(height - critical) < 1e-7 or (value == end and height < critical):
                return value
            inside, outside = (value, outside) if height < critical else (inside, value)
            if abs(inside - outside) < 1e-9 * error:
                return value if math.isfinite(height) else math.nan
            reach = centre + 4 * (inside - centre) if math.isnan(outside) else outside
            value += (critical - height) / slope if slope else math.inf
            if not side * inside < side * value < side * reach:
                value = reach if math.isnan(outside) else (inside + outside) / 2
            if abs(value - centre) > 1e4 * error:
                return side * math.inf
        return math.nan

    with np.errstate(all="ignore"):
        return [chart.shown(limit(side)) for side in (-1, 1)]


def profile_limits(solution: MixedSolution, targets: Sequence[Target], critical: float) -> np.ndarray:
    """For each target, where the root of the likelihood ratio statistic reaches ``critical``."""
    limits = np.array([_limits(_Chart(solution, target), critical) for target in targets]).reshape(-1, 2)
    if np.isnan(limits).any():
        warn("The likelihood cannot be followed as far as some limits, which are left missing.")
    return limits
