"""What must hold of any linear or generalised linear model, checked without R."""

import warnings

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import pycal
from rparity import assert_parity
from rparity.fuzz.strategies import regressions

pytestmark = pytest.mark.filterwarnings("ignore::pycal.PycalWarning")
quick = settings(max_examples=30, deadline=None, derandomize=True)

TIGHT = {"epsilon": 1e-14, "maxit": 100}
FITTERS = {
    "continuous": pycal.lm,
    "binary": lambda *model, **options: pycal.glm(*model, "binomial", **TIGHT, **options),
    "count": lambda *model, **options: pycal.glm(*model, "poisson", **TIGHT, **options),
    "positive": lambda *model, **options: pycal.glm(*model, "Gamma", **TIGHT, **options),
}


@st.composite
def models(draw, outcomes=tuple(FITTERS)):
    """A function that refits a well-posed model to other data, its own data, and its fit."""
    outcome = draw(st.sampled_from(outcomes))
    problem = draw(regressions(outcome, min_rows=40, traits=("factor", "interaction")))

    def fitter(data, **options):
        return FITTERS[outcome](problem.formula, data, **options)

    try:
        with warnings.catch_warnings(action="error", category=pycal.PycalWarning):
            fit = fitter(problem.data)
    except (pycal.PycalWarning, pycal.PycalError):
        assume(False)
    return fitter, problem.data, fit


def assert_same(left, right):
    assert_parity(left, right, digits=7, floor=1e-2)


@quick
@given(models())
def test_row_order_does_not_matter(model):
    fitter, data, fit = model
    shuffled = fitter(data.sample(frac=1, random_state=1))
    assert_same(shuffled.coefficients, fit.coefficients)
    assert_same(shuffled.fitted_values.sort_index(), fit.fitted_values)


@quick
@given(models(("continuous", "binary", "count")))
def test_frequency_weights_equal_repeated_rows(model):
    fitter, data, _ = model
    counts = 1 + np.arange(len(data)) % 3
    weighted, repeated = fitter(data, weights=counts), fitter(data.loc[data.index.repeat(counts)])
    assert_same(weighted.coefficients, repeated.coefficients)
    assert_same(weighted.deviance, repeated.deviance)


@quick
@given(models(), st.sampled_from([1e-6, -3.0, 1e6]))
def test_rescaling_a_predictor_rescales_its_coefficients(model, factor):
    fitter, data, fit = model
    scaled = fitter(data.assign(x1=data["x1"] * factor)).coefficients
    assert_same(scaled * np.where(scaled.index.str.contains("x1"), factor, 1), fit.coefficients)


@quick
@given(models(("binary",)))
def test_swapping_the_outcome_flips_the_signs(model):
    fitter, data, fit = model
    assert_same(fitter(data.assign(y=1 - data["y"])).coefficients, -fit.coefficients)


@quick
@given(models())
def test_score_is_zero_at_the_optimum(model):
    *_, fit = model
    terms = fit.x * fit.residuals("response").to_numpy()[:, None]
    assert (np.abs(terms.sum(axis=0)) <= 1e-8 * np.abs(fit.x * fit.y[:, None]).sum(axis=0)).all()


@quick
@given(models())
def test_hat_values_sum_to_the_rank(model):
    *_, fit = model
    assert fit.hatvalues().sum() == pytest.approx(fit.rank, rel=1e-9)


@settings(quick, max_examples=100)
@given(regressions("binary", max_rows=30, traits=("factor", "rare level", "near separation", "interaction")))
def test_separated_data_warns_and_other_data_is_not_called_separated(problem):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            fit = pycal.glm(problem.formula, problem.data, "binomial")
        except pycal.DataError:
            assume(False)
    # Data is separated where some direction moves no row away from its outcome, and some row towards it.
    signed = fit.x / np.abs(fit.x).max(axis=0).clip(1e-300) * (2 * fit.y - 1)[:, None]
    separated = -linprog(-signed.sum(axis=0), -signed, np.zeros(len(signed)), bounds=(-1, 1)).fun > 1e-6
    if separated:
        assert caught
    else:
        assert not any("separation" in str(warning.message) for warning in caught)
