"""Inputs for the smoothers and the calibration curves built on them."""

from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from rparity.audit.suite import Inputs
from rparity.fuzz.columns import factors, generators, numbers
from rparity.fuzz.perturb import perturbed
from rparity.fuzz.strategies import regressions
from rparity.suites.density.cases import KERNELS, RULES, conditional_inputs
from rparity.suites.loess.cases import new_rows


def _hundredths(low: float, high: float) -> st.SearchStrategy[float]:
    return st.integers(round(100 * low), round(100 * high)).map(lambda count: count / 100)


def _some(**options: st.SearchStrategy[Any]) -> st.SearchStrategy[dict[str, Any]]:
    return st.fixed_dictionaries({}, optional=options)


@st.composite
def _weights(draw: st.DrawFn, n: int) -> np.ndarray:
    """Whole or fractional weights, now and then with zeros."""
    rng = draw(generators())
    weights = rng.uniform(0.5, 4, n).round(draw(st.sampled_from([2, 0])))
    if draw(st.integers(0, 4)) == 4:
        weights[1:] *= rng.random(n - 1) > 0.2
    return weights


@st.composite
def _response(draw: st.DrawFn, *predictors: np.ndarray) -> np.ndarray:
    signal = sum(np.sin(2 * (x - x.mean()) / (x.std() or 1)) for x in predictors)
    values = (signal + 0.4 * draw(generators()).standard_t(3, len(predictors[0]))).round(3)
    return (values > 0) * 1.0 if draw(st.integers(0, 3)) == 3 else values


@st.composite
def _loess(draw: st.DrawFn) -> Inputs:
    count = draw(st.sampled_from([1, 1, 1, 2, 2, 3, 4]))
    n = draw(st.integers(4 * count, 60 + 30 * count))
    names = [f"x{j + 1}" for j in range(count)]
    data = pd.DataFrame({name: draw(numbers(n, rescale=True)) for name in names})
    data["y"] = draw(_response(*data.to_numpy().T))
    data["w"] = draw(_weights(n))
    if draw(st.integers(0, 9)) == 9:
        data.loc[1, "y"] = np.nan
    options = draw(
        _some(
            span=_hundredths(0.03, 1.5),
            degree=st.integers(0, 2),
            family=st.just("symmetric"),
            surface=st.sampled_from(["interpolate", "direct"]),
            statistics=st.sampled_from(["approximate", "exact"]),
            trace_hat=st.sampled_from(["exact", "approximate"]),
            cell=_hundredths(0.02, 0.6),
            iterations=st.integers(1, 5),
        )
    )
    if count > 1:
        name = st.sampled_from(names)
        options |= draw(_some(normalize=st.booleans(), parametric=name))
        options |= draw(_some(drop_square=name)) if options.get("degree", 2) == 2 else {}
    formula, weights = f"y ~ {' + '.join(names)}", draw(st.sampled_from([None, "w"]))
    return {
        "data": data,
        "formula": formula,
        "weights": weights,
        "newdata": new_rows(data),
        "options": options,
    }


@st.composite
def _lowess(draw: st.DrawFn) -> Inputs:
    x = draw(numbers(draw(st.integers(1, 300)), rescale=True))
    delta = _hundredths(0, 0.2).map(lambda share: share * float(np.ptp(x)))
    options = draw(_some(f=_hundredths(0.01, 1.2), iter=st.integers(0, 5), delta=delta))
    return {"x": x, "y": draw(_response(x)), "options": options}


@st.composite
def _optimize(draw: st.DrawFn) -> Inputs:
    rng = draw(generators())
    return {
        "coefficients": rng.normal(size=draw(st.integers(2, 7))).round(2),
        "interval": rng.uniform(-3, 3, 2).round(2),
        "options": draw(_some(maximum=st.booleans(), tol=st.sampled_from([1e-12, 1e-6, 0.1]))),
        **draw(
            _some(
                folded=st.booleans(),
                step=_hundredths(0, 1),
                undefined_above=_hundredths(-1, 3),
                undefined=st.sampled_from([np.nan, np.inf, -np.inf]),
            )
        ),
    }


def _samples(fewest: int = 2) -> st.SearchStrategy[np.ndarray]:
    """Sizes on both sides of 500, where the bandwidth rules change how they count pairs."""
    sizes = st.integers(fewest, 150) | st.integers(450, 700)
    return sizes.flatmap(lambda n: numbers(n, rescale=True))


@st.composite
def _grid_options(draw: st.DrawFn, x: np.ndarray) -> dict[str, Any]:
    reach, low = float(np.ptp(x)) or 1.0, float(x.min())
    options = draw(
        _some(
            bw=st.sampled_from(RULES) | _hundredths(0.01, 1).map(lambda share: share * reach),
            kernel=st.sampled_from(KERNELS),
            n=st.integers(2, 1100),
            cut=_hundredths(0, 4),
            weights=_weights(len(x)),
        )
    )
    if draw(st.integers(0, 3)) == 3:
        start, stop = draw(_hundredths(-0.5, 0.4)), draw(_hundredths(0.5, 1.5))
        options |= {"from_": low + start * reach, "to": low + stop * reach}
    return options


@st.composite
def _density(draw: st.DrawFn) -> Inputs:
    x = draw(_samples(1))
    options = draw(_grid_options(x)) | draw(_some(adjust=_hundredths(0.1, 3), na_rm=st.booleans()))
    if len(x) > 1 and draw(st.integers(0, 3)) == 3:
        x[-1] = draw(st.sampled_from([np.inf, -np.inf, np.nan]))
    if "weights" in options and draw(st.booleans()):
        options["weights"] /= options["weights"].sum()
    return {"x": x, "options": options}


@st.composite
def _bandwidth(draw: st.DrawFn) -> Inputs:
    rule = draw(st.sampled_from(["nrd0", "nrd", "ucv", "bcv", "sj", "sj"]))
    options = {} if rule.startswith("nrd") else draw(_some(nb=st.integers(250, 2000)))
    options |= draw(_some(method=st.just("dpi"))) if rule == "sj" else {}
    return {"x": draw(_samples()), "rule": rule, "options": options}


@st.composite
def _cdplot(draw: st.DrawFn) -> Inputs:
    x = draw(_samples(4))
    y = draw(factors(len(x), max_levels=4, unused=False))
    order = st.permutations(list(y.categories))
    return conditional_inputs(x, y, **draw(_grid_options(x)), **draw(_some(ylevels=order)))


@st.composite
def _calibration(draw: st.DrawFn, argument: str, settings: st.SearchStrategy[Any]) -> Inputs:
    traits = ("factor", "interaction", "weights", "offset", "missing")
    problem = draw(regressions("binary", min_rows=30, traits=traits) | perturbed("challenger"))
    return {
        "data": problem.data,
        "formula": problem.formula,
        "weights": problem.weights,
        "link": draw(st.sampled_from(["logit", "probit"])),
        "scale": draw(st.sampled_from(["link", "probability"])),
        argument: draw(settings),
    }


@st.composite
def _predictions(draw: st.DrawFn, argument: str, settings: st.SearchStrategy[Any]) -> Inputs:
    x = draw(numbers(draw(st.integers(10, 150))))
    p = (1 / (1 + np.exp(np.median(x) - x))).round(draw(st.sampled_from([6, 2, 1])))
    data = pd.DataFrame({"y": (draw(generators()).random(len(p)) < p) * 1.0, "p": p})
    return {"data": data, "formula": None, "scale": "probability", argument: draw(settings)}


_SPANS = _hundredths(0.2, 1.5) | st.just("closest")
_CRITERIA = st.sampled_from(["aicc", "gcv"])
_BANDWIDTHS = st.sampled_from(["SJ", "nrd0", "closest"])

STRATEGIES = {
    "loess": _loess(),
    "lowess": _lowess(),
    "optimize": _optimize(),
    "density": _density(),
    "bandwidth": _bandwidth(),
    "cdplot": _cdplot(),
    # On evenly spaced data the last bit of a prediction can decide whether loess warns, which steers the
    # search for a criterion's span. The criteria therefore get the very same predictions on both sides.
    "loess_calibration": _calibration("span", _SPANS) | _predictions("span", _SPANS | _CRITERIA),
    "kernel_calibration": _calibration("bw", _BANDWIDTHS) | _predictions("bw", _BANDWIDTHS),
}
