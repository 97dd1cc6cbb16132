"""Causes found by changing one thing in R's own model and getting the port's numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rparity.diagnosis.cause import UNTAGGED, Cause
from rparity.diagnosis.evidence import MOST_PARAMETERS, Evidence, Pair, cause
from rparity.diagnosis.regression import Regression

Catalogue = Mapping[str, np.ndarray]
# A tag, what was changed, and how to get the changed model's quantities.
Variant = tuple[str, str, Callable[[], Catalogue]]

_MOST_ROW_SETS = 10
_OTHER_LINKS = {"binomial": ("logit", "probit", "cloglog"), "Gamma": ("inverse", "log", "identity")}


def _refit(regression: Regression, **changes: Any) -> Catalogue:
    return regression.refitted(**changes).catalogue()


def _refit_on(regression: Regression, rows: np.ndarray) -> Catalogue:
    """A level that goes with the other rows takes its column along."""
    x = regression.x[np.isin(regression.rows, rows)]
    independent = np.abs(np.linalg.qr(x).R.diagonal()) > 1e-7 * np.linalg.norm(x, axis=0)
    return _refit(regression, rows=rows, x=x[:, independent])


def _intercept_variants(regression: Regression) -> Iterator[Variant]:
    if not regression.is_intercept.any():
        x = np.column_stack([np.ones(len(regression.y)), regression.x])
        yield "missing-intercept", "with an intercept", partial(_refit, regression, x=x)
    elif regression.x.shape[1] > 1:
        x = regression.x[:, ~regression.is_intercept]
        yield "missing-intercept", "without its intercept", partial(_refit, regression, x=x)


def _column_variants(regression: Regression) -> Iterator[Variant]:
    x, constant = regression.x, regression.is_intercept
    centred = x - np.where(constant, 0, x.mean(axis=0))
    codings = {"centred": centred}
    for ddof in (0, 1):
        codings[f"standardised (ddof={ddof})"] = centred / np.where(constant, 1, x.std(axis=0, ddof=ddof))
    for coding, columns in codings.items() if constant.any() else ():
        yield "parameterisation", f"with its columns {coding}", partial(_refit, regression, x=columns)


def _model_variants(regression: Regression) -> Iterator[Variant]:
    if regression.offset.any():
        yield UNTAGGED, "without its offset", partial(_refit, regression, offset=0 * regression.offset)
    for link in _OTHER_LINKS.get(regression.family, ()):
        if link != regression.link:
            yield UNTAGGED, f"with the {link} link", partial(_refit, regression, link=link)
    # Under a symmetric link the other outcome only changes the signs, which needs no refit to see.
    if regression.link == "cloglog":
        yield "event-level", "of the other outcome", partial(_refit, regression, y=1 - regression.y)
    if regression.family != "gaussian":
        changes = {"family": "gaussian", "link": "identity", "dispersion": None, "theta": np.inf}
        yield UNTAGGED, "as a Gaussian one", partial(_refit, regression, **changes)
    if regression.family == "negative.binomial":
        yield UNTAGGED, "as a Poisson one", partial(_refit, regression, family="poisson", theta=np.inf)
        yield UNTAGGED, "with theta held at 1", partial(_refit, regression, theta=1.0)
    if regression.terms.max() <= MOST_PARAMETERS // 2:
        for term in range(1, regression.terms.max() + 1):
            if (others := regression.terms != term).any():
                x = regression.x[:, others]
                yield UNTAGGED, f"without term {term} of its formula", partial(_refit, regression, x=x)


def _weight_variants(regression: Regression) -> Iterator[Variant]:
    weights = regression.weights
    if (weights == 1).all():
        return
    others = {
        "with its weights ignored": np.ones_like(weights),
        "with its weights squared": weights**2,
        "with the square roots of its weights": np.sqrt(weights),
        "with the reciprocals of its weights": 1 / weights,
        "with its weights scaled to a mean of 1": weights / weights.mean(),
        "with its weights scaled to a sum of 1": weights / weights.sum(),
    }
    for change, other in others.items():
        yield "weights-meaning", change, partial(_refit, regression, weights=other)
    if regression.dispersion is None:
        counted = replace(regression, dispersion=regression.pearson / (weights.sum() - regression.x.shape[1]))
        yield "weights-meaning", "with its weights as counts of rows", counted.catalogue


def _row_variants(regression: Regression, tables: Sequence[pd.DataFrame]) -> Iterator[Variant]:
    rows = regression.rows
    subsets = {"without its first row": rows[1:], "without its last row": rows[:-1]}
    for table in tables:
        if table.index.dtype.kind == "i":
            complete = table.dropna().index.to_numpy()
            subsets[f"on the {len(table)} rows that a script kept"] = table.index.to_numpy()
            subsets[f"on the {len(complete)} rows with no missing value"] = complete
            for name, column in table.loc[:, table.isna().any()].items():
                subsets[f"without the rows that miss {name!r}"] = column.dropna().index.to_numpy()
    kept = {change: rows[np.isin(rows, subset)] for change, subset in subsets.items()}
    fewer = [
        (change, subset) for change, subset in kept.items() if regression.x.shape[1] < len(subset) < len(rows)
    ]
    for change, subset in fewer[:_MOST_ROW_SETS]:
        yield "rows-dropped", change, partial(_refit_on, regression, subset)


def _covariances(regression: Regression, tables: Sequence[pd.DataFrame]) -> Iterator[tuple[str, np.ndarray]]:
    n, scores = len(regression.y), regression.scores
    degrees = np.float64(regression.df_residual)
    expected = regression.inverse_information()
    observed = regression.inverse_information(observed=True)
    leverage = regression.working_weights * ((regression.x @ expected) * regression.x).sum(axis=1)
    yield "the observed information", regression.scale * observed
    yield "a dispersion of 1", expected
    yield "Pearson's dispersion", expected * regression.pearson / degrees
    yield "the dispersion from the deviance", expected * regression.deviance / degrees
    yield "the outer product of the scores", np.linalg.inv(scores.T @ scores) * regression.scale**2
    inflations = {"HC0": 1, "HC1": n / degrees, "HC2": 1 / (1 - leverage), "HC3": (1 - leverage) ** -2}
    for bread in (expected, observed):
        for name, inflation in {**inflations, "HC0 times n / (n - 1)": n / (n - 1)}.items():
            yield f"sandwich errors ({name})", bread @ (scores.T * inflation) @ scores @ bread
    for table in tables[:1]:
        for name, column in table.items():
            groups = column.nunique()
            if 1 < groups <= n / 2 and np.isin(regression.rows, table.index).all():
                sums = pd.DataFrame(scores).groupby(column.loc[regression.rows].to_numpy()).sum().to_numpy()
                correction = groups / (groups - 1) * (n - 1) / degrees
                yield f"errors clustered by {name!r}", correction * observed @ sums.T @ sums @ observed


def _variants(regression: Regression, tables: Sequence[pd.DataFrame]) -> Iterator[Variant]:
    yield from _intercept_variants(regression)
    yield from _column_variants(regression)
    yield from _model_variants(regression)
    yield from _weight_variants(regression)
    yield from _row_variants(regression, tables)
    with suppress(np.linalg.LinAlgError):
        for name, covariance in _covariances(regression, tables):
            yield "covariance-type", f"with {name}", partial(regression.catalogue, covariance)


def moved_between(pairs: Sequence[Pair], in_r: Catalogue, in_port: Catalogue) -> list[Pair]:
    """The pairs whose R side is some quantity of one fit, and whose port side is the same of the other."""
    return [
        pair
        for pair in pairs
        if any(
            pair.holds(pair.r.flat, in_r[role])
            and pair.holds(pair.port.flat[pair.port.flat != 0], in_port[role])
            and not pair.holds(pair.port.flat[pair.port.flat != 0], in_r[role])
            for role in in_r.keys() & in_port.keys()
        )
    ]


def changed_model(evidence: Evidence) -> Iterator[Cause]:
    pairs = [pair for pair in evidence.differing if not pair.is_counts and not pair.is_close]
    for model, regression in evidence.regressions() if pairs else ():
        found: dict[str, Cause] = {}
        for tag, change, quantities in _variants(regression, evidence.context.tables):
            try:
                changed = quantities()
            except np.linalg.LinAlgError:
                continue
            for side, moved in (
                ("the port's", moved_between(pairs, model.catalogue, changed)),
                ("R's", moved_between(pairs, changed, model.catalogue)),
            ):
                candidate = cause(tag, f"R's model {change} gives {side} values of {{}}.", moved)
                if moved and (tag not in found or candidate.quantities > found[tag].quantities):
                    found[tag] = candidate
        yield from found.values()
