"""lowess, kernel densities and their rules of thumb."""

from typing import Any

import numpy as np
import statsmodels.api as sm

from rparity.errors import NotOffered

# statsmodels' name for each kernel, and its half-width at a standard deviation of 1.
_KERNELS = {
    "gaussian": ("gau", 1.0),
    "epanechnikov": ("epa", 5**0.5),
    "rectangular": ("uni", 3**0.5),
    "triangular": ("tri", 6**0.5),
    "biweight": ("biw", 7**0.5),
    "optcosine": ("cos", (1 - 8 / np.pi**2) ** -0.5),
}
_RULES = {"nrd0": sm.nonparametric.bandwidths.bw_silverman, "nrd": sm.nonparametric.bandwidths.bw_scott}


def lowess(*, x: np.ndarray, y: np.ndarray, options: dict[str, Any]) -> dict[str, Any]:
    share = options.get("f", 2 / 3)
    if share <= 0:
        raise ValueError("f must be above 0.")
    delta = options.get("delta", 0.01 * np.ptp(x))
    curve = sm.nonparametric.lowess(y, x, min(share, 1), options.get("iter", 3), delta, missing="raise")
    return {"x": curve[:, 0], "y": curve[:, 1]}


def bandwidth(*, x: np.ndarray, rule: str, options: dict[str, Any]) -> dict[str, Any]:
    if rule not in _RULES:
        raise NotOffered(f"statsmodels has no rule {rule}")
    if len(x) < 2 or np.isnan(x).any():
        raise ValueError("A rule needs two or more values, and none missing.")
    return {"bw": _RULES[rule](x)}


def density(*, x: np.ndarray, options: dict[str, Any]) -> dict[str, Any]:
    """statsmodels sums the kernels exactly, where R bins the data first."""
    weights = options.get("weights", np.full(len(x), 1 / len(x)))
    if (np.isnan(x).any() and not options.get("na_rm")) or (weights < 0).any():
        raise ValueError("A value is missing or a weight is negative.")
    if options.get("kernel", "gaussian") not in _KERNELS or not np.isfinite(x).all():
        raise NotOffered("statsmodels lacks this kernel, or a rule for values that are not finite")
    rule = options.get("bw", "nrd0")
    width = bandwidth(x=x, rule=rule, options={})["bw"] if isinstance(rule, str) else rule
    width *= options.get("adjust", 1)
    margin = options.get("cut", 3) * width
    limits = [options.get("from_", x.min() - margin), options.get("to", x.max() + margin)]
    kernel, reach = _KERNELS[options.get("kernel", "gaussian")]
    estimate = sm.nonparametric.KDEUnivariate(x).fit(kernel, width * reach, fft=False, weights=weights.copy())
    grid = np.linspace(limits[0], limits[1], options.get("n", 512))
    # Outside a kernel's reach, statsmodels gives NaN for 0.
    heights = np.nan_to_num([np.ravel(estimate.evaluate(point))[0] for point in grid])
    return {"bw": width, "limits": limits, "y": heights * weights.sum()}
