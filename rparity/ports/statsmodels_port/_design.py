"""An R formula through statsmodels' formula interface, with R's baselines and labels.

statsmodels runs a formula as Python code, so it only sees stand-in names joined by operators.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from rparity.compare.labels import INTERCEPT
from rparity.errors import NotOffered

_NAME = r"[A-Za-z][\w.]*"
_VARIABLE = re.compile(rf"I\({_NAME}\^\d\)|{_NAME}\({_NAME}\)|{_NAME}")
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "log": np.log,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "factor": lambda column: column.astype("category"),
    "ordered": lambda column: column.astype("category").cat.as_ordered(),
}
_CONTRASTS = {
    "contr.treatment": "Treatment",
    "contr.poly": "Poly",
    "contr.sum": "Sum",
    "contr.helmert": "Helmert",
}
_COLUMN = re.compile(r"(?:C\()?v(\d+)(?:, \w+\))?(?:\[(?:([TSH])\.)?(\d+)\]|(\.\w|\^\d+)\w*)?")


@dataclass(frozen=True)
class Design:
    """The complete rows. ``terms`` names each column's term, and ``response`` may have several columns."""

    x: pd.DataFrame
    terms: list[str]
    response: Any
    weights: np.ndarray
    offset: np.ndarray

    def counts(self) -> pd.DataFrame:
        """How often each row holds each level of a categorical response."""
        table = self.response if self.response.ndim == 2 else pd.get_dummies(as_factor(self.response))
        counts = table.astype(float).mul(self.weights, axis=0)
        if (counts % 1).any(axis=None):
            raise NotOffered("statsmodels' categorical models take no weights, and these are no row counts")
        return counts.loc[:, counts.any()].astype(int)

    def repeated(self) -> tuple[np.ndarray, np.ndarray]:
        """A row and a level for each count."""
        counts = self.counts().to_numpy()
        return np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])


def refuse_given(**options: Any) -> None:
    """Refuse the options that are set: statsmodels has no counterpart for them."""
    if given := [name for name, value in options.items() if value is not None]:
        raise NotOffered(f"statsmodels has no counterpart of {', '.join(given)}")


def as_factor(column: pd.Series) -> pd.Series:
    """The column with the levels that it uses, in R's order: text by letter first and by case second."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    levels = sorted(column.unique(), key=lambda v: (v.casefold(), v.swapcase()) if isinstance(v, str) else v)
    return column.astype(pd.CategoricalDtype(levels))


def _evaluate(variable: str, data: pd.DataFrame) -> Any:
    if variable in data:
        return data[variable]
    function, _, argument = variable.removesuffix(")").partition("(")
    if function == "cbind":
        return pd.DataFrame({part: _evaluate(part, data) for part in map(str.strip, argument.split(","))})
    if function == "I" and (power := re.fullmatch(rf"({_NAME})\^(\d)", argument)):
        return _evaluate(power[1], data) ** int(power[2])
    if function not in _FUNCTIONS:
        raise NotOffered(f"statsmodels' formulas have no counterpart of {variable}")
    return _FUNCTIONS[function](_evaluate(argument, data))


def build_design(
    data: pd.DataFrame,
    formula: str,
    *,
    weights: str | None = None,
    offset: str | None = None,
    subset: Any = None,
    na_action: str = "omit",
    contrasts: Mapping[str, str] | None = None,
) -> Design:
    refuse_given(na_action=None if na_action == "omit" else na_action)
    data = data.reset_index(drop=True)
    if subset is not None:
        data = data[data[subset] if isinstance(subset, str) else subset]
    left, right = (side.strip() for side in formula.split("~", 1))
    response = _evaluate(left, data)
    offsets = re.compile(rf"\+ *offset\(({_NAME}(?:\({_NAME}\))?)\)")
    shifts = [_evaluate(name, data) for name in (*offsets.findall(right), offset) if name]
    right = " + ".join(name for name in data if name != left) if right == "." else offsets.sub("", right)
    names = list(dict.fromkeys(_VARIABLE.findall(right)))
    outline = _VARIABLE.sub("v", right)
    if not re.fullmatch(r"[-+*:/()^v\d ]*", outline) or re.search(r"[\w)] *[(v]|[-+*:/^] *$", outline):
        raise NotOffered(f"statsmodels' formulas have no counterpart of {right}")
    frame = pd.DataFrame({f"v{i}": _evaluate(name, data) for i, name in enumerate(names)}, index=data.index)
    frame = frame.assign(weight=data[weights] if weights else 1.0, shift=sum(shifts, 0.0))
    complete = pd.concat([frame, response], axis=1).notna().all(axis=1)
    frame, response = frame[complete], response[complete]
    if frame.empty or (frame["weight"] < 0).any() or frame.isin([np.inf, -np.inf]).any(axis=None):
        raise ValueError("There are no complete rows, a weight is negative or a value is infinite.")
    x, terms = _columns(frame, right, names, contrasts or {})
    return Design(x, terms, response, frame["weight"].to_numpy(float), frame["shift"].to_numpy(float))


def _columns(
    frame: pd.DataFrame, right: str, names: list[str], contrasts: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    stand_ins, levels = {}, {}
    for i, name in enumerate(names):
        stand_ins[name] = f"v{i}"
        if frame[f"v{i}"].dtype.kind not in "iuf":
            factor = as_factor(frame[f"v{i}"])
            contrast = contrasts.get(name, "contr.poly" if factor.cat.ordered else "contr.treatment")
            if not isinstance(contrast, str) or contrast not in _CONTRASTS:
                raise NotOffered(f"statsmodels has no counterpart of the contrasts of {name}")
            if len(factor.cat.categories) < 2:
                raise ValueError(f"The factor {name} has one level.")
            frame = frame.assign(**{f"v{i}": factor.cat.codes.astype(int)})
            stand_ins[name], levels[i] = f"C(v{i}, {_CONTRASTS[contrast]})", factor.cat.categories
    operators = _VARIABLE.sub(lambda variable: stand_ins[variable[0]], right).replace("^", "**")
    if not names and operators.strip() != "1":
        raise NotOffered("statsmodels fits no model without columns")
    model = smf.ols(f"weight ~ {operators}", frame)

    def label(column: re.Match[str]) -> str:
        number, coding, level, degree = int(column[1]), column[2], column[3], column[4]
        if level is None:
            return names[number] + (degree or "")
        if coding in ("S", "H"):
            return f"{names[number]}{int(level) + (coding == 'S')}"
        value = levels[number][int(level)]
        return f"{names[number]}{value:g}" if isinstance(value, float) else f"{names[number]}{value}"

    columns = model.exog_names
    labels = [INTERCEPT if name == "Intercept" else _COLUMN.sub(label, name) for name in columns]
    terms = [_COLUMN.sub(lambda column: names[int(column[1])], name) for name in columns]
    return pd.DataFrame(model.exog, frame.index, labels), terms
