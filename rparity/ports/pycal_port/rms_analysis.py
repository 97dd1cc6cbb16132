"""pycal's answers to the suites of ``ols``, ``orm``, and what R's rms package does with a fit."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import pycal

Options = Mapping[str, Any] | None
Answers = dict[str, Any]

_OUTPUTS = ["yhat", "lower", "upper"]
_RANKS = ["rho", "Dxy"]


def _keywords(options: Options) -> dict[str, Any]:
    return {name.replace(".", "_"): value for name, value in (options or {}).items()}


def _fit(*, fitter: str, penalty: Any, fit_options: Options, covariance: Options, **model: Any) -> Any:
    settings = _keywords(fit_options) | ({"penalty": penalty} if penalty else {})
    fit = getattr(pycal, fitter.lower())(**model, **settings)
    restating = dict(covariance or {})
    return getattr(pycal, restating.pop("kind"))(fit, **restating) if restating else fit


def _lines(result: Any) -> str:
    """The printout without its empty lines."""
    return "\n".join(filter(None, repr(result).splitlines())).rstrip()


def _printed(fit: Any) -> str:
    """Less the call, and the size of a gradient that is rounding noise."""
    text = re.sub(r"(?m)^(lrm|ols|orm)\(formula = .*\n", "", _lines(fit))
    return re.sub(r"(max \|deriv\|) *\S+", r"\1", text)


def _some(fit: Any, data: pd.DataFrame, count: int) -> pd.DataFrame:
    return data.loc[fit.design.index[:count]]


def ols(options: Options, **model: Any) -> Answers:
    fit = _fit(**model)
    tests, link = (
        pycal.anova(fit, **_keywords(options)),
        fit.predict(_some(fit, model["data"], 10), se_fit=True),
    )
    influence = ("hat", "studentized", "dffit", "dffits", "dfbeta", "dfbetas", "hscore")
    kinds = ("ordinary", *(() if model["penalty"] else influence))
    return {
        "labels": list(fit.parameter_names),
        "coefficients": fit.estimates,
        "std_errors": fit.std_errors.to_numpy(),
        "stats": fit.stats,
        "aic": fit.aic,
        "predictions": link["fit"].to_numpy(),
        "prediction_errors": link["se_fit"].to_numpy(),
        "residuals": np.column_stack([fit.residuals(kind) for kind in kinds])[:10],
        "knots": np.concatenate([[], *fit.knots.values()]),
        "anova_rows": list(tests.index),
        "anova": tests.drop(columns="P").to_numpy(),
        "anova_p_values": tests["P"].to_numpy(),
        "printout": _printed(fit),
        "anova_printout": _lines(tests),
    }


def orm(options: Options, **model: Any) -> Answers:
    fit = _fit(**model)
    some, tests = _some(fit, model["data"], 6), pycal.anova(fit)
    links = [fit.predict(some, se_fit=True, kint=kint) for kint in (None, 1)]
    answers = {
        "labels": list(fit.parameter_names),
        "coefficients": fit.estimates,
        "deviances": np.array(fit.deviances),
        "std_errors": fit.std_errors.to_numpy(),
        "vcov_labels": list(fit.vcov.index),
        "anova_rows": list(tests.index),
        "anova": tests["Chi-Square"].to_numpy(),
        "stats": fit.stats.drop(["Max Deriv", "P", "Score P", *_RANKS]),
        "rank_stats": fit.stats[_RANKS],
        "aic": fit.aic,
        "printout": _printed(fit),
        "link": np.hstack(links),
        "exceedance": fit.predict(some, type="fitted").to_numpy(),
        "residuals": fit.residuals().to_numpy()[:10],
    }
    if fit.non_slopes == 1 or fit.design.response.kind != "numeric":
        return answers
    quantile, chance = pycal.Quantile(fit), pycal.ExProb(fit)
    cut = fit.level_values()[fit.intercept_ref - 1 :][:2].mean()
    return answers | {
        "means": pycal.Mean(fit).predict(some, conf_int=0.9).to_numpy(),
        "quantiles": quantile.predict(0.4, some, conf_int=0.9).to_numpy(),
        "discrete_quantiles": quantile.predict(0.7, some, conf_int=0.9, method="discrete").to_numpy(),
        "chances": chance.predict(cut, some, conf_int=0.9).to_numpy(),
        "all_chances": np.asarray(chance(links[0]["fit"])),
    }


def effects(options: Options, **model: Any) -> Answers:
    result = pycal.effects(_fit(**model), **_keywords(options))
    table = result.table
    return {
        "rows": list(table.index),
        "columns": list(table),
        "table": table.to_numpy(),
        "printout": _lines(result),
    }


def predict_grid(options: Options, **model: Any) -> Answers:
    result = pycal.predict_grid(_fit(**model), **_keywords(options))
    table = result.table
    settings = table.drop(columns=_OUTPUTS, errors="ignore")
    levels = settings.select_dtypes(exclude=float).to_numpy(dtype=object).ravel("F")
    return {
        "columns": list(table),
        "predictions": table.filter(_OUTPUTS).to_numpy(),
        "numbers": settings.select_dtypes(float).to_numpy().ravel("F"),
        "levels": [level if isinstance(level, str) else str(level).upper() for level in levels],
        "printout": _lines(result),
    }


def contrast(options: Options, **model: Any) -> Answers:
    result = pycal.contrast(_fit(**model), **_keywords(options))
    return {
        "table": result.table.iloc[:, -6:-1].to_numpy(),
        "p_values": result.table.iloc[:, -1].to_numpy(),
        "redundant": np.array(result.redundant),
        "joint": result.joint and result.joint.chisq,
        "printout": _lines(result),
    }


def nomogram(options: Options, **model: Any) -> Answers:
    result = pycal.nomogram(_fit(**model), **_keywords(options))
    return {
        "axes": list(result.axes),
        "effects": result.table["Xbeta"].to_numpy(),
        "points": result.table["points"].to_numpy(),
        "total_points": result.total_points,
        "lp": np.asarray(result.lp),
        "fun": next(map(np.asarray, result.functions.values()), None),
        "printout": _lines(result),
    }


def _described(fit: Any) -> Answers:
    covariance = fit.solution.covariance
    errors = np.sqrt(covariance.diagonal())
    return {
        "std_errors": errors,
        "correlations": covariance / np.outer(errors, errors),
        "anova": pycal.anova(fit).drop(columns="P").to_numpy(),
        "printout": _printed(fit),
    }


def robcov(options: Options, **model: Any) -> Answers:
    fit = _fit(**model)
    scores = fit.residuals("score").to_numpy()[:10]
    return _described(pycal.robcov(fit, **_keywords(options))) | {"scores": scores}


def bootcov(options: Options, from_stream: bool, **model: Any) -> Answers:
    settings = _keywords(options)
    if from_stream:
        settings["seed"] = pycal.Rng(settings["seed"])
    fit = pycal.bootcov(_fit(**model), **settings)
    return _described(fit) | {"replicates": fit.boot_coefs.to_numpy()}


def fastbw(options: Options, **model: Any) -> Answers:
    result = pycal.fastbw(_fit(**model), **_keywords(options))
    table = result.table.to_numpy()
    return {
        "kept": ["", *result.names_kept],
        "deleted": list(result.names_deleted),
        "table": table[:, [0, 1, 3, 4, 6]],
        "p_values": table[:, [2, 5]],
        "r_squared": table[:, -1],
        "coefficients": result.coefficients.to_numpy(),
        "std_errors": np.sqrt(np.diagonal(result.vcov)),
        "printout": _lines(result),
    }


def pentrace(options: Options, **model: Any) -> Answers:
    result = pycal.pentrace(_fit(**model), **_keywords(options))
    best = result.penalty
    return {
        "columns": list(result.table),
        "table": result.table.to_numpy(),
        "penalty": np.array(list(best.values()) if isinstance(best, dict) else [best]),
        "coefficients": result.fit.estimates,
        "printout": _lines(result),
    }


def selected(resampler: str, seed: int, options: Options, **model: Any) -> Answers:
    stream = pycal.Rng(seed)
    result = getattr(pycal, resampler)(_fit(**model), seed=stream, **_keywords(options))
    if result.n_unscored:
        # pycal leaves such rounds out and warns. Refusing here checks that they are the ones that stop R.
        raise pycal.FitError("Some resample could not be scored.")
    return {
        "table": result.table.drop(columns=["Lower", "Upper"]),
        "limits": result.table[["Lower", "Upper"]],
        "retained": None if result.kept is None else result.kept.to_numpy(dtype=float),
        "next_uniform": stream.runif(1),
        "printout": re.sub(r"\s*\d+ of the \d+ resamples .*", "", _lines(result)),
    }


def deletions(options: Mapping[str, float], **model: Any) -> Answers:
    fit, data = _fit(**model), model["data"]
    kinds = ["hat", "dfbeta", "dfbetas", "dffit", "dffits", *["partial"] * (len(fit.levels) == 2)]
    rows, equation = pycal.which_influence(fit, options["cutoff"]), pycal.Function(fit, digits=15)
    return {
        "residuals": {kind: fit.residuals(kind).head(6).to_numpy().squeeze() for kind in kinds},
        "n_terms": len(rows),
        "influential": {name: data.index.get_indexer(labels) + 1 for name, labels in rows.items()},
        "at_rows": equation(**_some(fit, data, 6)[list(fit.design.inputs)]),
        "at_typical": equation(),
    }
