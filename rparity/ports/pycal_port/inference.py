"""pycal's answers to the suites of selection, influence, sandwich, car and emmeans."""

import io
import re
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import numpy as np

import pycal
from rparity.ports.pycal_port._fits import fitted, tabled
from rparity.ports.pycal_port._regression import printed


def selection(
    change: str | None,
    added: Any,
    test: str,
    lower: str | None,
    upper: str | None,
    direction: str | None,
    k: float,
    scale: float,
    search: str | None,
    **model: Any,
) -> dict[str, Any]:
    fit, results = fitted(**model), {}
    if change:
        again = pycal.update(fit, change)
        results = {"updated_formula": again.formula, "updated": again.coefficients}
    if added:
        results |= tabled("add1", pycal.add1(fit, added, test=test, k=k, scale=scale), " Df ")
    if search:
        scope = {name: limit for name, limit in (("lower", lower), ("upper", upper)) if limit}
        choose = partial(getattr(pycal, search), fit, scope or None, direction, k, scale=scale)
        with redirect_stdout(io.StringIO()) as trace:
            choose(trace=True)
        chosen = choose()  # A quiet search passes over the candidates that cannot win.
        lines = [line.rstrip() for line in trace.getvalue().splitlines()]
        results |= {
            "chosen_formula": chosen.formula,
            "chosen": chosen.coefficients,
            "moves": list(chosen.path["Step"]),
            "path": chosen.path.drop(columns="Step"),
            "trace": [line for line in lines if re.match("[-+] |<none>|Start|Step", line)],
        }
    return results


def influence(stride: int, **model: Any) -> dict[str, Any]:
    from matplotlib.figure import Figure

    fit = fitted(**model)
    first, second, third, fourth, fifth = pycal.plot_diagnostics(fit, range(1, 6), axes=Figure().subplots(5))
    rows = {
        "dfbeta": fit.dfbeta(),
        "dfbetas": fit.dfbetas(),
        "dffits": fit.dffits(),
        "residuals": first.collections[0].get_offsets(),
        "residuals_curve": first.lines[0].get_xydata(),
        "quantiles": np.sort(second.collections[0].get_offsets(), axis=0),
        "spread": third.collections[0].get_offsets(),
        "spread_curve": third.lines[0].get_xydata(),
        "cook": np.asarray(fourth.lines[0].get_xydata())[1::3],
        "leverage": fifth.collections[0].get_offsets(),
    }
    return {
        "labels": list(fit.dfbetas().columns),
        "extremes": [text.xy[0] for text in fourth.texts],  # type: ignore[attr-defined]
        **{name: np.asarray(values)[::stride] for name, values in rows.items()},
    }


def sandwich(
    type: str,
    cluster: list[str] | None,
    cl_options: dict[str, Any] | None,
    smaller: str | None,
    test: str | None,
    level: float,
    **model: Any,
) -> dict[str, Any]:
    fit = fitted(**model)
    robust = None if model["model"] == "vglm" else partial(pycal.vcov_hc, type=type)
    results = tabled("coeftest", pycal.coeftest(fit, robust), "test of")
    results["coefci"] = pycal.coefci(fit, level=level, vcov=robust)
    if robust:
        variances, results["hc_correlations"] = _scaled(robust(fit))
        results["hc_errors"] = np.sqrt(variances)
    if cluster:
        results["cl_variances"], results["cl_scaled"] = _scaled(
            pycal.vcov_cl(fit, cluster, **cl_options or {})
        )
    if smaller:
        change = smaller if "~" in smaller else f". ~ . - {smaller}"
        small = pycal.update(fit, change, model["data"].loc[fit.design.index])
        results |= tabled("lrtest", pycal.lrtest(small, fit), "#Df")
        results["lrtest_criteria"] = np.hstack([pycal.aic(small, fit), pycal.bic(small, fit)])
        if not fit.coefficients.isna().any():
            results |= tabled("waldtest", pycal.waldtest(fit, smaller, vcov=robust, test=test), "Res.Df")
    return results


def _scaled(covariance: Any) -> tuple[Any, np.ndarray]:
    variances = covariance.iloc[0].copy().rename(None)
    variances[:] = np.diagonal(covariance)
    return variances, covariance.to_numpy() / np.sqrt(np.abs(np.outer(variances, variances)))


def car(test: str | None, robust: bool, hypothesis: list[str] | None, **model: Any) -> dict[str, Any]:
    fit, vcov = fitted(**model), pycal.vcov_hc if robust else None
    whole = not fit.coefficients.isna().any()
    results = tabled("type_2", pycal.anova(fit, type=2, test=test, vcov=vcov), "Table" if whole else " Df ")
    if whole:
        results |= tabled("type_3", pycal.anova(fit, type=3, test=test, vcov=vcov), "Table")
        results["vif"] = pycal.vif(fit) if len(fit.design.term_labels) > 1 else None
    if hypothesis:
        table = pycal.linear_hypothesis(fit, hypothesis, vcov=vcov, singular_ok=True)
        results |= tabled("hypothesis", table, "Res.Df")
    return results


def emmeans(
    specs: list[str],
    by: list[str] | None,
    at: Any,
    type: str,
    level: float,
    averaging: str,
    mode: str | None,
    method: Any,
    adjust: str | None,
    **model: Any,
) -> dict[str, Any]:
    options: dict[str, Any] = {
        "at": at,
        "type": type,
        "level": level,
        "weights": averaging,
        "mode": mode or "latent",
    }
    grid, groups = pycal.emmeans(fitted(**model), specs, by, **options), len(by or ())
    means, keys = grid.table, len(specs) + groups
    results = {
        "columns": list(means.columns),
        "levels": [" ".join(map(_as_in_r, row)) for row in means.iloc[:, :keys].itertuples(index=False)],
        "means": means.iloc[:, keys:].to_numpy(),
        "means_text": printed(means, "."),
    }
    if method:
        table = grid.contrast(method, adjust=adjust).summary(infer=True)
        limits = table.filter(regex="CL$")
        results |= {
            "contrast_columns": list(table.columns),
            "contrast_labels": list(table["contrast"]),
            "contrasts_text": printed(table, "."),
            "contrasts": table.drop(columns=limits.columns).iloc[:, 1 + groups : -1].to_numpy(),
        }
        for prefix in ("", "range_"):
            results |= {
                f"{prefix}p_values": table["p.value"].to_numpy(),
                f"{prefix}limits": limits.to_numpy(),
            }
    return results


def counterfactuals(factors: list[str], robust: bool, **model: Any) -> dict[str, Any]:
    vcov = partial(pycal.vcov_hc, type="HC1") if robust else None
    grid = pycal.emmeans(fitted(**model), factors, counterfactuals=factors, vcov=vcov)
    differences = grid.pairs(adjust="none").table
    return {
        "columns": list(grid.table.columns),
        "means": grid.table.iloc[:, len(factors) :].to_numpy(),
        "contrast_labels": list(differences["contrast"]),
        "contrasts": differences.iloc[:, 1:-1].to_numpy(),
        "p_values": differences["p.value"].to_numpy(),
    }


def _as_in_r(value: object) -> str:
    return (
        f"{value:.15g}"
        if isinstance(value, float)
        else str(value).upper()
        if isinstance(value, bool)
        else str(value)
    )
