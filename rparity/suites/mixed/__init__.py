"""lme4's and glmmTMB's mixed models, DHARMa's residuals of them, and its tests of autocorrelation."""

from rparity.audit.suite import Quantity, Reference, Suite
from rparity.suites._reference import read_r
from rparity.suites.mixed import cases

_DEFAULTS = {
    "family": None,
    "reml": True,
    "n_agq": 1,
    "ziformula": "~ 0",
    "dispformula": "~ 1",
    "weights": None,
    "offset": None,
    "subset": None,
    "na_action": "omit",
}
_TIGHTENED = Reference("tightened R", "R's own objective, with an optimiser that ends in Newton steps")
_SEARCH = "both sides search for the optimum"
_DIFFERENCES = "R differences its objective or its gradient"
_STOPS = "R's default optimiser stops at about four digits"


def _searched(name: str, floor: float = 1e-2, atol: float = 0.0) -> Quantity:
    return Quantity(name, 5, floor, atol, _SEARCH)


_FIT_QUANTITIES = (
    *map(Quantity, ("labels", "groups", "levels", "df_residual")),
    *(Quantity(name, 8, reason=_SEARCH) for name in ("log_lik", "aic", "bic")),
    *(_searched(name, 0.1) for name in ("coefficients", "fitted_values", "predictions", "population")),
    *(_searched(name, 1, 1e-7) for name in ("variances", "ranef", "residuals", "pearson_residuals")),
    *map(_searched, ("sigma", "theta")),
    Quantity("std_errors", 5, reason=_DIFFERENCES),
    *(Quantity(name, 5, 0.1, 1e-5, _DIFFERENCES) for name in ("zi", "disp", "ranef_sd")),
    Quantity("summary", printout=True),
)
_FIT_DEFAULTS = {**_DEFAULTS, "newdata": None, "stride": 1, "printout": False}

SUITES = (
    *(
        Suite(
            name,
            title,
            read_r(__file__),
            _FIT_QUANTITIES,
            found,
            {**_FIT_DEFAULTS, "method": method},
            reference=_TIGHTENED,
        )
        for name, title, found, method in (
            ("lmer", "Linear mixed models", cases.lmer_cases, "lmer"),
            ("glmer", "Generalised linear mixed models", cases.glmer_cases, "glmer"),
            ("glmm_tmb", "glmmTMB's models", cases.tmb_cases, "glmmTMB"),
        )
    ),
    Suite(
        "mixed_inference",
        "anova, drop1 and intervals of lme4's models",
        read_r(__file__, "inference.R"),
        (
            *(Quantity(name, 4, atol=1e-4, reason=_STOPS) for name in ("comparison", "drop1", "anova")),
            Quantity("wald", 3.5, 0.1, reason=_STOPS),
            Quantity("profile", 3, 0.1, reason="R interpolates its profiles", deviation=True),
        ),
        cases.inference_cases,
        {**_DEFAULTS, "level": 0.95, "profiled": True},
        reference=Reference("tightened R", "the variances are profiled in a third of lme4's steps"),
    ),
    Suite(
        "mixed_residuals",
        "DHARMa's residuals of a mixed model",
        read_r(__file__, "residuals.R"),
        (
            *(Quantity(name, 12, floor=1) for name in ("residuals", "by_group")),
            *map(_searched, ("predictions", "dispersion", "pearson")),
            Quantity("zero_inflation", 12),
        ),
        cases.residual_cases,
        {**_DEFAULTS, "conditional": True, "n": 20, "seed": 123},
        reference=_TIGHTENED,
    ),
    Suite(
        "autocorrelation",
        "DHARMa's tests of autocorrelation, and its rotation",
        read_r(__file__, "autocorrelation.R"),
        (
            Quantity("residuals", 12, floor=1),
            *(Quantity(name, floor=1e-3) for name in ("durbin_watson", "moran", "moran_of_distances")),
            *(
                Quantity(
                    name, atol=1e-12, reason="R's tails are differences of probabilities", deviation=True
                )
                for name in ("moran_p", "durbin_watson_p")
            ),
        ),
        cases.autocorrelation_cases,
        {"rotation": None, "alternative": "two.sided"},
        reference=Reference(
            "our own script", "DHARMa, with Imhof's integral for the exact Durbin-Watson tail"
        ),
    ),
)
