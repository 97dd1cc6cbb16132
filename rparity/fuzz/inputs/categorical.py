"""Inputs for the suites of polr and vglm."""

from dataclasses import replace
from typing import Any

import pandas as pd
from hypothesis import strategies as st

from rparity.audit.suite import Inputs
from rparity.fuzz.columns import generators
from rparity.fuzz.perturb import perturbed
from rparity.fuzz.strategies import Regression, regressions
from rparity.suites.polr.cases import METHODS
from rparity.suites.vglm.cases import FAMILY_CALLS, LINKS, ORDINAL_FAMILIES, constrained


@st.composite
def _problems(draw: st.DrawFn) -> Regression:
    if draw(st.integers(0, 7)) < 7:
        return draw(regressions("ordinal", min_rows=30))
    cheese = draw(perturbed("cheese"))
    # R's noise can be measured only on inputs that are not whole numbers.
    return replace(cheese, data=cheese.data.assign(N=cheese.data["N"] * 1.00001))


def _inputs(problem: Regression) -> dict[str, Any]:
    return {"data": problem.data, "formula": problem.formula, "weights": problem.weights}


def _with_smaller_model(inputs: Inputs) -> Inputs:
    """Add the model without the last term."""
    formula = inputs["formula"]
    smaller = formula.rpartition(" + ")[0] or formula.partition("~")[0] + "~ 1"
    return {**inputs, "smaller": smaller}


@st.composite
def polr_inputs(draw: st.DrawFn) -> Inputs:
    return {**_inputs(draw(_problems())), "method": draw(st.sampled_from(METHODS))}


@st.composite
def vglm_inputs(draw: st.DrawFn) -> Inputs:
    problem = draw(_problems())
    inputs, family = _inputs(problem), draw(st.sampled_from(("multinomial", *ORDINAL_FAMILIES)))
    if problem.weights and draw(st.integers(0, 9)) < 9:
        inputs["subset"] = (problem.data[problem.weights] > 0).to_numpy()
    if "y" in problem.data and draw(st.integers(0, 3)) == 3:
        inputs |= draw(_as_counts(problem))
    if family == "multinomial":
        return {**inputs, "family": family, "ref_level": draw(st.sampled_from([None, 1, 2]))}
    partly = ["FALSE ~ x1", "TRUE ~ x1 - 1"] * ("x1" in problem.data)
    return {
        **inputs,
        "family": family,
        "link": None if family == "acat" else draw(st.sampled_from(LINKS)),
        "parallel": draw(st.sampled_from([True, True, False, *partly])),
        "reverse": draw(st.booleans()),
    }


@st.composite
def _as_counts(draw: st.DrawFn, problem: Regression) -> Inputs:
    """The outcome as a matrix of counts, with some more trials in each row."""
    outcome = problem.data["y"]
    counts = pd.get_dummies(outcome, dtype=float).set_axis(list(outcome.cat.categories), axis=1)
    counts += draw(generators()).poisson(draw(st.sampled_from([0.3, 2, 50])), counts.shape)
    formula = f"cbind({', '.join(counts)})" + problem.formula.removeprefix("y")
    return {"data": problem.data.drop(columns="y").join(counts), "formula": formula}


STRATEGIES = {
    "polr": polr_inputs(),
    "polr_inference": polr_inputs().map(_with_smaller_model),
    "vglm": vglm_inputs(),
    "vglm_constraints": st.builds(
        constrained,
        st.sampled_from(FAMILY_CALLS),
        st.integers(0, 2**30),
        st.integers(3, 6),
        st.sampled_from(["deviance", "coefficients"]),
        st.booleans(),
    ),
    "vglm_inference": vglm_inputs().map(_with_smaller_model),
}
