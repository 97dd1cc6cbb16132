"""Reading results off pycal's linear and generalised linear models, in the shapes that the suites use."""

import re
from itertools import dropwhile
from typing import Any

import pandas as pd


def thin(values: pd.Series | pd.DataFrame, stride: int) -> Any:
    """Every ``stride``-th row, without its label."""
    rows = values.iloc[::stride]
    return rows.to_numpy() if isinstance(rows, pd.Series) else {name: rows[name].to_numpy() for name in rows}


def printed(result: object, start: str) -> list[str]:
    """The printout's lines that are not blank, from the first that matches ``start``."""
    lines = dropwhile(lambda line: not re.search(start, line), str(result).splitlines())
    return [line.rstrip() for line in lines if line.strip()]


def shared_results(fit: Any, stride: int) -> dict[str, Any]:
    """What linear and generalised linear models both report."""
    names = ("coefficients", "std_errors", "vcov", "deviance", "log_lik", "aic", "bic", "nobs", "df_residual")
    by_row = {
        "fitted_values": fit.fitted_values,
        "pearson_residuals": fit.residuals("pearson"),
        "partial_residuals": fit.residuals("partial"),
        "hatvalues": fit.hatvalues(),
        "cooks_distance": fit.cooks_distance(),
        "rstandard": fit.rstandard(),
        "rstudent": fit.rstudent(),
    }
    return {
        **{name: getattr(fit, name) for name in names},
        **{name: thin(values, stride) for name, values in by_row.items()},
        "labels": list(fit.coefficients.index),
        "p_values": fit.summary().coefficients.iloc[:, 3],
    }


def glm_results(fit: Any, newdata: pd.DataFrame | None, stride: int) -> dict[str, Any]:
    """What the glm and glm_nb suites compare."""
    link, response = (fit.predict(newdata, type=kind, se_fit=True) for kind in ("link", "response"))
    by_row = {
        "link": link["fit"],
        "se_fit": link["se_fit"],
        "response": response["fit"],
        "response_se_fit": response["se_fit"],
        **{f"{kind}_residuals": fit.residuals(kind) for kind in ("deviance", "working", "response")},
    }
    results = {
        **shared_results(fit, stride),
        **{name: getattr(fit, name) for name in ("null_deviance", "dispersion", "iterations", "converged")},
        **{name: thin(values, stride) for name, values in by_row.items()},
        "summary": printed(fit.summary(), "Coefficients"),
    }
    loose = ("coefficients", "std_errors", "deviance", "aic", "link")
    return results | {
        "separated": {name: results[name] for name in loose},
        "separated_se_fit": results["se_fit"],
    }


def table_results(
    anova: pd.DataFrame, drop1: pd.DataFrame, comparison: pd.DataFrame | None
) -> dict[str, Any]:
    """The statistics, the p-values and the printout of each analysis table."""
    results: dict[str, Any] = {}
    for name, table, start in (
        ("anova", anova, "^Analysis"),
        ("drop1", drop1, " Df "),
        ("comparison", comparison, r"Res(id)?\. ?Df"),
    ):
        if table is not None:
            is_p = table.columns.str.startswith("Pr(")
            results[name], results[f"{name}_p"] = table.loc[:, ~is_p], table.loc[:, is_p]
            results[f"{name}_text"] = printed(table, start)
    return results
