"""R's arithmetic, comparison and logic, with R's handling of NA."""

from collections.abc import Callable

import numpy as np

from pycal.formula.arguments import MAX_SEQUENCE, Argument, Site
from pycal.formula.collation import sort_levels
from pycal.formula.values import Factor, Matrix, Value, is_missing, logical

_ARITHMETIC: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
}


def is_categorical(value: Argument) -> bool:
    """Whether a value is text or a factor."""
    return isinstance(value, Factor) and not value.logical


def elementwise(site: Site, function: Callable[..., np.ndarray], *values: Argument) -> Value:
    """Apply a function to numbers. The result is a matrix where an operand is."""
    arrays = [site.array(value, "each operand") for value in values]
    site.common_length(*arrays)
    matrices = [value for value in values if isinstance(value, Matrix)]
    if not matrices:
        return function(*arrays)
    if len({matrix.values.shape for matrix in matrices}) > 1:
        raise site.error("the matrices differ in shape")
    columns = [array if array.ndim == 2 else array[:, None] for array in arrays]
    return Matrix(function(*columns), next((matrix.names for matrix in matrices if matrix.names), None))


def _ranks(site: Site, operator: str, left: Factor, right: Factor) -> tuple[np.ndarray, np.ndarray]:
    """Numbers that compare as the labels of two vectors do."""
    ordered = next((side for side in (left, right) if side.ordered), None)
    if ordered is not None and operator not in ("==", "!="):
        levels = list(ordered.levels)
        if unknown := {*left.used_levels(), *right.used_levels()}.difference(levels):
            raise site.error(f"{min(unknown)!r} is not a level of the ordered factor")
    else:
        levels = sort_levels(list({*left.levels, *right.levels}))
    rank = {level: position for position, level in enumerate(levels)}
    first, second = (
        side.lookup([rank.get(level) for level in side.levels], np.nan) for side in (left, right)
    )
    return first, second


def _compare(site: Site, operator: str, left: Argument, right: Argument) -> Factor:
    if is_categorical(left) or is_categorical(right):
        factors = [side for side in (left, right) if isinstance(side, Factor) and not side.logical]
        if operator not in ("==", "!=") and not all(side.ordered or side.text for side in factors):
            raise site.error(f"{operator} has no meaning for a factor that is not ordered")
        first, second = _ranks(site, operator, site.factor(left), site.factor(right))
    else:
        first, second = site.numbers(left, "each operand"), site.numbers(right, "each operand")
    site.common_length(first, second)
    return logical(_COMPARISONS[operator](first, second), np.isnan(first) | np.isnan(second))


def _connect(site: Site, operator: str, left: Argument, right: Argument) -> Factor:
    first, second = site.numbers(left, "each operand"), site.numbers(right, "each operand")
    site.common_length(first, second)
    unknown = np.isnan(first) | np.isnan(second)
    if operator == "|":
        true = (np.abs(first) > 0) | (np.abs(second) > 0)
        return logical(true, unknown & ~true)
    false = (first == 0) | (second == 0)
    return logical(~false, unknown & ~false)


def _member(site: Site, left: Argument, right: Argument) -> Factor:
    candidates = site.vector(right)
    if is_categorical(left) or is_categorical(right):
        factor, wanted = site.factor(left), set(site.factor(right).used_levels())
        return logical(
            factor.lookup([level in wanted for level in factor.levels], bool(is_missing(candidates).any()))
        )
    numbers = site.numbers(left)
    return logical(np.isin(numbers, site.numbers(right)) | (np.isnan(numbers) & is_missing(candidates).any()))


def sequence(site: Site, start: float, stop: float, step: float) -> np.ndarray:
    """R's ``seq(start, stop, by = step)``."""
    steps = 0 if start == stop else (stop - start) / step if step else -1
    if not 0 <= steps < MAX_SEQUENCE:
        raise site.error(f"a sequence must reach its end within {MAX_SEQUENCE:,} steps")
    values = start + np.arange(int(steps + 1e-10) + 1) * step
    return np.minimum(values, stop) if step > 0 else np.maximum(values, stop)


def binary(site: Site, operator: str, left: Argument, right: Argument) -> Value:
    if operator == "||":
        raise site.error("two bars mark a random effect, which needs lmer or glmer; for 'or', write one")
    if operator in _ARITHMETIC:
        return elementwise(site, _ARITHMETIC[operator], left, right)
    if operator in _COMPARISONS:
        return _compare(site, operator, left, right)
    if operator == "~":
        raise site.error("a formula cannot stand inside another")
    if operator == "%ia%":
        raise site.error("%ia% joins two variables, and no more")
    if operator == "%in%":
        return _member(site, left, right)
    if operator == ":":
        start, stop = site.number(left, "each end of a range"), site.number(right, "each end of a range")
        return sequence(site, start, stop, 1 if start <= stop else -1)
    return _connect(site, operator, left, right)


def unary(site: Site, operator: str, value: Argument) -> Argument:
    if operator == "(":
        return value
    if operator == "!":
        numbers = site.numbers(value)
        return logical(numbers == 0, np.isnan(numbers))
    return elementwise(site, np.negative if operator == "-" else np.positive, value)
