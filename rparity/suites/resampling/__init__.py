"""rms's ``calibrate`` and ``validate``, seed for seed."""

from rparity.audit.suite import Inputs, Model, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites._rms import FIT_DEFAULTS, UNIT_ATOL, user_model
from rparity.suites.resampling.cases import calibrate_cases, validate_cases

_DEFAULTS = {
    **FIT_DEFAULTS,
    "fitter": "lrm",
    "method": "boot",
    "B": 20,
    "seed": 1,
    "group": None,
    "cluster": None,
    "options": None,
}
_QUANTITIES = (
    Quantity("table", digits=8, atol=UNIT_ATOL),
    Quantity("limits", digits=8, atol=UNIT_ATOL),
    Quantity("next_uniform", digits=16),
)


def _for_model(given: Model) -> Inputs | None:
    return user_model(given, "binary")


SUITES = (
    Suite(
        name="calibrate",
        title="Calibration curves corrected by resampling",
        r_code=read_r(__file__),
        quantities=(*_QUANTITIES, Quantity("errors", digits=8)),
        cases=calibrate_cases,
        defaults=_DEFAULTS,
        for_model=_for_model,
    ),
    Suite(
        name="validate",
        title="Indexes corrected by resampling",
        r_code=read_r(__file__, "validate.R"),
        quantities=_QUANTITIES,
        cases=validate_cases,
        defaults=_DEFAULTS,
        for_model=_for_model,
    ),
)
