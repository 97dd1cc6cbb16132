"""Strategies for single columns.

Hypothesis draws a column's size, shape and seed, and numpy fills it. That gives data that looks like data,
and a shorter column is the start of a longer one, so a failure shrinks to fewer rows.
"""

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd
from hypothesis import strategies as st

SHAPES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.uniform(0, 5, n),
    "skewed": lambda rng, n: rng.lognormal(size=n),
    "tied": lambda rng, n: np.floor(rng.uniform(0, 6, n)) * 0.7 + 0.1,
    "gapped": lambda rng, n: (draws := rng.normal(size=n)) + 6 * np.sign(draws),
    "outlying": lambda rng, n: rng.standard_t(2, n),
}

PLAIN_LEVELS = ("a", "b", "c", "d", "e", "f", "g", "h")
ODD_LEVELS = ("Banana", "apple", "10", "9", "a b", "<2.3", "None", "é", "x:y", "_z", "Apple", "it's")


_STREAMS = st.shared(st.builds(lambda: itertools.count()), key="rparity streams")


@st.composite
def generators(draw: st.DrawFn) -> np.random.Generator:
    """Hypothesis likes to repeat an integer, so each generator of an example also gets its own stream."""
    return np.random.default_rng([draw(st.integers(0, 2**32 - 1)), next(draw(_STREAMS))])


@st.composite
def numbers(
    draw: st.DrawFn,
    size: int | None = None,
    *,
    shapes: tuple[str, ...] = tuple(SHAPES),
    rescale: bool = False,
) -> np.ndarray:
    """Finite doubles of one of the ``shapes``. With ``rescale``, also huge, tiny or far from zero."""
    n = draw(st.integers(2, 100)) if size is None else size
    values = SHAPES[draw(st.sampled_from(shapes))](draw(generators()), n).round(3)
    return draw(rescaled(values)) if rescale else values


def rescaled(values: np.ndarray, *, keep: bool = True) -> st.SearchStrategy[np.ndarray]:
    """The values in other units or from another origin; with ``keep``, also as they are."""
    changes = [(1, 0)] * keep + [(1e3, 0), (1e6, 0), (1e-6, 0), (1, 2000)]
    # The extra tenth keeps scaled values from all becoming whole numbers.
    return st.sampled_from(changes).map(lambda c: values if c == (1, 0) else values * c[0] * 1.0001 + c[1])


@st.composite
def factors(
    draw: st.DrawFn,
    size: int | None = None,
    *,
    max_levels: int = 4,
    rare: bool = True,
    unused: bool = True,
    odd_names: bool = True,
) -> pd.Categorical:
    """A factor that may have a rare level, an unused one, and names that are awkward to sort or quote."""
    n = draw(st.integers(2, 100)) if size is None else size
    count = draw(st.integers(2, max_levels))
    names = draw(st.permutations(ODD_LEVELS)) if odd_names and draw(st.booleans()) else PLAIN_LEVELS
    shares = np.ones(count)
    if rare and draw(st.booleans()):
        shares[draw(st.integers(0, count - 1))] = 0.1
    codes = np.searchsorted(np.cumsum(shares), draw(generators()).uniform(0, shares.sum(), n))
    codes[:count] = np.arange(count)[:n]
    levels = list(names[:count])
    values = pd.Categorical.from_codes(codes, levels)
    if unused and draw(st.booleans()):
        levels.insert(draw(st.integers(0, count)), "unused")
    return values.set_categories(levels)
