"""Outcomes with more than two levels."""

from hypothesis import strategies as st

from rparity.audit.suite import Inputs
from rparity.fuzz.columns import generators
from rparity.fuzz.inputs.rng import SEEDS
from rparity.suites.categories.cases import ordinal_model, probabilities

_ROWS, _LEVELS = st.integers(30, 200), st.integers(3, 6)


@st.composite
def _predictions(draw: st.DrawFn) -> Inputs:
    slope = draw(st.sampled_from([1, 0.3, 3, -1]))
    return probabilities(draw(generators()), draw(_ROWS), draw(_LEVELS), slope) | {"seed": draw(SEEDS)}


@st.composite
def _models(draw: st.DrawFn) -> Inputs:
    model = ordinal_model(draw(generators()), draw(_ROWS), draw(_LEVELS), draw(st.sampled_from([0, 0.6])))
    return model | {"link": draw(st.sampled_from(["logit", "probit"]))}


@st.composite
def _weighted(draw: st.DrawFn, plain: st.SearchStrategy[Inputs]) -> Inputs:
    inputs = draw(plain)
    weights = draw(generators()).integers(1, 4, len(inputs["y" if "y" in inputs else "data"]))
    return {**inputs, "weights": weights.astype(float) if draw(st.booleans()) else None}


STRATEGIES = {
    "category_calibration": _weighted(_predictions()),
    "proportional_odds": _weighted(_models()),
    "po_test": _weighted(_models().map(lambda model: {name: model[name] for name in ("data", "formula")})),
    "ordinal_residuals": _predictions(),
}
