"""Generated samples that the smoothers' suites share."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rparity.audit.suite import Model

SHAPES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "smooth": lambda rng, n: rng.normal(size=n).round(4),
    "tied": lambda rng, n: rng.poisson(9, n) / 2,
    "skewed": lambda rng, n: rng.lognormal(0, 1.2, n).round(4),
    "gapped": lambda rng, n: (rng.normal(size=n) + 14 * (rng.random(n) < 0.4)).round(3),
}


def scatter(shape: str, n: int, predictors: int = 1, seed: int = 0) -> pd.DataFrame:
    """Predictors x1, x2, ... of one shape, a wavy response y with outliers, and weights w."""
    rng = np.random.default_rng([seed, n, predictors])
    columns = {f"x{j + 1}": SHAPES[shape](rng, n) for j in range(predictors)}
    signal = sum(np.sin(2 * x / x.std()) for x in columns.values())
    response = (signal + 0.3 * rng.standard_t(3, n)).round(3)
    return pd.DataFrame({**columns, "y": response, "w": rng.uniform(0.2, 3, n).round(2)})


def first_number(model: Model) -> tuple[pd.Series, pd.Series] | None:
    """A model's first predictor that is a plain numeric column, and its response, on the complete rows."""
    response, _, terms = (side.strip() for side in model.formula.partition("~"))
    names = [term.strip() for term in terms.replace("*", "+").split("+")]
    numeric = model.data.select_dtypes("number").columns
    predictor = next((name for name in names if name in numeric and model.data[name].nunique() > 9), None)
    if predictor is None or response not in model.data:
        return None
    rows = model.data[[predictor, response]].dropna().reset_index(drop=True)
    return rows[predictor].astype(float), rows[response]
