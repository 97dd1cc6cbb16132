"""Inputs for the mixed models, their residuals, and the tests of autocorrelation."""

from typing import Any

from hypothesis import strategies as st

from rparity.fuzz.columns import generators
from rparity.suites.mixed.samples import grouped, series

_FIXED = ("x", "x + f", "x * f", "x + z + offset(o)", "1", "0 + f + x")
_RANDOM = (
    "(1 | g)",
    "(x | g)",
    "(x || g)",
    "(1 | g) + (1 | h)",
    "(1 | top/g)",
    "(1 | h) + (x | g)",
    "(1 | g:f) + (1 | g)",
)
_WON, _CLUMPED = "cbind(won, trials - won)", "cbind(clumped, trials - clumped)"
_RESPONSES: dict[str, tuple[tuple[str, dict[str, Any]], ...]] = {
    "lmer": (("y", {}), ("y", {"reml": False}), ("y", {"weights": "w"}), ("I(1000 * cover)", {})),
    "glmer": (
        ("event", {"family": "binomial"}),
        (_WON, {"family": "binomial"}),
        (_WON, {"family": "binomial(link = 'probit')"}),
        ("share", {"family": "binomial(link = 'cloglog')", "weights": "trials"}),
        ("count", {"family": "poisson"}),
        ("count", {"family": "poisson", "n_agq": 0}),
        ("many", {"family": "negative.binomial(2)"}),
    ),
    "glmmTMB": (
        ("y", {"family": "gaussian"}),
        ("y", {"family": "gaussian", "dispformula": "~ z"}),
        (_WON, {"family": "binomial"}),
        ("count", {"family": "poisson"}),
        ("sparse", {"family": "poisson", "ziformula": "~ 1"}),
        ("many", {"family": "nbinom1"}),
        ("many", {"family": "nbinom2"}),
        ("sparse", {"family": "nbinom2", "ziformula": "~ x"}),
        (_CLUMPED, {"family": "betabinomial"}),
        ("cover", {"family": "beta_family", "dispformula": "~ x"}),
    ),
}


@st.composite
def _models(draw: st.DrawFn, *methods: str) -> dict[str, Any]:
    method = draw(st.sampled_from(methods))
    response, options = draw(st.sampled_from(_RESPONSES[method]))
    shape = draw(st.integers(8, 30)), draw(st.integers(5, 12)), draw(st.sampled_from([0.7, 0.3, 1.2]))
    fixed, random = draw(st.sampled_from(_FIXED)), draw(st.sampled_from(_RANDOM))
    if method == "glmer" and random == _RANDOM[0] and draw(st.booleans()):
        options = {**options, "n_agq": draw(st.integers(2, 15))}
    data = grouped(int(draw(generators()).integers(2**31)), *shape)
    return {"method": method, "data": data, "formula": f"{response} ~ {fixed} + {random}", **options}


@st.composite
def _residuals(draw: st.DrawFn) -> dict[str, Any]:
    options = {
        "conditional": draw(st.booleans()),
        "n": draw(st.integers(3, 12)),
        "seed": draw(st.integers(0, 10**6)),
    }
    return {**draw(_models(*_RESPONSES)), "group": "g", **options}


@st.composite
def _comparisons(draw: st.DrawFn) -> dict[str, Any]:
    model = draw(_models("lmer"))
    response = model["formula"].partition("~")[0]
    formulas = {"formula": f"{response}~ x + f + (1 | g)", "smaller": f"{response}~ x + (1 | g)"}
    return {**model, **formulas, "level": draw(st.sampled_from([0.95, 0.8]))}


@st.composite
def _series(draw: st.DrawFn) -> dict[str, Any]:
    shape = draw(st.integers(6, 130)), draw(st.integers(10, 60)), draw(st.sampled_from([0.1, 0.5, 0.9]))
    inputs = series(draw(st.integers(0, 10**6)), *shape)
    inputs["rotation"] = draw(st.sampled_from([None, "estimated", inputs["rotation"]]))
    return {**inputs, "alternative": draw(st.sampled_from(["two.sided", "greater", "less"]))}


STRATEGIES = {
    "lmer": _models("lmer"),
    "glmer": _models("glmer"),
    "glmm_tmb": _models("glmmTMB"),
    "mixed_inference": _comparisons(),
    "mixed_residuals": _residuals(),
    "autocorrelation": _series(),
}
