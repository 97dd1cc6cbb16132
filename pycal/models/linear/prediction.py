"""Predictions with standard errors and intervals, as R's ``predict.lm`` and ``predict.glm`` make them."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.checks import warn
from pycal.errors import DataError
from pycal.numerics.tails import critical_value
from pycal.parallel.threads import map_blocks
from pycal.protocol.fit import check_level, labels

if TYPE_CHECKING:
    from pycal.models.linear.base import LinearModel

_ESTIMABLE_TOLERANCE = 1e-6


class Band(NamedTuple):
    """An interval to add to predictions. ``noise`` is the variance of a new observation, if it covers one."""

    level: float
    df: float
    noise: float | np.ndarray = 0.0


def predict(
    fit: "LinearModel",
    newdata: Any,
    offset: Any,
    *,
    on_link_scale: bool,
    se_fit: bool,
    band: Band | None,
) -> pd.Series | pd.DataFrame:
    """The predictions alone, or a table of ``fit`` with ``lwr`` and ``upr`` for a band, and ``se_fit``."""
    if newdata is None:
        if offset is not None:
            raise DataError("offset applies to new data, but no newdata was given.")
        design, eta = fit.design, fit.eta.copy()
    else:
        if offset is None and fit.design.spec.has_offset_array:
            raise DataError("The model's offset was an array, so new data needs its own: pass offset=.")
        design = fit.design.spec.build(newdata, offset=offset)
        eta = _linear_predictor(fit, design.matrix, design.offset)
    link = fit.family.link
    rescale = np.asarray if on_link_scale else link.inverse
    if not se_fit and band is None:
        values, index = design.pad(rescale(eta))
        return pd.Series(values, index=index, copy=False)
    variance = fit.dispersion * fit.decomposition.leverage(design.matrix)
    columns = {"fit": rescale(eta)}
    if band is not None:
        check_level(band.level)
        if np.ndim(band.noise) and np.shape(band.noise) != eta.shape:
            raise DataError(f"There are {len(eta)} rows to predict, but {np.size(band.noise)} weights.")
        reach = critical_value(band.level, band.df) * np.sqrt(variance + band.noise)
        ends = (eta - reach, eta + reach)
        columns["lwr"], columns["upr"] = ends if on_link_scale else fit.family.link.image(*ends)
    if se_fit:
        columns["se_fit"] = np.sqrt(variance) * (1.0 if on_link_scale else np.abs(link.density(eta)))
    values, index = design.pad(np.array(list(columns.values())).T)
    return pd.DataFrame(values, index=index, columns=labels(columns), copy=False)


def _linear_predictor(fit: "LinearModel", x: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
    kept = fit.decomposition.kept
    slopes = fit.estimates[kept]
    eta = np.concatenate(map_blocks(lambda start, stop: slopes @ x[start:stop].T[kept], len(x)))
    if fit.rank < x.shape[1]:
        outside = np.linalg.norm(x @ fit.decomposition.null_space(), axis=1)
        if doubtful := np.count_nonzero(outside > _ESTIMABLE_TOLERANCE * np.linalg.norm(x, axis=1)):
            warn(
                f"prediction from rank-deficient fit: {doubtful} of {len(x)} rows cannot be estimated, "
                "and their predictions depend on which aliased columns were dropped"
            )
    return eta if offset is None else eta + offset


def predict_terms(
    fit: "LinearModel",
    newdata: Any,
    terms: str | Iterable[str] | None = None,
    *,
    se_fit: bool = False,
) -> pd.DataFrame:
    """Each term's share of the linear predictor, centred where the model has an intercept.

    ``attrs["constant"]`` holds what centring took out. With ``se_fit`` the table has the parts ``fit`` and
    ``se_fit``, each with one column for each term.
    """
    known = list(fit.design.term_labels)
    chosen = known if terms is None else [terms] if isinstance(terms, str) else list(terms)
    if unknown := [term for term in chosen if term not in known]:
        raise DataError(f"The model has no term {unknown[0]!r}. It has: {', '.join(known)}.")
    design = fit.design if newdata is None else fit.design.spec.build(newdata)
    kept = np.arange(len(fit.estimates))[fit.decomposition.kept]
    slopes, assign = fit.estimates[kept], np.array(fit.design.assign)[kept]
    centres = fit.x.mean(axis=0)[kept] if fit.design.has_intercept else np.zeros(len(kept))
    parts = np.zeros((2 if se_fit else 1, len(chosen), design.nobs))
    for position, term in enumerate(chosen):
        own = assign == known.index(term) + 1
        centred = design.matrix.T[kept[own]] - centres[own, None]
        parts[0, position] = slopes[own] @ centred
        if se_fit and own.any():
            root = np.linalg.qr(fit.decomposition.inverse_root[own].T, mode="r")
            parts[1, position] = math.sqrt(fit.dispersion) * np.linalg.norm(root @ centred, axis=0)
    values, index = design.pad(parts.reshape(len(parts) * len(chosen), design.nobs).T)
    columns = pd.MultiIndex.from_product([["fit", "se_fit"], chosen]) if se_fit else labels(chosen)
    table = pd.DataFrame(values, index=index, columns=columns, copy=False)
    table.attrs["constant"] = float(centres @ slopes)
    return table


def refuse_unused(type: str, **arguments: bool) -> None:
    """Refuse each argument that was given although this type of prediction does not use it."""
    for name, is_misplaced in arguments.items():
        if is_misplaced:
            raise DataError(f"{name} does not apply to these predictions of type {type!r}.")
