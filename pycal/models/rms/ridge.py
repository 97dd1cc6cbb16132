"""One ``ols`` model on arrays: least squares, perhaps with a quadratic penalty on the slopes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pycal.errors import FitError
from pycal.models.linear.least_squares_fit import LmProblem
from pycal.models.linear.solution import MeanSolution
from pycal.models.rms.problem import PenalisedProblem
from pycal.numerics.likelihoods import gaussian_log_lik
from pycal.protocol.problem import Solution

_WELL_HELD = 1e-3  # the least share of any direction's information that a plain resample keeps


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OlsProblem(PenalisedProblem, LmProblem):
    """With ``sandwich``, a penalised fit's covariance is that of its biased estimates about their mean."""

    sandwich: bool = False

    def solve(self, start: Solution | None = None) -> MeanSolution:  # type: ignore[override]
        if self.penalty is None or not self.penalty.size:
            return LmProblem.solve(self)
        roots = self._penalty_rows
        target = self.y if self.offset is None else self.y - self.offset
        matrix = np.asfortranarray(np.vstack([self.matrix, roots]))
        centred = np.append(target - target.mean(), np.zeros(len(roots)))
        longer = LmProblem(matrix=matrix, y=centred, family=self.family, tol=self.tol).solve()
        residuals, estimates = (centred - longer.eta)[: len(target)], longer.estimates.copy()
        estimates[0] += target.mean()
        return RidgeSolution(
            problem=self,
            estimates=estimates,
            eta=self.y - residuals,
            deviance=float(residuals @ residuals),
            penalised_squares=longer.deviance,
            inverse=longer.bread(),
        )

    def solve_counted(self, counts: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The estimates of many resamples, which hold each row ``counts`` times, with NaN where aliased.

        ``y`` has the responses of each resample, or one row for all. In orthonormal columns a resample's
        cross products are near the identity and lose no digits. One whose are not is solved by itself.
        """
        (basis, back, whole), n, root = self._orthonormal, len(self.y), np.sqrt(self.prior_weights)
        rows, further = basis[:, :n], basis[:, n:]
        gaps = (y - self.matrix @ whole - (0 if self.offset is None else self.offset)) * root
        products = (counts[:, None] * rows) @ rows.T + further @ further.T
        pulls = (counts * gaps) @ rows.T - further @ (self._penalty_rows @ whole)
        is_plain = np.linalg.eigvalsh(products)[:, 0] > _WELL_HELD
        estimates = np.empty((len(counts), len(whole)))
        estimates[is_plain] = (
            whole + np.linalg.solve(products[is_plain], pulls[is_plain, :, None])[..., 0] @ back
        )
        for j in np.flatnonzero(~is_plain):
            drawn = np.repeat(np.arange(n), counts[j].astype(np.intp))
            estimates[j] = self.with_response(y[j % len(y)]).on_rows(drawn).solve().estimates
        return estimates

    @cached_property
    def _orthonormal(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those columns as rows, the map back from their coefficients, and the fit to all the data."""
        weighted = self.matrix * np.sqrt(self.prior_weights)[:, None]
        basis, triangle = np.linalg.qr(np.vstack([weighted, self._penalty_rows]))
        return np.ascontiguousarray(basis.T), np.linalg.inv(triangle).T, self.solve().estimates

    @cached_property
    def _penalty_rows(self) -> np.ndarray:
        """The penalty is the sum of squares of these further rows, whose responses are zero."""
        if self.penalty is None or not self.penalty.size:
            return np.empty((0, self.matrix.shape[1]))
        values, vectors = np.linalg.eigh(self.penalty)
        if values[0] < -1e-10 * abs(values[-1]):
            raise FitError("penalty_matrix must not have a negative eigenvalue.")
        return np.column_stack([np.zeros(len(values)), (vectors * np.sqrt(values.clip(0))).T])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RidgeSolution(MeanSolution):
    """Its ``deviance`` is the sum of squared residuals, without the penalty."""

    problem: OlsProblem
    penalised_squares: float
    inverse: np.ndarray  # of the cross products plus the penalty

    @property
    def log_lik(self) -> float:
        return gaussian_log_lik(self.problem.prior_weights, self.deviance)

    @property
    def dispersion(self) -> float:
        """The penalised maximum likelihood estimate."""
        return self.penalised_squares / self.nobs

    @cached_property
    def n_parameters(self) -> float:
        """rms's effective number of coefficients, and one for the variance."""
        shrunk = float((self.problem.penalty * self.inverse[1:, 1:]).sum())
        return (len(self.estimates) - shrunk) * self.penalised_squares / self.deviance + 1

    @property
    def df_residual(self) -> float:
        return self.nobs - self.n_parameters + 1

    @property
    def wald_df(self) -> float:
        return self.df_residual

    def bread(self) -> np.ndarray:
        if not self.problem.sandwich:
            return self.inverse
        return self.inverse - self.inverse[:, 1:] @ self.problem.penalty @ self.inverse[1:]
