"""``stats::loess`` and its predictions."""

import pandas as pd

from rparity.audit.suite import Inputs, Model, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites._samples import first_number
from rparity.suites.loess.cases import cases, new_rows

# The openings of R's warnings that a port must give too.
WARNINGS = ("span too small", "zero-width", "all data on boundary", "pseudoinverse", "k-d tree limited")


def _for_model(model: Model) -> Inputs | None:
    if model.response not in ("continuous", "count") or (pair := first_number(model)) is None:
        return None
    data = pd.DataFrame({"x": pair[0], "y": pair[1]})
    # R's standard errors take memory that grows with the square of the rows.
    return {"data": data, "formula": "y ~ x", "newdata": new_rows(data), "se": len(data) <= 2000}


SUITES = (
    Suite(
        name="loess",
        title="Local regression",
        r_code=read_r(__file__),
        quantities=(
            Quantity("fitted", floor=0.1),
            Quantity("robust", floor=1),
            Quantity("trace_hat"),
            Quantity("one_delta", atol=1e-10),
            Quantity("two_delta", atol=1e-10),
            Quantity("enp", atol=1e-10),
            Quantity("s"),
            Quantity("warnings"),
            Quantity("predicted", floor=0.1),
            Quantity("predicted_with_se", floor=0.1),
            Quantity("se_fit"),
            Quantity("df"),
        ),
        cases=cases,
        defaults={"weights": None, "options": {}, "se": True},
        for_model=_for_model,
    ),
)
