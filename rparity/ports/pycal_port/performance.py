"""Measures, curves and tests of binary predictions."""

from typing import Any

import numpy as np
import pandas as pd

import pycal


def _leading(y: Any, p: Any, data: pd.DataFrame | None, formula: str | None) -> tuple[Any, ...]:
    return (y, p) if formula is None else (pycal.glm(formula, data, family="binomial"),)


def performance(y: Any, p: Any, data: Any, formula: str | None, **options: Any) -> dict[str, Any]:
    result = pycal.performance(*_leading(y, p, data, formula), **options)
    rows = result.table.to_numpy()
    return dict(zip(("c", "intercept", "slope", "o_e"), rows, strict=False)) | {
        "brier": rows[4:6],
        "gaps": rows[6:],
        "curve": result.curve.to_numpy()[:, 1:],
    }


def roc(
    y: Any, x: Any, other: Any, other_y: Any, direction: str, level: float, alternative: str
) -> dict[str, Any]:
    curve = pycal.roc(y, x, direction=direction)
    names = ("direction", "auc", "thresholds", "sensitivities", "specificities")
    answers = {name: getattr(curve, name) for name in names} | {
        "ci_auc": np.array(curve.ci_auc(level)),
        "youden": curve.best_threshold().to_numpy(),
        "closest": curve.best_threshold("closest.topleft", cost=2, prevalence=0.3).to_numpy(),
    }
    if other is None:
        return answers
    second = pycal.roc(y if other_y is None else other_y, other, direction=direction)
    test = pycal.roc_test(curve, second, alternative=alternative, level=level)
    numbers = [*test.estimate, test.statistic, *(test.conf_int or [test.df])]
    return answers | {"test": np.array(numbers, dtype=float), "p_value": test.p_value}


def decision_curve(y: Any, p: Any, data: Any, formula: str | None, **options: Any) -> dict[str, Any]:
    table = pycal.decision_curve(*_leading(y, p, data, formula), **options).table
    columns = table.rename(columns={"interventions_avoided": "avoided"})
    return {name: columns[name].to_numpy() for name in ("net_benefit", "treat_all", "avoided")}


def hosmer_lemeshow(y: Any, p: Any, data: Any, formula: str | None, **options: Any) -> dict[str, Any]:
    test = pycal.hosmer_lemeshow(*_leading(y, p, data, formula), **options)
    counts = {name: test.table[name].to_numpy() for name in ("observed", "expected")}
    return counts | {"statistic": test.statistic, "df": test.df, "p_value": test.p_value}


def gof_test(data: pd.DataFrame, formula: str) -> dict[str, Any]:
    return {"stats": pycal.gof_test(pycal.lrm(formula, data)).stats}


def val_prob_groups(p: Any, y: Any, **options: Any) -> dict[str, Any]:
    result = pycal.val_prob(p, y, **options)
    return {
        "labels": list(result.stats.index),
        "stats": result.stats.drop(columns="C").to_numpy(),
        "c": result.stats["C"].to_numpy(),
        "quantiles": result.quantiles.to_numpy(),
        "curve": result.cal_curves["Overall"]["smoothed"].to_numpy(),
    }
