"""Matching two tables: their columns by name, values or kind, and their rows by key."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.codes import shared_codes
from rparity.compare.elements import mismatch
from rparity.compare.labels import as_label, quoted, unused
from rparity.compare.rows import Pair, Rows, rows_by_codes
from rparity.compare.tables import Field, Lined, Table, line_up, misfits, pair_by_labels
from rparity.compare.vectors import Vector, as_text
from rparity.compare.walk import compare_column, each_column
from rparity.objects.judge import Candidate, Judge, Usual, pair_the_rest, paired, tidied, unlike
from rparity.objects.likeness import information
from rparity.objects.names import heading
from rparity.objects.part import Pairing, Part, all_agree

_MOST_LABELLED, _MOST_TERMS = 10_000, 100
Partners = dict[int, tuple[int, Pairing]]


def match_tables(
    judge: Judge,
    name: str,
    port: Any,
    r: Any,
    usual: Usual,
    needed: Callable[[str], bool] = lambda label: True,
) -> list[Part]:
    """Two frames, or two series. ``needed`` tells which of R's columns must have a partner."""
    ours, theirs = _table(port, in_r=False), _table(r, in_r=True)
    labels = {i: theirs.fields[i].label for i in theirs.columns}
    names = {i: f"{name}.{label}" if label else name for i, label in labels.items()}
    ignored = {i: reason for i in labels if (reason := judge.rules.ignored(names[i]))}
    partners = _by_name(judge, ours, theirs) if r.ndim == 2 else {0: (0, "name")}
    ours = _relabelled(judge, ours, theirs)
    lined, partners = _lined(ours, theirs, partners, set(ignored))
    if lined.rows is None:
        problem = (mismatch(name, lined.problem),)
        return [Part(name, "compared", problem, port, r, judge.tolerance(name, usual)[0])]

    def column(i: int, j: int) -> list[Part]:
        known = i in lined.pairs and i in partners and partners[i][0] == j
        pair = (
            lined.pairs[i] if known else Pair(labels[i], lined.port.fields[j].vector, theirs.fields[i].vector)
        )
        return _column(judge, names[i], lined, pair, usual)

    def named(i: int) -> list[Part]:
        j, pairing = partners[i]
        return [paired(part, pairing, lined.port.fields[j].label) for part in column(i, j)]

    wanted = [i for i in partners if i not in ignored]
    found = dict(zip(wanted, each_column(named, wanted, len(r)), strict=True))
    used = {j for j, _ in partners.values()}
    keys = [pair.port for pair in lined.rows.key]
    spare = {
        j: Candidate(field.label, _kind(field.vector))
        for j, field in enumerate(ours.fields)
        if j not in used and not any(field.vector is key for key in keys)
    }
    # broom's "estimate" is the coefficient or its exponential, and lifelines has a column for each.
    for i in (i for i in found if labels[i] == "estimate" and not all_agree(found[i])):
        for j in (j for j, candidate in spare.items() if heading(candidate.label) == "ratio"):
            if ours.fields[partners[i][0]].label != "estimate" and all_agree(parts := column(i, j)):
                found[i] = [paired(part, "values", spare[j].label) for part in parts]
    rest = {
        i: Candidate(labels[i], _kind(theirs.fields[i].vector), information(theirs.fields[i].vector))
        for i in labels
        if i not in found and i not in ignored and needed(labels[i])
    }
    found |= pair_the_rest(spare, rest, column)
    # A column of the port's own may be one of R's under another name, unless the data gives R's its name.
    is_spent = len(spare) <= len(rest.keys() & found.keys())
    groups = bool(found) and _are_groups(theirs)
    parts = _row_parts(judge, name, lined, port, r, usual)
    for i, label in labels.items():
        if i in found:
            parts += found[i]
        else:
            value = r if r.ndim == 1 else r.iloc[:, i]
            is_lost = groups and (is_spent or not judge.rules.is_made_up(label))
            parts.append(judge.without_partner(names[i], value, needed=needed(label), wrong=is_lost))
    if r.ndim == 1 and [part.status for part in parts] == ["compared"] * 2:
        parts = [replace(parts[0], comparisons=parts[0].comparisons + parts[1].comparisons)]
    if r.ndim == 1 and parts[0].status == "compared":
        parts[0] = replace(parts[0], port=port, r=r)
    if lined.rows.reordered and r.ndim == 2 and parts:
        parts[0] = replace(parts[0], notes=(*parts[0].notes, f"The rows of {name} come in another order."))
    return parts or [Part(name, "compared", port=port, r=r)]


def _table(value: Any, *, in_r: bool) -> Table:
    table = Table.of(value, in_r=in_r)
    return replace(table, fields=[replace(field, vector=tidied(field.vector)) for field in table.fields])


def _kind(vector: Vector) -> tuple[str, bool]:
    return vector.kind, vector.is_whole


def _are_groups(table: Table) -> bool:
    """Whether a table is wide: a column of numbers for each group, and no headings of statistics."""
    columns = [table.fields[i] for i in table.columns[(0 if table.index else 1) :]]
    kinds = {_kind(column.vector) for column in columns}
    return len(kinds) == 1 and kinds.pop()[0] == "numbers" and not any(heading(c.label) for c in columns)


def _by_name(judge: Judge, ours: Table, theirs: Table) -> Partners:
    labels = [theirs.fields[i].label for i in theirs.columns]
    own = [field.label or "\0" for field in ours.fields]
    # statsmodels numbers the two ends of an interval, and only together are "low" and "high" no groups.
    for low, high in (("0", "1"), ("low", "high"), ("lo", "hi")):
        if {"conflow", "confhigh"} <= set(map(heading, labels)) and {low, high} <= set(own):
            own = [{low: "lower", high: "upper"}.get(label, label) for label in own]
    return judge.by_name(own, labels)


def _relabelled(judge: Judge, ours: Table, theirs: Table) -> Table:
    """The port's table with the labels of its rows as the settings rename them."""
    if max(ours.length, theirs.length) > _MOST_LABELLED:
        return ours

    def labels(table: Table) -> dict[int, Any]:
        fields = enumerate(table.fields)
        return {i: as_text(f.vector).values for i, f in fields if f.in_index or f.vector.kind == "text"}

    own = labels(ours)
    in_r, in_port = ({x for texts in side.values() for x in set(texts)} for side in (labels(theirs), own))
    renaming = _levels(judge, in_r - in_port, in_port - in_r) | judge.rules.renaming(in_r, in_port)
    fields = list(ours.fields)
    for j, texts in own.items() if renaming else ():
        renamed = np.array([renaming.get(text, text) for text in texts], dtype=object)
        fields[j] = replace(fields[j], vector=Vector("text", renamed, fields[j].vector.spelled))
    return replace(ours, fields=fields)


def _levels(judge: Judge, terms: set[Any], labels: set[Any]) -> dict[str, str]:
    """R's term for each column that the port has made by hand and named by a level: armdrug for drug."""
    cuts = (
        (term[cut:], term)
        for term in (terms if len(terms) <= _MOST_TERMS else ())
        if isinstance(term, str)
        for cut in range(1, len(term))
        if term[cut:] in labels and judge.rules.is_a_column(term[:cut])
    )
    found = list(cuts)
    counts = Counter(level for level, _ in found)
    return {level: term for level, term in found if counts[level] == 1}


def _lined(ours: Table, theirs: Table, partners: Partners, ignored: set[int]) -> tuple[Lined, Partners]:
    """The rows paired, if need be by columns that hold the same labels under other names."""

    def by(table: Table, chosen: Partners) -> Lined:
        return line_up(table, theirs, {i: j for i, (j, _) in chosen.items() if i not in ignored})

    def more(table: Table, among: list[int]) -> Partners:
        rest = [i for i in theirs.columns if i not in partners and i not in ignored]
        free = unused(among, (j for j, _ in partners.values()))
        return {i: (j, "values") for i, j in pair_by_labels(table, theirs, rest, free).items()}

    lined = by(ours, partners)
    if lined.rows is not None and lined.rows.key and lined.rows.complete:
        return lined, partners
    wider = ours
    if ours.numbers is not None and not ours.is_numbered_afresh and ours.length <= _MOST_LABELLED:
        wider = replace(ours, fields=[*ours.fields, Field("", Vector("numbers", ours.numbers), True)])
    if found := more(wider, [*wider.index, *wider.columns]):
        again = by(wider, partners | found)
        keys = {i: found[i] for i in found if again.is_key(again.pairs[i])}
        labelled = all(theirs.fields[i].vector.kind != "numbers" for i in keys)
        if keys and again.rows is not None and (again.rows.complete or labelled):
            return again, partners | keys
    if lined.rows is not None and not lined.rows.key and misfits(lined.pairs.values(), lined.rows):
        lined = _as_merged(lined)
    return lined, partners


def _as_merged(lined: Lined) -> Lined:
    """R's ``merge`` sorts by its first column, which need not identify a row. Whole rows pair then."""
    pairs = [pair for pair in lined.pairs.values() if "objects" not in (pair.port.kind, pair.r.kind)]
    if len(pairs) < 2 or pairs[0] is not lined.pairs.get(0) or not (pairs[0].is_label or pairs[0].r.is_whole):
        return lined
    ours, theirs = pairs[0].codes
    in_runs = np.count_nonzero(np.diff(theirs)) + 1 == len(np.unique(theirs))
    if not in_runs or np.array_equal(ours, theirs):
        return lined
    codes = np.zeros(len(ours) + len(theirs), dtype=np.int64)
    for pair in pairs:
        own = np.concatenate(pair.codes)
        codes = pd.factorize(codes * (own.max() + 1) + own)[0]
    options = [rows_by_codes(codes[: len(ours)], codes[len(ours) :]), rows_by_codes(ours, theirs)]
    return replace(lined, rows=next((rows for rows in options if rows.complete), lined.rows))


def _column(judge: Judge, name: str, lined: Lined, pair: Pair, usual: Usual) -> list[Part]:
    ours, theirs = lined.vectors(pair)
    port, r = (_series(vector, lined) for vector in (ours, theirs))
    if part := unlike(name, ours, theirs, port, r):
        return [part]
    if "objects" in (ours.kind, theirs.kind) and not all(map(pd.api.types.is_scalar, theirs.values)):
        return judge.match(name, list(ours.values), list(theirs.values), usual)
    by = partial(compare_column, lined, pair, (ours, theirs), table=name)
    return [judge.compared(name, port, r, usual, by)]


def _series(vector: Vector, lined: Lined) -> pd.Series:
    index = None
    if lined.rows and lined.rows.key and len(vector) <= 1000:
        levels = [as_text(pair.r.take(lined.rows.r)).values for pair in lined.rows.key]
        index = [", ".join(map(as_label, labels)) for labels in zip(*levels, strict=True)]
    return pd.Series(vector.values, index, dtype=vector.values.dtype, copy=False)


def _row_parts(judge: Judge, name: str, lined: Lined, port: Any, r: Any, usual: Usual) -> list[Part]:
    assert lined.rows is not None
    problem = lined.problem or _order_problem(lined, lined.rows, judge.rules.sorted_by(name))
    if not problem:
        return []
    if renamed := _renamed_rows(judge, name, lined, lined.rows):
        return renamed
    return [Part(name, "compared", (mismatch(name, problem),), port, r, judge.tolerance(name, usual)[0])]


def _renamed_rows(judge: Judge, name: str, lined: Lined, rows: Rows) -> list[Part]:
    """Rows that R's script names, where the port has as many under names of its own."""
    if len(rows.key) != 1 or not 0 < len(rows.only_r) == len(rows.only_port) <= _MOST_TERMS:
        return []
    theirs = [as_label(rows.key[0].r.item(row)) for row in rows.only_r]
    ours = [as_label(rows.key[0].port.item(row)) for row in rows.only_port]
    # An analysis of variance names a factor, where a port may name its one column by a level.
    are_factors = all(map(judge.rules.is_a_column, theirs))
    is_own = not any("[T." in label or (judge.rules.is_a_level(label) and not are_factors) for label in ours)
    are_terms = is_own and not lined.r.grouped and all(map(judge.rules.is_made_up, theirs))
    return judge.renamed(name, theirs, ours) if are_terms and not judge.rules.is_read_by_keys() else []


def _order_problem(lined: Lined, rows: Rows, sorted_by: tuple[str, ...] | None) -> str:
    if sorted_by is None or rows.port is None or not rows.reordered:
        return ""
    moved = rows.port != np.arange(len(rows.port))
    columns = {field.label: field.vector for field in lined.r.fields}
    if sorted_by and all(label in columns for label in sorted_by):
        # Rows that tie may come in any order.
        codes = [shared_codes(columns[label], columns[label])[1] for label in sorted_by]
        moved = np.any([own != own[rows.port] for own in codes], axis=0)
    if not moved.any():
        return ""
    first = int(np.argmax(moved))
    by = f" by {', '.join(map(quoted, sorted_by))}" if sorted_by else ""
    places = f"its row {first + 1}, {lined.place(first)}, is the port's row {rows.port[first] + 1}"
    return f"R sorted the rows{by}: {places}"


def without_incomplete_rows(port: Any, r: Any) -> Any:
    """R's data less the incomplete rows that the port dropped, as R's models do by themselves."""
    if not (isinstance(port, pd.DataFrame) and isinstance(r, pd.DataFrame)) or len(port) >= len(r):
        return r
    missing = r.isna()
    choices = [missing.any(axis=1), *(column for _, column in missing.items())]
    if port.index.dtype.kind == "i" and isinstance(r.index, pd.RangeIndex):
        choices.insert(0, choices[0] & ~r.index.isin(port.index))
    dropped = next((rows for rows in choices if rows.sum() == len(r) - len(port)), None)
    return r if dropped is None else r[~dropped].reset_index(drop=r.index.dtype.kind == "i")
