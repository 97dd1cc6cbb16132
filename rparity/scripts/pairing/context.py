"""Comparing what is no result, wherever the port has a like thing.

Two scripts may go their own ways to the same results, and use one name for different stages. Where that
can be shown, the two values are not like things.
"""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rparity.objects import Fit, main_parts, particular, without_incomplete_rows
from rparity.objects.names import are_headings, heading
from rparity.printed.flatten import size_of
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.likes import OVERWRITTEN, SHARED, like_partners
from rparity.scripts.pairing.twins import has_labels, is_negligible, show_a_fault
from rparity.scripts.pairing.variables import Variables

_MOST_LISTED = 40
# One side may round a table before it writes it, and the other while it does.
_ROUNDED_DIGITS, _MOST_PLACES = 3, 5
_ROBUST = re.compile(r"vcov[A-Z]\w*|NeweyWest|sandwich|hccm|robcov|bootcov")
_FIND_POSITIONS = {"which", "which.max", "which.min", "order", "match", "grep", "max.col"}


def _may_adjust_errors_apart(r: Outcome, port: Outcome) -> bool:
    """Whether one side may keep robust or scaled errors in its fit, and the other beside it."""
    calls = {call for statement in r.statements for call in statement.calls}
    theirs, ours = ("\n".join(each.text for each in side.statements) for side in (r, port))
    has_own_sandwich = "model.matrix" in calls and "cov_type" in ours
    # statsmodels has no quasi families, so a port may apply the dispersion to what it shows.
    is_scaled_after = "quasi" in theirs and "pearson" in ours and not re.search("scale=|quasi", ours)
    return (
        any(map(_ROBUST.match, calls)) or has_own_sandwich or (is_scaled_after and bool(r.shown or r.written))
    )


def judge_context(judge: Judge, variables: Variables, r: Outcome, port: Outcome, done: set[str]) -> None:
    """``done`` names the variables that have been compared as results."""
    is_robust = _may_adjust_errors_apart(r, port)
    polynomials = {name for each in port.statements if "polyfit" in each.calls for name in each.targets}
    positions = {name for each in r.statements if _FIND_POSITIONS & {*each.calls} for name in each.targets}
    used_by_port = {name for each in port.statements for name in each.reads}
    delivered = {name for each in r.statements if each.kind == "call" for name in each.reads}
    # Where R prints and writes nothing, its user reads the variables, so no loop may overwrite one.
    is_workspace = not (r.shown or r.written)
    kept = {name for each in port.statements if is_workspace and not each.loop for name in each.targets}
    kept -= {name for each in port.statements if each.kind == "for" for name in each.targets}
    pairs = like_partners(judge, variables, port, by_shape=is_workspace)
    for theirs, ours, how in pairs:
        name, doubt = theirs.name, ""
        if theirs.final or name in done:
            continue
        if isinstance(theirs.value, pd.DataFrame) and isinstance(ours.value, pd.DataFrame):
            # R's functions drop incomplete rows by themselves, where a port often does so first.
            complete, tight = (
                partial(without_incomplete_rows, ours.value),
                theirs.converged and theirs.converged(),
            )
            again = partial(complete, tight) if isinstance(tight, pd.DataFrame) else None
            theirs = replace(theirs, load=partial(complete, theirs.value), converged=again)
        ours = _without_margins(ours, theirs)
        if ours.name in polynomials and isinstance(theirs.value, Fit) and np.ndim(ours.value) == 1:
            # numpy puts the highest power first.
            ours = replace(ours, load=partial(np.flip, ours.value))
        roles = (
            r.variables[(theirs.whole or theirs).name].role,
            port.variables[(ours.whole or ours).name].role,
        )
        if rule := judge.settings.rule("ignore", name):
            reason = rule.reason
        elif roles[0] == "working" or (
            roles[1] == "working" and ours.name not in kept and how != OVERWRITTEN
        ):
            reason = "a loop's working value"
        elif not judge.are_comparable(theirs, ours):
            reason = next((part.reason for part in judge.parts(theirs, ours) if part.reason), "unlike things")
        elif how == "settings" or not judge.differing(theirs, ours):
            reason = ""
        elif roles == ("context", "data") and not theirs.as_read and _has_more_rows(ours.value, theirs.value):
            reason = "the port's is the data as read, and R's has been filtered"
        elif name in delivered and _is_rounded(judge, theirs, ours):
            reason = "one side rounds it before it is shown or written, and the other meanwhile"
        elif name in positions and ours.name in used_by_port and _counts_from_zero(theirs, ours):
            reason = "a position, which R counts from 1 and the port from 0"
        elif _is_negated_in_use(theirs, ours, (r, port)):
            reason = "one side keeps it with the other sign, and negates it where it is used"
        else:
            reason = _unlike(theirs, ours, how, r.levels) or (
                doubt := _named_otherwise(judge, variables, theirs, ours, how)
                or _doubt(judge, theirs, ours, how)
            )
        is_doubtful = doubt and _may_stand_for(judge, theirs, ours, how)
        if is_workspace and (is_doubtful or (not reason and judge.has_one_odd_part(theirs, ours))):
            problem = f"R only leaves variables, and the port's {ours.name} looks like this one but differs."
            judge.leave(name, theirs.place, problem, theirs.value, name)
        elif not reason and how == "values" and _may_be_a_step(judge, theirs, ours):
            problem = f"The port's {ours.name} is nearly this value. It may be wrong, or a step on the way."
            judge.leave(name, theirs.place, problem, theirs.value, name * (not theirs.whole))
        elif reason:
            judge.notes.append(f"Not compared: {name} ({reason})")
        else:
            # statsmodels keeps a robust covariance in the fit, and R keeps it beside the fit.
            apart = [
                f"{name}.{part}"
                for part in ("std_errors", "vcov")
                if is_robust and isinstance(theirs.value, Fit)
            ]
            judge.record(theirs, ours, how, context=True, apart=apart)
    used = {item for theirs, ours, _ in pairs for item in (theirs, ours)}
    used |= {item.whole or item for item in variables.partners.taken}
    for side, names in (
        ("R", [name for name, item in variables.r.items() if item not in used and not item.final]),
        ("the port", [name for name, item in variables.port.items() if item not in used]),
    ):
        more = f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
        judge.notes += [f"Only in {side}: {', '.join(names[:_MOST_LISTED])}{more}"] * bool(names)


def _without_margins(port: Item, r: Item) -> Item:
    """R adds the totals as it prints a table, and a port often as it makes one."""
    table = port.value
    if not all(isinstance(item.value, pd.DataFrame) and item.value.size for item in (r, port)):
        return port
    rows, columns = (
        len(ours) - (len(ours) == len(theirs) + 1 and heading(str(ours[-1])) == "sum")
        for ours, theirs in zip(table.axes, r.value.axes, strict=True)
    )
    return port if (rows, columns) == table.shape else replace(port, load=lambda: table.iloc[:rows, :columns])


def _are_related(judge: Judge, r: Item, port: Item) -> bool:
    return any(part.agrees and particular(part.r) for part in judge.parts(r, port))


def _roundings(values: np.ndarray) -> Iterator[np.ndarray]:
    sizes = 10 ** np.floor(np.log10(np.abs(np.where(values == 0, 1, values))))
    for places in range(1, _MOST_PLACES + 1):
        yield from (
            values.round(places),
            (100 * values).round(places),
            (values / sizes).round(places) * sizes,
        )


def _is_rounded(judge: Judge, r: Item, port: Item) -> bool:
    """Whether, in each part that differs, one side has the other's numbers or percentages, rounded."""
    differing = judge.differing(r, port)
    sides = ([Item("", partial(getattr, part, side)).numbers for side in ("r", "port")] for part in differing)
    return all(
        a.size == b.size > 0
        and not np.allclose(a, b, 1e-12, 0)
        and any(np.allclose(each, y, 1e-12, 0) for x, y in ((a, b), (b, a)) for each in _roundings(x))
        for a, b in sides
    )


def _counts_from_zero(r: Item, port: Item) -> bool:
    return r.numbers.size > 0 and not (r.numbers % 1).any() and np.array_equal(port.numbers + 1, r.numbers)


def _is_negated_in_use(r: Item, port: Item, outcomes: Iterable[Outcome]) -> bool:
    is_opposite = r.numbers.size == port.numbers.size == 1 and r.numbers[0] == -port.numbers[0]
    negations = (
        any(re.search(rf"[=<>(,] *-{re.escape(item.name)}\b", each.text) for each in outcome.statements)
        for item, outcome in zip((r, port), outcomes, strict=True)
    )
    return is_opposite and not port.final and sum(negations) == 1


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


def _unlike(r: Item, port: Item, how: str, levels: Collection[str]) -> str:
    if isinstance(r.value, str) and isinstance(port.value, str) and not r.value.isalnum():
        return "a path, formula or title, which each side spells in its own way"
    if (size_of(r.value) == 1) != (size_of(port.value) == 1) and any(
        np.isscalar(item.value) for item in (r, port)
    ):
        return "one value on one side, and several on the other"
    if isinstance(r.value, Fit) and isinstance(port.value, float):
        if r.value.main == ("p_value",) and abs(port.value) > 1:
            return "a test in R, and a number that is no p-value in the port"
        for role, value in r.value.quantities.items():
            if isinstance(value, float) and math.isclose(value, port.value, rel_tol=1e-6):
                return f"the port's is its {role}"
    if (
        isinstance(port.value, Fit)
        and isinstance(r.value, pd.Series)
        and are_headings([*map(str, r.value.index)])
    ):
        return "one row of a model's table in R, and the whole model in the port"
    if (
        how == "values"
        and r.kind[0] == "text"
        and not {*map(str, port.value)} <= {*map(str, r.value), *levels}
    ):
        return "the port has labels of its own"
    if _is_laid_out_otherwise(r.value, port.value):
        return "the port's has no labels, and another shape"
    if (
        isinstance(r.value, Mapping | pd.DataFrame)
        and isinstance(port.value, list)
        and r.holds_the_same(port)
    ):
        return "the port's has no names, and another order"
    return ""


def _doubt(judge: Judge, r: Item, port: Item, how: str) -> str:
    """Why two values that differ may be two stages of the work, and not a right and a wrong one."""
    if how in ("headings", "values", "leftover"):
        is_close = min(part.digits or 0 for part in judge.differing(r, port)) >= _ROUNDED_DIGITS
        is_faulty = (
            show_a_fault(judge.surely_paired(r, port), r, port)
            if how == "values"
            else how == "headings" and _are_related(judge, r, port)
        )
        if is_close or _is_rounded(judge, r, port) or not is_faulty:
            return f"the port's {port.name} only looks like it"
    if r.kind == port.kind and r.numbers.size == port.numbers.size > 0 and particular(r.value):
        for factor in (100, 0.01):
            if np.allclose(port.numbers * factor, r.numbers, rtol=1e-6, atol=0):
                return "a percentage on one side, and a share on the other"
    return ""


def _may_stand_for(judge: Judge, r: Item, port: Item, how: str) -> bool:
    """Whether a reader of the port's variables would take the one for R's, and be misled."""
    is_misleading = not (_is_rounded(judge, r, port) or all(map(is_negligible, judge.differing(r, port))))
    return r.numbers.size == port.numbers.size > (how != "leftover") and is_misleading


def _may_be_a_step(judge: Judge, r: Item, port: Item) -> bool:
    """Only its elements tie a vector to R's, and the port goes on to use it."""
    is_a_vector = not isinstance(port.value, pd.DataFrame | Mapping)
    return is_a_vector and not port.final and not r.holds_the_same(port) and bool(judge.differing(r, port))


def _explained(judge: Judge, r: Item, port: Item) -> int:
    """How many elements of the port's value are R's."""
    return sum(part.size for part in judge.parts(r, port) if part.status == "compared" and part.agrees)


def _named_otherwise(judge: Judge, variables: Variables, r: Item, port: Item, how: str) -> str:
    if not (particular(r.value) or particular(port.value)) or how in (SHARED, OVERWRITTEN, "leftover"):
        return ""
    if how == "values" and has_labels(r.value) and has_labels(port.value) and r.holds_the_same(port):
        return ""
    for other in variables.r.values():
        is_alike = other.name not in variables.named and port.may_hold(other) and judge.agrees(other, port)
        # Data as read agrees with any table that has kept one of its columns, and so does a grid.
        if (
            is_alike
            and not any(part.status == "unpartnered" for part in judge.parts(other, port))
            and _explained(judge, other, port) > _explained(judge, r, port)
        ):
            return f"the port's is what R calls {other.name}"
    partnered = {item for item, _ in variables.named.values()}
    for other in variables.port.values():
        if other not in partnered and other.may_hold(r) and judge.agrees(r, other):
            return f"the port calls it {other.name}"
    return ""
