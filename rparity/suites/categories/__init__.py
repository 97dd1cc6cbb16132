"""The calibration of outcomes with more than two levels. R has no single function for most of it."""

from rparity.audit.suite import Quantity, Reference, Suite
from rparity.suites._reference import read_r
from rparity.suites.categories import cases

SUITES = (
    Suite(
        name="category_calibration",
        title="Calibration of each level and cut",
        r_code=read_r(__file__),
        quantities=tuple(Quantity(name, atol=1e-12) for name in ("levels", "cuts", "overall")),
        cases=cases.category_calibration,
        defaults={"weights": None, "B": 10, "seed": 1},
        reference=Reference("our own script", "plain calls of pROC, glm, confint and lowess"),
    ),
    Suite(
        name="proportional_odds",
        title="Score test of proportional odds",
        r_code=read_r(__file__, "odds.R"),
        quantities=(Quantity("statistic", atol=1e-12), Quantity("df"), Quantity("p_value")),
        cases=cases.proportional_odds,
        defaults={"weights": None, "link": "logit"},
        reference=Reference("our own script", "plain calls of vglm and lm.wfit"),
    ),
    Suite(
        name="po_test",
        title="car's test of proportional odds",
        r_code=read_r(__file__, "brant.R"),
        quantities=(
            *(Quantity(name, 8, atol=1e-12) for name in ("statistic", "symmetric", "slopes")),
            Quantity("df"),
        ),
        cases=cases.po_test,
        defaults={"weights": None},
    ),
    Suite(
        name="ordinal_residuals",
        title="Simulated residuals of ordinal predictions",
        r_code=read_r(__file__, "residuals.R"),
        quantities=(Quantity("residuals"), Quantity("dispersion")),
        cases=cases.ordinal_residuals,
        defaults={"n": 50, "seed": 1},
        reference=Reference("our own script", "runif and createDHARMa"),
    ),
)
