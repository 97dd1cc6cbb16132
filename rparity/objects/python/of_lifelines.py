"""lifelines' fitters and tests, in the terms of R's survival package."""

from typing import Any

import numpy as np

from rparity.objects.kinds import Fit
from rparity.objects.python.unfolding import attributes, available


def read(value: Any) -> Any:
    kind = type(value).__name__
    if kind == "StatisticalResult" and np.ndim(value.p_value) == 0:
        found = attributes(value, p_value="p_value", statistic="test_statistic", df="degrees_of_freedom")
        return Fit(found, main=("p_value",))
    if kind == "StatisticalResult":
        return value.summary
    if kind == "KaplanMeierFitter" and hasattr(value, "event_table"):
        steps = value.event_table[value.event_table["observed"] > 0]
        steps = steps if len(steps) else value.event_table.iloc[1:]
        curve = value.survival_function_at_times(steps.index).set_axis(steps.index)
        found = {"survival": curve, "n_risk": steps["at_risk"], "n_events": steps["observed"]}
        return Fit(
            found, "survfit", main=("survival",), extras=attributes(value, median="median_survival_time_")
        )
    if kind in ("CoxPHFitter", "CoxTimeVaryingFitter") and hasattr(value, "params_"):
        found = attributes(
            value, coefficients="params_", std_errors="standard_errors_", log_lik="log_likelihood_"
        )
        table = value.summary
        extras = available(
            {
                "hazard_ratios": lambda: table["exp(coef)"],
                "statistics": lambda: table["z"],
                "p_values": lambda: table["p"],
                "conf_int": lambda: value.confidence_intervals_,
            }
        )
        return Fit(found, extras=extras)
    return None
