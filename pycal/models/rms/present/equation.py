"""rms's ``Function``: a fit's linear predictor as a function of its predictors."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from pycal.checks import number, public, whole_number
from pycal.errors import DataError
from pycal.formula.data import Table
from pycal.formula.design import DesignSpec
from pycal.formula.evaluate import evaluate
from pycal.formula.labels import name_label, quoted
from pycal.formula.parser import parse_expression
from pycal.formula.syntax import Call, Chain, Unary
from pycal.formula.vectors import as_numbers
from pycal.models.rms.present.datadist import Datadist, as_label
from pycal.models.rms.present.model import RmsModel
from pycal.text import Printable, format_number

Sum = dict[str, float]
"""Expressions in R's syntax, each with its factor."""


@dataclass(frozen=True, repr=False, eq=False)
class Equation(Printable):
    """Call it with the predictors, in the model's order or by name. It prints as an R function."""

    _predictors: Datadist
    _sum: Sum  # the intercept's expression is 1

    def __call__(self, *values: Any, **named: Any) -> Any:
        known = self._predictors
        if len(values) > len(known):
            raise DataError(f"The model has {len(known)} predictors: {', '.join(known)}.")
        given = known.settings([dict(zip(known, values, strict=False))], named)
        columns = {name: known[name].read(value) for name, value in given.items()}
        if len(sizes := {len(column) for column in columns.values()} - {1}) > 1:
            raise DataError(f"The predictors have different lengths: {sorted(sizes)}.")
        count = max(sizes, default=1)
        whole = known.filled({name: np.resize(column, count) for name, column in columns.items()}, count)
        table = Table({name: known[name].as_data(column) for name, column in whole.items()})
        found = np.zeros(count)
        for text, factor in self._sum.items():
            found += factor * as_numbers(
                evaluate(parse_expression(text), table, {}), text, missing=True, infinite=True
            )
        return found if any(np.ndim(value) for value in given.values()) else float(found[0])

    def __str__(self) -> str:
        typical = {name_label(name): each.adjust_to for name, each in self._predictors.items()}
        defaults = (
            f"{name} = {quoted(value) if isinstance(value, str) else as_label(value)}"
            for name, value in typical.items()
        )
        lines = [f"{value:.15g}*{text}".removesuffix("*1") for text, value in self._sum.items()]
        return f"function({', '.join(defaults)}) {{\n  " + " +\n  ".join(lines) + "\n}"


def _expanded(model: RmsModel, digits: int) -> Sum:
    spec, slopes = model.fit.design.spec, model.fit.estimates[model.slopes]
    columns: dict[str, Sum] = {}
    total: Sum = defaultdict(float)
    for term in model.terms:
        for slope, label in zip(term.slopes, term.labels, strict=True):
            if spec.columns[slope + 1].parts[0].kind == "ia":
                factors = [columns[half] for half in label.split(" * ")]
            else:
                factors = list(_written(spec, slope + 1, digits))
                columns[label] = factors[0]
            for chosen in product(*(factor.items() for factor in factors)):
                total["*".join(text for text, _ in chosen)] += slopes[slope] * math.prod(x for _, x in chosen)
    return total


def _rounded(value: float, digits: int) -> float:
    """As R's ``format`` does it, which keeps every digit before the point."""
    return float(format_number(value, digits))


def _written(spec: DesignSpec, column: int, digits: int) -> Iterator[Sum]:
    """Each variable's share in a column. A spline's is restated in cubes beyond each knot."""
    for part, (position, j, coding) in zip(
        spec.columns[column].parts, spec.layout.recipes[column], strict=True
    ):
        node, x = spec.parsed.variables[position], part.source
        if part.kind in ("rcs", "lsp", "pol", "numeric") and isinstance(parse_expression(x), Chain | Unary):
            x = f"({x})"
        if coding:
            levels = spec.shapes[spec.parsed.used.index(position)].labels
            is_coded = isinstance(node, Call) and node.function in ("catg", "scored")
            name = node.arguments[0].text if is_coded else node.text  # type: ignore[union-attr]
            weights = zip(levels, coding.dense(len(levels))[:, j].tolist(), strict=True)
            yield {f"(({name}) == {quoted(level)})": weight for level, weight in weights if weight}
        elif part.kind not in ("rcs", "lsp", "pol", "numeric"):
            raise DataError(
                f"Function cannot write out {part.variable}. Use rcs, lsp or pol, or else predict."
            )
        elif not j:
            yield {x: 1.0}
        elif part.kind == "pol":
            yield {f"{x}^{j + 1}": 1.0}
        elif part.kind == "lsp":
            yield {f"pmax({x} - {_rounded(spec.knots[part.variable][j - 1], digits)}, 0)": 1.0}
        else:
            knots = spec.knots[part.variable]
            (own, before, last), shares = knots[[j - 1, -2, -1]], np.zeros(len(knots))
            shares[[j - 1, -2, -1]] = last - before, own - last, before - own
            cubes = (f"pmax({x} - {_rounded(knot, digits)}, 0)^3" for knot in knots)
            yield dict(zip(cubes, shares / ((last - before) * (last - knots[0]) ** 2), strict=True))


@public
def Function(fit: Any, intercept: float | None = None, digits: int = 8) -> Equation:
    """rms's ``Function``. A predictor that is left out has its typical value, and any offset is left out.

    As in R, a model with several intercepts has none unless ``intercept`` gives its value. The coefficients,
    knots and typical values are rounded to ``digits``.

    >>> import pycal
    >>> round(pycal.Function(pycal.ols("dist ~ speed", pycal.datasets.load("cars")))(speed=20), 3)
    61.069
    """
    model = RmsModel.of(fit, "Function")
    own = fit.estimates[0] if model.intercepts == 1 else 0.0
    digits = min(whole_number(digits, "digits", least=1), 15)
    whole = {"1": own if intercept is None else number(intercept, "intercept")} | _expanded(model, digits)
    typical = {name: each.adjust_to for name, each in model.datadist.items() if not each.is_discrete}
    predictors = model.datadist.adjusted({name: _rounded(value, digits) for name, value in typical.items()})
    return Equation(
        predictors,
        {text: _rounded(factor, digits) for text, factor in whole.items() if factor or text == "1"},
    )
