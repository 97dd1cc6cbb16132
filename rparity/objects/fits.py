"""Matching R's test or model with the port's, or with the numbers that the port took out of its own."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.align import Mismatch, align
from rparity.compare.digits import LOST_TO_ONE
from rparity.compare.labels import unused
from rparity.compare.tables import label_of
from rparity.compare.tolerance import Tolerance
from rparity.objects.frames import match_tables
from rparity.objects.judge import SIX_DIGITS, Judge, Usual, paired
from rparity.objects.kinds import Fit
from rparity.objects.likeness import is_nested, kind_of, main_parts, particular
from rparity.objects.names import are_headings, heading, mentions_a_p_value
from rparity.objects.part import Part, all_agree
from rparity.objects.quotes import HAS_RIVALS
from rparity.objects.row_labels import with_rows_of

# What two kinds of model can share although their coefficients follow different conventions.
_FREE_OF_CONVENTION = ("fitted_values", "log_lik", "nobs")
_DEFINED_MANY_WAYS = ("aic", "bic", "log_lik")
# What people quote from a test besides its p-value.
_REPORTED = ("estimate", "conf_int")
_SPREAD_DIGITS = 4.0
_FLOORS = {"vcov": 0.01, "rotation": 0.01, "centers": 1e-6}
_TUKEY = (Tolerance(atol=1e-7), "R's ptukey integrates to about eight decimals.")
_SUBTRACTED = (
    Tolerance(atol=LOST_TO_ONE),
    "rms subtracts its p-values from 1, which leaves them 16 decimals.",
)


def usual_for(role: str, fit: Fit) -> Usual:
    floor = _FLOORS.get(role, 0.0)
    if fit.iterative and role in ("std_errors", "zi_std_errors", "vcov"):
        reason = "An iterative fit's covariance lags its estimates or is differenced."
        return Tolerance(_SPREAD_DIGITS, floor), reason
    if fit.form == "rms tests":
        return _SUBTRACTED
    if fit.form == "tukey" and role in ("conf_low", "conf_high"):
        return Tolerance(4, 1.0), "R's qtukey stops within 1e-4 of the quantile."
    return _TUKEY if (fit.form, role) == ("tukey", "p_values") else (Tolerance(floor=floor), "")


def match_fit(judge: Judge, name: str, port: Any, r: Fit) -> list[Part]:
    if "anova" in r.extras and _is_analysis_of_variance(port):
        return judge.match(name, port, r.extras["anova"])
    if r.main == ("tests",):
        return judge.match(name, port, r.quantities["tests"], usual_for("tests", r))
    if isinstance(port, Fit):
        return _two_fits(judge, name, port, r)
    main = main_parts(r)
    first = next(iter(main), "")
    if r.form == "described":
        return _described(judge, name, port, r)
    if first == "height" and getattr(port, "shape", ())[1:] == (4,):
        # SciPy's linkage has a row for each merge.
        port = np.asarray(port)[:, 2]
    if isinstance(port, pd.DataFrame | pd.Series) and r.form == "survfit" and port.index.dtype.kind in "if":
        # A curve only steps at R's times, and the port may list the censored ones too.
        steps = np.isin(np.round(port.index, 9), np.round(main[first].index.astype(float), 9))
        port = port[steps] if steps.any() else port
    if isinstance(port, pd.DataFrame) and isinstance(main.get(first), pd.Series) and len(main[first]) > 0:
        table = _turned_like(table_of(r), port) if r.form == "tukey" else table_of(r)
        return match_tables(judge, name, port, table, SIX_DIGITS, main.__contains__)
    if isinstance(port, pd.DataFrame) and first == "p_value" and len(port) == 2:
        # A table that compares two models has its test in the second row.
        tested = (
            port.loc[:, [heading(label_of(label)) == heading("p_value") for label in port.columns]]
            .notna()
            .any(axis=1)
        )
        port = port[tested.to_numpy()] if tested.sum() == 1 else port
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
    return [*judge.match(f"{name}.{first}", port, main[first], usual_for(first, r)), *rest]


def _turned_like(contrasts: pd.DataFrame, port: pd.DataFrame) -> pd.DataFrame:
    """Tukey's contrasts, each taken the way round that the port's label says."""
    texts = {*port.index, *port.select_dtypes(exclude="number").to_numpy().flat}
    labels = {str(text).replace(" ", "") for text in texts}
    opposite = contrasts.assign(
        differences=-contrasts["differences"],
        conf_low=-contrasts["conf_high"],
        conf_high=-contrasts["conf_low"],
    ).rename(lambda label: "-".join(label.split("-")[::-1]))
    is_turned = opposite.index.str.replace(" ", "").isin(labels)
    rows = np.arange(len(contrasts)) + len(contrasts) * is_turned
    return pd.concat([contrasts, opposite]).iloc[rows]


def _described(judge: Judge, name: str, port: Any, r: Fit) -> list[Part]:
    """R's summary of a data frame, like Hmisc's, keeps only the digits that it prints."""
    if not isinstance(port, pd.DataFrame):
        return [
            Part(
                name, "incomparable", port=port, r=r, reason="a summary of a table in R, and none in the port"
            )
        ]
    port = port.T if are_headings([label_of(label) for label in port.columns]) else port
    partners = judge.by_name([label_of(label) for label in port.columns], list(r.quantities))
    found = []
    for i, (label, printed) in enumerate(r.quantities.items()):
        if i not in partners:
            found.append(judge.without_partner(f"{name}.{label}", printed))
            continue
        ours = with_rows_of(judge, port.iloc[:, partners[i][0]].dropna(), printed, grouped=False)
        found += judge.match(f"{name}.{label}", ours, _as_printed(printed, r.shown[label], ours))
    return found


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


def _under_terms_of(r: Fit, port: dict[str, Any]) -> dict[str, Any]:
    """Where the coefficients are R's one by one, so are the terms of their covariance, in any spelling."""
    theirs, ours, vcov = r.quantities.get("coefficients"), port.get("coefficients"), port.get("vcov")
    if not (isinstance(theirs, pd.Series) and isinstance(ours, pd.Series) and isinstance(vcov, pd.DataFrame)):
        return port
    is_square = all(axis.equals(ours.index) for axis in vcov.axes)
    if is_square and len(ours) == len(theirs) and np.allclose(ours, theirs, 1e-6, 0):
        return port | {"vcov": pd.DataFrame(vcov.to_numpy(), theirs.index, theirs.index)}
    return port


def _two_fits(judge: Judge, name: str, port: Fit, r: Fit) -> list[Part]:
    found = []
    offered = _under_terms_of(r, port.everything)
    for role, value in r.quantities.items():
        part, needed = f"{name}.{role}", role in r.main
        ours, theirs = port.conventions.get(role), r.conventions.get(role)
        if role not in offered or (role not in port.quantities and not needed and role in _DEFINED_MANY_WAYS):
            lacking = judge.without_partner(part, value, needed=needed)
            if lacking.status == "optional" and role in _REPORTED and "p_value" in r.main:
                lacking = replace(lacking, notes=(f"{part} is not in the port's test object.",))
            found.append(lacking)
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
                part, _as_printed(offered[role], port.shown[role], value), value, usual_for(role, r)
            )
            reason = "The port's summary holds it only to the places that it prints."
            found += [replace(each, reason=each.reason or reason) for each in parts]
        else:
            found += judge.match(part, offered[role], value, usual_for(role, r))
    return found


def _as_printed(printed: Any, halves: Any, exact: Any) -> Any:
    """The other side's exact value in place of each printed number that it rounds to."""
    try:
        aligned, margins = align(printed, exact), align(halves, exact).port
    except Mismatch:
        return printed
    shown, values = aligned.port, aligned.r
    if values.dtype != float:
        return printed
    snapped = np.where(np.abs(shown - values) <= margins + 1e-6 * np.abs(values), values, shown)
    return pd.Series(snapped, exact.index) if isinstance(exact, pd.Series) else snapped.reshape(aligned.shape)


def _taken_out(
    judge: Judge, name: str, ours: dict[str, Any], partners: Mapping[int, Any], r: Fit
) -> list[Part]:
    """The port holds some of the numbers in a dictionary or a tuple of its own."""
    labels, values = list(ours), list(ours.values())
    free = unused(range(len(values)), (j for j, _ in partners.values()))
    found = []
    for i, (role, value) in enumerate(r.everything.items()):
        part, usual = f"{name}.{role}", usual_for(role, r)
        if role == "statistic" and labels[:2] == ["1", "2"] and 0 in free:
            partners = {**partners, i: (0, "leftover")}
        if i in partners:
            j, pairing = partners[i]
            parts = [paired(each, pairing, labels[j]) for each in judge.match(part, values[j], value, usual)]
            doubtful = r.conventions.get(role) in HAS_RIVALS or role in _DEFINED_MANY_WAYS
            doubtful = doubtful or (role == "statistic" and _stands_for_statistic(values[j], r))
            if all_agree(parts) or not doubtful:
                found += parts
                continue
        elif role in r.main:
            trials = {j: judge.match(part, values[j], value, usual) for j in free}
            same = [j for j in free if kind_of(values[j]) == kind_of(value)]
            # SciPy and statsmodels return a test as its statistic and then its p-value.
            guess = [1] if role == "p_value" and labels[:2] == ["1", "2"] else same * (len(same) == 1)
            guess = guess or [j for j in same if role == "p_value" and mentions_a_p_value(labels[j])]
            agreeing = [j for j in free if all_agree(trials[j]) and particular(value)]
            for j in (agreeing or guess)[:1]:
                found += [paired(each, "values" if agreeing else "leftover", labels[j]) for each in trials[j]]
            if agreeing or guess:
                continue
        if role in r.quantities:
            found.append(judge.without_partner(part, value, needed=role in r.main))
    return found


def _stands_for_statistic(value: Any, r: Fit) -> bool:
    """SciPy calls a correlation its statistic, and a z test gives the root of R's chi-squared."""
    if not isinstance(value, float):
        return True
    rivals = [(value, r.quantities.get("estimate")), (value**2, r.quantities["statistic"])]
    return any(
        isinstance(theirs, float) and math.isclose(ours, theirs, rel_tol=1e-6) for ours, theirs in rivals
    )
