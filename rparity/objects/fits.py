"""Matching R's test or model with the port's, or with the numbers that the port took out of its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.align import Mismatch, align
from rparity.compare.tables import label_of
from rparity.compare.tolerance import Tolerance
from rparity.objects.frames import match_tables
from rparity.objects.judge import SIX_DIGITS, Judge, Usual, paired
from rparity.objects.kinds import Fit
from rparity.objects.likeness import is_nested, kind_of, main_parts, particular
from rparity.objects.names import heading
from rparity.objects.part import Part, all_agree

# What two kinds of model can share although their coefficients follow different conventions.
_FREE_OF_CONVENTION = ("fitted_values", "log_lik", "nobs")
_SPREAD_DIGITS = 4.0
_FLOORS = {"vcov": 0.01, "rotation": 0.01, "centers": 1e-6}
# Statistics of R's for which SciPy reports another under the same word.
_HAS_RIVALS = ("V", "S", "T", "z")
_TUKEY = (Tolerance(atol=1e-7), "R's ptukey integrates to about eight decimals.")


def _usual(role: str, fit: Fit) -> Usual:
    floor = _FLOORS.get(role, 0.0)
    if fit.iterative and role in ("std_errors", "vcov"):
        reason = "An iterative fit's covariance lags its estimates or is differenced."
        return Tolerance(_SPREAD_DIGITS, floor), reason
    return _TUKEY if (fit.form, role) == ("tukey", "p_values") else (Tolerance(floor=floor), "")


def match_fit(judge: Judge, name: str, port: Any, r: Fit) -> list[Part]:
    if "anova" in r.extras and _is_analysis_of_variance(port):
        return judge.match(name, port, r.extras["anova"])
    if isinstance(port, Fit):
        return _two_fits(judge, name, port, r)
    main = main_parts(r)
    first = next(iter(main), "")
    if isinstance(port, pd.DataFrame | pd.Series) and r.form == "survfit" and port.index.dtype.kind in "if":
        # A curve only steps at R's times, and the port may list the censored ones too.
        steps = np.isin(np.round(port.index, 9), np.round(main[first].index.astype(float), 9))
        port = port[steps] if steps.any() else port
    if isinstance(port, pd.DataFrame) and isinstance(main.get(first), pd.Series) and len(main[first]) > 0:
        return match_tables(judge, name, port, table_of(r), SIX_DIGITS, main.__contains__)
    if isinstance(port, pd.DataFrame) and len(port) == 1:
        port = port.iloc[0]
    if isinstance(port, Mapping | pd.Series):
        ours = {label_of(label): value for label, value in port.items()}
        partners = judge.by_name(list(ours), list(r.everything))
        if isinstance(port, Mapping) or not isinstance(main.get(first), pd.Series):
            found = _taken_out(judge, name, ours, partners, r)
            if any(part.status == "compared" for part in found) or not isinstance(main.get(first), pd.Series):
                return found
    elif is_nested(port) or (isinstance(port, list) and np.ndim(main.get(first, 0)) == 0):
        return _taken_out(judge, name, {str(i): value for i, value in enumerate(port, 1)}, {}, r)
    if not first or kind_of(port)[0] not in ("numbers", "table"):
        return [
            Part(name, "incomparable", port=port, r=r, reason="a test or model in R, and none in the port")
        ]
    rest = [judge.without_partner(f"{name}.{role}", main[role]) for role in list(main)[1:]]
    return [*judge.match(f"{name}.{first}", port, main[first], _usual(first, r)), *rest]


def _is_analysis_of_variance(port: Any) -> bool:
    if isinstance(port, pd.DataFrame):
        return any(heading(label_of(label)) == "sumsq" for label in port.columns)
    return isinstance(port, Fit) and port.main == ("p_value",)


def table_of(fit: Fit) -> pd.DataFrame:
    """The quantities that have a value for each term, as a coefficient table has them."""
    quantities = fit.everything
    first = quantities[fit.main[0]]
    columns = {}
    for role, value in quantities.items():
        if isinstance(value, pd.Series) and value.index.equals(first.index):
            columns[role] = value.to_numpy()
        elif role == "conf_int" and np.shape(value) == (len(first), 2):
            columns["conf_low"], columns["conf_high"] = np.asarray(value).T
    return pd.DataFrame(columns, first.index)


def _two_fits(judge: Judge, name: str, port: Fit, r: Fit) -> list[Part]:
    found = []
    offered = port.everything
    for role, value in r.quantities.items():
        part, needed = f"{name}.{role}", role in r.main
        ours, theirs = port.conventions.get(role), r.conventions.get(role)
        if role not in offered or (role not in port.quantities and not needed and role in _DEFINED_MANY_WAYS):
            found.append(judge.without_partner(part, value, needed=needed))
            continue
        problem = ""
        if port.form not in ("", r.form) and r.form and role not in _FREE_OF_CONVENTION:
            problem = f"{r.form} and {port.form} models define it differently"
        elif ours != theirs and ours and (theirs or role == "std_errors"):
            problem = f"R's is {theirs or 'another quantity'}, and the port's is {ours}"
        if problem and not judge.rules.ignored(part):
            status: Any = "incomparable" if needed else "optional"
            notes = (f"{part} is not compared: {problem}.",)
            found.append(Part(part, status, port=offered[role], r=value, reason=problem, notes=notes))
        elif role in port.shown:
            parts = judge.match(
                part, _as_printed(offered[role], port.shown[role], value), value, _usual(role, r)
            )
            reason = "The port's summary holds it only to the places that it prints."
            found += [replace(each, reason=each.reason or reason) for each in parts]
        else:
            found += judge.match(part, offered[role], value, _usual(role, r))
    return found


_DEFINED_MANY_WAYS = ("aic", "bic", "log_lik")


def _as_printed(port: Any, halves: Any, r: Any) -> Any:
    """R's own value in place of each printed number that it rounds to."""
    try:
        aligned, margins = align(port, r), align(halves, r).port
    except Mismatch:
        return port
    ours, theirs = aligned.port, aligned.r
    snapped = np.where(np.abs(ours - theirs) <= margins + 1e-6 * np.abs(theirs), theirs, ours)
    return pd.Series(snapped, r.index) if isinstance(r, pd.Series) else snapped.reshape(aligned.shape)


def _taken_out(
    judge: Judge, name: str, ours: dict[str, Any], partners: Mapping[int, Any], r: Fit
) -> list[Part]:
    """The port holds some of the numbers in a dictionary or a tuple of its own."""
    labels, values = list(ours), list(ours.values())
    free = [j for j in range(len(values)) if j not in {j for j, _ in partners.values()}]
    found = []
    for i, (role, value) in enumerate(r.everything.items()):
        part, usual = f"{name}.{role}", _usual(role, r)
        if i in partners:
            j, pairing = partners[i]
            parts = [paired(each, pairing, labels[j]) for each in judge.match(part, values[j], value, usual)]
            doubtful = r.conventions.get(role) in _HAS_RIVALS or role in r.extras
            if all_agree(parts) or not doubtful or heading(role) in ("pvalue", "stderror"):
                found += parts
                continue
        elif role in r.main:
            trials = {j: judge.match(part, values[j], value, usual) for j in free}
            same = [j for j in free if kind_of(values[j]) == kind_of(value)]
            # SciPy and statsmodels return a test as its statistic and then its p-value.
            guess = [1] if role == "p_value" and labels[:2] == ["1", "2"] else same * (len(same) == 1)
            agreeing = [j for j in free if all_agree(trials[j]) and particular(value)]
            for j in (agreeing or guess)[:1]:
                found += [paired(each, "values" if agreeing else "leftover", labels[j]) for each in trials[j]]
            if agreeing or guess:
                continue
        if role in r.quantities:
            found.append(judge.without_partner(part, value, needed=role in r.main))
    return found
