"""VGAM's links, which have none of glm's clamps.

Each rounds as VGAM's does. That decides where a probability reaches 0 or 1, and so which steps halve.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pycal.numerics.latent import DISTRIBUTIONS

Function = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class VgamLink:
    """A link from a parameter theta to a linear predictor eta."""

    forward: Function
    inverse: Function
    slope: Function  # d theta / d eta, from theta: zero once theta has rounded to 1
    bend: Function  # the derivative of the slope's logarithm, from eta


def _from_distribution(name: str, inverse: Function | None = None, slope: Function | None = None) -> VgamLink:
    quantile, tails = DISTRIBUTIONS[name].quantile, DISTRIBUTIONS[name].tails
    return VgamLink(
        quantile,
        inverse or (lambda eta: tails(eta).below),
        slope or (lambda theta: tails(quantile(theta)).density),
        lambda eta: tails(eta).bend,
    )


VGAM_LINKS = {
    "logitlink": _from_distribution(
        "logistic", lambda eta: 1.0 / (1.0 + np.exp(-eta)), lambda theta: theta * (1.0 - theta)
    ),
    "probitlink": _from_distribution("probit"),
    "clogloglink": _from_distribution("cloglog"),
    "cauchitlink": _from_distribution(
        "cauchit",
        lambda eta: 0.5 + np.arctan(eta) / np.pi,
        lambda theta: np.cos(np.pi * (theta - 0.5)) ** 2 / np.pi,
    ),
    "loglink": VgamLink(np.log, np.exp, np.positive, np.ones_like),
}
