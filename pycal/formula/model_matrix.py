"""R's ``model.matrix``."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import pandas as pd

from pycal.checks import public
from pycal.formula.design import build_design


@lru_cache(maxsize=64)
def _labels(names: tuple[str, ...]) -> pd.Index:
    """Building an index of text takes longer than building a small matrix."""
    return pd.Index(list(names))


@public
def model_matrix(
    formula: str,
    data: Any,
    *,
    contrasts: Mapping[str, Any] | None = None,
    subset: Any = None,
    na_action: str = "omit",
    drop_unused_levels: bool = False,
) -> pd.DataFrame:
    """The columns that a formula gives, with R's labels and order: R's ``model.matrix``.

    As in R, a categorical column's unused levels give columns of zeros here, while fits drop them;
    ``drop_unused_levels=True`` gives a fit's columns. ``attrs["assign"]`` holds each column's term number.

    >>> model_matrix("~ g * x", {"g": ["a", "b"], "x": [1, 2]}).columns.tolist()
    ['(Intercept)', 'gb', 'x', 'gb:x']
    """
    design = build_design(
        formula,
        data,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
        response="optional",
        keep_levels=not drop_unused_levels,
    )
    frame = pd.DataFrame(
        design.matrix, index=design.index, columns=_labels(design.column_names).view(), copy=False
    )
    frame.attrs = {"assign": list(design.assign), "term_labels": list(design.term_labels)}
    return frame
