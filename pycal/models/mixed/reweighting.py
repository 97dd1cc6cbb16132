"""glmer's objective, which is not quite the Laplace approximation.

Each evaluation restarts the reweighting from one fixed predictor, stops it early, and takes the determinant
at the weights from before the last step. Those steps are followed here, and differentiated in reverse.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pycal.models.mixed.laplace import Quadratic, Step
from pycal.models.mixed.search import NOWHERE, Basis, Height
from pycal.models.mixed.structure import Structure
from pycal.numerics.families import Family

_TOLERANCE = 1e-7
_MOST_STEPS, _MOST_HALVINGS = 100, 20
_CANONICAL = {("binomial", "logit"), ("poisson", "log")}
NO_MODES = (
    "PIRLS step-halvings failed to reduce the deviance, so the conditional modes were not found. "
    "Look for a predictor that separates the response, or a link that lets the mean leave its range."
)

# The second derivative of the mean over its first, from the predictor and the mean.
BENDS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray | float]] = {
    "logit": lambda eta, mu: 1 - 2 * mu,
    "probit": lambda eta, mu: -eta,
    "cauchit": lambda eta, mu: -2 * eta / (1 + eta * eta),
    "cloglog": lambda eta, mu: 1 - np.exp(np.minimum(eta, 700.0)),
    "log": lambda eta, mu: 1.0,
    "identity": lambda eta, mu: 0.0,
    "sqrt": lambda eta, mu: 1 / eta,
}

Plan = tuple[float, ...]
"""The share of each step that is taken."""


class Response:
    """A response under its family."""

    def __init__(self, family: Family, y: np.ndarray, weights: np.ndarray | None) -> None:
        self.family, self.y, self.weights = family, y, weights
        self.unit_deviance = family.deviance_for(y)
        self.is_canonical = (family.kind, family.link.name) in _CANONICAL

    def weighted(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else values * self.weights


class Means:
    """A response at one predictor."""

    def __init__(self, response: Response, eta: np.ndarray) -> None:
        self.response, self.eta = response, eta
        self.mu, self.slope = response.family.link.mean_and_slope(eta)

    def deviances(self) -> np.ndarray:
        return self.response.weighted(self.response.unit_deviance(self.response.y, self.mu))

    @cached_property
    def deviance(self) -> float:
        return float(self.deviances().sum()) if self.response.family.accepts(self.eta, self.mu) else math.nan

    @cached_property
    def _ratio(self) -> np.ndarray:
        return self.slope / self.response.family.variance(self.mu)

    @cached_property
    def scores(self) -> np.ndarray:
        gaps = self.response.weighted(self.response.y - self.mu)
        return gaps if self.response.is_canonical else gaps * self._ratio

    @cached_property
    def weights(self) -> np.ndarray:
        return self.response.weighted(self.slope if self.response.is_canonical else self.slope * self._ratio)

    def back(self, in_weights: np.ndarray, in_scores: np.ndarray) -> np.ndarray:
        """The gradient in this predictor, of a step that starts from it."""
        family = self.response.family
        bend = BENDS[family.link.name](self.eta, self.mu)
        if self.response.is_canonical:
            return in_weights * self.weights * bend
        rise = 1 - 2 * self.mu if family.is_binomial else 1 + 2 * self.mu / (family.theta or math.inf)
        drift = bend - rise * self._ratio
        return in_weights * self.weights * (bend + drift) + in_scores * self.scores * drift


class Trail(NamedTuple):
    """The steps of one evaluation, with the means from which each started, and where they ended."""

    steps: list[tuple[Means, Step]]
    plan: Plan
    end: Means
    spherical: np.ndarray
    coefficients: np.ndarray


class ReweightedSurface:
    """With ``nodes`` of 0 the coefficients move with the modes, and there is no rest.

    ``scored`` is the response of the final deviance, where R rounds it. A ``plan`` replaces the stopping
    rule, whose changes make the surface jump.
    """

    def __init__(
        self,
        structure: Structure,
        basis: Basis,
        responses: tuple[Response, Response],
        offset: np.ndarray,
        start: np.ndarray,
        nodes: int,
    ) -> None:
        self.structure, self.basis, self.offset, self.nodes = structure, basis, offset, nodes
        self.response, self.scored = responses
        self.first = Means(self.response, start)
        self.quadratic = self._quadratic(self.first)
        self.plan: Plan | None = None

    def _quadratic(self, means: Means) -> Quadratic:
        return Quadratic(self.structure, means.eta, means.scores, means.weights)

    def follow(self, root: np.ndarray, rest: np.ndarray, plan: Plan | None = None) -> Trail | None:
        """Reweight by a plan or by lme4's rule. Gives None where lme4 would stop with an error."""
        known, x = (self.offset + self.basis.x @ rest, None) if self.nodes else (self.offset, self.basis.x)
        means, before = self.first, math.inf
        steps: list[tuple[Means, Step]] = []
        shares: list[float] = []
        spherical = coefficients = np.zeros(1)
        for number in range(len(plan) if plan else _MOST_STEPS):
            step = Step(self._quadratic(means) if number else self.quadratic, root, known, x)
            if step.failed:
                return None
            steps.append((means, step))
            share, settled = plan[number] if plan else 1.0, False
            for _ in range(_MOST_HALVINGS + 1):
                ahead = Means(self.response, _between(means.eta, step.eta, share))
                moved = _between(spherical, step.spherical, share)
                if plan:
                    break
                penalised = ahead.deviance + float(np.vdot(moved, moved))
                settled = share == 1 and abs(before - penalised) < _TOLERANCE * penalised
                if settled or penalised <= before or not number:
                    break
                share /= 2
            means, spherical, coefficients = ahead, moved, _between(coefficients, step.coefficients, share)
            shares.append(share)
            if settled or (plan and len(shares) == len(plan)):
                return Trail(steps, tuple(shares), means, spherical, coefficients)
            if not plan:
                if not penalised <= before + _TOLERANCE:
                    return None
                before = penalised
        return None

    def at(self, root: np.ndarray, rest: np.ndarray) -> Height:
        try:
            trail = self.follow(root, rest, self.plan)
        except np.linalg.LinAlgError:
            trail = None
        if trail is None or math.isnan(trail.end.deviance):
            return NOWHERE
        last = trail.steps[-1][1].factorisation
        if self.nodes > 1:
            value, in_eta, in_spherical, slope, shares = self._quadrature(trail)
            in_weights = last.row_variances() * shares[self.structure.cells]
        else:
            end = trail.end if self.scored is self.response else Means(self.scored, trail.end.eta)
            value = end.deviance + float(np.vdot(trail.spherical, trail.spherical)) + last.log_determinant
            in_eta, in_spherical, slope, in_weights = (
                -2 * end.scores,
                2 * trail.spherical,
                last.slope(),
                last.row_variances(),
            )
        return Height(value, slope, self._back(trail, in_eta, in_spherical, in_weights, slope), trail)

    def unsettled(self, root: np.ndarray, rest: np.ndarray, plan: Plan) -> Height:
        """The log of the change in a plan's last step, over the most at which lme4 stops."""
        heights = []
        for part in (plan[:-1], plan):
            if (trail := self.follow(root, rest, part)) is None:
                return NOWHERE
            modes, slope = trail.spherical, np.zeros_like(root)
            gradient = self._back(trail, -2 * trail.end.scores, 2 * modes, np.zeros(1), slope)
            heights.append((trail.end.deviance + float(np.vdot(modes, modes)), slope, gradient))
        change, size = heights[0][0] - heights[1][0], heights[1][0]
        if not abs(change) > 0:
            return NOWHERE
        _, slope, gradient = ((old - new) / change - new / size for old, new in zip(*heights, strict=True))
        return Height(math.log(abs(change) / (_TOLERANCE * size)), slope, gradient)

    def _back(
        self,
        trail: Trail,
        in_eta: np.ndarray,
        in_spherical: np.ndarray,
        in_weights: np.ndarray,
        slope: np.ndarray,
    ) -> np.ndarray:
        """From gradients in a trail's end, the one in the rest. That in the root is added to ``slope``."""
        in_known = np.zeros(len(in_eta))
        for number in range(len(trail.steps) - 1, -1, -1):
            (means, step), share = trail.steps[number], trail.plan[number]
            in_scores, own = step.back(in_eta if share == 1 else share * in_eta, share * in_spherical, slope)
            in_known += own
            if number:
                in_start = means.back(in_weights + in_scores * (means.eta - step.eta), in_scores)
                in_eta = in_start if share == 1 else in_start + (1 - share) * in_eta
                in_spherical, in_weights = (1 - share) * in_spherical, np.zeros(1)
        return in_known @ self.basis.x if self.nodes else np.empty(0)

    def _quadrature(self, trail: Trail) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Adaptive Gauss-Hermite quadrature of one scalar effect: its value, and the first gradients."""
        from scipy.special import roots_hermitenorm

        last, cells, z = trail.steps[-1][1].factorisation, self.structure.cells, self.structure.z[:, 0]
        size, modes = last.root[0, 0], trail.spherical[:, 0]
        spreads = 1 / np.sqrt(1 + size * size * last.products[:, 0, 0])
        reach = spreads[cells] * z
        at_mode = np.bincount(cells, trail.end.deviances()) + modes * modes
        mass, in_modes, in_spreads, along = np.zeros((4, len(modes)))
        in_eta = np.zeros(len(cells))
        for node, weight in zip(*roots_hermitenorm(self.nodes), strict=True):
            means, effects = Means(self.response, trail.end.eta + node * size * reach), modes + node * spreads
            fall = np.bincount(cells, means.deviances()) + effects * effects - at_mode
            part = weight / math.sqrt(2 * math.pi) * np.exp((node * node - fall) / 2)
            pulls = -2 * part[cells] * means.scores
            pulled = node * np.bincount(cells, pulls * reach)
            mass, in_modes, in_eta = mass + part, in_modes + 2 * part * effects, in_eta + pulls
            along, in_spreads = (
                along + pulled,
                in_spreads + size * pulled + 2 * part * effects * node * spreads,
            )
        shares = 1 - in_spreads / mass / 2
        value = at_mode.sum() + last.log_determinant - 2 * np.log(mass).sum()
        slope = last.slope(shares) + (along / mass).sum()
        return float(value), in_eta / mass[cells], (in_modes / mass)[:, None], slope, shares


def _between(old: np.ndarray, new: np.ndarray, share: float) -> np.ndarray:
    return new if share == 1 else old + share * (new - old)
