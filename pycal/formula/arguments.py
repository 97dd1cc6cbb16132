"""What a formula function is told about its call, and checks on its arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from pycal.checks import warn
from pycal.errors import FormulaError
from pycal.formula.syntax import Node, names_in
from pycal.formula.values import Factor, Matrix, Value, to_factor

MAX_SEQUENCE = 10_000
# Where a fit's memory holds the constants that its formula names. No expression is written so.
CONSTANTS = "<constants>"

Learned = TypeVar("Learned")
Argument = Value | None


def without_labels(value: Argument) -> Argument:
    """A factor as its level numbers, which is what many R functions see. Other values pass through."""
    if isinstance(value, Factor) and not (value.text or value.logical):
        return value.lookup(np.arange(len(value.levels)) + 1, np.nan)
    return value


@dataclass(slots=True)
class Site:
    """One place in a formula. ``memory`` holds what the fit learned from its data, such as knots."""

    node: Node
    memory: dict[str, Any]

    def learn(self, compute: Callable[[], Learned]) -> Learned:
        """Compute something from the fit's data, or recall it when building columns for new data."""
        if self.node.text not in self.memory:
            self.memory[self.node.text] = compute()
        return self.memory[self.node.text]

    def is_constant(self, node: Node) -> bool:
        """Whether an expression names no column."""
        return all(name in self.memory.get(CONSTANTS, ()) for name in names_in(node))

    def error(self, problem: str) -> FormulaError:
        return FormulaError(f"In {self.node.text[:200]}: {problem}.")

    def warn(self, problem: str) -> None:
        warn(f"In {self.node.text[:200]}: {problem}.")

    def array(self, value: Argument, name: str = "the argument") -> np.ndarray:
        """The doubles of a vector or matrix; logicals count as 0 and 1."""
        if isinstance(value, Matrix):
            return value.values
        if isinstance(value, np.ndarray):
            return value.astype(float, copy=False)
        if value is None or not value.logical:
            found = "NULL" if value is None else "text" if value.text else "a factor"
            raise self.error(f"{name} must be numeric, not {found}")
        return value.lookup((0, 1), np.nan)

    def vector(self, value: Argument, name: str = "the argument") -> np.ndarray | Factor:
        if value is None or (isinstance(value, Matrix) and value.values.shape[1] > 1):
            raise self.error(f"{name} must be a vector, not {'NULL' if value is None else 'a matrix'}")
        return value.values[:, 0] if isinstance(value, Matrix) else value

    def numbers(self, value: Argument, name: str = "the argument") -> np.ndarray:
        return self.array(self.vector(value, name), name)

    def finite(self, value: Argument, name: str) -> np.ndarray:
        numbers = self.numbers(value, name)
        if np.count_nonzero(np.isfinite(numbers)) < len(numbers):
            raise self.error(f"{name} must not hold missing or infinite values")
        return numbers

    def number(self, value: Argument, name: str) -> float:
        numbers = self.finite(value, name)
        if len(numbers) != 1:
            raise self.error(f"{name} must be one number")
        return float(numbers[0])

    def whole(self, value: Argument, name: str, least: int, most: int, default: int | None = None) -> int:
        if value is None and default is not None:
            return default
        number = self.number(value, name)
        if not (least <= number <= most and number.is_integer()):
            raise self.error(f"{name} must be a whole number from {least:,} to {most:,}, not {number:g}")
        return int(number)

    def flag(self, value: Argument, name: str, default: bool = False) -> bool:
        return default if value is None else bool(self.number(value, name))

    def factor(self, value: Argument, name: str = "the argument") -> Factor:
        return to_factor(self.vector(value, name))

    def strings(self, value: Argument, name: str) -> list[str]:
        """The labels of a vector's values, leaving out NA."""
        factor = self.factor(value, name)
        return [factor.levels[code] for code in factor.codes.tolist() if code >= 0]

    def string(self, value: Argument, name: str) -> str:
        strings = self.strings(value, name)
        if len(strings) != 1:
            raise self.error(f"{name} must be one value")
        return strings[0]

    def common_length(self, *values: Value) -> int:
        """The length shared by vectors, to which single values stretch."""
        lengths = {len(value) for value in values} - {1}
        if len(lengths) > 1:
            raise self.error(f"the lengths {' and '.join(map(str, sorted(lengths)))} do not match")
        return lengths.pop() if lengths else 1
