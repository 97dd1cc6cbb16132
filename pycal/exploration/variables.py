"""The variables that one side of a formula lists, each with its missing values."""

import numpy as np

from pycal.errors import DataError
from pycal.formula.data import Table
from pycal.formula.evaluate import evaluate
from pycal.formula.frame import check_rows
from pycal.formula.parser import parse_formula
from pycal.formula.syntax import names_in
from pycal.formula.terms import formula_terms
from pycal.formula.values import Factor
from pycal.numerics.ranks import mid_ranks

Variable = np.ndarray | Factor
Variables = dict[str, Variable]


def sides_of(formula: str, data: object, caller: str) -> tuple[Variables, Variables]:
    """Those before the ~ and those after it. A dot stands for the columns that the other side leaves."""
    if not isinstance(formula, str):
        raise DataError(f"{caller} takes a formula as text, not {type(formula).__name__}.")
    table, (left, right) = Table(data), parse_formula(formula)
    found: tuple[Variables, Variables] = {}, {}
    for own, side, other in zip(found, (left, right), (right, left), strict=True):
        if side is None:
            continue
        taken = set(names_in(other)) if other else set()
        terms = formula_terms(f"~ {side.text}", tuple(name for name in table.positions if name not in taken))
        for term in terms.terms:
            node = terms.variables[term.positions[0]]
            value = evaluate(node, table, {})
            if len(term.positions) > 1 or not isinstance(value, Factor | np.ndarray):
                raise DataError(f"{caller} takes a sum of single columns, and {term.label} is not one.")
            check_rows({term.label: value}, len(table.index()))
            own[term.label] = value if isinstance(value, Factor) else finite(value, term.label)
    return found


def predictors_of(formula: str, data: object, caller: str) -> Variables:
    """Two or more, from a formula without a response."""
    left, right = sides_of(formula, data, caller)
    if left or len(right) < 2:
        raise DataError(f"{caller} needs two or more variables and no response, as in '~ a + b + c'.")
    return right


def finite(values: np.ndarray, name: str) -> np.ndarray:
    """As doubles."""
    if np.isinf(values).any():
        raise DataError(f"{name} has an infinite value. Remove it, or make it missing.")
    return values.astype(float, copy=False)


def codes_of(column: Variable) -> np.ndarray:
    """Numbers as they are, and a factor's levels as 0, 1, ..., with NaN where missing."""
    if isinstance(column, Factor):
        return column.lookup(list(range(len(column.levels))), np.nan).astype(float)
    return np.asarray(column, dtype=float)


def centred_ranks(values: np.ndarray) -> np.ndarray:
    """R's ``rank``, less its mean."""
    order, ranks = np.argsort(values), np.empty(len(values))
    ranks[order] = mid_ranks(values[order])
    return ranks - (len(values) + 1) / 2
