"""R's ``update``, ``add1`` and ``step``, and MASS's ``stepAIC``."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._fits import FIT_DEFAULTS, fit_inputs, tables, with_polr_allowance
from rparity.suites._reference import read_r
from rparity.suites.selection.cases import cases

_QUANTITIES = (
    *map(Quantity, ("updated_formula", "chosen_formula", "moves")),
    Quantity("updated", 8, floor=1e-4),
    Quantity("chosen", 8, floor=1e-4),
    Quantity("path", 8, floor=1e-4),
    Quantity("trace", printout=True),
    *tables("add1"),
)

SUITES = (
    Suite(
        "selection",
        "update, add1, step and stepAIC",
        read_r(__file__),
        _QUANTITIES,
        lambda: with_polr_allowance(cases(), _QUANTITIES),
        {
            **FIT_DEFAULTS,
            "change": None,
            "added": None,
            "test": "none",
            "lower": None,
            "upper": None,
            "direction": None,
            "k": 2,
            "scale": 0,
            "search": "step",
        },
        for_model=fit_inputs,
    ),
)
