"""What R's Hmisc package says of the data before any model is fitted."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites.exploration import cases


def _near_zero(*names: str) -> tuple[Quantity, ...]:
    return tuple(Quantity(name, atol=1e-12) for name in names)


SUITES = (
    Suite(
        "describe",
        "Hmisc's describe",
        read_r(__file__),
        (Quantity("labels"), *_near_zero("statistics"), Quantity("frequencies"), Quantity("extremes")),
        cases.describe,
    ),
    Suite(
        "summary_m",
        "Hmisc's summaryM",
        read_r(__file__, "by_group.R"),
        (*map(Quantity, ("n", "group_freq", "labels", "df")), *_near_zero("stats", "statistics", "p_values")),
        cases.summary_m,
        {"overall": False, "continuous": 10},
    ),
    Suite(
        "varclus",
        "Hmisc's varclus and rcorr",
        read_r(__file__, "correlations.R"),
        (Quantity("n"), *_near_zero("sim", "height", "r", "p_values")),
        cases.varclus,
        {"similarity": "spearman", "method": "complete", "trans": "square"},
    ),
    Suite(
        "redun",
        "Hmisc's redundancy analysis",
        read_r(__file__, "redundancy.R"),
        (*map(Quantity, ("kept", "n")), *_near_zero("rsq1", "rsquared")),
        cases.redun,
        {"r2": 0.9, "type": "ordinary", "nk": 3, "tlinear": True},
    ),
)
