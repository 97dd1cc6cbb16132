"""The whole judgement of two paired values, part by part."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.align import as_pandas
from rparity.compare.elements import mismatch
from rparity.compare.records import fields_of
from rparity.compare.tables import label_of
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.objects.calendars import other_times
from rparity.objects.fits import match_fit
from rparity.objects.frames import match_tables
from rparity.objects.judge import Candidate, Judge, Usual, pair_the_rest, paired, tidied, unlike
from rparity.objects.kinds import Fit, Opaque
from rparity.objects.layouts import (
    as_fit,
    as_one_matrix,
    as_tables,
    is_grouped,
    is_matrix,
    is_record,
    is_test_table,
)
from rparity.objects.likeness import information, is_nested, kind_of, vector_of
from rparity.objects.names import heading
from rparity.objects.part import NO_RULES, Part, Rules
from rparity.objects.row_labels import own_labels, with_rows_of
from rparity.objects.stopping import digits_kept, with_exact_elements
from rparity.values.carriers import RCode


def match(name: str, port: Any, r: Any, rules: Rules = NO_RULES, converged: Any = None) -> list[Part]:
    """Judge every part of R's value. What only the port has does no harm, except for rows.

    ``converged`` is R's value from a run under ``r_tightener``. No part is then held to more digits than
    R's own stopping rule keeps.
    """
    # A table's columns may be matched as one matrix or one by one, so both get their figure.
    moved = [] if converged is None else match(name, converged, r) + _otherwise(name, converged, r)
    kept = digits_kept(moved)
    found = Judge(rules, _dispatch, kept).match(name, port, r)
    return with_exact_elements(found, match(name, port, r, rules), moved) if kept else found


def _otherwise(name: str, converged: Any, r: Any) -> list[Part]:
    """The parts that a port in another layout would be matched as."""
    if isinstance(r, pd.DataFrame) and isinstance(converged, pd.DataFrame) and is_matrix(r):
        whole = match(name, converged.set_axis(range(converged.shape[1]), axis=1), r)
        return whole + match_tables(Judge(NO_RULES, _dispatch), name, converged, r, (Tolerance(), ""))
    if isinstance(r, Fit) and isinstance(converged, Fit):
        return match(name, dict(converged.extras), dict(r.extras))
    return []


def _dispatch(judge: Judge, name: str, port: Any, r: Any, usual: Usual) -> list[Part]:
    port, r = as_pandas(port), as_pandas(r)
    port, r = _lower_end_first(port, r), _with_blank_names_filled(port, r)
    times = [part for part in other_times(name, port, r) if not judge.rules.ignored(part.name)]
    return _by_kind(judge, name, port, r, usual) + times


def _lower_end_first(port: Any, r: Any) -> Any:
    """R's intervals often have no labels, and the port's labels still say which end is which."""
    if isinstance(r, np.ndarray) and isinstance(port, pd.Series | pd.DataFrame) and port.shape[-1] == 2:
        labels = port.keys()
        if [heading(label_of(label)) for label in labels] == ["confhigh", "conflow"]:
            return port[labels[::-1]]
    return port


def _with_blank_names_filled(port: Any, r: Any) -> Any:
    """``c()`` can leave some elements of a vector without a name. Those go by their places."""
    if not (isinstance(port, pd.Series) and isinstance(r, pd.Series)) or len(port) != len(r):
        return r
    if r.index.nlevels > 1 or port.index.nlevels > 1 or r.index.dtype.kind != "O":
        return r
    blank = r.index.isna() | (r.index == "")
    # One missing name is a group of the data's.
    return r.set_axis(np.where(blank, port.index, r.index)) if 1 < blank.sum() < len(r) else r


def _by_kind(judge: Judge, name: str, port: Any, r: Any, usual: Usual) -> list[Part]:
    if not isinstance(port, Fit | Opaque) and (fields := fields_of(port)) is not None:
        port = fields
    elif isinstance(port, tuple):
        port = list(port)
    if isinstance(r, Opaque | RCode) or isinstance(port, Opaque) or (_are_formulas(port, r) and port != r):
        return [_incomparable(name, port, r)]
    if isinstance(r, Fit):
        return match_fit(judge, name, port, r) or [_incomparable(name, port, r)]
    if isinstance(r, pd.DataFrame) and isinstance(port, Fit | list) and (fit := as_fit(r, port)):
        return match_fit(judge, name, port, fit)
    if (tables := as_tables(port, r, displayed=judge.rules.is_displayed())) is not None:
        return _tables(judge, name, *tables, usual)
    if isinstance(port, Fit) and isinstance(r, Mapping | pd.Series | pd.DataFrame):
        port = port.everything
    if isinstance(r, Mapping) or is_nested(r) or isinstance(port, Mapping) or is_record(port, r):
        return _lists(judge, name, port, r, usual)
    return [_incomparable(name, port, r)] if isinstance(port, Fit) else [_leaf(judge, name, port, r, usual)]


def _are_formulas(port: Any, r: Any) -> bool:
    return all(isinstance(value, str) and "~" in value for value in (port, r))


def _described(value: Any) -> str:
    if isinstance(value, Opaque):
        return f"an object of class {value.kind}"
    if isinstance(value, RCode) or (isinstance(value, str) and "~" in value):
        return "code"
    kind = str(kind_of(value)[0]) if not isinstance(value, Mapping) else "list"
    return f"a {kind}" if kind in ("test", "model", "list", "table") else kind


def _incomparable(name: str, port: Any, r: Any) -> Part:
    reason = f"{_described(r)} in R and {_described(port)} in the port"
    if _are_formulas(port, r):
        reason = "a formula, which each language spells in its own way"
    return Part(name, "incomparable", port=port, r=r, reason=reason)


def _tables(judge: Judge, name: str, port: Any, r: Any, usual: Usual) -> list[Part]:
    port = with_rows_of(judge, port, r, grouped=is_grouped(r))
    if (
        judge.rules.is_displayed()
        and (is_grouped(r) or is_matrix(r))
        and (renamed := own_labels(judge, name, port, r, grouped=is_grouped(r)))
    ):
        return renamed
    if r.ndim == 2 and (whole := as_one_matrix(judge, port, r)) is not None:
        return [judge.compared(name, whole, r, usual, lambda tolerance: compare(whole, r, tolerance, name))]
    labels = [label_of(label) for label in r.columns] if r.ndim == 2 else []
    tested = [label for label in labels if heading(label) == "pvalue"]

    def needed(label: str) -> bool:
        if tested and is_test_table(r):
            return label in tested
        # broom names the test in two columns of words.
        return not (tested and label in ("method", "alternative"))

    return match_tables(judge, name, port, r, usual, needed)


def _leaf(judge: Judge, name: str, port: Any, r: Any, usual: Usual) -> Part:
    if r is None and port is not None and (vector := vector_of(port)) is not None and not len(vector):
        port = None
    if getattr(port, "ndim", 0) == 2 and 1 in port.shape and getattr(r, "ndim", 1) < 2:
        port = port.squeeze(axis=int(port.shape[1] == 1))
    port = _unpadded(port, r)
    ours, theirs = vector_of(port), vector_of(r)
    if isinstance(port, pd.DataFrame) and theirs is not None and getattr(r, "ndim", 1) < 2:
        return _incomparable(name, port, r)
    left, right = port, r
    if ours is not None and theirs is not None:
        if part := unlike(name, ours, theirs, port, r):
            return part
        if ours.kind == theirs.kind == "text" and max(getattr(x, "ndim", 1) for x in (port, r)) < 2:
            left, right = (np.asarray(tidied(side).values, dtype=object) for side in (ours, theirs))
    return judge.compared(name, port, r, usual, lambda tolerance: compare(left, right, tolerance, name))


def _unpadded(port: Any, r: Any) -> Any:
    """pandas' ``diff`` and ``rolling`` begin with missing values, where R's results are shorter."""
    if not isinstance(port, pd.Series) or getattr(r, "ndim", 0) != 1 or not 0 < len(r) < len(port):
        return port
    return port.iloc[-len(r) :] if port.iloc[: -len(r)].isna().all() else port


def _elements(value: Any) -> tuple[list[str], list[Any]] | None:
    """The labels and the elements of a collection. There are no labels where it has none of its own."""
    if isinstance(value, pd.DataFrame) and len(value) == 1:
        value = {label: column.iloc[0] for label, column in value.items()}
    if isinstance(value, Mapping | pd.DataFrame) or (
        isinstance(value, pd.Series) and not isinstance(value.index, pd.RangeIndex)
    ):
        items = list(value.items())
        return [label_of(label) for label, _ in items], [element for _, element in items]
    listed = isinstance(value, list | pd.Series) or getattr(value, "ndim", 0) > 0
    return ([], list(value)) if listed else None


def _lists(judge: Judge, name: str, port: Any, r: Any, usual: Usual) -> list[Part]:
    our_side, their_side = _elements(port), _elements(r)
    if our_side is None and their_side and len(their_side[1]) == 1:
        our_side = [], [port]
    if their_side is None and our_side and len(our_side[1]) == 1:
        return judge.match(name, our_side[1][0], r, usual)
    if our_side is None or their_side is None:
        return [_incomparable(name, port, r)]
    (our_labels, ours), (labels, theirs) = our_side, their_side
    if not theirs and not ours:
        return [Part(name, "compared", port=port, r=r)]
    partners = judge.by_name(our_labels, labels) if labels and our_labels else {}
    if not (labels and our_labels):
        if len(ours) == len(theirs):
            partners = {i: (i, "name") for i in range(len(theirs))}
        elif not labels:
            problem = mismatch(name, f"R has {len(theirs)} elements and the port {len(ours)}")
            return [Part(name, "compared", (problem,), port, r, judge.tolerance(name, usual)[0])]
    labels = labels or [str(i + 1) for i in range(len(theirs))]
    our_labels = our_labels or [""] * len(ours)

    def trial(i: int, j: int) -> list[Part]:
        return judge.match(f"{name}.{labels[i]}", ours[j], theirs[i], usual)

    found = {
        i: [paired(part, how, our_labels[j]) for part in trial(i, j)] for i, (j, how) in partners.items()
    }
    # A list's formulas, calls and empty places hold no result.
    idle = {i for i, value in enumerate(theirs) if value is None or isinstance(value, RCode)}
    rest = [i for i in range(len(theirs)) if i not in found and i not in idle]
    used = {j for j, _ in partners.values()}
    groups = bool(rest and partners) and _are_groups(labels, theirs)
    # A port that spells some groups as the data does has no other name for the rest.
    if rest and any(
        labels[i] == our_labels[j] and judge.rules.is_a_level(labels[i]) for i, (j, _) in partners.items()
    ):
        rest = [i for i in rest if not judge.rules.is_a_level(labels[i])]
    if rest and not (groups and isinstance(theirs[0], Mapping) and judge.rules.is_read_by_keys()):
        found |= pair_the_rest(
            {j: Candidate(our_labels[j], kind_of(ours[j])) for j in range(len(ours)) if j not in used},
            {i: Candidate(labels[i], kind_of(theirs[i]), information(theirs[i])) for i in rest},
            trial,
        )
    parts = []
    for i, value in enumerate(theirs):
        if i in idle and (isinstance(value, RCode) or i not in found):
            parts.append(Part(f"{name}.{labels[i]}", "optional", r=value, reason="it holds no numbers"))
        else:
            parts += found.get(i) or [judge.without_partner(f"{name}.{labels[i]}", value, wrong=groups)]
    if not theirs:
        problem = mismatch(name, f"R has no elements and the port {len(ours)}")
        return [Part(name, "compared", (problem,), port, r, judge.tolerance(name, usual)[0])]
    return [
        replace(part, reason="the port has lost this group") if _is_lost(part) else part for part in parts
    ]


def _is_lost(part: Part) -> bool:
    return part.wrong and part.status == "unpartnered"


def _are_groups(labels: list[str], values: list[Any]) -> bool:
    """Whether a list holds one like thing for each group, as ``lapply`` over ``split`` gives."""
    shapes = {tuple(x.keys()) if isinstance(x, Mapping | pd.DataFrame) else kind_of(x)[0] for x in values}
    return len(shapes) == 1 and not any(map(heading, labels))
