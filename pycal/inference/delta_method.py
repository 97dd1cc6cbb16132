"""car's ``deltaMethod``: the standard error of any smooth function of the coefficients."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.checks import hint, number, public
from pycal.errors import DataError
from pycal.formula.parser import parse_expression
from pycal.formula.syntax import Call, Chain, Constant, Name, Node, Unary
from pycal.formula.vectors import as_numbers
from pycal.inference.hypotheses import with_vcov
from pycal.numerics.links import LINKS
from pycal.numerics.tails import critical_value, two_sided_p
from pycal.protocol.fit import Fit
from pycal.protocol.results import check_level, interval_labels, table

_INTERCEPT = re.compile(r"`\(Intercept\)`|(?<![\w.])\(Intercept\)")
# Each function with its derivative.
_FUNCTIONS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "exp": (np.exp, np.exp),
    "expm1": (np.expm1, np.exp),
    "log": (np.log, np.reciprocal),
    "log1p": (np.log1p, lambda x: 1 / (1 + x)),
    "log2": (np.log2, lambda x: 1 / (x * np.log(2))),
    "log10": (np.log10, lambda x: 1 / (x * np.log(10))),
    "sqrt": (np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "sin": (np.sin, np.cos),
    "cos": (np.cos, lambda x: -np.sin(x)),
    "tanh": (np.tanh, lambda x: np.cosh(x) ** -2),
    "atan": (np.arctan, lambda x: 1 / (1 + x * x)),
    "pnorm": (LINKS["probit"].inverse, LINKS["probit"].density),
}


class _Value(NamedTuple):
    value: Any
    gradient: np.ndarray


@public
def delta_method(
    fit: Fit | pd.Series | Mapping[str, float],
    g: str,
    vcov: Any = None,
    *,
    parameter_names: Sequence[str] | None = None,
    constants: Mapping[str, float] | None = None,
    level: float = 0.95,
    rhs: float | None = None,
) -> pd.DataFrame:
    """car's ``deltaMethod``: the R expression ``g`` of the coefficients, with its error and normal limits.

    A label that is no plain name goes in backticks, or gets another in ``parameter_names``. Named estimates
    may stand in for the fit, and then need their ``vcov``. ``rhs`` adds a test that ``g`` has that value.

    >>> import pycal
    >>> fit = pycal.lm("dist ~ speed", pycal.datasets.load("cars"))
    >>> pycal.delta_method(fit, "-(Intercept) / speed").round(3).iloc[0].tolist()
    [4.47, 1.28, 1.961, 6.98]
    """
    check_level(level)
    if not isinstance(g, str):
        raise DataError(f"g must be an R expression as text, such as 'exp(a) / b'; found {g!r}.")
    names, estimates, covariance = _estimates(fit, vcov)
    if parameter_names is not None:
        counts = {len(names), len(fit.coefficients) if isinstance(fit, Fit) else len(names)}
        if len(parameter_names) not in counts or len(set(parameter_names)) < len(parameter_names):
            raise DataError(f"parameter_names needs a distinct name for each of: {', '.join(names)}.")
        names = [*parameter_names, *names[len(parameter_names) :]]
    fixed = {"pi": np.pi} | {name: number(value, name) for name, value in (constants or {}).items()}
    known = {name: _Value(np.float64(value), np.zeros(len(names))) for name, value in fixed.items()}
    for name, estimate, unit in zip(names, estimates, np.eye(len(names)), strict=True):
        known["Intercept" if name == "(Intercept)" else name] = _Value(estimate, unit)
    with np.errstate(all="ignore"):
        tree = parse_expression(_INTERCEPT.sub("Intercept", g))
        estimate, gradient = _evaluate(tree, known, len(names))
        used = np.flatnonzero(gradient)
        error = np.sqrt(gradient[used] @ covariance[np.ix_(used, used)] @ gradient[used])
        reach = critical_value(level) * error
        values = [estimate, error, estimate - reach, estimate + reach]
        columns = ["Estimate", "SE", *interval_labels(level)]
        if rhs is not None:
            statistic = (estimate - number(rhs, "rhs")) / error
            values += [rhs, statistic, two_sided_p(np.array([statistic]))[0]]
            columns += ["Hypothesis", "z value", "Pr(>|z|)"]
    return table(np.array([values], dtype=float), [tree.text], columns)


def _estimates(fit: Any, vcov: Any) -> tuple[list[str], np.ndarray, np.ndarray]:
    if isinstance(fit, Fit):
        return list(fit.parameter_names), fit.estimates, with_vcov(fit, vcov).covariance
    if not isinstance(fit, pd.Series | Mapping) or vcov is None:
        raise DataError("delta_method takes a fit by pycal, or named estimates together with their vcov.")
    given = pd.Series(fit)
    if isinstance(vcov, pd.DataFrame) and set(vcov.index) == set(vcov.columns) >= set(given.index):
        vcov = vcov.loc[given.index, given.index]
    if np.shape(vcov) != (len(given), len(given)):
        raise DataError(f"vcov needs {len(given)} rows and columns, one for each estimate.")
    return list(map(str, given.index)), as_numbers(given, "the estimates"), np.asarray(vcov, dtype=float)


def _evaluate(node: Node, known: Mapping[str, _Value], size: int) -> _Value:
    """An expression's value and exact gradient."""
    match node:
        case Name(name=name):
            if name not in known:
                raise DataError(f"g names {name!r}, which is no coefficient. {hint(name, known)}")
            if np.isnan(known[name].value):
                raise DataError(f"g names {name!r}, which is aliased and has no estimate.")
            return known[name]
        case Constant(value=float(value)):
            return _Value(np.float64(value), np.zeros(size))
        case Unary(operator="(" | "+" | "-" as operator, operand=operand):
            inner = _evaluate(operand, known, size)
            return _Value(-inner.value, -inner.gradient) if operator == "-" else inner
        case Call(function=function, arguments=(argument,)) if function in _FUNCTIONS:
            (apply, slope), inner = _FUNCTIONS[function], _evaluate(argument, known, size)
            return _Value(apply(inner.value), slope(inner.value) * inner.gradient)
        case Chain(operators=operators, operands=operands) if set(operators) <= set("+-*/^"):
            first, *rest = (_evaluate(operand, known, size) for operand in operands)
            return reduce(lambda left, step: _combine(left, *step), zip(operators, rest, strict=True), first)
    raise DataError(
        f"delta_method cannot differentiate {node.text}. It knows + - * / ^ and {', '.join(_FUNCTIONS)}. "
        "Put a label such as `a:b` in backticks."
    )


def _combine(left: _Value, operator: str, right: _Value) -> _Value:
    (a, da), (b, db) = left, right
    if operator == "^":
        # A negative base has a power, but no logarithm.
        return _Value(a**b, b * a ** (b - 1) * da + (a**b * np.log(a) * db if db.any() else 0))
    if operator == "/":
        return _Value(a / b, (da - a / b * db) / b)
    if operator == "*":
        return _Value(a * b, b * da + a * db)
    return _Value(a + b, da + db) if operator == "+" else _Value(a - b, da - db)
