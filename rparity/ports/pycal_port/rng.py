"""pycal's answers to the suite of R's random stream."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import pycal


def rng(sampler: str, arguments: Mapping[str, Any], seed: int) -> dict[str, Any]:
    stream = pycal.Rng(seed)
    keywords = {"lambda_" if name == "lambda" else name: value for name, value in arguments.items()}
    draws = getattr(stream, sampler)(**keywords)
    shown = draws[np.unique(np.linspace(1, len(draws), 200).round().astype(int)) - 1]
    return {"exact_draws": shown, "rounded_draws": shown, "next_uniforms": stream.runif(3)}
