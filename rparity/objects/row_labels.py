"""The port's rows under R's labels, where the settings or the languages' habits spell them otherwise."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.labels import pair_labels, unused
from rparity.compare.tables import label_of
from rparity.objects.judge import Judge
from rparity.objects.names import are_headings, are_margins, closeness, pair_by_stems, pair_names
from rparity.objects.part import Part

_MOST_HEADINGS = 60
_ROUNDED = 5e-3
_NUMBERED_MODEL = re.compile(r"MODEL\d+")
# A column with such a heading holds names that the script gave, and no data.
_HOLDS_NAMES = re.compile(
    r"(?i:\.?metrics?|measures?|stat(istic)?s?|names?|key|terms?|variables?|param(eter)?s?)"
)


def with_rows_of(judge: Judge, port: Any, r: Any, *, grouped: bool) -> Any:
    """``grouped`` says that R's row names are values of its data, which must be spelled alike."""
    if max(len(port), len(r)) > _MOST_HEADINGS:
        return port
    theirs, own = _names_in(r), _names_in(port)
    if theirs is None or own is None:
        return port
    labels, ours = ([label_of(label) for label in side] for side in (theirs, own))
    in_data = grouped or not (theirs is r.index or _HOLDS_NAMES.fullmatch(label_of(theirs.name)))
    renaming = judge.rules.renaming(labels, ours)
    ours = [renaming.get(label, label) for label in ours]
    if (
        len(ours) == len(labels)
        and all(map(_NUMBERED_MODEL.fullmatch, ours))
        and set(ours).isdisjoint(labels)
    ):
        # R labels the rows of a comparison by the models' variables, which a Python function cannot see.
        partners = {i: i for i in range(len(ours))}
    elif in_data:
        partners = {}
    elif are_headings(labels) and theirs is r.index and own is port.index:
        # describe() has rows that R's summary lacks, and further statistics do no harm.
        if partners := pair_names(ours, labels, headings=True):
            chosen = port.iloc[list(partners.values())]
            return chosen.set_axis([labels[i] for i in partners]).infer_objects()
    else:
        partners = pair_labels(ours, labels)
        partners = pair_names(ours, labels, headings=True) if len(partners) < len(labels) else {}
        partners = partners or (pair_by_stems(ours, labels) if set(ours).isdisjoint(labels) else {})
    if (
        len(ours) > 1
        and ours[-1] not in labels
        and labels[-1] not in ours
        and are_margins(ours[-1], labels[-1])
    ):
        partners[len(labels) - 1] = len(ours) - 1
    if not partners and not renaming:
        return port
    for i, j in partners.items():
        ours[j] = labels[i]
    if own is port.index:
        return port.set_axis(pd.Index(ours, name=own.name))
    port = port.copy(deep=False)
    port.isetitem(0, ours)
    return port


def own_labels(judge: Judge, name: str, port: Any, r: Any, *, grouped: bool) -> list[Part]:
    """The parts for R's labels that the port's code spells out in its own way, as "dead" for 1.

    There are none unless the two hold the same numbers.
    """
    if port.shape != r.shape or max(r.shape) > _MOST_HEADINGS:
        return []
    parts: dict[str, Part] = {}
    for axis, (own, wanted) in enumerate(zip(port.axes, r.axes, strict=True)):
        ours, labels = ([label_of(label) for label in side] for side in (own, wanted))
        partners = judge.by_name(ours, labels)
        lost = [label for i, label in enumerate(labels) if i not in partners]
        new = [ours[j] for j in unused(range(len(ours)), (j for j, _ in partners.values()))]
        # The columns of other matrices pair by their values.
        are_labels = axis == 0 or grouped or r.index.equals(r.columns)
        if are_labels and all(map(judge.rules.is_the_ports_own, new)):
            parts |= {part.name: part for part in judge.renamed(name, lost, new)}
    is_numeric = parts and all(side.to_numpy().dtype.kind in "iuf" for side in (port, r))
    cells = [np.sort(side.to_numpy(float), axis=None) for side in (port, r) if is_numeric]
    return list(parts.values()) if cells and np.allclose(cells[0], cells[1], _ROUNDED, equal_nan=True) else []


def exchanged_axes(port: Any, r: Any) -> str:
    """A sentence, if only their titles tell the port's two axes apart, and it has those exchanged."""
    names = _names_in(r) if isinstance(r, pd.DataFrame) and isinstance(port, pd.DataFrame) else None
    if names is None or not all(isinstance(x, str) for x in (names.name, port.index.name, port.columns.name)):
        return ""
    is_across = closeness(port.columns.name, names.name) > closeness(port.index.name, names.name)
    if is_across and set(port.index) == set(port.columns):
        return f'R\'s rows are by "{names.name}", and the port has "{port.columns.name}" over its columns.'
    return ""


def _names_in(table: Any) -> Any:
    """The index if it holds text, or else a first column that does."""
    if table.index.nlevels > 1:
        return None
    first = [table.iloc[:, 0]] if table.ndim == 2 and table.shape[1] and table.index.name is None else []
    for names in (table.index, *first):
        if any(isinstance(name, str) for name in names) and all(map(pd.api.types.is_scalar, names)):
            return None if names.hasnans else names
    return None
