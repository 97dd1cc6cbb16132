"""The terms of the rms package: splines, powers, scored and plain categories, and restricted interactions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from pycal.formula.arguments import Argument, Site
from pycal.formula.contrasts import matrix_contrast
from pycal.formula.functions.bases import MAX_BASIS, MAX_DEGREE, expanded_text, known_values
from pycal.formula.quantiles import quantile
from pycal.formula.syntax import Call, Chain, names_in
from pycal.formula.values import Factor, Matrix, Value, is_missing
from pycal.parallel.memory import require_memory

_TIED_SHARE = 0.05
_SMALL_SAMPLE = 100


def _inner_name(site: Site) -> str:
    """The column after which rms names a basis: ``age`` for ``rcs(log(age), 4)``."""
    assert isinstance(site.node, Call)
    return next(names_in(site.node), "")


def _quantile_knots(site: Site, x: np.ndarray, count: int, outer: float) -> np.ndarray:
    if count == 1:
        return np.array([np.median(x)])
    knots = quantile(x, np.linspace(0.5 if count == 2 else outer, 1 - outer, count))
    if len(np.unique(knots)) < min(count, 3):
        site.warn("ties left too few distinct knots, so twice as many quantiles were tried")
        return quantile(x, np.linspace(outer, 1 - outer, 2 * count))
    return knots


def _default_knots(site: Site, known: np.ndarray, count: int) -> np.ndarray:
    """The knots of ``Hmisc::rcspline.eval``: quantiles, adjusted for small samples and for ties."""
    if len(known) < 6:
        raise site.error("placing knots needs 6 values or more")
    x = np.sort(known)
    distinct, repeats = np.unique(x, return_counts=True)
    if len(distinct) - 2 <= count:
        site.warn(f"there are only {len(distinct)} distinct values, so the knots are the inner ones")
        return distinct[1:-1]
    # Where only an extreme value is heavily tied, its neighbour is a knot and the rest are placed without it.
    tied = repeats / len(x) >= _TIED_SHARE
    first = distinct[1:2] if tied[0] and not tied[1:-1].any() else distinct[:0]
    last = distinct[-2:-1] if tied[-1] and not tied[1:-1].any() else distinct[:0]
    x = x[(x > first.max(initial=-np.inf)) & (x < last.min(initial=np.inf))]
    free = count - len(first) - len(last)
    outer = 0.1 if count == 3 else 0.05 if count <= 6 else 0.025
    knots = _quantile_knots(site, x, free, outer)
    if len(knots) > free and len(np.unique(knots)) < 3:
        if not len(first):
            return knots
        middle = (first + last) / 2 if len(last) else [np.median(x)]
        knots = np.sort(np.concatenate([first, middle, last if len(last) else quantile(x, [1 - outer])]))
    if free > 1 and len(x) < _SMALL_SAMPLE:
        knots = np.append(knots, np.full(max(free - len(knots), 0), np.nan))
        if not len(first):
            knots[0] = x[4] if len(x) > 4 else np.nan
        if not len(last):
            knots[free - 1] = x[-5] if len(x) > 4 else np.nan
    return np.concatenate([first, knots[~np.isnan(knots)], last])


def rcs(site: Site, x: Argument, parms: Argument = None) -> Value:
    values = site.numbers(x)

    def place() -> np.ndarray:
        if parms is not None and len(site.vector(parms)) > 1:
            knots = np.unique(site.finite(parms, "the knots"))
        else:
            count = site.whole(parms, "the number of knots", 3, MAX_BASIS, default=5)
            knots = np.unique(_default_knots(site, known_values(site, values), count))
        if not 3 <= len(knots) <= MAX_BASIS:
            raise site.error(f"there are {len(knots):,} distinct knots, but it needs 3 to {MAX_BASIS}")
        return knots

    knots = site.learn(place)
    require_memory(16 * len(values) * len(knots), f"The basis {site.node.text}")
    unit = (knots[-1] - knots[0]) ** (2 / 3)

    def cube_beyond(knot: float) -> np.ndarray:
        distance = np.maximum((values - knot) / unit, 0)
        return distance * distance * distance

    columns = np.empty((len(values), len(knots) - 1), order="F")
    columns[:, 0] = values
    penultimate, final = cube_beyond(knots[-2]), cube_beyond(knots[-1])
    for number, knot in enumerate(knots[:-2], start=1):
        straightening = (knots[-2] - knot) * final - (knots[-1] - knot) * penultimate
        columns[:, number] = cube_beyond(knot) + straightening / (knots[-1] - knots[-2])
    names = tuple(_inner_name(site) + "'" * primes for primes in range(len(knots) - 1))
    return Matrix(columns, names, "rcs", expanded_text(site))


def pol(site: Site, x: Argument, parms: Argument = None) -> Value:
    values, name = site.numbers(x), _inner_name(site)
    powers = range(1, site.whole(parms, "the degree", 2, MAX_DEGREE, default=2) + 1)
    names = tuple(name if power == 1 else f"{name}^{power}" for power in powers)
    return Matrix(np.array([values**power for power in powers]).T, names, "pol", expanded_text(site))


def lsp(site: Site, x: Argument, parms: Argument) -> Value:
    values, name = site.numbers(x), _inner_name(site)
    knots = site.learn(lambda: site.finite(parms, "the knots").copy())
    if len(knots) > MAX_BASIS:
        raise site.error(f"there are {len(knots):,} knots, but the limit is {MAX_BASIS}")
    require_memory(16 * len(values) * len(knots), f"The basis {site.node.text}")
    columns = np.array([values, *(np.maximum(values - knot, 0) for knot in knots)]).T
    names = tuple(name + "'" * primes for primes in range(len(knots) + 1))
    return Matrix(columns, names, "lsp", expanded_text(site))


def catg(site: Site, x: Argument, parms: Argument = None) -> Factor:
    factor = site.factor(x)
    levels = site.learn(
        lambda: factor.levels if parms is None else tuple(dict.fromkeys(site.strings(parms, "the levels")))
    )
    if unknown := set(factor.used_levels()).difference(levels):
        raise site.error(f"{min(unknown)!r} is not one of the levels")
    return Factor(factor.with_levels(levels).codes, levels)


def scored(site: Site, x: Argument) -> Value:
    factor, name = catg(site, x), _inner_name(site)
    if (coding := scored_coding(factor.levels)) is None:
        raise site.error("it needs three or more levels that are numbers")
    matrix, suffixes = coding
    names = tuple(name + suffix for suffix in suffixes)
    return replace(factor, ordered=True, contrast=matrix_contrast(matrix, names, len(names)))


def scored_coding(levels: tuple[str, ...]) -> tuple[np.ndarray, list[str]] | None:
    """A linear term, then indicators from the third level on, with suffixes, if the levels allow it."""
    scores = pd.to_numeric(list(levels), errors="coerce")
    if len(levels) < 3 or np.isnan(scores).any():
        return None
    later = np.argsort(scores)[2:]
    matrix = np.column_stack([scores, np.equal.outer(np.arange(len(levels)), later)])
    return matrix, ["", *(f"={levels[position]}" for position in later)]


def restricted_interaction(site: Site, *sides: Argument) -> Value:
    """rms's ``%ia%``: the products of two variables' columns, but for those that are nonlinear in both."""
    assert isinstance(site.node, Chain)
    (left, left_names, left_curved), (right, right_names, right_curved) = (
        _as_columns(site, value, next(names_in(node), ""))
        for value, node in zip(sides, site.node.operands, strict=True)
    )
    site.common_length(left, right)
    pairs = [
        (i, j)
        for i in range(len(left_names))
        for j in range(len(right_names))
        if not (i and left_curved and j and right_curved)
    ]
    require_memory(16 * len(left) * len(pairs), f"The interaction {site.node.text}")
    names = tuple(f"{left_names[i]} * {right_names[j]}" for i, j in pairs)
    return Matrix(np.array([left[:, i] * right[:, j] for i, j in pairs]).T, names, "ia")


def _as_columns(site: Site, value: Argument, name: str) -> tuple[np.ndarray, list[str], bool]:
    """A variable as rms codes it, the columns' labels, and whether those after the first are nonlinear."""
    if isinstance(value, Matrix) and value.kind in ("rcs", "pol", "lsp"):
        return value.values, list(value.names or ()), True
    if not isinstance(value, Factor) or value.logical:
        return site.numbers(value, "each side")[:, None], [name], False
    require_memory(8 * len(value.levels) * (len(value) + len(value.levels)), f"The columns of {name}")
    coding = scored_coding(value.levels) if value.ordered else None
    matrix, suffixes = coding or (np.eye(len(value.levels))[:, 1:], [f"={each}" for each in value.levels[1:]])
    columns = np.where(is_missing(value)[:, None], np.nan, matrix[value.codes])
    return columns, [name + suffix for suffix in suffixes], coding is not None


FUNCTIONS: dict[str, Callable[..., Argument]] = {
    "rcs": rcs,
    "pol": pol,
    "lsp": lsp,
    "catg": catg,
    "scored": scored,
}
