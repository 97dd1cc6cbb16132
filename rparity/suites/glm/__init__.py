"""R's ``glm`` with its predictions, residuals, summary, analysis tables, profile intervals and links."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._glm_results import FIT_QUANTITIES
from rparity.suites._reference import read_r
from rparity.suites._regression import (
    DEFAULTS,
    ROW_DEFAULTS,
    TABLE_QUANTITIES,
    glm_inputs,
    thinned,
)
from rparity.suites.glm.cases import binomial_cases, link_cases, other_cases, profile_cases, table_cases

_DEFAULTS = {
    **DEFAULTS,
    "family": "binomial",
    **dict.fromkeys(("link", "variance", "theta", "start", "mustart", "etastart", "epsilon", "maxit")),
}

SUITES = (
    Suite(
        "glm",
        "Generalised linear models",
        read_r(__file__),
        FIT_QUANTITIES,
        lambda: thinned(binomial_cases(), other_cases()),
        {**_DEFAULTS, **ROW_DEFAULTS},
        for_model=glm_inputs,
    ),
    Suite(
        "glm_anova",
        "anova and drop1 of generalised linear models",
        read_r(__file__, "anova.R"),
        TABLE_QUANTITIES,
        table_cases,
        {**_DEFAULTS, "others": None, "scope": None, "test": None, "dispersion": None, "k": 2},
        for_model=glm_inputs,
    ),
    Suite(
        "glm_confint",
        "Profile intervals and odds ratios of generalised linear models",
        read_r(__file__, "confint.R"),
        tuple(map(Quantity, ("confint", "wald", "odds_ratios"))),
        profile_cases,
        {**_DEFAULTS, "test": "LRT", "level": 0.95},
        for_model=glm_inputs,
    ),
    Suite(
        "links",
        "Link functions, their inverses and their densities",
        read_r(__file__, "links.R"),
        tuple(Quantity(name, 12) for name in ("name", "link", "inverse", "density")),
        link_cases,
    ),
)
