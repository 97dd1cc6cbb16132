"""vglm: every categorical family and option, with residuals, the Hauck-Donner check and the tests."""

from rparity.audit.suite import Inputs, Model, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites.vglm.cases import constraint_cases, fit_cases, inference_cases

_DEFAULTS = {
    **dict.fromkeys(
        ("link", "parallel", "reverse", "ref_level", "weights", "subset", "contrasts", "control")
    ),
    "na_action": "omit",
}
_WEIGHTS_SPAN = "separated: the weights that R solves with span ten orders of magnitude"
_SEPARATED = (
    Quantity("separated_coefficients", 6, 1e-2, reason=_WEIGHTS_SPAN, fallback=True),
    Quantity("separated_errors", 6, reason=_WEIGHTS_SPAN, fallback=True),
    Quantity("separated_deviance", 6, atol=1e-12, reason=_WEIGHTS_SPAN, fallback=True),
)
_QUANTITIES = (
    *map(Quantity, ("labels", "nobs", "df_residual", "iterations")),
    Quantity("summary", printout=True),
    *map(Quantity, ("std_errors", "log_lik", "aic", "bic", "link_errors")),
    Quantity("deviance", atol=1e-12),
    *(Quantity(name, floor=1e-3, atol=1e-12) for name in ("coefficients", "link_predictions")),
    *(Quantity(name, floor=1e-5) for name in ("fitted_values", "predictions", "hatvalues")),
    *(Quantity(f"{kind}_residuals", floor=1e-2, atol=1e-12) for kind in ("working", "pearson", "response")),
    *(Quantity(name, floor=1.0) for name in ("correlations", "hauck_donner")),
    *_SEPARATED,
)


def _for_model(model: Model) -> Inputs | None:
    family = {"nominal": "multinomial", "ordinal": "propodds"}.get(model.response)
    return {"data": model.data, "formula": model.formula, "family": family} if family else None


SUITES = (
    Suite(
        "vglm",
        "Multinomial and ordinal families of vglm",
        read_r(__file__),
        _QUANTITIES,
        fit_cases,
        _DEFAULTS,
        _for_model,
    ),
    Suite(
        "vglm_inference",
        "Likelihood-ratio tests and intervals for vglm",
        read_r(__file__, "inference.R"),
        (
            *(
                Quantity(name, atol=1e-11)
                for name in ("type_1", "type_2", "type_3", "anova", "drop1", "lrtest")
            ),
            Quantity("wald", floor=1e-3),
            Quantity("profile", floor=0.1),
            Quantity("text", printout=True),
            Quantity("summary", printout=True),
            *_SEPARATED,
        ),
        inference_cases,
        {**_DEFAULTS, "level": 0.95},
    ),
    Suite(
        "vglm_constraints",
        "vglm with constraint matrices, matrix offsets and families as calls",
        read_r(__file__, "constraints.R"),
        (
            *map(Quantity, ("labels", "iterations", "std_errors", "deviance", "link_errors")),
            *(Quantity(name, floor=1e-3, atol=1e-12) for name in ("coefficients", "slopes")),
            Quantity("fitted_values", floor=1e-5),
        ),
        constraint_cases,
    ),
)
