"""Formulas: the values, order and labels of the model matrix, for the data and for new data."""

from rparity.audit.suite import Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites.model_matrix.cases import cases

# Orthogonal polynomials and splines have entries that are zero but for rounding.
SUITES = (
    Suite(
        name="model_matrix",
        title="Formulas (model.matrix)",
        r_code=read_r(__file__),
        quantities=(
            *(Quantity(name) for name in ("labels", "assign", "term_labels", "rows")),
            *(
                Quantity(name, digits=10, floor=1e-2, atol=1e-13)
                for name in ("columns", "new_columns", "offset")
            ),
        ),
        cases=cases,
        defaults={
            "contrasts": None,
            "subset": None,
            "na_action": "omit",
            "drop_unused_levels": False,
            "newdata": None,
        },
        for_model=lambda model: {"formula": model.formula, "data": model.data, "drop_unused_levels": True},
    ),
)
