"""pycal's own fits."""

from dataclasses import replace
from typing import Any

import numpy as np

from pycal.adapters.plain import Outcomes, paired
from pycal.adapters.regression import RegressionSource
from pycal.adapters.source import Source
from pycal.errors import DataError
from pycal.formula.design import build_design
from pycal.protocol.fit import Fit


def from_fit(fit: Any) -> RegressionSource:
    """Adapt the result of ``lm``, ``glm``, ``glm_nb`` or a binary ``lrm``."""
    solution = fit.solution
    if (family := solution.problem.family) is None:
        raise DataError(
            f"This needs one prediction per row, as lm, glm, glm_nb and a binary lrm give, but this "
            f"{type(fit).__name__} has one per category. To check one category, pass (outcomes, predictions)."
        )
    return RegressionSource(
        kind="pycal",
        family=family.kind,
        link=family.link.name,
        outcomes=np.asarray(solution.problem.y, dtype=float),
        fitted=solution.mean(solution.problem),
        weights=solution.problem.prior_weights,
        index=fit.design.index,
        dropped=fit.design.n_dropped,
        event=" or ".join(fit.levels[1:]) or None,
        dispersion=solution.dispersion,
        theta=solution.family.theta,
        df_residual=fit.df_residual,
        fit=fit,
        solution=solution,
        names=tuple(fit.parameter_names),
        wald_df=solution.wald_df,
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
    known = model.levels if model.design.response.kind == "factor" else ("0", "1")
    if not set(labels) <= set(known) or not np.isin(response.values, range(len(labels))).all():
        raise DataError(f"{response.name!r} has values in the new data that are not among {known}.")
    is_event = np.array([label != known[0] for label in labels], dtype=float)
    new = spec.build(data)
    fitted = fit.solution.mean(new)
    values = np.full(fitted.size, np.nan)
    values[slice(None) if outcome.rows is None else outcome.rows] = is_event[response.values.astype(np.intp)]
    return replace(paired(Outcomes(values, str(source.event)), fitted, new.index), origin=source)
