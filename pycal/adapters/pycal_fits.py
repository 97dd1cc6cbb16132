"""pycal's own fits."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycal.adapters.plain import Outcomes, paired
from pycal.adapters.regression import RegressionSource
from pycal.adapters.source import Source, Vector
from pycal.errors import DataError, FitError
from pycal.formula.design import build_design
from pycal.models.rms import newton
from pycal.numerics.families import make_family
from pycal.protocol.fit import Fit


class _LinearSource(RegressionSource):
    @cached_property
    def link_std_errors(self) -> Vector:
        """From the decomposition, which keeps the digits that a near-singular covariance loses."""
        return np.sqrt(self.dispersion * self.fit.decomposition.leverage(self.matrix))


class _LrmSource(RegressionSource):
    def refit(self, rows: NDArray[np.integer] | None = None, outcomes: Vector | None = None) -> Vector:
        """Fit again by lrm's own rules, with any penalty, and predict every row."""
        counts = 1 if rows is None else np.bincount(rows, minlength=self.outcomes.size)
        codes = np.asarray(self.outcomes if outcomes is None else outcomes, dtype=np.intp)
        solved = replace(self.fit.problems, codes=codes[None], weights=(counts * self.weights)[None]).solve()
        if solved.outcomes[0] != newton.Outcome.CONVERGED:
            raise FitError("The refitted model did not converge.")
        return self.inverse_link(self.matrix @ solved.estimates[0] + self.offset)


def from_fit(fit: Any) -> RegressionSource:
    """Adapt the result of ``lm``, ``glm``, ``glm_nb`` or a binary ``lrm``."""
    is_lrm = getattr(fit, "is_binary", False)
    if not (is_lrm or hasattr(fit, "mu")):
        raise DataError(
            f"This needs one prediction per row, as lm, glm, glm_nb and a binary lrm give, but this "
            f"{type(fit).__name__} has one per category. To check one category, pass (outcomes, predictions)."
        )
    family = make_family("binomial") if is_lrm else fit.family
    return (_LrmSource if is_lrm else _LinearSource)(
        kind="pycal",
        family=family.kind,
        link=family.link.name,
        outcomes=np.asarray(fit.y, dtype=float),
        fitted=family.link.inverse(fit.eta) if is_lrm else fit.mu,
        weights=fit.prior_weights,
        index=fit.design.index,
        dropped=fit.design.n_dropped,
        event=" or ".join(_levels(fit)[1:]) if family.is_binomial else None,
        dispersion=1.0 if is_lrm else fit.dispersion,
        theta=family.theta,
        df_residual=fit.df_residual,
        fit=fit,
        glm_family=family,
        matrix=fit.x,
        names=tuple(fit.parameter_names),
        estimates=fit.estimates,
        covariance=fit.covariance,
        eta=fit.eta,
        known_offset=fit.offset,
        wald_df=fit.wald_df,
    )


def from_new_data(fit: Fit, data: Any) -> Source:
    """A binary model's predictions for other rows, beside their outcomes."""
    source = from_fit(fit)
    source.require_binary("External validation", weighted=True)
    model = source.fit
    spec = model.design.spec
    outcome = build_design(f"{spec.response_name} ~ 1", data)
    response = outcome.response
    assert response is not None
    if response.kind == "matrix":
        raise DataError("External validation needs one 0/1 outcome per row, not two columns of counts.")
    labels = response.levels if response.kind == "factor" else ("0", "1")
    known = _levels(model) if model.design.response.kind == "factor" else ("0", "1")
    if not set(labels) <= set(known) or not np.isin(response.values, range(len(labels))).all():
        raise DataError(f"{response.name!r} has values in the new data that are not among {known}.")
    is_event = np.array([label != known[0] for label in labels], dtype=float)
    new = spec.build(data)
    eta = new.matrix @ np.nan_to_num(fit.estimates)
    fitted = source.inverse_link(eta if new.offset is None else eta + new.offset)
    values = np.full(fitted.size, np.nan)
    values[slice(None) if outcome.rows is None else outcome.rows] = is_event[response.values.astype(np.intp)]
    return replace(paired(Outcomes(values, str(source.event)), fitted, new.index), origin=source)


def _levels(fit: Any) -> tuple[str, ...]:
    """The outcome's labels, of which the first is the non-event."""
    response = fit.design.response
    if response.kind == "matrix":
        return ("failure", response.levels[0] or "success")
    return tuple(getattr(fit, "levels", response.levels)) or ("0", "1")
