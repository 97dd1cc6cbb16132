"""A design as rms sees it: its labels, its coding of ordered factors, and what it penalises."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import number
from pycal.errors import DataError
from pycal.formula.design import Design, DesignSpec, Part
from pycal.formula.functions.restricted import scored_coding
from pycal.formula.parser import parse_expression
from pycal.formula.syntax import Chain, Name, names_in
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
    if len(design.column_names) == 1:
        raise DataError(
            f"{call.function.__name__} needs at least one predictor. Use lm, glm or polr for a model "
            "without any."
        )
    scored = [variable for variable, contrast in contrasts.items() if not isinstance(contrast, str)]
    return design, rms_terms(design.spec, scored)


def _ordered_contrasts(levels: tuple[str, ...]) -> pd.DataFrame | str:
    coding = scored_coding(levels)
    return "treatment" if coding is None else pd.DataFrame(coding[0], columns=coding[1])


def rms_terms(spec: DesignSpec, ordered: Iterable[str] = ()) -> tuple[RmsTerm, ...]:
    """The terms of a design with an intercept. The ``ordered`` factors are coded as by ``scored``."""
    # rms names a variable after the first column that it mentions, so log(x) is "x". It stops where two
    # would share a name; here they keep their full ones.
    parts = [part for column in spec.columns for part in column.parts if part.kind != "ia"]
    short = {variable: _first_name(variable) for variable in {part.variable for part in parts}}
    uses = Counter(short.values())
    names = {variable: name if uses[name] == 1 else variable for variable, name in short.items()}
    scored = {*ordered, *(each for each in short if each.removeprefix("rms::").startswith("scored("))}

    def label(part: Part) -> str:
        name = names[part.variable]
        if part.variable in scored or part.kind in ("rcs", "pol", "lsp"):
            return name + part.suffix.removeprefix(short[part.variable])
        if part.kind == "matrix":
            return f"{name}[{part.suffix}]" if part.suffix.isdecimal() else part.suffix
        return f"{name}={part.suffix}" if part.kind == "factor" or part.suffix == "FALSE" else name

    def is_nonlinear(part: Part) -> bool:
        return label(part) != names[part.variable] if part.variable in scored else part.nonlinear

    slopes_of: dict[int, list[int]] = {}
    for slope, term_number in enumerate(spec.assign[1:]):
        slopes_of.setdefault(term_number, []).append(slope)
    terms: list[RmsTerm] = []
    for slopes in slopes_of.values():
        columns = [spec.columns[slope + 1].parts for slope in slopes]
        first, *others = columns[0]
        if any(part.kind == "ia" for part in columns[0]):
            terms.append(_restricted(columns, slopes, terms))
            continue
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


def _restricted(columns: list[tuple[Part, ...]], slopes: list[int], earlier: list[RmsTerm]) -> RmsTerm:
    """A term written with ``%ia%``. Its columns are labelled like those of the two main effects."""
    written = columns[0][0].variable
    node = parse_expression(written)
    if len(columns[0]) > 1 or not isinstance(node, Chain):
        raise DataError("A term with %ia% cannot be part of another interaction.")
    left, right = names = tuple(next(names_in(side), "") for side in node.operands)
    mains = {term.name: term for term in earlier}
    if absent := [name for name in names if name not in mains]:
        raise DataError(f"{written} needs the main effect of {absent[0]!r} earlier in the formula.")
    alone = " * ".join(mains[name].labels[0] if mains[name].is_category else name for name in names)
    labels = tuple(part.suffix or alone for (part,) in columns)
    halves = [(first, right + rest) for first, _, rest in (each.partition(f" * {right}") for each in labels)]
    curved = [
        [half != name and not mains[name].is_category for half, name in zip(pair, names, strict=True)]
        for pair in halves
    ]
    return RmsTerm((left, right), np.array(slopes), labels, np.array(curved), False, False)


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


def read_penalty(
    design: Design, terms: tuple[RmsTerm, ...], penalty: float | Mapping[str, float], base: Any
) -> tuple[dict[str, float] | None, np.ndarray | None]:
    """The factors and the matrix for ``penalty`` and ``penalty_matrix``; None for no penalty."""
    if any((factors := penalty_factors(penalty)).values()):
        return factors, scaled_penalty(design.matrix[:, 1:], terms, factors, base)
    if base is not None:
        raise DataError(
            "penalty_matrix is multiplied by penalty, which is 0. Set penalty=1 to use it as it is."
        )
    return None, None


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
