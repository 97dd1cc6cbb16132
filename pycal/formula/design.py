"""The design of a model: its numeric columns, response, weights and offset, on the rows that it keeps."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pycal.checks import listing, warn
from pycal.errors import DataError, FormulaError, PycalError
from pycal.formula.contrasts import SCHEMES, matrix_contrast, scheme_named
from pycal.formula.data import Table, snapshot
from pycal.formula.evaluate import evaluate
from pycal.formula.frame import (
    KeptRows,
    numeric_argument,
    row_argument,
    row_label,
    select_rows,
    subset_rows,
    total_offset,
)
from pycal.formula.layout import Column, Layout, Part, fill, lay_out, shape_of
from pycal.formula.parser import parse_expression, parse_formula
from pycal.formula.spec import Design, DesignSpec, Response
from pycal.formula.syntax import Chain, Name, Node
from pycal.formula.terms import Term, Terms, formula_terms, has_dot, names_written
from pycal.formula.values import Contrast, Factor, Matrix, Value, is_missing, kind_of, logical

__all__ = ["Column", "Design", "DesignSpec", "Part", "Response", "Term", "build_design", "response_of"]


def _terms(formula: str, table: Table) -> Terms:
    if not isinstance(formula, str):
        raise FormulaError(f"The formula must be text such as 'y ~ x', not {type(formula).__name__}.")
    table.find_constants(names_written(formula))
    table.read_at_once(table.positions if has_dot(formula) else names_written(formula))
    columns = (
        tuple(name for name in table.positions if name not in table.constants) if has_dot(formula) else ()
    )
    return formula_terms(formula, columns)


def _refuse_random_effect(node: Node, table: Table) -> None:
    """As a term, a bar means "or" only between logicals."""
    if isinstance(node, Chain) and not {"|", "||"}.isdisjoint(node.operators):
        with suppress(PycalError):
            if all(kind_of(evaluate(side, table, {})) == "logical" for side in node.operands):
                return
        raise FormulaError(
            f"({node.text[:60]}) is a random effect, which only a mixed model has: use lmer or glmer. "
            f"For a logical 'or', write I({node.text[:60]})."
        )


def _variables(terms: Terms, table: Table, memory: dict[str, Any], with_response: bool) -> dict[str, Value]:
    """Each variable by label. One that was subtracted gives no column, but its gaps drop rows, as in R."""
    needed = {*terms.used, *terms.offsets}
    values: dict[str, Value] = {}
    for position, node in enumerate(terms.variables):
        if position in needed:
            _refuse_random_effect(node, table)
            values[node.text] = evaluate(node, table, memory)
        elif position == 0 and terms.has_response:
            if with_response:
                values[node.text] = evaluate(node, table, {})
        else:
            missing = (
                table.missing(node.name) if isinstance(node, Name) else is_missing(evaluate(node, table, {}))
            )
            values[node.text] = logical(missing, missing)
    return values


def _add_arguments(
    values: dict[str, Value], table: Table, memory: dict[str, Any], **given: Any
) -> dict[str, str]:
    """Put the arguments that have a value per row beside the variables, and give the label of each."""
    labels = {}
    for name, source in given.items():
        if source is not None:
            label = source if isinstance(source, str) else name
            labels[name] = f"{label} ({name})" if label in values else label
            values[labels[name]] = row_argument(source, name, table, memory if name == "offset" else {})
    return labels


def _chosen_contrast(given: Any, label: str, table: Table) -> Contrast:
    if isinstance(given, str):
        if scheme := scheme_named(given):
            return Contrast(scheme)
        if not given.startswith("contr.") or "(" not in given:
            raise DataError(
                f"The contrasts of {label!r} must be a matrix or one of {listing(SCHEMES)}, not {given!r}."
            )
        given = evaluate(parse_expression(given), table, {})
    elif isinstance(given, pd.DataFrame):
        given = Matrix(given.to_numpy(), tuple(map(str, given.columns)))
    matrix, names = (given.values, given.names) if isinstance(given, Matrix) else (np.asarray(given), None)
    if matrix.ndim not in (1, 2) or matrix.dtype.kind not in "fiub" or not matrix.size:
        raise DataError(f"The contrasts of {label!r} must be a name or a matrix of numbers.")
    return matrix_contrast(matrix.astype(float), names, matrix.shape[1] if matrix.ndim == 2 else None)


def _apply_contrasts(contrasts: Any, terms: Terms, predictors: dict[int, Value], table: Table) -> None:
    if not isinstance(contrasts, Mapping):
        raise DataError("contrasts must map factors to their contrasts, as in {'group': 'contr.sum'}.")
    factors = {}
    for position, value in predictors.items():
        if isinstance(value, Factor):
            node = terms.variables[position]
            factors[node.name if isinstance(node, Name) else node.text] = position, value
    for label, given in contrasts.items():
        if label not in factors:
            raise DataError(
                f"contrasts names {label!r}, which is not a factor in the formula "
                f"(its factors: {listing(list(factors)) or 'none'})."
            )
        position, factor = factors[label]
        predictors[position] = replace(factor, contrast=_chosen_contrast(given, label, table))


def _kept_factor(factor: Factor, label: str, rows: np.ndarray | None, keep_levels: bool) -> Factor:
    kept = factor if rows is None else factor[rows]
    if factor.logical or (keep_levels and not factor.text):
        return kept
    kept = kept.drop_unused()
    if factor.contrast and not kept.contrast:
        warn(f"{label} has unused levels, so its contrasts were replaced by the default ones.")
    return kept


def _predictors(
    terms: Terms, values: dict[str, Value], rows: np.ndarray | None, keep_levels: bool
) -> dict[int, Value]:
    if terms.repeats_response:
        warn("The response is also on the right side, where it was dropped.")
    predictors = {}
    for position in terms.used:
        label = terms.variables[position].text
        value = values[label]
        if isinstance(value, Factor):
            value = _kept_factor(value, label, rows, keep_levels)
            if len(value.levels) < 2:
                raise DataError(
                    f"The factor {label!r} has only one level, {value.levels[0]!r}, in the rows used; "
                    "it needs 2 or more. Remove it from the formula."
                )
        predictors[position] = value
    return predictors


def _own_numbers(numbers: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    """A copy, so that later changes to the data leave the fit alone."""
    return numbers.astype(float) if rows is None else numbers[rows].astype(float, copy=False)


def _response(value: Value, label: str, rows: np.ndarray | None, keep_levels: bool) -> Response:
    if isinstance(value, Factor):
        factor = _kept_factor(value, label, rows, keep_levels)
        codes = factor.codes.astype(float if factor.logical else np.intp)
        return Response(label, kind_of(factor), codes, factor.levels, factor.ordered, value.text)
    if isinstance(value, Matrix):
        width = value.values.shape[1]
        if width > 1:
            return Response(label, "matrix", _own_numbers(value.values, rows), value.names or ("",) * width)
        value = value.values[:, 0]
    return Response(label, "numeric", _own_numbers(value, rows))


def _weights(weights: np.ndarray, label: str, kept: KeptRows) -> np.ndarray:
    if weights.min() < 0:
        raise DataError(
            f"{label!r} has a negative weight in row {row_label(kept.labels, weights < 0)}. "
            "Weights must be 0 or more."
        )
    return weights


def _missing_counts(terms: Terms, labels: dict[str, str], gaps: dict[str, int]) -> dict[str, int]:
    named = {node.text: node.text for node in terms.variables}
    named |= {f"({name})": label for name, label in labels.items() if name != "subset"}
    return {name: gaps.get(label, 0) for name, label in named.items()}


def _check_products(layout: Layout, matrix: np.ndarray, index: pd.Index) -> None:
    for number, recipe in enumerate(layout.recipes):
        if len(recipe) > 1 and np.count_nonzero(finite := np.isfinite(matrix[:, number])) < len(index):
            raise DataError(
                f"The product {layout.names[number]!r} is infinite in row {row_label(index, ~finite)}. "
                "Rescale its columns."
            )


def _inputs(terms: Terms, table: Table, rows: np.ndarray | None) -> dict[str, Value | int]:
    """The data's own columns on the right side, each as its term's number if the matrix holds it."""
    inputs: dict[str, Value | int] = {}
    for name, term in terms.sources:
        value = table.column(name) if name in table.read else None
        if isinstance(value, np.ndarray):
            inputs[name] = term or _own_numbers(value, rows)
        elif isinstance(value, Factor):
            inputs[name] = value if rows is None else value[rows]
    return inputs


def build_design(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    subset_first: bool = False,
    na_action: str = "omit",
    contrasts: Mapping[str, Any] | None = None,
    response: Literal["required", "optional", "ignored"] = "required",
    keep_response_levels: bool = False,
    keep_levels: bool = False,
    intercept: bool | None = None,
    extras: Mapping[str, Any] | None = None,
    wide: bool = False,
) -> Design:
    """R's ``model.frame`` and ``model.matrix`` in one step.

    Variables are computed on all rows, and then rows are dropped, so knots and centres see every row;
    with ``subset_first``, as in rms, they see only the subset. Unused levels go unless kept. ``intercept``
    overrides the formula's choice. ``extras`` are further numbers per row, such as start values.
    With ``wide``, they and the offset may have several columns.
    """
    table = Table(snapshot(data))
    terms = _terms(formula, table)
    if response == "required" and not terms.has_response:
        raise FormulaError(f"The formula {terms.formula!r} has no response. Write one before the ~.")
    outcome = terms.variables[0].text if terms.has_response and response != "ignored" else None
    if subset_first and subset is not None:
        table.rows, subset = subset_rows(subset, table), None
    memory: dict[str, Any] = {}
    values = _variables(terms, table, memory, outcome is not None)
    labels = _add_arguments(
        values, table, memory, subset=subset, offset=offset, weights=weights, **extras or {}
    )
    kept = select_rows(values, None if subset is None else values[labels["subset"]], table.index(), na_action)
    rows = kept.rows

    predictors = _predictors(terms, values, rows, keep_levels)
    if contrasts is not None:
        _apply_contrasts(contrasts, terms, predictors, table)
    shapes = tuple(map(shape_of, predictors.values()))
    layout = lay_out(terms, shapes, terms.has_intercept if intercept is None else intercept, len(kept.labels))
    matrix = fill(layout, predictors, len(kept.labels), rows)
    _check_products(layout, matrix, kept.labels)

    def numbers(label: str, wide: bool = wide) -> np.ndarray:
        return _own_numbers(numeric_argument(values[label], label, wide), rows)

    offsets = [numbers(terms.variables[position].text) for position in terms.offsets]
    offsets += [] if offset is None else [numbers(labels["offset"])]
    offset_column = offset if isinstance(offset, str) else None
    return Design(
        spec=DesignSpec(
            terms, shapes, layout, memory, offset_column, offset is not None and not offset_column, wide
        ),
        matrix=matrix,
        index=kept.labels,
        offset=total_offset(offsets),
        response=_response(values[outcome], outcome, rows, keep_response_levels) if outcome else None,
        weights=None
        if weights is None
        else _weights(numbers(labels["weights"], False), labels["weights"], kept),
        extras={name: numbers(labels[name]) for name in extras or () if name in labels},
        rows=rows if table.rows is None else table.rows if rows is None else table.rows[rows],
        n_dropped=kept.n_dropped,
        missing=_missing_counts(terms, labels, kept.gaps) if kept.gaps else {},
        padding=kept.padding,
        inputs=_inputs(terms, table, rows),
        data=table.data,
    )


def response_of(formula: str, data: Any) -> Response:
    """A formula's response alone, without its missing rows."""
    left = parse_formula(formula)[0]
    response = build_design(f"{left.text} ~ 1" if left else formula, data).response
    assert response is not None
    return response
