"""R's glm families: a link, a variance function with its deviance, start values and a likelihood."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from pycal.errors import DataError
from pycal.numerics import likelihoods
from pycal.numerics.links import LINKS, ONE, Link, all_positive, make_link

UnitDeviance = Callable[[np.ndarray, np.ndarray], np.ndarray]

_PROBABILITY_LINKS = ("logit", "probit", "cauchit", "cloglog")


@dataclass(frozen=True)
class Family:
    """A family of R's ``glm``. ``kind`` is its name without parameters; ``name`` is as R prints it."""

    kind: str
    link: Link
    variance_name: str
    variance: Callable[[np.ndarray], np.ndarray] = field(repr=False, compare=False)
    unit_deviance: UnitDeviance = field(repr=False, compare=False)
    theta: float | None = None
    alias: str = ""  # the name of another family that this one stands in for

    @property
    def name(self) -> str:
        """R's ``family$family``."""
        return (
            self.alias or self.kind
            if self.theta is None
            else f"Negative Binomial({round(self.theta, 4):.7g})"
        )

    @property
    def is_binomial(self) -> bool:
        """Whether the response is a proportion of trials."""
        return self.kind in ("binomial", "quasibinomial")

    @property
    def has_unit_dispersion(self) -> bool:
        """Whether the dispersion is one by definition instead of estimated."""
        return self.kind in ("binomial", "poisson")

    def start(self, y: np.ndarray, trials: np.ndarray | None) -> np.ndarray:
        """R's starting means. ``trials`` are the binomial totals or weights, None where all are one."""
        if self.is_binomial:
            return (y + 0.5) * 0.5 if trials is None else (trials * y + 0.5) / (trials + 1.0)
        if self.kind in ("poisson", "quasipoisson"):
            return y + 0.1
        if self.theta is not None:
            return y + (y == 0) / 6
        if self.variance_name == "mu(1-mu)":
            return np.clip(y, 0.001, 0.999)
        return y + 0.1 * (y == 0) if self.kind == "quasi" and self.variance_name != "constant" else y

    def deviance_for(self, y: np.ndarray) -> UnitDeviance:
        """The quickest form of the unit deviance that suits this response."""
        binary = self.is_binomial and is_binary(y)
        return likelihoods.bernoulli_deviance if binary else self.unit_deviance

    def accepts(self, eta: np.ndarray, mu: np.ndarray) -> bool:
        """Whether the predictor and the mean lie in their domains: R's ``valideta`` and ``validmu``."""
        if self.link.accepts is not None and not self.link.accepts(eta):
            return False
        if self.variance_name == "mu(1-mu)":
            return self.link.name in _PROBABILITY_LINKS or all_positive(self.variance(mu))
        return self.variance_name == "constant" or self.kind == "inverse.gaussian" or all_positive(mu)

    def log_lik(
        self, y: np.ndarray, mu: np.ndarray, weights: np.ndarray, trials: np.ndarray | None, deviance: float
    ) -> float:
        """The log-likelihood behind R's AIC; NaN for the quasi families."""
        with np.errstate(all="ignore"):
            match self.kind:
                case "gaussian":
                    return likelihoods.gaussian_log_lik(weights, deviance)
                case "binomial":
                    sizes = trials if trials is not None and (trials > 1).any() else weights
                    if is_binary(y) and is_binary(sizes):
                        return -0.5 * deviance
                    return likelihoods.binomial_log_lik(y, mu, weights, sizes)
                case "poisson":
                    return likelihoods.poisson_log_lik(y, mu, weights)
                case "Gamma":
                    return likelihoods.gamma_log_lik(y, weights, deviance)
                case "inverse.gaussian":
                    return likelihoods.inverse_gaussian_log_lik(y, weights, deviance)
            if self.theta is not None:
                return likelihoods.negative_binomial_log_lik(self.theta, y, mu, weights)
        return math.nan


def is_binary(y: np.ndarray) -> bool:
    """Whether every value is 0 or 1."""
    return np.count_nonzero(y == ONE) == np.count_nonzero(y)


def _binomial_variance(mu: np.ndarray) -> np.ndarray:
    return mu * (ONE - mu)


def _cube(mu: np.ndarray) -> np.ndarray:
    return mu * mu * mu


def _negative_binomial_variance(theta: float, mu: np.ndarray) -> np.ndarray:
    return mu + mu * mu / theta


_VARIANCES: dict[str, tuple[Callable[[np.ndarray], np.ndarray], UnitDeviance]] = {
    "constant": (np.ones_like, likelihoods.gaussian_deviance),
    "mu(1-mu)": (_binomial_variance, likelihoods.binomial_deviance),
    "mu": (np.positive, likelihoods.poisson_deviance),
    "mu^2": (np.square, likelihoods.quasi_gamma_deviance),
    "mu^3": (_cube, likelihoods.inverse_gaussian_deviance),
}

_FAMILIES = {
    kind: Family(kind, LINKS[link], variance, *_VARIANCES[variance])
    for kind, link, variance in (
        ("gaussian", "identity", "constant"),
        ("binomial", "logit", "mu(1-mu)"),
        ("poisson", "log", "mu"),
        ("inverse.gaussian", "1/mu^2", "mu^3"),
        ("quasibinomial", "logit", "mu(1-mu)"),
        ("quasipoisson", "log", "mu"),
        ("quasi", "identity", "constant"),
    )
} | {"Gamma": Family("Gamma", LINKS["inverse"], "mu^2", np.square, likelihoods.gamma_deviance)}


def negative_binomial(theta: float, link: str | Link = "log") -> Family:
    """MASS's ``negative.binomial``: the family with variance ``mu + mu^2 / theta``."""
    if not 0 < theta < math.inf:
        raise DataError(f"theta must be a positive number, not {theta!r}.")
    variance = partial(_negative_binomial_variance, theta)
    deviance = partial(likelihoods.negative_binomial_deviance, theta)
    return Family("negative.binomial", make_link(link), "mu+mu^2/theta", variance, deviance, float(theta))


def make_family(
    family: str | Family,
    link: str | Link | None = None,
    variance: str | None = None,
    theta: float | None = None,
) -> Family:
    """The family that R calls ``family``, with its default link unless ``link`` names another.

    ``variance`` belongs to ``quasi`` and ``theta`` to ``negative.binomial``.
    """
    if isinstance(family, Family) and link is None and variance is None and theta is None:
        return family
    if not isinstance(family, str):
        raise DataError(f"family must be a name such as 'binomial', not {type(family).__name__}.")
    kind = family_named(family)
    if variance is not None and kind != "quasi":
        raise DataError(f"variance applies to the quasi family only, not to {kind}.")
    if (theta is not None) != (kind == "negative.binomial"):
        raise DataError("theta and family='negative.binomial' go together. To estimate theta, use glm_nb.")
    if theta is not None:
        return negative_binomial(theta, link or "log")
    chosen = _FAMILIES[kind]
    if variance is not None:
        name = str(variance).replace(" ", "")
        if name not in _VARIANCES:
            raise DataError(
                f"Unknown variance {variance!r}. Choose one of {', '.join(map(repr, _VARIANCES))}."
            )
        chosen = Family(kind, chosen.link, name, *_VARIANCES[name])
    return chosen if link is None else replace(chosen, link=make_link(link))


@lru_cache(maxsize=64)
def family_named(family: str) -> str:
    """R's spelling of a family's name."""
    kinds = [*_FAMILIES, "negative.binomial"]
    for kind in kinds:
        if family.lower().replace("_", ".") == kind.lower():
            return kind
    raise DataError(f"Unknown family {family!r}. Choose one of {', '.join(map(repr, kinds))}.")
