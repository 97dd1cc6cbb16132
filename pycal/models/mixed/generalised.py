"""The generalised linear mixed model, in lme4's two stages, and the search for a negative binomial shape."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy.linalg import block_diag

from pycal.errors import DataError, FitError
from pycal.models.mixed.jumps import settle
from pycal.models.mixed.reweighting import NO_MODES, Means, Response, ReweightedSurface, Trail
from pycal.models.mixed.search import Basis, Coordinates, Minimum, Surface, hessian
from pycal.models.mixed.solution import SINGULAR_BELOW, MixedProblem, MixedSolution, inverse_if_positive
from pycal.models.mixed.structure import Structure
from pycal.numerics.brent import optimize
from pycal.numerics.families import make_family, negative_binomial
from pycal.protocol.problem import Solution

if TYPE_CHECKING:
    from pycal.random.rng import Rng

# From these sizes on, lme4 takes no Hessian, and its standard errors treat the variances as known.
_MANY_ROWS, _MANY_PARAMETERS = 10_000, 20
_NO_REST = np.empty(0)


def _trail(surface: ReweightedSurface, root: np.ndarray, rest: np.ndarray) -> Trail:
    try:
        trail = surface.follow(root, rest)
    except np.linalg.LinAlgError:
        trail = None
    if trail is None:
        raise FitError(NO_MODES)
    return trail


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GeneralisedProblem(MixedProblem):
    """Of ``glmer``. ``nodes`` is its ``nAGQ``."""

    BY_ROW: ClassVar = (*MixedProblem.BY_ROW, "trials")

    structure: Structure
    nodes: int
    trials: np.ndarray | None = None

    def solve(self, start: Solution | None = None) -> "GeneralisedSolution":
        if self.y.min() == self.y.max():
            raise DataError("The response is constant, so there is nothing to estimate.")
        with np.errstate(all="ignore"), self.structure.quiet_blas():
            return self._solve(Basis(self.matrix))

    def _solve(self, basis: Basis) -> "GeneralisedSolution":
        return self._solution(*self._search(basis))

    def responses(self) -> tuple[Response, Response]:
        """The response, and the one behind R's likelihood, which rounds successes and trials."""
        response = Response(self.family, self.y, self.weights)
        if not self.family.is_binomial or self.nodes > 1:
            return response, response
        weights = self.prior_weights
        sizes = self.trials if self.trials is not None and (self.trials > 1).any() else weights
        successes, whole = np.rint(sizes * self.y), np.rint(sizes)
        if np.abs(successes - sizes * self.y).max() < 1e-9 and (whole == sizes).all():
            return response, response
        return response, Response(self.family, successes / np.maximum(whole, 1), weights * (whole > 0))

    def surface(self, basis: Basis, start: np.ndarray | None, nodes: int) -> ReweightedSurface:
        """The surface that restarts from a predictor, by default from the family's own start."""
        if start is None:
            start = self.family.link(
                self.family.start(self.y, self.weights if self.trials is None else self.trials)
            )
        return ReweightedSurface(self.structure, basis, self.responses(), self.known, start, nodes)

    def _search(self, basis: Basis) -> tuple[ReweightedSurface, Coordinates, Minimum]:
        identity = self.structure.root_of([np.eye(term.width) for term in self.terms])
        means = _trail(self.surface(basis, None, 0), identity, _NO_REST).end
        coordinates = Coordinates(self.structure, float(means.weights.mean()))
        surface = self.surface(basis, means.eta, 0)
        found = settle(surface, coordinates, coordinates.start(0.6), coordinates.inverse_curvature())
        if not self.nodes:
            return surface, coordinates, found
        trail = found.point.state
        inverse = block_diag(found.inverse, np.linalg.pinv(2 * trail.steps[-1][1].absorb(basis.x)[1]))
        surface = self.surface(basis, trail.end.eta, self.nodes)
        x = np.concatenate([coordinates.off_zero(found.x), trail.coefficients])
        return surface, coordinates, settle(surface, coordinates, x, inverse)

    def _saturated(self, surface: ReweightedSurface, trail: Trail) -> float:
        """What turns a deviance into minus twice a log-likelihood. lme4's quadrature leaves it out."""
        if self.nodes > 1:
            return 0.0
        end = trail.end if surface.scored is surface.response else Means(surface.scored, trail.end.eta)
        return (
            -2 * self.family.log_lik(self.y, end.mu, self.prior_weights, self.trials, end.deviance)
            - end.deviance
        )

    def _is_singular(self, root: np.ndarray) -> bool:
        return any(each.diagonal().min() < SINGULAR_BELOW for each in self.structure.term_roots(root))

    def _solution(
        self, surface: ReweightedSurface, coordinates: Coordinates, found: Minimum, was_singular: bool = False
    ) -> "GeneralisedSolution":
        trail, basis, notes = found.point.state, surface.basis, []
        step, count = trail.steps[-1][1], coordinates.size
        information, covariance = step.absorb(basis.x)[1], None
        singular = was_singular or self._is_singular(step.root)
        if self.nodes and not singular and len(self.y) < _MANY_ROWS and len(found.x) < _MANY_PARAMETERS:
            whole = inverse_if_positive(hessian(coordinates.objective(surface.at), found.x, found.point))
            if whole is None:
                notes.append(
                    "The Hessian is not positive definite, so the errors treat the variances as known."
                )
            else:
                covariance = 2 * whole[count:, count:]
        if covariance is None:
            covariance = inverse_if_positive(information)
        if covariance is None:
            raise FitError("The fixed effects cannot be estimated: some predictor separates the response.")
        if trail.end.weights[self.prior_weights > 0].min() < 1e-10 and np.abs(covariance).max() > 1e4:
            notes.append("Some fitted means are numerically 0 or 1: a predictor separates the response.")
        return GeneralisedSolution(
            problem=self,
            estimates=basis.back @ (found.x[count:] if self.nodes else trail.coefficients),
            deviance=trail.end.deviance,
            iterations=found.steps,
            converged=found.converged,
            kept=basis.kept,
            criterion=found.point.value + self._saturated(surface, trail),
            fixed_covariance=basis.back @ covariance @ basis.back.T,
            factorisation=step.factorisation,
            spherical=trail.spherical,
            row_weights=step.quadratic.weights,
            eta=trail.end.eta,
            restart=surface.first.eta,
            known_information=np.linalg.solve(basis.back.T, np.linalg.solve(basis.back.T, information).T),
            notes=tuple(notes),
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ShapeProblem(GeneralisedProblem):
    """Of ``glmer_nb``, which estimates the family's shape anew in each fit."""

    def _solve(self, basis: Basis) -> "GeneralisedSolution":
        from pycal.models.linear.theta import CountLikelihood

        link = self.family.link
        counts = replace(self, family=make_family("poisson"))._search(basis)[2].point.state.end.mu
        first = CountLikelihood(self.y, None).maximise(counts, 20).theta
        problem = replace(self, family=negative_binomial(first, link))
        surface, coordinates, found = problem._search(basis)
        # Once a fit on the way is singular, none of lme4's later refits takes a Hessian.
        was_singular = False

        def criterion(log_shape: float) -> float:
            nonlocal problem, surface, found, was_singular
            was_singular |= self._is_singular(coordinates.root(found.x))
            problem = replace(self, family=negative_binomial(math.exp(log_shape), link))
            # lme4's refit restarts from the modes of a model without any fixed effects.
            bare = problem.surface(basis, None, self.nodes)
            start = _trail(bare, coordinates.root(found.x), np.zeros(len(found.x) - coordinates.size)).end.eta
            surface = problem.surface(basis, start, self.nodes)
            found = settle(surface, coordinates, coordinates.off_zero(found.x), found.inverse)
            return found.point.value + problem._saturated(surface, found.point.state)

        optimize(criterion, (math.log(first) - 3, math.log(first) + 3), tol=5e-5)
        return problem._solution(surface, coordinates, found, was_singular)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GeneralisedSolution(MixedSolution):
    """Of ``glmer`` and ``glmer_nb``."""

    problem: GeneralisedProblem
    restart: np.ndarray  # the predictor from which each evaluation started
    known_information: np.ndarray
    notes: tuple[str, ...]

    def information(self) -> np.ndarray:
        return self.known_information

    @property
    def n_parameters(self) -> float:
        return super().n_parameters + (self.family.theta is not None)

    @property
    def warnings(self) -> Sequence[str]:
        return [*super().warnings, *self.notes]

    def surface(self) -> tuple[Surface, np.ndarray]:
        if not self.problem.nodes:
            raise DataError("A fit with n_agq=0 has no profile. Refit it with n_agq=1, or use method='Wald'.")
        surface = self.problem.surface(Basis(self.problem.matrix), self.restart, self.problem.nodes)
        return surface, np.linalg.solve(surface.basis.back, self.estimates)

    def responses(self, rng: "Rng", sizes: Sequence[int], conditional: bool) -> Iterator[np.ndarray]:
        from pycal.models.mixed.simulation import generalised_responses

        return generalised_responses(self, rng, sizes, conditional)
