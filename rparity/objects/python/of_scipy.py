"""SciPy's tests and solutions, in R's terms."""

from typing import Any

import numpy as np

from rparity.objects.kinds import Fit
from rparity.objects.python.unfolding import attributes, available

# R's name for the statistic of each kind of result.
_STATISTICS = {
    "Ttest": "t",
    "Mannwhitneyu": "W",
    "Shapiro": "W",
    "Kstest": "D",
    "F_oneway": "F",
    "Levene": "F",
    "Chi2Contingency": "chi-squared",
    "Power_divergence": "chi-squared",
    "Kruskal": "chi-squared",
    "Bartlett": "chi-squared",
    "Fligner": "chi-squared",
    "Friedmanchisquare": "chi-squared",
    "Wilcoxon": "the smaller sum of ranks",
    "Ranksums": "a normal score",
}
_ITS_OWN = "SciPy's own statistic"


def read(value: Any) -> Any:
    kind = type(value).__name__
    if kind == "LinregressResult":
        return _line(value)
    if kind == "OptimizeResult":
        found = attributes(value, coefficients="x", objective="fun")
        return Fit({role: part for role, part in found.items() if role != "objective" or not np.ndim(part)})
    if kind == "RootResults":
        return Fit(attributes(value, root="root"), main=("root",))
    if kind == "OddsRatioResult":
        return Fit(attributes(value, estimate="statistic"), main=("estimate",))
    if kind == "TukeyHSDResult":
        return Fit(
            {"p_values": value.pvalue[np.triu_indices_from(value.pvalue, 1)]}, "tukey", main=("p_values",)
        )
    return _test(value, kind) if hasattr(value, "pvalue") else None


def _test(result: Any, kind: str) -> Fit:
    found = attributes(result, p_value="pvalue", statistic="statistic", df="df") | attributes(
        result, df="dof"
    )
    symbol = next((symbol for name, symbol in _STATISTICS.items() if kind.startswith(name)), _ITS_OWN)
    conventions = {"statistic": symbol, "conf_int": "a 95% interval"}
    if hasattr(result, "correlation") or kind == "BinomTestResult":
        found["estimate"] = found["statistic"]
    elif kind == "SignificanceResult":
        # fisher_exact's is the odds ratio of the sample.
        found["estimate"], conventions["estimate"] = found["statistic"], _ITS_OWN
    if kind in ("TtestResult", "PearsonRResult"):
        found |= available({"conf_int": lambda: np.array(result.confidence_interval())})
    extras = attributes(result, expected="expected_freq")
    return Fit(found, main=("p_value",), extras=extras, conventions=conventions)


def _line(fit: Any) -> Fit:
    quantities = {
        "coefficients": np.array([fit.intercept, fit.slope]),
        "std_errors": np.array([fit.intercept_stderr, fit.stderr]),
    }
    extras = attributes(fit, slope="slope", intercept="intercept", p_value="pvalue", estimate="rvalue")
    return Fit(quantities, extras=extras | {"r_squared": fit.rvalue**2})
