"""rms's ``lrm``, with its statistics, predictions, residuals and pooled tests."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites._rms import FIT_DEFAULTS, UNIT_ATOL, user_model
from rparity.suites.lrm.cases import cases

_ONE_MINUS = "R subtracts the distribution function from 1, which leaves nothing of a tail below 1e-16"
_QUANTITIES = (
    Quantity("labels"),
    Quantity("coefficients", floor=1e-3),
    Quantity("std_errors"),
    Quantity(
        "separated_precisions", atol=1e-13, reason="Under separation R sums 1 - p for p near 1", fallback=True
    ),
    Quantity("correlations", floor=1),
    Quantity("deviances", floor=1e-3),
    Quantity("aic"),
    Quantity("stats", atol=UNIT_ATOL),
    Quantity("rank_stats", atol=UNIT_ATOL),
    Quantity("p_value", atol=1e-14, reason=_ONE_MINUS, deviation=True),
    Quantity("linear_predictors", floor=1),
    Quantity("link", floor=1),
    Quantity("link_std_errors"),
    Quantity("exceedance", floor=1),
    Quantity("probabilities", floor=1),
    Quantity("li_shepherd_residuals", atol=UNIT_ATOL),
    Quantity("ordinary_residuals", atol=UNIT_ATOL),
    Quantity("anova_rows"),
    Quantity("anova_statistics", atol=UNIT_ATOL),
    Quantity("anova_df"),
    Quantity("anova_p_values", atol=1e-14, reason=_ONE_MINUS, deviation=True),
)

SUITES = (
    Suite(
        name="lrm",
        title="Logistic and proportional odds models in rms",
        r_code=read_r(__file__),
        quantities=_QUANTITIES,
        cases=cases,
        defaults={**FIT_DEFAULTS, "anova_options": None},
        for_model=lambda given: user_model(given, "binary", "ordinal"),
    ),
)
