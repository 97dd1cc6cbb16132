"""Esarey and Pierce's heat map statistic."""

from rparity.audit.suite import Inputs, Model, Quantity, Reference, Suite
from rparity.suites._reference import read_r
from rparity.suites.heatmap_fit.cases import cases


def _for_model(model: Model) -> Inputs | None:
    return {"data": model.data, "formula": model.formula, "reps": 50} if model.response == "binary" else None


SUITES = (
    Suite(
        name="heatmap_fit",
        title="Heat map statistic",
        r_code=read_r(__file__),
        quantities=(
            Quantity("span"),
            Quantity("statistic", digits=12),
            Quantity("smoothed", floor=1),
            Quantity("p_values", digits=12),
            Quantity("curve", floor=1),
            Quantity("curve_p_values", digits=12),
        ),
        cases=cases,
        defaults={
            "y": None,
            "p": None,
            "data": None,
            "formula": None,
            "reps": 200,
            "span": "aicc",
            "seed": 1,
        },
        for_model=_for_model,
        reference=Reference("our own script", "over R's loess and rbinom"),
    ),
)
