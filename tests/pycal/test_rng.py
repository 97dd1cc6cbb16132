import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pycal
from pycal.errors import DataError
from pycal.random.bernoulli import bernoulli_thresholds
from rparity import assert_parity

N = 1_000_000
WEIGHTS = np.arange(1.0, 501) % 7

EXACT = {
    "runif(n)": lambda rng: rng.runif(N),
    "rbinom(n, c(1, 9, 80, 1e4, 2e9), c(0.2, 0.5, 0.93))": lambda rng: rng.rbinom(
        N, [1, 9, 80, 1e4, 2e9], [0.2, 0.5, 0.93]
    ),
    "rpois(n, c(0.3, 9.9, 10, 17, 1e5))": lambda rng: rng.rpois(N, [0.3, 9.9, 10, 17, 1e5]),
    "rnbinom(n, c(0.5, 4), mu = c(2, 9, 90))": lambda rng: rng.rnbinom(N, [0.5, 4], mu=[2, 9, 90]),
    "sample(n)": lambda rng: rng.sample(N),
    "sample(23, n, TRUE)": lambda rng: rng.sample(23, N, replace=True),
    "sample(40, n, TRUE, 1:40 %% 7)": lambda rng: rng.sample(40, N, True, WEIGHTS[:40]),
    "sample(500, n, TRUE, 1:500 %% 7)": lambda rng: rng.sample(500, N, True, WEIGHTS),
}
ROUNDED = {
    "rnorm(n)": lambda rng: rng.rnorm(N),
    "rexp(n, 3)": lambda rng: rng.rexp(N, 3),
    "rgamma(n, c(0.2, 1, 2.5, 9, 60), 2)": lambda rng: rng.rgamma(N, [0.2, 1, 2.5, 9, 60], 2),
}


@pytest.mark.live_r
@pytest.mark.parametrize("call", [*EXACT, *ROUNDED])
def test_a_million_draws_and_the_state_after_them_are_rs(r, call):
    expected = r(f"set.seed(-7); list(draws = {call}, state = as.double(.Random.seed))", n=N)
    rng = pycal.Rng(-7)
    draws = (EXACT | ROUNDED)[call](rng)
    assert_parity(draws, expected["draws"], digits=16 if call in EXACT else 14)
    assert np.array_equal(rng.state, expected["state"])


def test_a_state_from_r_continues_rs_stream(r):
    expected = r("set.seed(3); runif(700); list(state = .Random.seed, draws = rnorm(5))")
    rng = pycal.Rng()
    rng.state = expected["state"]
    assert_parity(rng.rnorm(5), expected["draws"], digits=14)


def test_the_word_zero_gives_rs_smallest_uniform(r):
    state = pycal.Rng(1).state
    state[1:4] = [1, 1, 0]
    rng = pycal.Rng()
    rng.state = state
    expected = r("assign('.Random.seed', state, globalenv()); runif(2)", state=state)
    assert np.array_equal(rng.runif(2), expected)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
def test_a_copy_continues_on_its_own(duplicate):
    rng = pycal.Rng(5)
    rng.runif(3)
    twin = duplicate(rng)
    assert np.array_equal(rng.rnorm(700), twin.rnorm(700))


def test_unseeded_generators_differ():
    assert not np.array_equal(pycal.Rng().runif(4), pycal.Rng().runif(4))


@given(first=st.integers(0, 900), second=st.integers(0, 900), shape=st.floats(0.05, 30))
def test_drawing_in_parts_gives_the_same_stream(first, second, shape):
    rng = pycal.Rng(2)
    parts = np.concatenate([rng.rgamma(first, shape), rng.rgamma(second, shape)])
    assert np.array_equal(parts, pycal.Rng(2).rgamma(first + second, shape))


def test_skipping_and_raw_words_follow_the_uniforms():
    rng = pycal.Rng(4)
    rng.skip(1000)
    assert np.array_equal(rng.words(2000) / 2**32, pycal.Rng(4).runif(3000)[1000:])


def test_thresholds_on_words_give_the_bernoulli_draws():
    prob = np.r_[np.linspace(0.001, 0.999, 4999), 1e-12, 1 - 1e-12]
    threshold, flip = bernoulli_thresholds(prob)
    draws = pycal.Rng(6).reaching(2, threshold, flip).ravel()
    assert np.array_equal(draws, pycal.Rng(6).rbinom(2 * len(prob), 1, prob))


def test_sample_draws_the_elements_of_any_sequence():
    assert sorted(pycal.Rng(1).sample(["a", "b", "c"])) == ["a", "b", "c"]
    assert pycal.Rng(1).sample([10]).tolist() == [10]
    assert len(pycal.Rng(1).sample([])) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rng: pycal.Rng(2**31), "seed must be a whole number, from -2147483647 to 2147483647"),
        (lambda rng: pycal.Rng(1.5), "seed must be a whole number"),
        (lambda rng: rng.runif(-1), "n must be a whole number, 0 or more, not -1"),
        (lambda rng: rng.runif(10**14), "memory"),
        (lambda rng: rng.runif(2, 1, 0), "max - min must be zero or more, not -1"),
        (lambda rng: rng.rbinom(2, 1, [0.5, np.nan]), "prob must be between 0 and 1, not nan"),
        (lambda rng: rng.rpois(2, "many"), "lambda_ must hold numbers"),
        (lambda rng: rng.rnbinom(2, 3), "exactly one of prob and mu"),
        (lambda rng: rng.sample(3, prob=[1, 2]), "prob has 2 values, but the population has 3"),
        (lambda rng: rng.sample(3, 4), "Cannot draw 4 of 3 possible values unless replace=True"),
        (lambda rng: setattr(rng, "state", [1, 2]), "626 integers of R's .Random.seed"),
    ],
)
def test_bad_arguments_are_named_and_draw_nothing(call, message):
    rng = pycal.Rng(1)
    with pytest.raises(DataError, match=message):
        call(rng)
    assert np.array_equal(rng.state, pycal.Rng(1).state)
