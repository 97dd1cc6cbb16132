"""MASS's ``glm.nb``, with its tests and profile intervals."""

from rparity.audit.suite import Inputs, Model, Quantity, Suite
from rparity.suites._glm_results import FIT_QUANTITIES
from rparity.suites._reference import read_r
from rparity.suites._regression import (
    DEFAULTS,
    ROW_DEFAULTS,
    TABLE_QUANTITIES,
    numeric_inputs,
    thinned,
)
from rparity.suites.glm_nb.cases import fit_cases, inference_cases

_DEFAULTS = {**DEFAULTS, "link": "log", "init_theta": None, "maxit": None}
_SUBTRACTED_FROM_ONE = "R subtracts the distribution function from one, which leaves 1e-16 of noise"
_NEAR_POISSON = Quantity(
    "near_poisson",
    4,
    floor=1e-3,
    reason="rounding error decides where R stops raising a large theta",
    fallback=True,
)


def _for_counts(model: Model) -> Inputs | None:
    return numeric_inputs(model) if model.response == "count" else None


SUITES = (
    Suite(
        "glm_nb",
        "Negative binomial regression",
        read_r(__file__),
        (*FIT_QUANTITIES, Quantity("theta"), Quantity("se_theta"), _NEAR_POISSON),
        lambda: thinned(fit_cases()),
        {**_DEFAULTS, **ROW_DEFAULTS},
        _for_counts,
    ),
    Suite(
        "glm_nb_tests",
        "anova, drop1 and profile intervals of negative binomial regression",
        read_r(__file__, "tests.R"),
        (
            *TABLE_QUANTITIES,
            *map(Quantity, ("ratio_test", "confint")),
            Quantity("ratio_test_p", atol=1e-15, reason=_SUBTRACTED_FROM_ONE, deviation=True),
        ),
        inference_cases,
        {**_DEFAULTS, "level": 0.95},
    ),
)
