"""The robust covariances of R's sandwich package, and the tests of lmtest."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._fits import FIT_DEFAULTS, fit_inputs, tables, with_polr_allowance
from rparity.suites._reference import read_r
from rparity.suites.sandwich.cases import cases

_QUANTITIES = (
    *(Quantity(name, 8) for name in ("hc_errors", "cl_variances")),
    *(Quantity(name, 8, floor=1) for name in ("hc_correlations", "cl_scaled")),
    Quantity("lrtest_criteria", 8),
    Quantity("coefci", 8, floor=1e-4),
    *tables("coeftest", "lrtest", "waldtest"),
)

SUITES = (
    Suite(
        "sandwich",
        "sandwich and lmtest",
        read_r(__file__),
        _QUANTITIES,
        lambda: with_polr_allowance(cases(), _QUANTITIES),
        {
            **FIT_DEFAULTS,
            "type": "HC3",
            "cluster": None,
            "cl_options": None,
            "smaller": None,
            "test": None,
            "level": 0.95,
        },
        for_model=fit_inputs,
    ),
)
