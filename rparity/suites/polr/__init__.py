"""polr: against R with a tightened optimiser, and against the exact root of R's own gradient."""

from rparity.audit.suite import Inputs, Model, Quantity, Reference, Suite
from rparity.suites._reference import read_r
from rparity.suites.polr.cases import fit_cases, inference_cases, tightened_cases

_DEFAULTS = {"weights": None, "method": "logistic"}
_EXACT_DEFAULTS = {**_DEFAULTS, "subset": None, "contrasts": None, "na_action": "omit"}
_EXACT = Reference(
    "our own script", "MASS::polr's likelihood and gradient, solved by Newton steps from safer starts"
)
_OPTIMISER = "R's optimiser and differenced Hessian reach about six digits"


def _for_model(model: Model) -> Inputs | None:
    return {"data": model.data, "formula": model.formula} if model.response == "ordinal" else None


SUITES = (
    Suite(
        "polr",
        "Ordered regression",
        read_r(__file__),
        (
            Quantity("labels"),
            Quantity("coefficients", floor=1e-3, atol=1e-14),
            Quantity("zeta", floor=1e-3),
            Quantity("std_errors", 7, reason="R differences its gradient"),
            Quantity("correlations", 7, floor=1, reason="R differences its gradient"),
            *map(Quantity, ("deviance", "log_lik", "aic", "bic", "nobs", "df_residual")),
            Quantity("fitted_values", floor=1e-5),
            Quantity("predictions", floor=1e-5),
            Quantity("classes"),
            Quantity("summary", printout=True),
        ),
        fit_cases,
        _EXACT_DEFAULTS,
        _for_model,
        reference=_EXACT,
    ),
    Suite(
        "polr_tightened",
        "Ordered regression, by MASS's own optimiser",
        read_r(__file__, "tightened.R"),
        (
            Quantity("coefficients", 6, reason=_OPTIMISER, deviation=True),
            Quantity("zeta", 6, floor=0.1, reason=_OPTIMISER, deviation=True),
            Quantity("std_errors", 6, reason=_OPTIMISER, deviation=True),
            Quantity("deviance"),
        ),
        tightened_cases,
        _DEFAULTS,
        reference=Reference("tightened R", "reltol = 1e-16, and finer differences"),
    ),
    Suite(
        "polr_inference",
        "Profile intervals, anova and drop1 for ordered regression",
        read_r(__file__, "inference.R"),
        (
            Quantity("confint", 7, floor=1e-3, reason="R's steps are multiples of its differenced errors"),
            Quantity("drop1", atol=1e-11),
            Quantity("anova", atol=1e-11),
            Quantity("anova_labels"),
            Quantity("anova_p"),
        ),
        inference_cases,
        {**_EXACT_DEFAULTS, "level": 0.95},
        reference=_EXACT,
    ),
)
