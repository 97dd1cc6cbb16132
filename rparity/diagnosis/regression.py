"""R's linear or generalised linear model, rebuilt so that a suspected change can be tried on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

Curve = Callable[[np.ndarray], np.ndarray]

# Each link and its inverse.
LINKS: dict[str, tuple[Curve, Curve]] = {
    "identity": (np.positive, np.positive),
    "logit": (special.logit, special.expit),
    "log": (np.log, np.exp),
    "probit": (special.ndtri, special.ndtr),
    "cloglog": (lambda mean: np.log(-np.log1p(-mean)), lambda eta: -np.expm1(-np.exp(eta))),
    "cauchit": (lambda mean: np.tan(np.pi * (mean - 0.5)), lambda eta: 0.5 + np.arctan(eta) / np.pi),
    "inverse": (np.reciprocal, np.reciprocal),
    "sqrt": (np.sqrt, np.square),
    "1/mu^2": (lambda mean: mean**-2.0, lambda eta: eta**-0.5),
}
FAMILIES = ("gaussian", "binomial", "poisson", "negative.binomial", "Gamma", "inverse.gaussian")
_MOST_STEPS = 50


def _derivative(curve: Curve, at: np.ndarray) -> np.ndarray:
    step = 1e-5 * (np.abs(at) + (np.abs(at).mean() or 1.0))
    return (curve(at + step) - curve(at - step)) / (2 * step)


@dataclass(frozen=True, eq=False)
class Regression:
    """A design with coefficients. ``x`` leaves out aliased columns; ``rows`` are positions in the data.

    ``terms`` number each column's term. ``family`` is R's name without "quasi".
    ``dispersion`` is None where it is estimated.
    """

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    rows: np.ndarray
    coefficients: np.ndarray
    terms: np.ndarray
    family: str
    link: str
    dispersion: float | None
    theta: float = np.inf

    @cached_property
    def is_intercept(self) -> np.ndarray:
        return (self.x == 1).all(axis=0)

    @cached_property
    def eta(self) -> np.ndarray:
        return self.x @ self.coefficients + self.offset

    @cached_property
    def mean(self) -> np.ndarray:
        return LINKS[self.link][1](self.eta)

    @property
    def df_residual(self) -> int:
        return np.count_nonzero(self.weights) - self.x.shape[1]

    def variance(self, mean: np.ndarray) -> np.ndarray:
        if self.family == "binomial":
            return (mean * (1 - mean)).clip(min=1e-16)
        power = {"gaussian": 0, "Gamma": 2, "inverse.gaussian": 3}.get(self.family, 1)
        return mean**power + mean**2 / self.theta

    def _row_scores(self, eta: np.ndarray) -> np.ndarray:
        inverse = LINKS[self.link][1]
        mean = inverse(eta)
        return self.weights * (self.y - mean) * _derivative(inverse, eta) / self.variance(mean)

    @property
    def scores(self) -> np.ndarray:
        """Each row's share of the gradient of the log-likelihood, at a dispersion of 1."""
        return self.x * self._row_scores(self.eta)[:, None]

    @cached_property
    def working_weights(self) -> np.ndarray:
        return self.weights * _derivative(LINKS[self.link][1], self.eta) ** 2 / self.variance(self.mean)

    def inverse_information(self, *, observed: bool = False) -> np.ndarray:
        curvature = -_derivative(self._row_scores, self.eta) if observed else self.working_weights
        return np.linalg.inv(self.x.T @ (self.x * curvature[:, None]))

    @property
    def pearson(self) -> float:
        return float((self.weights * (self.y - self.mean) ** 2 / self.variance(self.mean)).sum())

    @property
    def scale(self) -> float:
        return self.dispersion or float(np.divide(self.pearson, self.df_residual))

    @cached_property
    def deviance(self) -> float:
        y, mean, theta = self.y, self.mean, self.theta
        halves: dict[str, Callable[[], np.ndarray]] = {
            "gaussian": lambda: (y - mean) ** 2 / 2,
            "binomial": lambda: special.rel_entr(y, mean) + special.rel_entr(1 - y, 1 - mean),
            "poisson": lambda: special.kl_div(y, mean),
            "negative.binomial": lambda: (
                special.rel_entr(y, mean) - special.rel_entr(y + theta, mean + theta)
            ),
            "Gamma": lambda: y / mean - 1 - np.log(y / mean),
            "inverse.gaussian": lambda: (y - mean) ** 2 / (2 * y * mean**2),
        }
        return float(2 * self.weights @ halves[self.family]())

    def refitted(self, **changes: Any) -> "Regression":
        """The model with some parts changed, run to convergence by Fisher scoring from the present fit."""
        kept = np.isin(self.rows, changes["rows"]) if "rows" in changes else slice(None)
        parts = {name: getattr(self, name)[kept] for name in ("x", "y", "weights", "offset", "rows")}
        model = replace(self, **{**parts, **changes})
        link, inverse = LINKS[model.link]
        eta = link((self.mean[kept] + model.y.mean()) / 2)
        for _ in range(_MOST_STEPS):
            mean, slope = inverse(eta), _derivative(inverse, eta)
            root = np.sqrt(model.weights * slope**2 / model.variance(mean))
            working = root * (eta - model.offset + (model.y - mean) / slope)
            if not np.isfinite(working).all():
                raise np.linalg.LinAlgError("The changed model does not converge.")
            norms = np.linalg.norm(model.x, axis=0).clip(min=1e-300)
            solution = np.linalg.lstsq(model.x / norms * root[:, None], working)[0]
            model, previous = replace(model, coefficients=solution / norms), eta
            eta = model.eta
            if np.abs(eta - previous).max() <= 1e-9 * np.abs(eta).max():
                break
        return model

    def catalogue(self, covariance: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """What a script might take from this fit, under its own covariance or another."""
        if covariance is None:
            covariance = self.scale * self.inverse_information()
        errors = np.sqrt(np.diag(covariance))
        statistics = self.coefficients / errors
        margins = special.ndtri(0.975) * errors
        known = {
            "coefficients": self.coefficients,
            "ratios": np.exp(self.coefficients),
            "std_errors": errors,
            "vcov": covariance,
            "statistics": statistics,
            "p_values": 2 * special.ndtr(-np.abs(statistics)),
            "t_test_p_values": 2 * special.stdtr(self.df_residual, -np.abs(statistics)),
            "intervals": np.column_stack([self.coefficients - margins, self.coefficients + margins]),
            "fitted_values": self.mean,
            "linear_predictors": self.eta,
            "residuals": self.y - self.mean,
            "deviance": self.deviance,
            "dispersion": self.scale,
            "sigma": np.sqrt(self.scale),
        }
        return {role: np.atleast_1d(values) for role, values in known.items()}
