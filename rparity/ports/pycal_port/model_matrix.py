"""pycal's answers for the model_matrix suite."""

from typing import Any

import pandas as pd

import pycal
from pycal.formula.design import build_design


def model_matrix(
    formula: str, data: pd.DataFrame, newdata: pd.DataFrame | None, drop_unused_levels: bool, **options: Any
) -> dict[str, Any]:
    matrix = pycal.model_matrix(formula, data, drop_unused_levels=drop_unused_levels, **options)
    design = build_design(formula, data, response="optional", keep_levels=not drop_unused_levels, **options)
    return {
        "labels": list(matrix.columns),
        "columns": list(matrix.to_numpy().T),
        "assign": matrix.attrs["assign"],
        "term_labels": matrix.attrs["term_labels"],
        "rows": data.index.get_indexer(matrix.index) + 1,
        "offset": design.offset,
        "new_columns": None if newdata is None else list(design.spec.build(newdata).matrix.T),
    }
