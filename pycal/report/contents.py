"""The sections that every kind of outcome has."""

from collections.abc import Iterable
from itertools import count

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.protocol.fit import wald_matrix
from pycal.report import r_code
from pycal.report.request import Request
from pycal.report.section import Section, Value
from pycal.residuals.simulate import simulate_residuals

_SIMULATIONS = 250


def model_table(request: Request) -> Section:
    source = request.source.model
    if source.names is None:
        raise DataError("Only the predictions are known, not the coefficients behind them.")
    solution, letter = source.solution, "z" if source.solution.wald_df == np.inf else "t"
    columns = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
    r_call = r_code.model_call(source)
    if solution.stated_covariance is not None:
        r_call = (
            f"# The table has the fit's own standard errors, and this call gives R's usual ones\n{r_call}"
        )
    table = pd.DataFrame(wald_matrix(solution), index=distinct_labels(source.names), columns=columns)
    return Section(
        r_call=r_call,
        values=(Value("aic", "AIC", source.fit.aic),),
        table=table,
        result=source.fit,
    )


def distinct_labels(names: Iterable[str]) -> list[str]:
    """As R's ``make.unique``: the level 1 of x1 and the column x11 become x11 and x11.1."""
    labels = list(names)
    taken, seen = set(labels), set()
    for position, name in enumerate(labels):
        if name in seen:
            labels[position] = next(
                label for number in count(1) if (label := f"{name}.{number}") not in taken
            )
            taken.add(labels[position])
        seen.add(name)
    return labels


def residuals(request: Request) -> Section:
    found = simulate_residuals(request.source, n=_SIMULATIONS, seed=request.seed)
    dispersion = found.test_dispersion()
    return Section(
        r_call=r_code.residual_calls(request.source, _SIMULATIONS, request.seed),
        values=(
            Value("uniformity_p_value", "uniformity p", found.test_uniformity().p_value),
            Value("dispersion", "dispersion", dispersion.statistic),
            Value("dispersion_p_value", "dispersion p", dispersion.p_value, resolution=1 / _SIMULATIONS),
        ),
        plots={
            "Simulated residuals against uniform quantiles": found.plot_qq,
            "Simulated residuals against the predictions": found.plot_residuals,
        },
        result=found,
    )
