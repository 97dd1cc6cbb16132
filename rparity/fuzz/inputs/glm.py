"""Drawn inputs for the suites of lm, glm and glm_nb."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from rparity.fuzz.columns import generators
from rparity.fuzz.perturb import perturbed
from rparity.fuzz.strategies import Outcome, Regression, regressions

_BINOMIAL_LINKS = ("logit", "logit", "probit", "cloglog", "cauchit")
_FAMILIES: dict[str, tuple[Outcome, tuple[str, ...]]] = {
    "binomial": ("binary", (*_BINOMIAL_LINKS, "log")),
    "quasibinomial": ("binary", _BINOMIAL_LINKS),
    "poisson": ("count", ("log", "log", "sqrt", "identity")),
    "quasipoisson": ("count", ("log",)),
    "gaussian": ("positive", ("identity", "log", "inverse")),
    "Gamma": ("positive", ("inverse", "log", "identity")),
    "inverse.gaussian": ("positive", ("1/mu^2", "inverse", "log", "identity")),
    "quasi": ("positive", ("log", "sqrt", "identity")),
}
_LEVELS = st.sampled_from([0.95, 0.9, 0.99, 0.5])


def _model(regression: Regression) -> dict[str, Any]:
    return {"data": regression.data, "formula": regression.formula, "weights": regression.weights}


def _smaller(inputs: dict[str, Any]) -> str:
    """The model with its first term alone."""
    return inputs["formula"].split(" + ")[0]


def _with(models: st.SearchStrategy[dict[str, Any]], **options: Any) -> st.SearchStrategy[dict[str, Any]]:
    return st.builds(dict.__or__, models, st.fixed_dictionaries(options))


def _compared(models: st.SearchStrategy[dict[str, Any]]) -> st.SearchStrategy[dict[str, Any]]:
    return models.map(lambda inputs: inputs | {"others": [_smaller(inputs)]})


@st.composite
def _glms(draw: st.DrawFn) -> dict[str, Any]:
    family = draw(st.sampled_from(["binomial", "binomial", *_FAMILIES]))
    outcome, links = _FAMILIES[family]
    problems = regressions(outcome, max_rows=60)
    if outcome == "binary":
        problems = st.one_of(problems, problems, perturbed("challenger"))
    inputs: dict[str, Any] = _model(draw(problems))
    inputs |= {"family": family, "link": draw(st.sampled_from(links))}
    if family == "quasi":
        inputs["variance"] = draw(st.sampled_from(["constant", "mu", "mu^2", "mu^3"]))
    if outcome == "binary" and draw(st.sampled_from([False, False, True])):
        rng, data = draw(generators()), inputs["data"]
        trials = rng.integers(0, 12, len(data))
        hits = rng.binomial(trials, np.where(data["y"] > 0, 0.7, 0.3))
        inputs["data"] = data.assign(y=hits, misses=trials - hits)
        inputs["formula"] = inputs["formula"].replace("y", "cbind(y, misses)", 1)
    return inputs


_LMS = regressions("continuous", max_rows=60).map(_model)
_COUNTS = _with(regressions("count", max_rows=60).map(_model), link=st.sampled_from(["log", "log", "sqrt"]))

STRATEGIES = {
    "lm": _with(_LMS, level=_LEVELS),
    "lm_anova": _with(
        _compared(_LMS), test=st.sampled_from(["F", "Chisq"]), scale=st.sampled_from([0, 0, 1.5])
    ),
    "glm": _glms(),
    "glm_anova": _with(_compared(_glms()), test=st.sampled_from([None, "Chisq", "Rao", "F", "Cp"])),
    "glm_confint": _with(_glms(), level=_LEVELS, test=st.sampled_from(["LRT", "LRT", "Rao"])),
    "glm_nb": _COUNTS,
}
