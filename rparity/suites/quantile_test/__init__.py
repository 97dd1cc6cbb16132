"""DHARMa's quantile test, which fits its curves with qgam."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites.quantile_test.cases import cases

_RIDGE = (
    "qgam's loss width comes from a likelihood with a flat ridge, on which rounding decides where R stops"
)

SUITES = (
    Suite(
        name="quantile_test",
        title="DHARMa's quantile test",
        r_code=read_r(__file__),
        quantities=(
            Quantity("p_value", atol=0.01, reason=_RIDGE),
            Quantity("p_values", atol=0.01, reason=_RIDGE),
            Quantity("curves", atol=0.002, reason=_RIDGE),
            Quantity("std_errors", atol=0.002, reason=_RIDGE),
        ),
        cases=cases,
        defaults={"quantiles": [0.25, 0.5, 0.75], "rank": False},
    ),
)
