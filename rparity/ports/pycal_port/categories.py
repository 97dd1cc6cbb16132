"""The calibration of outcomes with more than two levels."""

from typing import Any

import numpy as np
import pandas as pd

import pycal


def _leading(y: np.ndarray, p: np.ndarray) -> tuple[Any, pd.DataFrame]:
    levels = range(1, p.shape[1] + 1)
    return pd.Categorical(y.astype(int), sorted({*levels, *y.astype(int)}), ordered=True), pd.DataFrame(
        p, columns=levels
    )


def category_calibration(y: np.ndarray, p: np.ndarray, **options: Any) -> dict[str, Any]:
    result = pycal.category_calibration(*_leading(y, p), **options)
    tables = {"levels": result.table, "cuts": result.cuts, "overall": result.overall}
    return {name: np.asarray(table) for name, table in tables.items()}


def proportional_odds(data: pd.DataFrame, formula: str, weights: Any, link: str) -> dict[str, Any]:
    fit = pycal.polr(formula, data, weights=weights, method="logistic" if link == "logit" else link)
    test = pycal.proportional_odds_test(fit)
    rows = np.vstack([[test.statistic, test.df, test.p_value], test.table])
    return dict(zip(("statistic", "df", "p_value"), rows.T, strict=True))


def po_test(**model: Any) -> dict[str, Any]:
    test = pycal.po_test(pycal.polr(**model))
    return {
        "statistic": np.append(test.statistic, test.table["Chisquare"]),
        "symmetric": test.symmetric_statistic,
        "slopes": test.table.filter(like="b[>"),
        "df": [test.df, test.table["df"].iloc[0]],
    }


def ordinal_residuals(y: np.ndarray, p: np.ndarray, n: int, seed: int) -> dict[str, Any]:
    residuals = pycal.simulate_residuals(*_leading(y, p), n=n, seed=seed)
    return {"residuals": np.asarray(residuals.values), "dispersion": residuals.test_dispersion().statistic}
