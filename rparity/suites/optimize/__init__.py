"""``stats::optimize``, point by point."""

import numpy as np

from rparity.audit.suite import Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites.optimize.cases import cases

SUITES = (
    Suite(
        name="optimize",
        title="One-dimensional optimisation",
        r_code=read_r(__file__),
        quantities=tuple(Quantity(name, digits=13) for name in ("location", "objective", "visited")),
        cases=cases,
        defaults={
            "folded": False,
            "step": 0.0,
            "undefined_above": np.inf,
            "undefined": np.nan,
            "options": {},
        },
    ),
)
