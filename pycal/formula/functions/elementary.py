"""Functions that work value by value, and those that build short vectors."""

from collections.abc import Callable
from functools import reduce

import numpy as np
import pandas as pd

from pycal.formula.arguments import MAX_SEQUENCE, Argument, Site, without_labels
from pycal.formula.operators import elementwise, sequence
from pycal.formula.syntax import Call, Name
from pycal.formula.values import Factor, Matrix, Value, is_missing, logical, text_vector


def _warn_of_new_missing(site: Site, before: Value, after: Value) -> Value:
    if lost := np.count_nonzero(is_missing(after) & ~is_missing(before)):
        site.warn(f"the result is undefined for {lost:,} of the values, which count as missing")
    return after


def _mathematical(function: Callable[[np.ndarray], np.ndarray]) -> Callable[[Site, Value], Value]:
    def apply(site: Site, x: Value) -> Value:
        return _warn_of_new_missing(site, x, elementwise(site, function, x))

    return apply


def _special(name: str) -> Callable[[np.ndarray], np.ndarray]:
    def apply(x: np.ndarray) -> np.ndarray:
        import scipy.special

        return getattr(scipy.special, name)(x)

    return apply


def log(site: Site, x: Value, base: Argument = None) -> Value:
    if base is None:
        return _mathematical(np.log)(site, x)
    radix = site.number(base, "base")
    exact = {2.0: np.log2, 10.0: np.log10}.get(radix)
    return _mathematical(exact or (lambda values: np.log(values) / np.log(radix)))(site, x)


def round_(site: Site, x: Argument, digits: Argument = None) -> Value:
    scale = 10.0 ** site.whole(digits, "digits", -15, 15, default=0)

    def nearest(values: np.ndarray) -> np.ndarray:
        # R measures the distance to both candidates, so 0.15, which lies below the midpoint, gives 0.1.
        steps = np.floor(values * scale)
        down, up = steps / scale, np.ceil(values * scale) / scale
        below, above = values - down, up - values
        return np.where((below < above) | ((below == above) & (steps % 2 == 0)), down, up)

    return elementwise(site, nearest, x)


def identity(site: Site, x: Argument) -> Argument:
    return x


def unclass(site: Site, x: Argument) -> Argument:
    return without_labels(x)


def rep(site: Site, x: Argument, times: Argument = None, *, each: Argument = None) -> Value:
    vector = site.vector(x)
    rounds, repeats = (
        site.whole(count, name, 0, MAX_SEQUENCE, default=1)
        for name, count in (("times", times), ("each", each))
    )
    if len(vector) * rounds * repeats > MAX_SEQUENCE:
        raise site.error(f"the result may have at most {MAX_SEQUENCE:,} values")
    return vector[np.tile(np.arange(len(vector)).repeat(repeats), rounds)]


def offset(site: Site, object_: Argument) -> Value:
    return object_ if isinstance(object_, Matrix) else site.numbers(object_, "an offset")


def as_numeric(site: Site, x: Argument) -> Value:
    vector = site.vector(without_labels(x))
    if not isinstance(vector, Factor) or vector.logical:
        return site.numbers(vector)
    numbers = pd.Series(vector.levels, dtype=object)
    numbers = numbers.where(pd.to_numeric(numbers, errors="coerce").notna()).astype(float)
    return _warn_of_new_missing(site, vector, vector.lookup(numbers.to_numpy(), np.nan))


def as_integer(site: Site, x: Argument) -> Value:
    return elementwise(site, np.trunc, as_numeric(site, x))


def as_logical(site: Site, x: Argument) -> Value:
    numbers = site.numbers(x)
    return logical(numbers != 0, np.isnan(numbers))


def as_character(site: Site, x: Argument) -> Factor:
    factor = site.factor(x)
    return text_vector(factor.codes, factor.levels)


def is_na(site: Site, x: Argument) -> Value:
    return logical(is_missing(site.vector(x)))


def combine(site: Site, *values: Argument) -> np.ndarray | Factor | None:
    """R's ``c``: text if any part is text, logical if all are, and otherwise numbers."""
    parts = [site.vector(value) for value in values if value is not None]
    if not parts:
        return None
    if any(isinstance(part, Factor) and part.text for part in parts):
        factors = [site.factor(part) for part in parts]
        levels = tuple(dict.fromkeys(level for factor in factors for level in factor.levels))
        code = {level: position for position, level in enumerate(levels)}
        codes = [factor.lookup([code[level] for level in factor.levels], -1) for factor in factors]
        return text_vector(np.concatenate(codes), levels)
    numbers = np.concatenate([site.numbers(as_numeric(site, part)) for part in parts])
    # A bare NA is logical in R, so it leaves the type to the other parts.
    known = [part for part in parts if len(part) > 1 or not is_missing(part).all()]
    if known and all(isinstance(part, Factor) and part.logical for part in known):
        return logical(numbers != 0, np.isnan(numbers))
    return numbers


def ifelse(site: Site, test: Argument, yes: Argument, no: Argument) -> Value:
    condition = site.numbers(test, "test")
    branches = [site.vector(yes, "yes"), site.vector(no, "no")]
    if site.common_length(condition, *branches) != len(condition):
        raise site.error("test must have a value for each row")
    first, second = (site.vector(without_labels(part)) for part in branches)
    rows = np.arange(len(condition))
    chosen = np.where(condition != 0, rows % max(len(first), 1), len(first) + rows % max(len(second), 1))
    chosen[np.isnan(condition)] = len(first) + len(second)
    return site.vector(combine(site, first, second, np.array([np.nan])))[chosen]


def _parallel(complete: np.ufunc, skipping: np.ufunc) -> Callable[..., Value]:
    def apply(site: Site, x: Argument, *others: Argument, na_rm: Argument = None) -> Value:
        function = skipping if site.flag(na_rm, "na.rm") else complete
        return elementwise(site, lambda *arrays: reduce(function, arrays), x, *others)

    return apply


def seq(site: Site, from_: Argument, to: Argument, by: Argument = None, length_out: Argument = None) -> Value:
    start, stop = site.number(from_, "from"), site.number(to, "to")
    if length_out is None:
        return sequence(
            site, start, stop, (1 if start <= stop else -1) if by is None else site.number(by, "by")
        )
    if by is not None:
        raise site.error("give by or length.out, not both")
    return np.linspace(start, stop, site.whole(length_out, "length.out", 1, MAX_SEQUENCE))


def cbind(site: Site, *values: Argument) -> Value:
    """Columns side by side, named by their keyword or, for a bare column, its name."""
    assert isinstance(site.node, Call)
    if not values:
        raise site.error("there are no columns")
    blocks = []
    names: list[str] = []
    for value, keyword, node in zip(values, site.node.keywords, site.node.arguments, strict=True):
        if isinstance(value, Matrix):
            blocks.append(value.values)
            names += value.names or [""] * value.values.shape[1]
        else:
            blocks.append(site.numbers(without_labels(value), node.text)[:, None])
            names.append(keyword or (node.name if isinstance(node, Name) else ""))
    rows = site.common_length(*blocks)
    columns = np.concatenate([np.broadcast_to(block, (rows, block.shape[1])).T for block in blocks])
    return Matrix(columns.T, tuple(names) if any(names) else None)


_MATHEMATICAL: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "expm1", "log2", "log10", "log1p", "sign")},
    **{name: getattr(np, name) for name in ("floor", "trunc", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "ceiling": np.ceil,
    "inverse": np.reciprocal,
    "qlogis": _special("logit"),
    "plogis": _special("expit"),
    "qnorm": _special("ndtri"),
    "pnorm": _special("ndtr"),
}
FUNCTIONS: dict[str, Callable[..., Argument]] = {
    **{name: _mathematical(function) for name, function in _MATHEMATICAL.items()},
    "log": log,
    "round": round_,
    "I": identity,
    "offset": offset,
    "unclass": unclass,
    "rep": rep,
    "as.numeric": as_numeric,
    "as.double": as_numeric,
    "as.integer": as_integer,
    "as.logical": as_logical,
    "as.character": as_character,
    "is.na": is_na,
    "c": combine,
    "ifelse": ifelse,
    "pmin": _parallel(np.minimum, np.fmin),
    "pmax": _parallel(np.maximum, np.fmax),
    "seq": seq,
    "cbind": cbind,
}
