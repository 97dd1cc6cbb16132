"""``Anova``, ``vif`` and ``linearHypothesis`` of R's car package."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._fits import FIT_DEFAULTS, fit_inputs, tables, with_polr_allowance
from rparity.suites._reference import read_r
from rparity.suites.car.cases import cases

_QUANTITIES = (Quantity("vif", 8), *tables("type_2", "type_3", "hypothesis"))

SUITES = (
    Suite(
        "car",
        "car's Anova, vif and linearHypothesis",
        read_r(__file__),
        _QUANTITIES,
        lambda: with_polr_allowance(cases(), _QUANTITIES),
        {**FIT_DEFAULTS, "test": None, "robust": False, "hypothesis": None},
        for_model=fit_inputs,
    ),
)
