"""DHARMa's scaled residuals and their tests: from a model, from given simulations, and regrouped."""

from rparity.audit.suite import Inputs, Model, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites.simulate_residuals.cases import model_cases, model_inputs, simulation_cases

_QUANTITIES = (
    Quantity("residuals", digits=12, floor=1),
    Quantity("uniformity", atol=1e-14, reason="R's exact tail is one minus a probability", deviation=True),
    Quantity("outliers"),
    Quantity("dispersion"),
    Quantity("dispersion_p", digits=12),
    Quantity("zero_inflation", digits=12),
)
_DEFAULTS = {
    "seed": 123,
    "method": "PIT",
    "alternative": "two.sided",
    "margin": "both",
    "outlier_type": "default",
    "n_boot": 10,
    "group": None,
    "aggregate_by": "sum",
    "sel": None,
}


def _for_model(model: Model) -> Inputs | None:
    family = {"binary": "binomial", "count": "poisson", "continuous": "lm"}.get(model.response)
    return None if family is None else model_inputs(model.data, model.formula, family)


SUITES = (
    Suite(
        name="simulate_residuals",
        title="DHARMa's residuals of a model",
        r_code=read_r(__file__),
        quantities=(
            *_QUANTITIES,
            Quantity("pearson"),
            Quantity("pearson_separated", 6, reason="R subtracts probabilities near 1 from 1"),
        ),
        cases=model_cases,
        defaults={
            **_DEFAULTS,
            "link": None,
            "weights": None,
            "n": 250,
            "refit": False,
            "integer_response": None,
        },
        for_model=_for_model,
    ),
    Suite(
        name="create_dharma",
        title="DHARMa's residuals of given simulations",
        r_code=read_r(__file__, "given.R"),
        quantities=_QUANTITIES,
        cases=simulation_cases,
        defaults={**_DEFAULTS, "fitted": None, "integer_response": False},
    ),
)
