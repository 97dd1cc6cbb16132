"""The scale on which a model's means lie, and the way back from it to the response."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pycal.formula.syntax import Call, Chain, Constant, Name, Node
from pycal.numerics.links import LINKS, Link
from pycal.protocol.fit import Fit

_LOG_BASES = {"log": 1.0, "log2": math.log(2), "log10": math.log(10)}


class Scale(NamedTuple):
    """``column`` names a mean on the response's scale. A difference on a log scale becomes a ``ratio``."""

    name: str
    link: Link | None  # None where pycal knows no way back
    column: str = "response"
    ratio: "Scale | None" = None


def _exponential(rate: float, shift: float, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    power = np.exp(rate * eta)
    return power - shift, rate * power


def _logarithm(name: str, rate: float = 1.0, shift: float = 0.0) -> Link:
    forward: Callable = np.log  # Only the way back is taken.
    return Link(name, forward, partial(_exponential, rate, shift))


def scale_of(fit: Fit) -> Scale | None:
    """From the link, or else from a transformation of the response in the formula. None without either."""
    family, left = fit.solution.problem.family, fit.design.spec.parsed.variables[0]
    plain = isinstance(left, Name) or bool(fit.levels) or fit.design.response is None
    if family is None:
        return None
    if family.link.name == "identity":
        return None if plain else _transformation(left)
    name = family.link.name
    if not plain:
        return Scale(f"{name} of {left.text}", None)
    column = "prob" if family.is_binomial else "rate" if "poisson" in family.name else "response"
    ratios = {
        "log": Scale("log", _logarithm("log"), "ratio"),
        "logit": Scale("log odds ratio", _logarithm("log"), "odds.ratio"),
    }
    return Scale(name, family.link, column, ratios.get(name))


def _transformation(left: Node) -> Scale | None:
    match left:
        case Call(function="log" | "log2" | "log10" as name, arguments=(Name(),)):
            link = _logarithm(name, _LOG_BASES[name])
            return Scale(name, link, ratio=Scale(name, link, "ratio"))
        case Call(function="log1p", arguments=(Name(),)):
            return Scale("log1p", _logarithm("log1p", shift=1.0))
        case Call(
            function="log",
            arguments=(Chain(operators=("+",), operands=(Name(), Constant(value=float(shift)))),),
        ):
            return Scale(f"log(mu + {shift:g})", _logarithm("log", shift=shift))
        case Call(function="sqrt", arguments=(Name(),)):
            return Scale("sqrt", LINKS["sqrt"])
    return Scale(left.text, None)
