"""Comparing what is no result, wherever the port has a like thing.

Two scripts may go their own ways to the same results, and use one name for different stages. Where that
can be shown, the two values are not like things.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rparity.objects import Fit, main_parts, particular, without_incomplete_rows
from rparity.objects.names import are_headings
from rparity.printed.flatten import size_of
from rparity.printed.words import words_of
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge, is_a_guess
from rparity.scripts.pairing.variables import Variables

_MOST_LISTED = 40
_MOST_CELLS = 10_000
# One side may round a table before it writes it, and the other while it does.
_ROUNDED_DIGITS = 3
_ROBUST = re.compile(r"vcov[A-Z]\w*|NeweyWest|sandwich|hccm|robcov|bootcov")
_FIND_POSITIONS = {"which", "which.max", "which.min", "order", "match", "grep", "max.col"}


def judge_context(judge: Judge, variables: Variables, r: Outcome, port: Outcome, done: set[str]) -> None:
    """``done`` names the variables that have been compared as results."""
    named = variables.named | _by_headings(variables)
    named |= _by_a_short_name(variables, named)
    named |= _by_a_column(judge, variables, named)
    named |= _by_elements(variables, named)
    is_robust = any(_ROBUST.match(call) for statement in r.statements for call in statement.calls)
    positions = {name for each in r.statements if _FIND_POSITIONS & {*each.calls} for name in each.targets}
    # Where R prints and writes nothing, its user reads the variables, so no loop may overwrite one.
    is_workspace = not (r.shown or r.written)
    kept = {name for each in port.statements if is_workspace and not each.loop for name in each.targets}
    kept -= {name for each in port.statements if each.kind == "for" for name in each.targets}
    for name, (ours, how) in named.items():
        if (theirs := variables.r[name]).final or name in done:
            continue
        if isinstance(theirs.value, pd.DataFrame) and isinstance(ours.value, pd.DataFrame):
            # R's functions drop incomplete rows by themselves, where a port often does so first.
            complete, tight = (
                partial(without_incomplete_rows, ours.value),
                theirs.converged and theirs.converged(),
            )
            again = partial(complete, tight) if isinstance(tight, pd.DataFrame) else None
            theirs = replace(theirs, load=partial(complete, theirs.value), converged=again)
        roles = r.variables[name].role, port.variables[ours.name].role
        if rule := judge.settings.rule("ignore", name):
            reason = rule.reason
        elif roles[0] == "working" or (roles[1] == "working" and ours.name not in kept):
            reason = "a loop's working value"
        elif not judge.are_comparable(theirs, ours):
            reason = next((part.reason for part in judge.parts(theirs, ours) if part.reason), "unlike things")
        elif how == "settings" or not _differing(judge, theirs, ours):
            reason = ""
        elif roles == ("context", "data") and not theirs.as_read and _has_more_rows(ours.value, theirs.value):
            reason = "the port's is the data as read, and R's has been filtered"
        elif name in positions and _counts_from_zero(theirs, ours):
            reason = "a position, which R counts from 1 and the port from 0"
        else:
            reason = _unlike(judge, theirs, ours, how) or _named_otherwise(judge, variables, theirs, ours)
        if reason:
            judge.notes.append(f"Not compared: {name} ({reason})")
        else:
            # statsmodels keeps a robust covariance in the fit, and R keeps it beside the fit.
            apart = [
                f"{name}.{part}"
                for part in ("std_errors", "vcov")
                if is_robust and isinstance(theirs.value, Fit)
            ]
            judge.record(theirs, ours, how, context=True, apart=apart)
    used = {item for item, _ in named.values()} | {item.whole or item for item in variables.partners.taken}
    for side, names in (
        ("R", [name for name, item in variables.r.items() if name not in named and not item.final]),
        ("the port", [name for name, item in variables.port.items() if item not in used]),
    ):
        more = f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
        judge.notes += [f"Only in {side}: {', '.join(names[:_MOST_LISTED])}{more}"] * bool(names)


def _unpaired(variables: Variables, named: Mapping[str, tuple[Item, str]]) -> tuple[list[Item], list[Item]]:
    """R's context and the port's variables that have no partner yet."""
    taken = {item for item, _ in named.values()} | {item.whole or item for item in variables.partners.taken}
    theirs = [item for name, item in variables.r.items() if name not in named and not item.final]
    return theirs, [item for item in variables.port.values() if item not in taken]


def _by_headings(variables: Variables) -> dict[str, tuple[Item, str]]:
    """A table or list on the way has a like partner in the only other that has its size and headings."""
    theirs, ours = _unpaired(variables, variables.named)
    groups: dict[Hashable, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
    for side, items in enumerate((theirs, ours) if theirs and ours else ()):
        for item in items:
            if isinstance(value := item.value, pd.DataFrame | dict) and len(value.keys()) > 1:
                labels = [*value.keys(), *filter(None, value.index.names if hasattr(value, "index") else ())]
                groups[len(value), frozenset(words_of(str(label)) for label in labels)][side].append(item)
    return {r[0].name: (port[0], "headings") for r, port in groups.values() if len(r) == len(port) == 1}


def _by_a_short_name(
    variables: Variables, named: Mapping[str, tuple[Item, str]]
) -> dict[str, tuple[Item, str]]:
    """Two names are one if they differ only in a word that one of them cuts short: w_best, weights_best."""

    def are_one(r: Item, port: Item) -> bool:
        short, long = sorted(
            (r.words - port.words, port.words - r.words), key=lambda words: len("".join(words))
        )
        is_cut = len(short) == len(long) == 1 and min(short).isalpha() and min(long).startswith(min(short))
        return is_cut and len(r.words) > 1 and r.kind == port.kind and size_of(r.value) == size_of(port.value)

    theirs, ours = _unpaired(variables, named)
    pairs = [(r, port) for r in theirs for port in ours if are_one(r, port)]
    counts = Counter(item for pair in pairs for item in pair)
    return {r.name: (port, "similar name") for r, port in pairs if counts[r] == counts[port] == 1}


def _by_a_column(
    judge: Judge, variables: Variables, named: Mapping[str, tuple[Item, str]]
) -> dict[str, tuple[Item, str]]:
    """A small table that R computes has a like partner in the only one of its shape that shares a column."""
    theirs, ours = _unpaired(variables, named)
    found = {}
    for r in theirs:
        is_small = isinstance(r.value, pd.DataFrame) and r.value.size <= _MOST_CELLS
        if is_small and 2 * len(r.as_read) < r.value.shape[1]:
            shaped = (
                item
                for item in ours
                if isinstance(item.value, pd.DataFrame)
                and not _shapes(item.value).isdisjoint(_shapes(r.value))
            )
            if len(related := [item for item in shaped if _are_related(judge, r, item)]) == 1:
                found[r.name] = related[0], "values"
    return found


def _shapes(table: pd.DataFrame) -> set[tuple[int, int]]:
    """Its own, and that with its index as columns."""
    keys = 0 if isinstance(table.index, pd.RangeIndex) else table.index.nlevels
    return {table.shape, (len(table), table.shape[1] + keys)}


def _by_elements(variables: Variables, named: Mapping[str, tuple[Item, str]]) -> dict[str, tuple[Item, str]]:
    """A vector on R's way has a like partner in a result of the port's that has its values, unsorted."""

    def is_unsorted(item: Item) -> bool:
        if not (isinstance(item.value, np.ndarray | pd.Series) and item.value.ndim == 1):
            return False
        values = np.asarray(item.value)
        is_small = 2 < values.size <= _MOST_CELLS and values.dtype.kind == "f"
        return is_small and len(set(np.sign(np.diff(values))) - {0}) > 1 and particular(item.value)

    taken = {item for item, _ in named.values()}
    left = (item for item in variables.partners.unexplained if item not in taken and item.whole is None)
    ours = [item for item in left if isinstance(item.value, np.ndarray) and is_unsorted(item)]
    found = {}
    for port in ours:
        alike = [r for r in variables.r.values() if is_unsorted(r) and _hold_the_same(r, port)]
        if len(alike) == 1 and not alike[0].final and alike[0].name not in named:
            found[alike[0].name] = port, "its values"
    return found


def _are_related(judge: Judge, r: Item, port: Item) -> bool:
    return any(part.agrees and particular(part.r) for part in judge.parts(r, port))


def _differing(judge: Judge, r: Item, port: Item) -> list[float]:
    """The digits of each part that differs."""
    compared = (part for part in judge.parts(r, port) if part.status == "compared" and not is_a_guess(part))
    return [part.digits or 0.0 for part in compared if not part.agrees]


def _is_rounded(judge: Judge, r: Item, port: Item) -> bool:
    """Whether, in each part that differs, one side has the other's numbers or percentages, rounded."""
    differing = (part for part in judge.parts(r, port) if part.status == "compared" and not part.agrees)
    sides = ([Item("", partial(getattr, part, side)).numbers for side in ("r", "port")] for part in differing)
    return all(
        a.size == b.size > 0
        and any(
            np.allclose(x.round(places), y, 1e-12, 0)
            for places in range(1, 4)
            for x, y in ((a, b), (b, a), (100 * a, b), (100 * b, a))
        )
        for a, b in sides
    )


def _counts_from_zero(r: Item, port: Item) -> bool:
    return r.numbers.size > 0 and not (r.numbers % 1).any() and np.array_equal(port.numbers + 1, r.numbers)


def _has_more_rows(port: object, r: object) -> bool:
    return isinstance(port, pd.DataFrame) and isinstance(r, pd.DataFrame) and len(port) > len(r)


def _is_laid_out_otherwise(r: object, port: object) -> bool:
    """Whether a bare array has other axes than R's value, which more than lost rows must account for."""
    if not (isinstance(port, list) or (isinstance(port, np.ndarray) and port.ndim)) or isinstance(
        r, Mapping | list
    ):
        return False
    if isinstance(r, Fit):
        return all(size_of(part) != size_of(port) for part in main_parts(r).values())
    first = (
        getattr(port[0], "shape", (len(port[0]),) if isinstance(port[0], list) else ()) if len(port) else ()
    )
    shapes = [getattr(r, "shape", ()), (len(port), *first)]
    theirs, ours = ([length for length in shape[1:] if length > 1] for shape in shapes)
    return theirs != ours and shapes[0] != shapes[1][::-1]


def _hold_the_same(r: Item, port: Item) -> bool:
    return r.numbers.size == port.numbers.size > 0 and np.allclose(port.numbers, r.numbers, rtol=1e-6, atol=0)


def _unlike(judge: Judge, r: Item, port: Item, how: str) -> str:
    if isinstance(r.value, str) and isinstance(port.value, str) and not r.value.isalnum():
        return "a path, formula or title, which each side spells in its own way"
    if (size_of(r.value) == 1) != (size_of(port.value) == 1) and any(
        np.isscalar(item.value) for item in (r, port)
    ):
        return "one value on one side, and several on the other"
    if isinstance(r.value, Fit) and isinstance(port.value, float):
        for role, value in r.value.quantities.items():
            if isinstance(value, float) and math.isclose(value, port.value, rel_tol=1e-6):
                return f"the port's is its {role}"
    if (
        isinstance(port.value, Fit)
        and isinstance(r.value, pd.Series)
        and are_headings([*map(str, r.value.index)])
    ):
        return "one row of a model's table in R, and the whole model in the port"
    if _is_laid_out_otherwise(r.value, port.value):
        return "the port's has no labels, and another shape"
    if isinstance(r.value, Mapping) and isinstance(port.value, list) and _hold_the_same(r, port):
        return "the port's has no names, and another order"
    if how in ("headings", "values"):
        is_rounded = min(_differing(judge, r, port)) >= _ROUNDED_DIGITS or _is_rounded(judge, r, port)
        if is_rounded or not _are_related(judge, r, port):
            return f"the port's {port.name} only looks like it"
    if r.kind == port.kind and r.numbers.size == port.numbers.size > 0 and particular(r.value):
        for factor in (100, 0.01):
            if np.allclose(port.numbers * factor, r.numbers, rtol=1e-6, atol=0):
                return "a percentage on one side, and a share on the other"
    return ""


def _named_otherwise(judge: Judge, variables: Variables, r: Item, port: Item) -> str:
    if not (particular(r.value) or particular(port.value)):
        return ""
    for other in variables.r.values():
        is_alike = other.name not in variables.named and port.may_hold(other) and judge.agrees(other, port)
        # Data as read agrees with any table that has kept one of its columns.
        if is_alike and not any(part.status == "unpartnered" for part in judge.parts(other, port)):
            return f"the port's is what R calls {other.name}"
    partnered = {item for item, _ in variables.named.values()}
    for other in variables.port.values():
        if other not in partnered and other.may_hold(r) and judge.agrees(r, other):
            return f"the port calls it {other.name}"
    return ""
