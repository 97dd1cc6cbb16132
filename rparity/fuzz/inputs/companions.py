"""Drawn inputs for the suites of boot, rlm and mantelhaen_test."""

from typing import Any

from hypothesis import strategies as st

from rparity.fuzz.columns import factors, generators
from rparity.fuzz.inputs.rng import SEEDS
from rparity.fuzz.strategies import regressions
from rparity.suites._regression import generated


@st.composite
def _boots(draw: st.DrawFn) -> dict[str, Any]:
    response, family = draw(st.sampled_from([("y", None), ("event", "binomial"), ("count", "poisson")]))
    return {
        "data": generated(draw(st.integers(40, 90)), abs(draw(SEEDS))),
        "formula": f"{response} ~ {draw(st.sampled_from(['x', 'x * z', 'huge + g', 'gappy + year']))}",
        "model": "glm" if family else "lm",
        "family": family,
        "weights": draw(st.sampled_from([None] if family else [None, "fraction"])),
        "method": draw(st.sampled_from(["case"] if family else ["case", "residual"])),
        "R": draw(st.integers(20, 130)),
        "level": draw(st.sampled_from([0.95, 0.8])),
        "strata": draw(st.sampled_from([None, "g"])),
        "seed": draw(SEEDS),
    }


@st.composite
def _robust_fits(draw: st.DrawFn) -> dict[str, Any]:
    problem = draw(regressions(draw(st.sampled_from(["continuous", "positive"])), min_rows=20))
    options = draw(st.sampled_from([None, {"scale_est": "Huber"}, {"maxit": 50, "acc": 1e-6}]))
    psi = draw(st.sampled_from(["psi.huber", "psi.bisquare", "psi.hampel"]))
    model = {"data": problem.data, "formula": problem.formula, "weights": problem.weights}
    return model | {"psi": psi, "options": options}


@st.composite
def _strata(draw: st.DrawFn) -> dict[str, Any]:
    n, most = draw(st.integers(12, 300)), draw(st.sampled_from([2, 2, 4]))
    return {
        "x": draw(factors(n, max_levels=most)),
        "y": draw(factors(n, max_levels=most)),
        "z": draw(generators()).integers(0, draw(st.integers(2, 6)), n),
        "alternative": draw(st.sampled_from(["two.sided", "less", "greater"])),
        "correct": draw(st.booleans()),
        "conf_level": draw(st.sampled_from([0.95, 0.8])),
    }


STRATEGIES = {"boot": _boots(), "rlm": _robust_fits(), "mantelhaen_test": _strata()}
