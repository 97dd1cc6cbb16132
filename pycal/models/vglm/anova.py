"""The likelihood-ratio tables of vglm fits: ``anova``, ``drop1`` and ``lrtest``."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.models.anova_table import anova_table, falls, model_list, terms_to_drop
from pycal.models.categorical import require_same_data
from pycal.models.vglm.fisher_scoring import fisher_scoring
from pycal.numerics.tails import chi_squared_p

if TYPE_CHECKING:
    from pycal.models.vglm.fit import VglmFit

_TITLES = {
    "I": "Type I tests: terms added sequentially from\nfirst to last",
    "II": "Type II tests",
    "III": "Type III tests: each term added last",
}


def term_table(fit: "VglmFit", kind: str, tested: bool) -> pd.DataFrame:
    """Each term against the model before it (I), without it or its interactions (II), or without it (III)."""
    spec = fit.design.spec
    terms, rows = range(1, len(spec.terms) + 1), list(spec.term_labels)
    if not (spec.has_intercept and terms):
        raise DataError("anova of one vglm needs an intercept and at least one term.")
    if kind == "I":
        df, deviance = np.array([_without(fit, terms[count:]) for count in range(len(terms) + 1)]).T
        df_change, change, rows = falls(df), falls(deviance), ["NULL", *rows]
    else:
        members = [set(term.variables) for term in spec.terms]
        outer = [[other for other in terms if kind == "II" and members[other - 1] > own] for own in members]
        df, deviance = np.array([_without(fit, [term, *outer[term - 1]]) for term in terms]).T
        larger = _refit if kind == "II" else _without  # For type II, R takes even the full fit further.
        larger_df, larger_deviance = np.array([larger(fit, dropped) for dropped in outer]).T
        df_change, change = df - larger_df, deviance - larger_deviance
    columns = {"Df": df_change, "Deviance": np.maximum(change, 0), "Resid. Df": df, "Resid. Dev": deviance}
    if tested:
        columns["Pr(>Chi)"] = chi_squared_p(columns["Deviance"], df_change)
    nominal = fit.family == "multinomial"
    heading = (
        f"Analysis of Deviance Table ({_TITLES[kind]})\n",
        f"Model: '{fit.family}', {'' if nominal else repr('VGAMordinal') + ', '}'VGAMcategorical'\n",
        f"Link{'' if nominal or fit.layout.size == 1 else 's'}: '{fit.layout.link}'\n",
        f"Response: {spec.response_name}\n",
    )
    return anova_table(columns, rows, heading)


def model_table(fits: Sequence["VglmFit"], tested: bool) -> pd.DataFrame:
    """Each fit against the one before it."""
    require_same_data(fits)
    df, deviance = np.array([(fit.df_residual, fit.deviance) for fit in fits]).T
    columns = {"Resid. Df": df, "Resid. Dev": deviance, "Df": falls(df), "Deviance": falls(deviance)}
    if tested:
        columns["Pr(>Chi)"] = chi_squared_p(falls(deviance) * np.sign(falls(df)), np.abs(falls(df)))
    heading = ("Analysis of Deviance Table\n", model_list([fit.formula for fit in fits]))
    return anova_table(columns, _numbers(len(fits)), heading)


def deletion_table(fit: "VglmFit", scope: str | Iterable[str] | None, tested: bool, k: float) -> pd.DataFrame:
    """The fit without each term of ``scope``."""
    terms = terms_to_drop(fit.design.spec, scope)
    df, deviance = np.array([_without(fit, dropped) for dropped in ([], *([term] for term in terms))]).T
    lost, rise = df - fit.df_residual, deviance - fit.deviance
    aic = -2 * fit.log_lik + rise + k * (fit.n_parameters - lost)
    lost[0] = rise[0] = np.nan
    columns = {"Df": lost, "Deviance": deviance, "AIC": aic}
    if tested:
        columns |= {"LRT": np.maximum(rise, 0), "Pr(>Chi)": chi_squared_p(np.maximum(rise, 0), lost)}
    rows = ["<none>", *(fit.design.term_labels[term - 1] for term in terms)]
    return anova_table(columns, rows, ("Single term deletions", "\nModel:", fit.formula))


def likelihood_ratio_table(fit: "VglmFit", others: Sequence["VglmFit"]) -> pd.DataFrame:
    """VGAM's ``lrtest``, whose "#Df" are the residual degrees of freedom."""
    if not all(isinstance(other, type(fit)) for other in others):
        raise DataError("lrtest compares models fitted by vglm.")
    require_same_data((fit, *others))
    models = [(each.formula, each.df_residual, each.log_lik) for each in (fit, *others)]
    if not others:
        if not fit.design.has_intercept or fit.design.offset is not None:
            raise DataError("With an offset or no intercept, give lrtest the smaller model to compare with.")
        null_df, null_deviance = _without(fit, range(1, len(fit.design.term_labels) + 1))
        null_log_lik = fit.log_lik - (null_deviance - fit.deviance) / 2
        models.append((f"{fit.design.spec.response_name} ~ 1", null_df, null_log_lik))
    formulas, df, log_liks = zip(*models, strict=True)
    statistics = 2 * np.abs(falls(log_liks))
    columns = {
        "#Df": df,
        "LogLik": log_liks,
        "Df": -falls(df),
        "Chisq": statistics,
        "Pr(>Chisq)": chi_squared_p(statistics, np.abs(falls(df))),
    }
    return anova_table(columns, _numbers(len(models)), ("Likelihood ratio test\n", model_list(formulas)))


def _without(fit: "VglmFit", terms: Sequence[int]) -> tuple[float, float]:
    """The residual degrees of freedom and deviance without some terms."""
    return _refit(fit, terms) if terms else (fit.df_residual, fit.deviance)


def _refit(fit: "VglmFit", terms: Sequence[int]) -> tuple[float, float]:
    """The same by Fisher scoring, which R starts at the full fit."""
    kept = np.zeros(fit.model.size, dtype=bool)
    kept[fit.model.slots[~np.isin(fit.design.assign, terms)]] = True
    scoring = fisher_scoring(fit.model.restricted(kept), fit.scoring.final.eta, fit.control)
    return fit.df_residual + (~kept).sum(), scoring.final.deviance


def _numbers(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]
