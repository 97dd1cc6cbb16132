"""A design as rms sees it: its labels, its coding of ordered factors, and what it penalises."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import number
from pycal.errors import DataError
from pycal.formula.design import Design, DesignSpec
from pycal.formula.parser import parse_expression
from pycal.formula.syntax import Name, names_in
from pycal.protocol.kind import Call

PENALTY_KINDS = ("simple", "nonlinear", "interaction", "nonlinear_interaction")


@dataclass(frozen=True)
class RmsTerm:
    """A term of the model. ``nonlinear`` says, for each slope, in which of the variables it is so."""

    variables: tuple[str, ...]
    slopes: np.ndarray  # positions among the slopes
    labels: tuple[str, ...]
    nonlinear: np.ndarray  # (slopes, variables)
    is_category: bool
    is_plain: bool  # whether each slope is the effect of one unit, or one level, of a column of the data

    @property
    def name(self) -> str:
        return " * ".join(self.variables)

    @property
    def is_interaction(self) -> bool:
        return len(self.variables) > 1


def build_rms_design(call: Call, formula: str, data: Any) -> tuple[Design, tuple[RmsTerm, ...]]:
    """The design and its terms. rms scores an ordered factor whose levels are numbers, and no other."""
    options = {"intercept": True, "keep_levels": True, "keep_response_levels": True, "subset_first": True}
    design = call.design(formula, data, **options)
    parts = [part for column in design.spec.columns for part in column.parts]
    contrasts = {
        part.variable: _ordered_contrasts(design.spec.levels[part.variable])
        for part in parts
        if part.kind == "factor" and part.suffix == ".L"
    }
    if contrasts:
        design = call.design(formula, data, contrasts=contrasts, **options)
    scored = {variable for variable, contrast in contrasts.items() if not isinstance(contrast, str)}
    return design, _terms(design.spec, scored)


def _ordered_contrasts(levels: tuple[str, ...]) -> pd.DataFrame | str:
    """A linear term, then indicators from the third level on."""
    scores = pd.to_numeric(list(levels), errors="coerce")
    if len(levels) < 3 or np.isnan(scores).any():
        return "treatment"
    later = np.argsort(scores)[2:]
    columns = np.column_stack([scores, np.eye(len(levels))[:, later]])
    return pd.DataFrame(columns, columns=["", *(f"={levels[position]}" for position in later)])


def _terms(spec: DesignSpec, scored: set[str]) -> tuple[RmsTerm, ...]:
    # rms names a variable after the first column that it mentions, so log(x) is "x". It stops where two
    # would share a name; here they keep their full ones.
    variables = {variable for term in spec.terms for variable in term.variables}
    short = {variable: _first_name(variable) for variable in variables}
    uses = Counter(short.values())
    names = {variable: name if uses[name] == 1 else variable for variable, name in short.items()}

    def label(part: Any) -> str:
        name = names[part.variable]
        if part.variable in scored:
            return name + part.suffix
        if part.kind in ("rcs", "pol"):
            return name + part.suffix.removeprefix(short[part.variable])
        if part.kind == "matrix":
            return f"{name}[{part.suffix}]" if part.suffix.isdecimal() else part.suffix
        return f"{name}={part.suffix}" if part.kind == "factor" or part.suffix == "FALSE" else name

    def is_nonlinear(part: Any) -> bool:
        return part.suffix != "" if part.variable in scored else part.nonlinear

    slopes_of: dict[int, list[int]] = {}
    for slope, term_number in enumerate(spec.assign[1:]):
        slopes_of.setdefault(term_number, []).append(slope)
    terms = []
    for slopes in slopes_of.values():
        columns = [spec.columns[slope + 1].parts for slope in slopes]
        first, *others = columns[0]
        terms.append(
            RmsTerm(
                variables=tuple(names[part.variable] for part in columns[0]),
                slopes=np.array(slopes),
                labels=tuple(" * ".join(map(label, parts)) for parts in columns),
                nonlinear=np.array([[is_nonlinear(part) for part in parts] for parts in columns]),
                is_category=not others and first.kind == "factor" and first.variable not in scored,
                is_plain=not others
                and first.variable not in scored
                and (first.kind == "factor" or isinstance(parse_expression(first.variable), Name)),
            )
        )
    return tuple(terms)


def _first_name(variable: str) -> str:
    return next(names_in(parse_expression(variable)), variable)


def penalty_factors(penalty: float | Mapping[str, float]) -> dict[str, float]:
    """One factor for each kind of slope. A kind that is left out takes the factor of the one before it."""
    given = penalty if isinstance(penalty, Mapping) else {"simple": penalty}
    if unknown := [kind for kind in given if kind not in PENALTY_KINDS]:
        raise DataError(f"penalty has no kind {unknown[0]!r}. The kinds are: {', '.join(PENALTY_KINDS)}.")
    factors, factor = {}, 0.0
    for kind in PENALTY_KINDS:
        factors[kind] = factor = number(given.get(kind, factor), "penalty", least=0)
    return factors


def scaled_penalty(
    x: np.ndarray, terms: tuple[RmsTerm, ...], factors: Mapping[str, float], base: Any = None
) -> np.ndarray:
    """The penalty matrix of the slopes' columns ``x``: ``base``, scaled by each slope's factor."""
    base = _default_penalty(x, terms) if base is None else _checked_penalty(base, x.shape[1])
    kinds = np.concatenate([2 * term.is_interaction + term.nonlinear.any(axis=1) for term in terms])
    roots = np.sqrt([factors[PENALTY_KINDS[kind]] for kind in kinds])
    return base * np.outer(roots, roots)


def _default_penalty(x: np.ndarray, terms: tuple[RmsTerm, ...]) -> np.ndarray:
    """Each column's variance; for a factor, the spread of its levels' effects, whichever is the reference."""
    matrix = np.diag([column.var(ddof=1) for column in x.T])
    for term in terms:
        if term.is_category:
            count = len(term.slopes)
            matrix[np.ix_(term.slopes, term.slopes)] = np.eye(count) - 1 / (count + 1)
    return matrix


def _checked_penalty(base: Any, size: int) -> np.ndarray:
    matrix = np.atleast_2d(np.asarray(base, dtype=float))
    if matrix.shape != (size, size) or not np.isfinite(matrix).all() or not np.allclose(matrix, matrix.T):
        raise DataError(
            f"penalty_matrix must be a finite, symmetric matrix with {size} rows and columns, one for each "
            f"slope; it has the shape {matrix.shape}."
        )
    return matrix
