"""R's ``lm`` with its predictions, measures of influence, summary and analysis tables."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites._regression import (
    COOKS_DISTANCE,
    DEFAULTS,
    ROW_DEFAULTS,
    TABLE_QUANTITIES,
    by_row,
    numeric_inputs,
    thinned,
)
from rparity.suites.lm.cases import fit_cases, table_cases

SUITES = (
    Suite(
        "lm",
        "Linear models",
        read_r(__file__),
        (
            *map(
                Quantity, ("labels", "coefficients", "std_errors", "p_values", "confint", "deviance", "sigma")
            ),
            *map(Quantity, ("r_squared", "adj_r_squared", "fstatistic", "log_lik", "aic", "bic", "nobs")),
            Quantity("df_residual"),
            Quantity("vcov", floor=1e-4),
            *map(
                by_row, ("fitted_values", "residuals", "pearson_residuals", "partial_residuals", "hatvalues")
            ),
            *map(by_row, ("rstandard", "rstudent", "se_fit", "confidence", "prediction")),
            by_row("terms_se"),
            COOKS_DISTANCE,
            Quantity("summary", printout=True),
        ),
        lambda: thinned(fit_cases()),
        {**DEFAULTS, **ROW_DEFAULTS, "level": 0.95},
        for_model=numeric_inputs,
    ),
    Suite(
        "lm_anova",
        "anova and drop1 of linear models",
        read_r(__file__, "anova.R"),
        TABLE_QUANTITIES,
        table_cases,
        {**DEFAULTS, "others": None, "scope": None, "test": "F", "scale": 0, "k": 2},
        for_model=numeric_inputs,
    ),
)
