"""The quantities of ``_glm_results.R``, which glm and glm.nb share."""

from rparity.audit.suite import Quantity
from rparity.suites._regression import COOKS_DISTANCE, by_row

_SEPARATED = "the order of the rows alone moves R's separated fits by 2e-7"
FIT_QUANTITIES = (
    *map(Quantity, ("labels", "coefficients", "std_errors", "deviance", "null_deviance")),
    *map(Quantity, ("dispersion", "log_lik", "aic", "bic", "nobs", "df_residual", "iterations", "converged")),
    *map(Quantity, ("fitted_values", "se_fit", "response", "response_se_fit")),
    Quantity("summary", printout=True),
    *(
        Quantity(name, 6, floor=1e-3, reason=_SEPARATED, fallback=True)
        for name in ("separated", "separated_se_fit")
    ),
    Quantity("p_values", atol=1e-310, reason="subnormal numbers hold fewer digits"),
    Quantity("vcov", floor=1e-4),
    *(by_row(f"{kind}_residuals") for kind in ("pearson", "working", "response", "partial")),
    *map(by_row, ("link", "hatvalues")),
    COOKS_DISTANCE,
    *(
        Quantity(
            name,
            floor=1e-3,
            atol=1e-10,
            reason="near zero it is the root of a difference that cancels, in R too",
        )
        for name in ("deviance_residuals", "rstandard", "rstudent")
    ),
)
