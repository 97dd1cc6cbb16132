"""R's polynomial and spline bases: ``poly``, ``ns`` and ``bs``."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from pycal.formula.arguments import Argument, Site, without_labels
from pycal.formula.contrasts import numbered
from pycal.formula.polynomials import Recurrence, orthonormal_polynomials
from pycal.formula.quantiles import quantile
from pycal.formula.splines import Pieces, b_spline, natural_spline
from pycal.formula.syntax import Call, Node
from pycal.formula.values import Matrix
from pycal.parallel.memory import require_memory

MAX_BASIS = 500
MAX_DEGREE = 25


def _unnamed(call: Call) -> list[Node]:
    return [node for keyword, node in zip(call.keywords, call.arguments, strict=True) if not keyword]


def expanded_text(site: Site) -> str:
    """The expression that a basis expands."""
    assert isinstance(site.node, Call)
    keywords = site.node.keywords
    return site.node.arguments[next((keywords.index(key) for key in ("x", "") if key in keywords), 0)].text


def known_values(site: Site, x: np.ndarray) -> np.ndarray:
    """The values that place the knots: all but the missing ones, even in rows that the model drops."""
    known = x if np.count_nonzero(np.isfinite(x)) == len(x) else x[~np.isnan(x)]
    if known is not x and np.isinf(known).any():
        raise site.error(f"{expanded_text(site)!r} has infinite values")
    if not len(known):
        raise site.error(f"{expanded_text(site)!r} has only missing values")
    return known


def _powers(variables: int, degree: int) -> Iterator[tuple[int, ...]]:
    """Every choice of powers up to a total degree, with the first variable's changing fastest."""
    if not variables:
        yield ()
        return
    for last in range(degree + 1):
        for others in _powers(variables - 1, degree - last):
            yield (*others, last)


def _orthogonal(site: Site, columns: list[np.ndarray], degree: int) -> list[np.ndarray]:
    bases: list[np.ndarray] = []

    def fit() -> list[Recurrence]:
        recurrences = []
        for x in columns:
            if len(known_values(site, x)) < len(x):
                raise site.error("missing values are not allowed; drop those rows first, or use raw = TRUE")
            if len(set(x[: 4 * MAX_DEGREE].tolist())) <= degree and (distinct := len(np.unique(x))) <= degree:
                raise site.error(f"the degree must be less than the number of distinct values, {distinct}")
            basis, recurrence = orthonormal_polynomials(x, degree)
            bases.append(basis)
            recurrences.append(recurrence)
        return recurrences

    recurrences = site.learn(fit)
    return bases or [recurrence.basis(x) for recurrence, x in zip(recurrences, columns, strict=True)]


def poly(site: Site, x: Argument, *more: Argument, degree: Argument = None, raw: Argument = None) -> Matrix:
    assert isinstance(site.node, Call)
    # A second argument that names no column is the degree.
    if len(more) == 1 and degree is None and site.is_constant(_unnamed(site.node)[-1]):
        degree, more = more[0], ()
    highest = site.whole(degree, "degree", 1, MAX_DEGREE, default=1)
    arrays = [site.array(without_labels(value)) for value in (x, *more)]
    columns = [column for array in arrays for column in (array.T if array.ndim == 2 else [array])]
    if len({len(column) for column in columns}) > 1:
        raise site.error("the variables differ in length; name the degree, as in degree = 2")
    width = math.comb(len(columns) + highest, highest) - 1
    if width > MAX_BASIS or len(columns) > MAX_DEGREE:
        raise site.error(f"the limits are {MAX_DEGREE} variables and {MAX_BASIS} columns")
    require_memory(16 * len(columns[0]) * width, f"The basis {site.node.text}")
    if site.flag(raw, "raw"):
        bases = [np.array([column**power for power in range(1, highest + 1)]).T for column in columns]
    else:
        bases = _orthogonal(site, columns, highest)
    if len(bases) == 1:
        return Matrix(bases[0], numbered(highest), source=expanded_text(site))
    powers = list(_powers(len(bases), highest))[1:]
    products = [
        math.prod(basis[:, power - 1] for basis, power in zip(bases, choice, strict=True) if power)
        for choice in powers
    ]
    return Matrix(np.array(products).T, tuple(".".join(map(str, choice)) for choice in powers))


def _boundary(site: Site, known: np.ndarray, given: Argument) -> tuple[float, float]:
    ends = known if given is None else site.finite(given, "Boundary.knots")
    if given is not None and len(ends) != 2:
        raise site.error("Boundary.knots must be two numbers")
    low, high = float(ends.min()), float(ends.max())
    if low == high:
        raise site.error(f"{expanded_text(site)!r} needs a range, but both boundary knots are {ends[0]:g}")
    return low, high


def _interior(
    site: Site, known: np.ndarray, ends: tuple[float, float], df: Argument, given: Argument, least_df: int
) -> np.ndarray:
    """The interior knots: as given, or at evenly spaced quantiles, moved off the boundary."""
    if given is not None:
        knots = site.finite(given, "knots")
        if len(knots) > MAX_BASIS:
            raise site.error(f"there are {len(knots):,} knots; the limit is {MAX_BASIS}")
        return knots
    count = site.whole(df, "df", 0, MAX_BASIS, default=least_df) - least_df
    if count < 0:
        site.warn(f"df was too small, so {least_df} was used")
    if count <= 0:
        return np.empty(0)
    inside = known[(known >= ends[0]) & (known <= ends[1])]
    if not len(inside):
        raise site.error("no value lies between the boundary knots")
    knots = quantile(inside, np.arange(1, count + 1) * (1 / (count + 1)))
    for end in ends:
        on_end = knots == end
        if 0 < np.count_nonzero(on_end) < count:
            others = knots[~on_end]
            knots[on_end] += (others[np.abs(others - end).argmin()] - end) / 8
            site.warn("ties put interior knots on the boundary, so they were moved inside")
    return knots


def _spline_columns(site: Site, pieces: Pieces, x: np.ndarray) -> Matrix:
    width = len(pieces.coefficients)
    require_memory(16 * len(x) * width, f"The basis {site.node.text}")
    return Matrix(pieces.basis(x), numbered(width), source=expanded_text(site))


def ns(
    site: Site,
    x: Argument,
    df: Argument = None,
    knots: Argument = None,
    intercept: Argument = None,
    boundary_knots: Argument = None,
) -> Matrix:
    values = site.numbers(x)

    def place() -> Pieces:
        known, full = known_values(site, values), site.flag(intercept, "intercept")
        ends = _boundary(site, known, boundary_knots)
        interior = _interior(site, known, ends, df, knots, 1 + full)
        if knots is None and not set(ends).isdisjoint(interior.tolist()):
            raise site.error("ties put all the interior knots on the boundary; give knots, or a smaller df")
        if max(interior.tolist(), default=ends[0]) >= ends[1]:
            raise site.error(f"the knots must lie below the upper boundary knot, {ends[1]:g}")
        return natural_spline(interior, *ends, full)

    return _spline_columns(site, site.learn(place), values)


def bs(
    site: Site,
    x: Argument,
    df: Argument = None,
    knots: Argument = None,
    degree: Argument = None,
    intercept: Argument = None,
    boundary_knots: Argument = None,
) -> Matrix:
    values = site.numbers(x)

    def place() -> Pieces:
        known, full = known_values(site, values), site.flag(intercept, "intercept")
        power = site.whole(degree, "degree", 1, 10, default=3)
        ends = _boundary(site, known, boundary_knots)
        interior = _interior(site, known, ends, df, knots, power + full)
        if not set(ends).isdisjoint(interior.tolist()):
            site.warn("interior knots lie on the boundary")
        return b_spline(interior, *ends, power, full)

    pieces = site.learn(place)
    if np.count_nonzero((values < pieces.pivots[0]) | (values > pieces.pivots[-1])):
        site.warn("some values lie beyond the boundary knots, where the basis may be ill-conditioned")
    return _spline_columns(site, pieces, values)


FUNCTIONS: dict[str, Callable[..., Argument]] = {
    # VGAM's "smart" bases remember what they learned from the data, as all of these do.
    prefix + basis.__name__: basis
    for basis in (poly, ns, bs)
    for prefix in ("", "sm.")
}
