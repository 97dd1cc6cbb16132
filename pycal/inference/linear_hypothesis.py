"""car's ``linearHypothesis``: a Wald test of linear equations among the coefficients."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pycal.checks import choice, hint, public
from pycal.errors import DataError
from pycal.formula.vectors import as_numbers
from pycal.inference.delta import covariance_of
from pycal.inference.hypotheses import quadratic_form, require_full_rank, wald_test, with_vcov
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.results import AnovaTable, anova_table
from pycal.text import format_number

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


@public
def linear_hypothesis(
    fit: Fit,
    hypothesis: Any,
    rhs: Any = None,
    *,
    test: str | None = None,
    vcov: Any = None,
    singular_ok: bool = False,
) -> AnovaTable:
    """car's ``linearHypothesis``: test that some linear equations among the coefficients all hold.

    ``hypothesis`` is an equation such as ``"a = b"`` or ``"2*a + b = 1"``, a list of them, or a matrix with a
    column for each coefficient, whose right sides are ``rhs``. ``test`` is "F", the default for ``lm``, or
    "Chisq". ``vcov`` is a covariance, or a function of the fit.

    >>> import pycal
    >>> fit = pycal.lm("dist ~ speed", pycal.datasets.load("cars"))
    >>> round(float(pycal.linear_hypothesis(fit, "speed = 3")["F"].iloc[1]), 4)
    5.0355
    """
    require_fit(fit, "linear_hypothesis")
    squares, df, kept = "RSS" in fit.kind.columns, fit.df_residual, np.flatnonzero(np.isfinite(fit.estimates))
    test = choice(test or ("F" if squares else "Chisq"), "test", ("F", "Chisq"))
    if np.isnan(fit.estimates).any() and not singular_ok:
        raise DataError("The model has aliased coefficients. singular_ok=True tests among the others.")
    if not df:
        raise DataError("The model has no residual degrees of freedom, so nothing can be tested.")
    names = [fit.parameter_names[position] for position in kept.tolist()]
    matrix, sides = _equations(hypothesis, rhs, names, len(fit.coefficients))
    solution, count = with_vcov(fit, vcov), len(matrix)
    covariance = covariance_of(solution, (kept, matrix.T))
    require_full_rank(solution, covariance)
    statistic = quadratic_form(matrix @ fit.estimates[kept] - sides, covariance)
    columns: dict[str, Any] = {"Res.Df": [df + count, df], "Df": [np.nan, count]}
    if squares and vcov is None:
        loss = statistic * solution.dispersion
        columns = (
            {"Res.Df": [], "RSS": [fit.deviance + loss, fit.deviance]}
            | columns
            | {"Sum of Sq": [np.nan, loss]}
        )
    for name, value in zip((test, f"Pr(>{test})"), wald_test(statistic, count, test, df), strict=True):
        columns[name] = [np.nan, value]
    equations = [_written(row, side, names) for row, side in zip(matrix, sides, strict=True)]
    note = "" if vcov is None else "\nNote: Coefficient covariance matrix supplied.\n"
    models = f"Model 1: restricted model\nModel 2: {fit.formula}"
    return anova_table(columns, ("1", "2"), ["\nLinear hypothesis test:", *equations, "", models, note])


def _equations(
    hypothesis: Any, rhs: Any, names: list[str], n_coefficients: int
) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and the right sides."""
    given = np.asarray(hypothesis)
    if given.size and all(isinstance(each, str) for each in given.flat):
        rows = np.array([_read(str(text), names) for text in given.flat])
        if rhs is not None and any("=" in _masked(str(text), names) for text in given.flat):
            raise DataError("Give the right sides either in the equations or as rhs, not both.")
        matrix, sides = rows[:, :-1], -rows[:, -1]
    else:
        if not given.size or given.ndim not in (1, 2) or given.shape[-1] not in (len(names), n_coefficients):
            raise DataError(f"hypothesis must be text, or have a column for each of: {', '.join(names)}.")
        matrix = as_numbers(given.ravel(), "hypothesis").reshape(-1, given.shape[-1])
        if matrix[:, len(names) :].size:
            raise DataError("hypothesis must have no column for an aliased coefficient.")
        matrix = np.pad(matrix, ((0, 0), (0, len(names) - matrix.shape[1])))
        sides = np.zeros(len(matrix))
    if rhs is not None:
        if len(values := as_numbers(rhs, "rhs")) not in (1, len(matrix)):
            raise DataError(f"rhs has {len(values)} values for {len(matrix)} equations.")
        sides = sides + values
    sizes = np.abs(matrix).max(axis=0)
    if np.linalg.matrix_rank(matrix / np.where(sizes > 0, sizes, 1)) < len(matrix):
        raise DataError("An equation has no coefficient, or follows from the others. Leave it out.")
    return matrix, sides


def _masked(text: str, names: Sequence[str]) -> str:
    """Without spaces, and with each coefficient as its position in braces. A name may hold any operator."""
    bare = ["".join(name.split()) for name in names]

    def position(found: re.Match) -> str:
        if bare.count(found[2]) > 1:
            raise DataError(f"Several coefficients are called {found[2]!r}. Give the hypothesis as a matrix.")
        return f"{found[1]}{{{bare.index(found[2])}}}"

    anyone = "|".join(map(re.escape, sorted(bare, key=len, reverse=True)))
    return re.sub(rf"((?:^|[-+=])(?:{_NUMBER}\*?)??)({anyone})(?=$|[-+=])", position, "".join(text.split()))


def _read(text: str, names: Sequence[str]) -> np.ndarray:
    """The factor of each coefficient and then the constant, with everything moved to the left."""
    row, sides = np.zeros(len(names) + 1), _masked(text, names).split("=")
    for sign, side in zip((1, -1), sides, strict=False):
        for piece in re.split(r"(?<=.)(?<![\d.][eE])(?=[-+])", side):
            found = re.fullmatch(rf"([-+]?)(?:({_NUMBER})|(?:({_NUMBER})\*?)?\{{(\d+)\}})", piece)
            if not found or len(sides) > 2:
                advice = hint(piece.lstrip("+-*.0123456789"), names, "The coefficients are")
                raise DataError(f"Cannot read {text!r} as a linear equation among the coefficients. {advice}")
            row[int(found[4] or -1)] += sign * float(found[1] + (found[2] or found[3] or "1"))
    return row


def _written(row: np.ndarray, side: float, names: Sequence[str]) -> str:
    pieces = []
    for factor, name in zip(row, names, strict=True):
        size = "" if abs(factor) == 1 else f"{format_number(abs(factor), 15)} "
        pieces += [f"{'-' if factor < 0 else '+'} {size}{name}"] * bool(factor)
    return f"{' '.join(pieces).removeprefix('+ ')} = {format_number(side, 15)}"
