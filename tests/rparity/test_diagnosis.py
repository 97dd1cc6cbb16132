"""The diagnosis in ``assert_parity``, which has the numbers alone: no model, data or script."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.special import expit

from rparity import assert_parity
from rparity.compare.tolerance import Tolerance
from rparity.diagnosis.cause import FIXES
from rparity.diagnosis.diagnose import diagnose
from rparity.errors import ParityError

generator = np.random.default_rng(3)
b = pd.Series([-0.81273, 1.23918, -0.40711, 0.65342], ["(Intercept)", "x", "gb", "gc"])
se = pd.Series([0.31127, 0.20943, 0.44871, 0.39106], b.index)
eta = generator.normal(size=60)
p = expit(eta)
matrix = generator.normal(size=(3, 3))
covariance = pd.DataFrame(np.cov(eta.reshape(4, 15)), b.index, b.index)
cuts = np.array([-1.2345, 0.3817, 2.0912])
rebased = pd.Series(
    [b.iloc[0] + b["gb"], b["x"], -b["gb"], b["gc"] - b["gb"]], ["const", "x", "g[T.a]", "g[T.c]"]
)

# The tag, the port's value and R's.
CASES = [
    ("sign-flip", -b, b),
    ("sign-flip", -0.4182, 0.4182),
    ("sign-flip", np.array([-0.1187, -0.0431]), np.array([0.0431, 0.1187])),
    ("sign-flip", matrix * [1, -1, 1], matrix),
    ("event-level", {"a": -b, "b": 1 - p, "c": se}, {"a": b, "b": p, "c": se}),
    ("event-level", {"a": -b, "b": 1 - p, "c": covariance}, {"a": b, "b": p, "c": covariance}),
    ("reference-level", rebased, b),
    ("reference-level", rebased.to_numpy(), b.to_numpy()),
    ("reference-level", np.exp(rebased), np.exp(b)),
    ("complement", 1 - p, p),
    ("complement", 0.27, 0.73),
    ("link-scale", eta, p),
    ("link-scale", np.exp(b), b),
    ("ddof", eta.std(), eta.std(ddof=1)),
    ("ddof", np.cov(matrix.ravel(), eta[:9], ddof=0), np.cov(matrix.ravel(), eta[:9])),
    ("ddof", {"a": se * np.sqrt(56 / 60), "b": p}, {"a": se, "b": p}),
    ("constant-factor", 2 * eta, eta),
    ("constant-factor", 1.1 * eta, eta),
    ("constant-factor", 0.7319 * b, b),
    ("constant-factor", -2 * 41.23871, 41.23871),
    ("constant-factor", [2.0, 4.0, 6.0], [1.0, 2.0, 3.0]),
    ("constant-offset", eta + 0.3712, eta),
    ("constant-offset", 211.48213 - 2, 211.48213),
    ("constant-offset", [0, 1, 2], [1, 2, 3]),
    ("reordered", np.sort(eta), eta),
    ("reordered", b.set_axis(b.index[[0, 2, 1, 3]]), b),
    ("reordered", [3.0, 1.0, 2.0], [1.0, 2.0, 3.0]),
    ("transposed", matrix.T, matrix),
    ("transposed", matrix[:2].T, matrix[:2]),
    ("transposed", matrix.ravel(), matrix.ravel("F")),
    ("rows-dropped", np.delete(eta, [3, 17]), eta),
    ("rows-dropped", eta[p > 0.2], np.where(p > 0.2, eta, np.nan)),
    ("missing-intercept", b[1:], b),
    ("missing-intercept", b[1:] * [0.8, 1.3, 0.4], b),
    ("missing-intercept", b.to_numpy()[1:], b.to_numpy()),
    ("aliased", b * [1, 0.7, 0.2, 0.5], b.where(b.index != "gc")),
    ("parameterisation", np.r_[cuts[0], np.log(np.diff(cuts))], cuts),
    ("parameterisation", 1 / 2.71931, 2.71931),
    ("parameterisation", {"a": b * [1.7, 0.3, 2.9, -1], "b": p}, {"a": b, "b": p}),
    ("penalised", b * [1.05, 0.91, 0.72, 0.8], b),
    ("weights-meaning", {"a": b, "b": se * np.sqrt(56 / 270), "c": 270}, {"a": b, "b": se, "c": 56}),
    ("covariance-type", {"a": b, "b": se * [1.04, 0.93, 1.1, 0.99]}, {"a": b, "b": se}),
    ("convergence", b + np.array([3e-5, -1e-5, 4e-5, 2e-5]), b),
    ("rounded", b.round(2), b),
    ("rounded", eta.astype(np.float32).cumsum(), eta.cumsum() - 1e-5),
    ("rounded", 0.0417, 0.041682),
    ("random-stream", generator.normal(size=60), eta),
]


def failure(port, r):
    with pytest.raises(ParityError) as caught:
        assert_parity(port, r)
    return str(caught.value)


def tags_in(message):
    return re.findall(r"^([a-z-]+)(?: \(a guess\))?: ", message, re.MULTILINE)


@pytest.mark.parametrize(("tag", "port", "r"), CASES, ids=[case[0] for case in CASES])
def test_a_failure_names_its_cause_first_with_the_fix(tag, port, r):
    message = failure(port, r)
    assert tags_in(message)[0] == tag
    assert FIXES[tag] in message


def test_every_tag_has_a_case():
    assert {case[0] for case in CASES} == set(filter(None, FIXES))


def test_a_guess_is_called_a_guess_and_a_tested_cause_is_not():
    assert re.search(r"^sign-flip: .*\nevent-level \(a guess\): ", failure(-b, b), re.MULTILINE)


def test_one_wrong_element_is_unexplained():
    assert tags_in(failure(np.where(np.arange(60) == 7, 0.912731, eta), eta)) == ["unexplained"]


def test_names_give_no_hint():
    names = ["ddof", "std_errors", "penalised", "intercept", "random"]
    messages = [failure({name: b * [1.3, 0.2, 1.9, 1.4]}, {name: b}) for name in names]
    assert {tuple(tags_in(message)) for message in messages} == {("unexplained",)}


def test_two_faults_are_both_named():
    port, r = {"a": eta.std(), "b": np.sort(p)}, {"a": eta.std(ddof=1), "b": p}
    assert tags_in(failure(port, r)) == ["ddof", "reordered"]


def test_there_are_at_most_three_causes():
    port, r = [eta.std(), np.sort(p), -eta, 3 * eta, eta + 1], [eta.std(ddof=1), p, eta, eta, eta]
    assert len(tags_in(failure(port, r))) == 3


@pytest.mark.parametrize("size", [1, 2, 3, 5, 12, 100])
def test_unrelated_differences_get_no_tested_cause(size):
    draws = np.random.default_rng(size)
    stated = []
    for _ in range(150):
        r = draws.normal(draws.choice([0, 3]), 1, size) * 10 ** draws.uniform(-2, 2)
        port = r * (1 + draws.normal(size=size) * 10 ** draws.uniform(-4, 0))
        stated += [cause for cause in diagnose([("a", port, r, Tolerance())]) if not cause.guess]
    assert stated == []


values = arrays(
    float,
    array_shapes(min_dims=0, max_dims=3, max_side=4),
    elements=st.floats() | st.sampled_from([0, 1, -1]),
)


@settings(max_examples=300)
@given(values, values, st.sampled_from([lambda port, r: port, lambda port, r: np.resize(port, r.shape)]))
def test_any_numbers_can_be_diagnosed(port, r, reshape):
    causes = diagnose([("a", reshape(port, r), r, Tolerance()), ("b", p, p, Tolerance())])
    assert len(causes) <= 3
