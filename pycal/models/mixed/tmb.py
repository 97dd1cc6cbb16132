"""glmmTMB's model: a mean, a chance of an extra zero and a dispersion, by the exact Laplace approximation."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import expit, gammaln

from pycal.models.mixed import densities
from pycal.models.mixed.laplace import Quadratic, Step
from pycal.models.mixed.search import Coordinates, Minimum, Surface, hessian, minimise
from pycal.models.mixed.solution import (
    SINGULAR_BELOW,
    MixedProblem,
    MixedSolution,
    Sensitivity,
    inverse_if_positive,
)
from pycal.models.mixed.tmb_surface import CHANCES, TmbSurface
from pycal.protocol.problem import Block, Rows, Solution

if TYPE_CHECKING:
    from pycal.random.rng import Rng


class Distribution(NamedTuple):
    """A family of glmmTMB's. ``like`` is the glm family that has the same range."""

    name: str
    code: int
    like: str
    links: tuple[str, ...]
    has_dispersion: bool = True


_NUDGE = 1e-6
_CAUTIOUS_STARTS = (0.2, 0.05)
DISTRIBUTIONS = {
    each.name: each
    for each in (
        Distribution("gaussian", densities.GAUSSIAN, "gaussian", ("identity", "log")),
        Distribution("binomial", densities.BINOMIAL, "binomial", CHANCES, has_dispersion=False),
        Distribution("poisson", densities.POISSON, "poisson", ("log",), has_dispersion=False),
        Distribution("nbinom1", densities.NBINOM1, "poisson", ("log",)),
        Distribution("nbinom2", densities.NBINOM2, "poisson", ("log",)),
        Distribution("betabinomial", densities.BETABINOMIAL, "binomial", CHANCES),
        Distribution("beta", densities.BETA, "quasi", CHANCES),
    )
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TmbProblem(MixedProblem):
    """Of ``glmm_tmb``. As in a glm, a binomial ``y`` is a proportion and its weights include the trials."""

    BY_ROW: ClassVar = (*MixedProblem.BY_ROW, "trials")

    distribution: Distribution
    zero: Block
    spread: Block
    trials: np.ndarray | None = None

    @property
    def is_inflated(self) -> bool:
        return bool(self.zero.matrix.shape[1]) or self.zero.offset is not None

    def on_rows(self, rows: np.ndarray) -> Self:
        zero, spread = (
            Block(part.matrix[rows], None if part.offset is None else part.offset[rows])
            for part in (self.zero, self.spread)
        )
        return replace(super().on_rows(rows), zero=zero, spread=spread)

    def rows(self) -> np.ndarray:
        """What ``log_densities`` takes."""
        y, trials, weights, like = self.y, np.ones(len(self.y)), self.prior_weights, self.distribution.like
        if self.trials is not None:
            trials, y = self.trials, np.round(y * self.trials, 9)
            weights = weights / np.where(trials > 0, trials, 1.0)
        if like == "binomial":
            constants = gammaln(trials + 1) - gammaln(y + 1) - gammaln(trials - y + 1)
        elif like == "quasi":
            constants = -np.log(np.where(y > 0, y * (1 - y), 1.0))
        else:
            constants = (
                -gammaln(y + 1) if like == "poisson" else np.full(len(y), -0.5 * math.log(2 * math.pi))
            )
        return np.array([y, trials, weights, constants])

    def solve(self, start: Solution | None = None) -> "TmbSolution":
        with np.errstate(all="ignore"), self.structure.quiet_blas() if self.structure else nullcontext():
            surface = TmbSurface(self)
            coordinates, found, curvature = self._search(surface)
        whole, count = inverse_if_positive(curvature / 2), coordinates.size
        definite = whole is not None
        if whole is None:
            whole = _inverse_of_the_firm_part(curvature / 2)
        step, eta, _ = found.point.state
        parts = []
        for basis, part in zip(surface.bases, surface.parts, strict=True):
            slopes = basis.back @ np.eye(len(found.x))[count:][part]
            parts.append(Part(basis.kept, slopes @ found.x, slopes @ whole @ slopes.T, slopes))
        return TmbSolution(
            problem=self,
            estimates=parts[0].estimates,
            deviance=found.point.value,
            iterations=found.steps,
            converged=found.converged,
            kept=parts[0].kept,
            criterion=found.point.value,
            fixed_covariance=parts[0].covariance,
            factorisation=step and step.factorisation,
            spherical=step.spherical if step else np.empty((0, 1)),
            row_weights=step.quadratic.weights if step else np.empty(0),
            eta=eta,
            conditional=parts[0],
            zero=parts[1],
            spread=parts[2],
            coordinates=coordinates,
            x=found.x,
            whole_covariance=whole,
            is_definite=definite,
        )

    def _search(self, surface: TmbSurface) -> tuple[Coordinates, Minimum, np.ndarray]:
        """With the Hessian at the minimum."""
        rest = np.concatenate([basis.least_squares for basis in surface.bases])
        x, total = surface.basis.x, float(surface.rows[2].sum())
        known, _, spread = (
            o + b.x @ b.least_squares for o, b in zip(surface.offsets, surface.bases, strict=True)
        )
        weights = np.abs(densities.log_densities(*surface.codes, surface.rows, known, np.empty(0), spread)[2])
        coordinates = Coordinates(self.structure, float(weights.mean()))
        first = coordinates.start(0.5 * surface.unit)
        information = (x.T * weights) @ x
        if self.structure:
            quadratic = Quadratic(self.structure, known, np.zeros(len(known)), weights)
            information = Step(quadratic, coordinates.root(first), known).absorb(x)[1]
        guesses = [
            np.eye(len(basis.kept)) * size / total
            for basis, size in zip(surface.bases[1:], (10, 2), strict=True)
        ]
        inverse = coordinates.inverse_curvature(np.linalg.pinv(2 * information), *guesses)
        objective = coordinates.objective(surface.at)
        starts = [(first, inverse)]
        if self.is_inflated and self.structure:
            # Extra zeros can flatten a level's likelihood at its mode, which gives the approximation a false
            # peak. Short steps from a small variance keep clear of it.
            starts += [(coordinates.start(size * surface.unit), inverse / 10) for size in _CAUTIOUS_STARTS]
        ends = []
        for start, guess in starts:
            surface.modes = np.zeros_like(surface.modes)
            found = minimise(objective, np.concatenate([start, rest]), guess, coordinates)
            curvature = hessian(objective, found.x, found.point)
            if found.converged and np.isfinite(_inverse_of_the_firm_part(curvature)).all():
                return coordinates, found, curvature
            ends.append((coordinates, found, curvature))
        return ends[0]


def _inverse_of_the_firm_part(information: np.ndarray) -> np.ndarray:
    """The inverse where the likelihood is flat in some directions, to which it gives a huge variance."""
    if not np.isfinite(information).all():
        return information
    sizes, directions = np.linalg.eigh(information)
    if sizes[0] < -1e-5 * sizes[-1]:
        return np.full_like(information, np.nan)
    return directions / np.maximum(np.abs(sizes), 1e-14 * sizes[-1]) @ directions.T


class Part(NamedTuple):
    """The coefficients of one formula."""

    kept: np.ndarray
    estimates: np.ndarray
    covariance: np.ndarray
    slopes: np.ndarray  # of the estimates, in all the parameters of the search

    def link(self, rows: Rows) -> np.ndarray:
        return rows.matrix[:, self.kept] @ self.estimates + (0.0 if rows.offset is None else rows.offset)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TmbSolution(MixedSolution):
    """Of ``glmm_tmb``. Only on the problem's own rows does ``mean`` count the extra zeros."""

    problem: TmbProblem
    conditional: Part
    zero: Part
    spread: Part
    coordinates: Coordinates
    x: np.ndarray  # all the parameters, as the search had them
    whole_covariance: np.ndarray
    is_definite: bool

    @property
    def n_parameters(self) -> float:
        return len(self.x)

    @property
    def is_singular(self) -> bool:
        """Judged in the search's coordinates, since the roots here have the response's unit."""
        own = self.x[: self.coordinates.size][self.coordinates.on_diagonal]
        return bool((np.abs(own) < SINGULAR_BELOW).any())

    @cached_property
    def zero_chances(self) -> np.ndarray:
        return expit(self.zero.link(self.problem.zero)) * self.problem.is_inflated

    def mean(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        return super().mean(rows, parameters) * (1 - self.zero_chances if rows is self.problem else 1.0)

    @property
    def trials(self) -> np.ndarray:
        return self.problem.rows()[1]

    @cached_property
    def dispersions(self) -> np.ndarray:
        return np.exp(self.spread.link(self.problem.spread))

    @property
    def warnings(self) -> Sequence[str]:
        problem = (
            "Model convergence problem; non-positive-definite Hessian matrix. "
            "Some parameter is at its limit or cannot be estimated."
        )
        return [*super().warnings, *[problem] * (not self.is_definite)]

    def surface(self) -> tuple[Surface, np.ndarray]:
        surface = TmbSurface(self.problem)
        surface.modes = self.spherical.copy()
        return surface, self.x[self.coordinates.size :]

    @cached_property
    def sensitivity(self) -> Sensitivity:
        """In all the parameters, as the search had them."""
        structure, slopes = self.problem.structure, []
        if structure:
            objective = self.coordinates.objective(self.surface()[0].at)
            slopes = [np.full((*own.shape, len(self.x)), np.nan) for own in self.effects]
            for at, nudge in enumerate(_NUDGE * np.eye(len(self.x))):
                with np.errstate(all="ignore"):
                    state = objective(self.x + nudge).state
                moved = structure.term_effects(state.step.root, state.step.spherical) if state else ()
                for slope, new, own in zip(slopes, moved, self.effects, strict=False):
                    slope[..., at] = (new - own) / _NUDGE
        return Sensitivity(self.whole_covariance, self.conditional.slopes, slopes)

    def effect_covariances(self) -> tuple[np.ndarray, ...]:
        """glmmTMB adds what the uncertainty of the parameters passes on to the modes."""
        pairs = zip(super().effect_covariances(), self.sensitivity.effects, strict=True)
        return tuple(own + each @ self.whole_covariance @ each.mT for own, each in pairs)

    def residuals(self, kind: str) -> np.ndarray:
        """The response or pearson residuals, from the mean that counts the extra zeros."""
        mu, phi, zero, name = self.mu, self.dispersions, self.zero_chances, self.problem.distribution.name
        gap = self.problem.y - (1 - zero) * mu
        if kind == "response":
            return gap
        variance = {
            "gaussian": phi * phi if len(self.spread.kept) > 1 else 1.0,  # as in R, which scales only these
            "poisson": mu,
            "nbinom1": mu * (1 + phi),
            "nbinom2": mu * (1 + mu / phi),
            "binomial": mu * (1 - mu),
            "betabinomial": mu * (1 - mu),
            "beta": mu * (1 - mu) / (1 + phi),
        }[name]
        return gap * np.sqrt(self.problem.prior_weights) / np.sqrt((1 - zero) * (variance + zero * mu * mu))

    def responses(self, rng: "Rng", sizes: Sequence[int], conditional: bool) -> Iterator[np.ndarray]:
        from pycal.models.mixed.simulation import tmb_responses

        return tmb_responses(self, rng, sizes, conditional)
