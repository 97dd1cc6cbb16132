"""Functions that make factors or choose their contrasts."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pycal.checks import listing
from pycal.formula.arguments import MAX_SEQUENCE, Argument, Site
from pycal.formula.contrasts import SCHEMES, contrast_coding, matrix_contrast, numbered, scheme_named
from pycal.formula.labels import number_label
from pycal.formula.values import Contrast, Factor, Matrix, Value, merged, unseen_level

_MOST_CONTRAST_LEVELS = 1_000
_MOST_COMBINATIONS = 1_000_000


def _with_fitted_levels(site: Site, factor: Factor) -> Factor:
    """The factor with the levels that it had in the fit, where new data may lack some."""
    levels = site.learn(lambda: factor.levels)
    if levels is not factor.levels and (unseen := set(factor.used_levels()).difference(levels)):
        raise unseen_level(site.node.text, min(unseen), levels)
    return factor.with_levels(levels)


def factor(
    site: Site, x: Argument, levels: Argument = None, labels: Argument = None, *, ordered: Argument = None
) -> Factor:
    result = site.factor(x)
    if levels is None:
        result = _with_fitted_levels(site, result.drop_unused())
    else:
        wanted = site.strings(levels, "levels")
        if len(set(wanted)) < len(wanted):
            raise site.error("levels must not repeat")
        result = result.with_levels(wanted)
    names = list(result.levels) if labels is None else site.strings(labels, "labels")
    if len(names) != len(result.levels):
        if len(names) != 1:
            raise site.error(f"there are {len(names)} labels for {len(result.levels)} levels")
        names = [names[0] + number for number in numbered(len(result.levels))]
    return merged(result.codes, names, site.flag(ordered, "ordered", result.ordered))


def ordered(site: Site, x: Argument, levels: Argument = None, labels: Argument = None) -> Factor:
    return replace(factor(site, x, levels, labels), ordered=True)


def as_factor(site: Site, x: Argument) -> Factor:
    return _with_fitted_levels(site, site.factor(x))


def as_ordered(site: Site, x: Argument) -> Factor:
    return x if isinstance(x, Factor) and x.ordered else ordered(site, x)


def droplevels(site: Site, x: Argument) -> Factor:
    return factor(site, x)


def add_na(site: Site, x: Argument) -> Factor:
    """R's ``addNA``: missing values become a last level."""
    result = _with_fitted_levels(site, site.factor(x))
    codes = np.where(result.codes < 0, len(result.levels), result.codes)
    return merged(codes, [*result.levels, "NA"], result.ordered)


def relevel(site: Site, x: Argument, ref: Argument) -> Factor:
    if not isinstance(x, Factor) or x.logical or x.ordered:
        raise site.error("only an unordered factor has a reference level; wrap the column in factor()")
    if isinstance(ref, Factor):
        first = site.string(ref, "ref")
        if first not in x.levels:
            raise site.error(f"{first!r} is not a level (known: {listing(x.levels)})")
    else:
        first = x.levels[site.whole(ref, "ref", 1, len(x.levels)) - 1]
    return Factor(x.codes, x.levels).with_levels((first, *(level for level in x.levels if level != first)))


def _even_breaks(site: Site, x: np.ndarray, count: int) -> np.ndarray:
    known = x[~np.isnan(x)]
    if not len(known) or np.isinf(known).any():
        raise site.error("the values must be finite")
    low, high = known.min(), known.max()
    margin = (high - low or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, count + 1)
    return np.concatenate([[low - margin], np.linspace(low, high, count + 1)[1:-1], [high + margin]])


def _interval_labels(edges: np.ndarray, digits: int, right: bool, closed: bool) -> list[str]:
    # R pads Inf to the width of -Inf when both occur.
    infinity = {-math.inf: "-Inf", math.inf: " Inf" if edges[0] == -math.inf else "Inf"}
    for precision in range(digits, max(digits, 12) + 1):
        pairs = list(pairwise(infinity.get(edge, f"{edge + 0:.{precision}g}") for edge in edges.tolist()))
        if all(low != high for low, high in pairs):
            labels = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairs]
            if closed:
                end = 0 if right else -1
                labels[end] = f"[{labels[end][1:-1]}]"
            return labels
    return [f"Range_{number}" for number in numbered(len(edges) - 1)]


def cut(
    site: Site,
    x: Argument,
    breaks: Argument,
    labels: Argument = None,
    include_lowest: Argument = None,
    right: Argument = None,
    dig_lab: Argument = None,
    ordered_result: Argument = None,
) -> Value:
    values, given = site.numbers(x), site.numbers(breaks, "breaks")
    if len(given) == 1:
        count = site.whole(given, "the number of intervals", 2, MAX_SEQUENCE)
        edges = site.learn(lambda: _even_breaks(site, values, count))
    else:
        edges = np.sort(given[~np.isnan(given)])
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise site.error(f"the breaks must be distinct, not {listing([*map(number_label, edges.tolist())])}")
    on_right, closed = site.flag(right, "right", default=True), site.flag(include_lowest, "include.lowest")
    count = len(edges) - 1
    codes = np.searchsorted(edges, values, side="left" if on_right else "right") - 1
    codes[codes == count] = -1
    if closed:
        codes[values == edges[0 if on_right else -1]] = 0 if on_right else count - 1
    if labels is None:
        names = _interval_labels(edges, site.whole(dig_lab, "dig.lab", 1, 22, default=3), on_right, closed)
    elif (names := site.strings(labels, "labels")) == ["FALSE"]:
        return np.where(codes < 0, np.nan, codes + 1)
    if len(names) != count:
        raise site.error(f"there are {len(names)} labels for {count} intervals")
    return merged(codes, names, site.flag(ordered_result, "ordered_result"))


def interaction(
    site: Site, x: Argument, *others: Argument, drop: Argument = None, sep: Argument = None
) -> Factor:
    separator = "." if sep is None else site.string(sep, "sep")
    factors = [site.factor(value) for value in (x, *others)]
    site.common_length(*factors)
    if (combinations := math.prod(len(part.levels) for part in factors)) > _MOST_COMBINATIONS:
        raise site.error(f"there are {combinations:,} combinations; the limit is {_MOST_COMBINATIONS:,}")
    result = Factor(factors[-1].codes, factors[-1].levels)
    for part in reversed(factors[:-1]):
        known = (result.codes >= 0) & (part.codes >= 0)
        codes = np.where(known, result.codes * len(part.levels) + part.codes, -1)
        result = merged(codes, [f"{fast}{separator}{slow}" for slow in result.levels for fast in part.levels])
    return _with_fitted_levels(site, result.drop_unused() if site.flag(drop, "drop") else result)


def with_contrasts(
    site: Site, object_: Argument, contr: Argument = None, how_many: Argument = None, *, base: Argument = None
) -> Factor:
    """R's ``C``."""
    result = _with_fitted_levels(site, site.factor(object_))
    count = None if how_many is None else site.whole(how_many, "how.many", 1, len(result.levels) - 1)
    if contr is None or isinstance(contr, Factor):
        name = ("poly" if result.ordered else "treatment") if contr is None else site.string(contr, "contr")
        if not (scheme := scheme_named(name)):
            raise site.error(f"the contrasts must be a matrix or one of {listing(SCHEMES)}, not {name!r}")
        contrast = Contrast(scheme, site.whole(base, "base", 1, len(result.levels), default=1), count)
    else:
        contrast = matrix_contrast(
            site.array(contr), contr.names if isinstance(contr, Matrix) else None, count
        )
    if base is not None and contrast.scheme.lower() != "treatment":
        raise site.error("only treatment contrasts take a base")
    return replace(result, contrast=contrast)


def _contrast_matrix(scheme: str) -> Callable[..., Matrix]:
    def build(site: Site, n: Argument, base: Argument = None) -> Matrix:
        if isinstance(n, Factor) or len(site.vector(n)) > 1:
            levels = tuple(site.strings(n, "n"))
        else:
            levels = numbered(site.whole(n, "n", 2, _MOST_CONTRAST_LEVELS))
        if not 2 <= len(levels) <= _MOST_CONTRAST_LEVELS:
            raise site.error(f"there must be from 2 to {_MOST_CONTRAST_LEVELS:,} levels")
        if base is not None and scheme.lower() != "treatment":
            raise site.error("only treatment contrasts take a base")
        contrast = Contrast(scheme, site.whole(base, "base", 1, len(levels), default=1))
        coding = contrast_coding(contrast, levels, site.node.text)
        return Matrix(coding.dense(len(levels)), None if scheme in ("sum", "helmert") else coding.suffixes)

    return build


def levels_(site: Site, x: Argument) -> Factor:
    levels = site.factor(x).levels
    return Factor(np.arange(len(levels)), levels, text=True)


def nlevels(site: Site, x: Argument) -> Value:
    return np.array([len(site.factor(x).levels)])


FUNCTIONS: dict[str, Callable[..., Argument]] = {
    "factor": factor,
    "as.factor": as_factor,
    "ordered": ordered,
    "as.ordered": as_ordered,
    "droplevels": droplevels,
    "addNA": add_na,
    "relevel": relevel,
    "cut": cut,
    "interaction": interaction,
    "C": with_contrasts,
    "levels": levels_,
    "nlevels": nlevels,
    **{f"contr.{scheme}": _contrast_matrix(scheme) for scheme in SCHEMES},
}
