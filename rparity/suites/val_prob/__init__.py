"""rms's ``val.prob``."""

from rparity.audit.suite import Inputs, Model, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites._rms import UNIT_ATOL
from rparity.suites.val_prob.cases import cases


def _for_model(model: Model) -> Inputs | None:
    return {"data": model.data, "formula": model.formula} if model.response == "binary" else None


SUITES = (
    Suite(
        name="val_prob",
        title="External validation of probabilities",
        r_code=read_r(__file__),
        quantities=(
            Quantity("labels"),
            Quantity("stats", atol=UNIT_ATOL),
            Quantity(
                "p_values", atol=UNIT_ATOL, reason="R's tails are 1 minus a probability", deviation=True
            ),
        ),
        cases=cases,
        defaults={"p": None, "y": None, "logit": None, "data": None, "formula": None},
        for_model=_for_model,
    ),
)
