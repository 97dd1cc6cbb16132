"""givitiR's calibration test and belt."""

from rparity.audit.suite import Inputs, Model, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites.belt.cases import belt_cases, test_cases

_LOOSE_BOUNDARY = "givitiR stops solving for the boundary at a tolerance of 0.01"
_SHARED = (
    Quantity("m"),
    Quantity("statistic", digits=8),
    Quantity(
        "p_value",
        atol=1e-5,
        reason="givitiR takes one minus an integral that is good to about 1e-6",
        deviation=True,
    ),
)
_DEFAULTS = {
    "o": None,
    "e": None,
    "data": None,
    "formula": None,
    "link": "logit",
    "devel": "external",
    "subset": None,
    "thres": 0.95,
    "max_deg": 4,
}


def _for_model(model: Model) -> Inputs | None:
    if model.response != "binary":
        return None
    return {"data": model.data, "formula": model.formula, "devel": "internal"}


SUITES = (
    Suite(
        "calibration_test",
        "GiViTI calibration test",
        read_r(__file__, "test.R"),
        (
            *_SHARED,
            Quantity(
                "estimate", digits=7, floor=0.1, atol=1e-12, reason="the deviance is flat at its optimum"
            ),
        ),
        test_cases,
        _DEFAULTS,
        _for_model,
    ),
    Suite(
        "calibration_belt",
        "GiViTI calibration belt",
        read_r(__file__),
        (
            *_SHARED,
            Quantity("n"),
            Quantity("grid"),
            *(
                Quantity(name, atol=1e-2, reason=_LOOSE_BOUNDARY, deviation=True)
                for name in ("lower", "upper")
            ),
        ),
        belt_cases,
        _DEFAULTS | {"conf_levels": [0.8, 0.95], "n_points": 60},
        _for_model,
    ),
)
