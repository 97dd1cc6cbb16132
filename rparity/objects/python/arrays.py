"""Arrays, series and frames of any library, without the objects that could not be read back."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from rparity.objects.python.unfolding import unfold

_MOST_DENSE = 10**7
_PICKLED = ("builtins", "numpy", "pandas", "datetime", "decimal")


@dataclass(frozen=True)
class _LaterPandas:
    """A frame that becomes pandas' when it is unpickled, so that the script need not load pandas."""

    frame: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return _to_pandas, (self.frame,)


def _to_pandas(frame: Any) -> Any:
    return frame.to_pandas()


def read(value: Any, packages: set[str]) -> tuple[Any] | None:
    """The plain value in a tuple, or None if it is no array."""
    if isinstance(value, np.generic):
        return (str(value) if isinstance(value, str) else value,)
    if hasattr(type(value), "to_pandas"):
        if "pandas" not in sys.modules:
            return (_LaterPandas(value),)
        value, packages = value.to_pandas(), {"pandas"}
    elif hasattr(type(value), "toarray") and np.prod(value.shape) <= _MOST_DENSE:
        value = value.toarray()
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(value.mask, np.nan, value.data)
    if isinstance(value, np.ndarray):
        if value.dtype.names:
            return ({name: unfold(value[name]) for name in value.dtype.names},)
        return (np.asarray(value) if _is_plain(value) else unfold(value.tolist()),)
    return _of_pandas(value) if "pandas" in packages else None


def _of_pandas(value: Any) -> tuple[Any] | None:
    import pandas as pd

    if pd.api.types.is_scalar(value):
        return (value,)
    if type(value).__name__ == "Styler":
        value = value.data
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        value = pd.Series(value.to_flat_index() if isinstance(value, pd.MultiIndex) else value)
    if isinstance(value, pd.Series):
        value = _plain_series(pd.Series(value, copy=False))
    elif isinstance(value, pd.DataFrame):
        value = pd.DataFrame(value).copy(deep=False)
        for position, dtype in enumerate(value.dtypes):
            if dtype.kind == "O" and not isinstance(dtype, pd.StringDtype):
                value.isetitem(position, _plain_series(value.iloc[:, position]))
    else:
        return None
    for axis, labels in enumerate(value.axes):
        if not all(map(_is_plain, getattr(labels, "levels", [labels]))):
            value = value.set_axis([str(label) for label in labels], axis=axis)
    value.attrs = {}
    return (value,)


def _plain_series(series: Any) -> Any:
    return series if _is_plain(series) else series.astype(object).map(unfold)


def _is_plain(values: Any) -> bool:
    """Objects of the script's own classes could not be read back, and containers may hide some."""
    values = getattr(values.dtype, "categories", values)
    kinds = set(map(type, np.ravel(values))) if values.dtype == object else ()
    return all(
        kind.__module__.partition(".")[0] in _PICKLED
        and kind.__name__ not in ("list", "dict", "tuple", "function")
        for kind in kinds
    )
