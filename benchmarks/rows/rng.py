"""Each sampler of ``Rng``, beside R's."""

from collections.abc import Callable

import numpy as np

import pycal
from benchmarks.harness import Row

_DRAWS: dict[str, Callable[[pycal.Rng, int], np.ndarray]] = {
    "runif(n)": lambda stream, n: stream.runif(n),
    "rnorm(n)": lambda stream, n: stream.rnorm(n),
    "rexp(n)": lambda stream, n: stream.rexp(n),
    "rgamma(n, 2.5)": lambda stream, n: stream.rgamma(n, 2.5),
    "rpois(n, 4)": lambda stream, n: stream.rpois(n, 4),
    "rbinom(n, 20, 0.3)": lambda stream, n: stream.rbinom(n, 20, 0.3),
    "rnbinom(n, 2, mu = 5)": lambda stream, n: stream.rnbinom(n, 2, mu=5),
    "sample(n)": lambda stream, n: stream.sample(n),
}


def _row(call: str) -> Row:
    return Row(
        f"Rng, {call}",
        (10_000, 1_000_000),
        lambda rng, n: {"n": n},
        lambda n: _DRAWS[call](pycal.Rng(1), n),
        f"set.seed(1); {call}",
        digits=14,
    )


ROWS = tuple(map(_row, _DRAWS))
