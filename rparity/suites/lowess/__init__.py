"""``stats::lowess``."""

from rparity.audit.suite import Inputs, Model, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites._samples import first_number
from rparity.suites.lowess.cases import case_of, cases


def _for_model(model: Model) -> Inputs | None:
    if model.response not in ("continuous", "count") or (pair := first_number(model)) is None:
        return None
    return case_of("", *pair).inputs


SUITES = (
    Suite(
        name="lowess",
        title="Robust scatter plot smoothing",
        r_code=read_r(__file__),
        quantities=(Quantity("x", digits=15), Quantity("y", floor=0.1)),
        cases=cases,
        defaults={"options": {}},
        for_model=_for_model,
    ),
)
