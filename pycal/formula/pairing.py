"""The one rule by which pycal pairs the rows of its inputs.

pandas objects pair by label, and everything else by position. The labels 0, 1, 2, ... in order may be only
pandas' default, so they never reorder anything: against the same numbers in another order they are refused.
"""

from typing import Any

import pandas as pd

from pycal.errors import DataError


def _is_default(labels: pd.Index) -> bool:
    return labels.equals(pd.RangeIndex(len(labels)))


def on_rows(values: Any, labels: pd.Index, name: str, other: str = "the data") -> Any:
    """``values`` in the order of ``labels``, which are those of ``other``. Lengths are left to the caller."""
    if not isinstance(values, pd.Series | pd.DataFrame):
        return values
    own = values.index
    if len(own) != len(labels) or own.equals(labels) or own.nlevels != labels.nlevels:
        return values
    shared = own.isin(labels)
    same = shared.all() and labels.isin(own).all()
    default = _is_default(own) or _is_default(labels)
    if same and own.is_unique and not default:
        return values.iloc[own.get_indexer(labels)]
    if not same and (default or not shared.any()):
        return values
    problem = "the same row labels in different orders" if same else "only some row labels in common"
    raise DataError(
        f"{name} and {other} have {problem}, so it is unclear which rows belong together. "
        "Pair them by label with .reindex(), or by position with .to_numpy()."
    )


def line_up(**inputs: Any) -> list[Any]:
    """The inputs of one call, each in the row order of the first pandas object among them."""
    for first, values in inputs.items():
        if isinstance(values, pd.Series | pd.DataFrame):
            return [on_rows(each, values.index, name, first) for name, each in inputs.items()]
    return list(inputs.values())


def labels_of(*inputs: Any) -> pd.Index:
    """The row labels of the first pandas object among some inputs, or else the first input's positions."""
    labelled = (values.index for values in inputs if isinstance(values, pd.Series | pd.DataFrame))
    return next(labelled, pd.RangeIndex(len(inputs[0])))
