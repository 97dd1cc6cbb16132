"""Marginal means and their contrasts, from R's emmeans package."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._fits import FIT_DEFAULTS, with_polr_allowance
from rparity.suites._reference import read_r
from rparity.suites.emmeans.cases import cases, counterfactual_cases

_RANGE = "R's ptukey holds about 1e-8 absolutely, and its qtukey stops at steps of 1e-4"
_QUANTITIES = (
    *map(Quantity, ("columns", "levels", "contrast_columns", "contrast_labels")),
    *(Quantity(name, 8, floor=1e-4) for name in ("means", "contrasts", "p_values", "limits")),
    Quantity("range_p_values", 8, atol=1e-7, reason=_RANGE, deviation=True),
    Quantity("range_limits", 6, floor=1, reason=_RANGE, deviation=True),
    *(Quantity(name, printout=True) for name in ("means_text", "contrasts_text")),
)

SUITES = (
    Suite(
        "emmeans",
        "emmeans",
        read_r(__file__),
        _QUANTITIES,
        lambda: with_polr_allowance(cases(), _QUANTITIES),
        {
            **FIT_DEFAULTS,
            "specs": None,
            "by": None,
            "at": None,
            "type": "link",
            "level": 0.95,
            "averaging": "equal",
            "mode": None,
            "method": "pairwise",
            "adjust": None,
        },
    ),
    Suite(
        "counterfactuals",
        "emmeans with counterfactuals",
        read_r(__file__, "counterfactuals.R"),
        (
            *map(Quantity, ("columns", "contrast_labels")),
            *(Quantity(name, 8, floor=1e-4) for name in ("means", "contrasts", "p_values")),
        ),
        counterfactual_cases,
        {**FIT_DEFAULTS, "factors": None, "robust": False},
    ),
)
