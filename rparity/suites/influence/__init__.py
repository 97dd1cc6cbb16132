"""R's ``dfbeta``, ``dfbetas`` and ``dffits``, and what ``plot(fit)`` draws."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._fits import FIT_DEFAULTS, fit_inputs
from rparity.suites._reference import read_r
from rparity.suites._regression import thinned
from rparity.suites.influence.cases import cases

_QUANTITIES = (
    Quantity("labels"),
    *(Quantity(name, 8, floor=1e-3) for name in ("dfbeta", "dfbetas", "dffits")),
    *(Quantity(name, 8, floor=1e-3) for name in ("residuals", "quantiles", "spread", "cook", "leverage")),
    *(Quantity(name, 8, floor=1e-2) for name in ("residuals_curve", "spread_curve")),
    Quantity("extremes"),
)

SUITES = (
    Suite(
        "influence",
        "Influence measures and diagnostic plots",
        read_r(__file__),
        _QUANTITIES,
        lambda: thinned(cases()),
        {**FIT_DEFAULTS, "stride": 1},
        for_model=fit_inputs,
    ),
)
