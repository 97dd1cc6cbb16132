"""Functions of a whole column. New data reuses the values from the fit."""

from collections.abc import Callable

import numpy as np

from pycal.formula.arguments import Argument, Site
from pycal.formula.quantiles import quantile
from pycal.formula.values import Factor, Matrix, Value
from pycal.numerics.extended import extended_sum


def _mean(x: np.ndarray) -> float:
    # R sums in extended precision, which decides comparisons such as x > mean(x) at a tie.
    return float(extended_sum(x, mean=True))


def _variance(x: np.ndarray) -> float:
    return np.square(x - _mean(x)).sum() / (len(x) - 1)


def _summary(function: Callable[[np.ndarray], float]) -> Callable[..., Value]:
    def apply(site: Site, x: Argument, *, na_rm: Argument = None) -> Value:
        def compute() -> np.ndarray:
            values = site.array(x).ravel()
            if site.flag(na_rm, "na.rm"):
                values = values[~np.isnan(values)]
            return np.array([function(values) if len(values) else np.nan])

        return site.learn(compute)

    return apply


def quantile_(site: Site, x: Argument, probs: Argument = None, na_rm: Argument = None) -> Value:
    def compute() -> np.ndarray:
        values = site.numbers(x)
        shares = np.linspace(0, 1, 5) if probs is None else site.finite(probs, "probs")
        known = values[~np.isnan(values)]
        if not len(known) or (len(known) < len(values) and not site.flag(na_rm, "na.rm")):
            raise site.error("there are missing values; add na.rm = TRUE")
        if ((shares < 0) | (shares > 1)).any():
            raise site.error("probs must lie between 0 and 1")
        return quantile(known, shares)

    return site.learn(compute)


def scale(site: Site, x: Argument, center: Argument = None, scale: Argument = None) -> Value:
    values = site.array(x)
    columns = values if values.ndim == 2 else values[:, None]
    if np.isinf(columns).any():
        raise site.error("there are infinite values")

    def setting(given: Argument, name: str, neutral: float, measure: Callable, of: np.ndarray) -> np.ndarray:
        if given is None or isinstance(given, Factor):
            wanted = site.flag(given, name, default=True)
            return np.array([measure(column[~np.isnan(column)]) if wanted else neutral for column in of.T])
        numbers = site.numbers(given, name)
        if len(numbers) != of.shape[1]:
            raise site.error(f"{name} needs one number for each column")
        return numbers

    def compute() -> tuple[np.ndarray, np.ndarray]:
        centres = setting(center, "center", 0, _mean, columns)
        return centres, setting(scale, "scale", 1, _root_mean_square, columns - centres)

    centres, scales = site.learn(compute)
    if len(centres) != columns.shape[1]:
        raise site.error(f"the fit had {len(centres)} columns")
    return Matrix((columns - centres) / scales, x.names if isinstance(x, Matrix) else None)


def _root_mean_square(x: np.ndarray) -> float:
    return np.sqrt(np.square(x).sum() / max(len(x) - 1, 1))


FUNCTIONS: dict[str, Callable[..., Argument]] = {
    "mean": _summary(_mean),
    "median": _summary(lambda x: float(np.median(x))),
    "var": _summary(_variance),
    "sd": _summary(lambda x: np.sqrt(_variance(x))),
    "min": _summary(np.min),
    "max": _summary(np.max),
    "sum": _summary(lambda x: float(extended_sum(x))),
    "quantile": quantile_,
    "scale": scale,
    "sm.scale": scale,
}
