"""The lesser numbers that people quote from a test or model, and the names under which they do."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rparity.objects.kinds import Fit

# Statistics of R's for which SciPy reports another under the word "statistic".
HAS_RIVALS = ("V", "S", "T", "z")
_SYMBOLS = {"chi-squared": ("chisq", "X2", "BP", "H", "LM"), "W": ("W", "U"), "D": ("D", "KS")}
_DF = ("df", "degrees of freedom")
_BOTH_DF = (
    ("df1", "dfn", "df num", "num df", "numerator df", "df between", "df model"),
    ("df2", "dfd", "df den", "df denom", "denom df", "denominator df", "df within", "df resid", "df error"),
)
_ESTIMATES = {
    "cor": ("r", "cor"),
    "rho": ("rho", "r", "rs", "cor"),
    "tau": ("tau", "cor"),
    "common odds ratio": ("odds ratio", "pooled odds ratio"),
    "mean of x": ("mean",),
    "mean difference": ("difference", "difference in means"),
    "p": ("proportion", "p hat"),
    "probability of success": ("proportion", "p hat"),
    "ratio of variances": ("ratio",),
}
_OF_MODELS = {
    "r_squared": ("R-squared",),
    "adj_r_squared": ("adjusted R-squared", "R-squared adjusted"),
    "sigma": ("sigma", "residual se", "resid se", "residual sd", "resid sd", "RSE"),
    "f_statistic": ("F", "F statistic", "F value"),
    "deviance": ("deviance",),
    "null_deviance": ("null deviance", "deviance null"),
    "sigma2": ("sigma2",),
    "theta": ("theta",),
    "concordance": ("concordance", "C index"),
    "nobs": ("observations",),
}
# Libraries define these in their own ways, so they count only where R's printout has the word.
_IF_PRINTED = {"aic": ("AIC", ("AIC",)), "log_lik": ("lik", ("log likelihood", "loglik", "log lik", "llf"))}
_OF_ROWS = {
    "std_errors": ("se",),
    "statistics": ("t", "z", "t value", "z value", "t statistic", "z statistic"),
    "p_values": ("p",),
    "hazard_ratios": ("HR", "exp coef"),
    "differences": ("difference", "meandiff"),
    "conf_low": ("lower",),
    "conf_high": ("upper",),
}
_MOST_ROWS = 200
_STARS = (0.05, 0.01, 0.001)
_LEGEND = "Signif. codes"
ANY_GROUP = "*"


@dataclass(frozen=True)
class Quote:
    """A number, with the ``key`` that reports give it and the ``names`` under which a port may deliver it.

    ``vague`` names may also stand for any of the ``rivals``, as SciPy's statistic is a correlation.
    A ``group``'s mean has that group's name too. The number of a table's ``row`` stands ``beside`` that row's
    main number. That of a contrast is ``turned`` where the port names the two sides in the other order.
    """

    key: str
    value: float
    names: tuple[str, ...]
    vague: tuple[str, ...] = ()
    rivals: tuple[float, ...] = ()
    group: str = ""
    row: str = ""
    beside: float | None = None
    turned: float | None = None


def quotes_of(fit: Fit, printed: str = "") -> list[Quote]:
    """``printed`` is R's printout of the object, if it has one."""
    if fit.main == ("p_value",):
        return [
            *_statistic(fit),
            *_degrees(fit),
            *_estimates(fit),
            *_interval(fit),
            *_unordered(fit.everything),
        ]
    names = _OF_MODELS | {role: own for role, (word, own) in _IF_PRINTED.items() if word in printed}
    values = fit.everything
    single = (
        Quote(role, float(values[role]), own)
        for role, own in names.items()
        if isinstance(values.get(role), Real) and role not in fit.main
    )
    others = (_overall_test, _residuals, _deviances, _unordered, _loadings)
    return [
        *single,
        *_of_rows(fit, has_stars=_LEGEND in printed),
        *(quote for each in others for quote in each(values)),
    ]


def _stars(p: float, row: object, beside: float) -> Quote:
    return Quote("stars", sum(p < cut for cut in _STARS), ("stars",), row=str(row), beside=beside)


def f_tests_of(table: pd.DataFrame, p_values: pd.Series, printed: str) -> Iterator[Quote]:
    """Those of an analysis of variance, which has a test's two degrees of freedom in two rows."""
    yield from (_stars(p, row, p) for row, p in p_values.items() if _LEGEND in printed)
    column = next((label for label in ("F", "F value") if label in table), None)
    if column and "Df" in table and table.index.is_unique and table.columns.is_unique:
        rest = table["Res.Df"].nsmallest(1) if "Res.Df" in table else table["Df"].drop(p_values.index)
        for row, p in p_values.items():
            values = [table[column][row], abs(table["Df"][row]), *rest.tolist() * (len(rest) == 1)]
            for key, value, names in zip(
                ("F", "df1", "df2"), values, (_OF_MODELS["f_statistic"], *_BOTH_DF), strict=False
            ):
                yield Quote(key, float(value), names, row=str(row), beside=p)


def _overall_test(values: Mapping[str, Any]) -> Iterator[Quote]:
    if "f_df" in values:
        statistic = values["f_statistic"]
        yield Quote("f_p_value", values["f_p_value"], ("p",), beside=statistic)
        for key, value, names in zip(("df1", "df2"), values["f_df"], _BOTH_DF, strict=True):
            yield Quote(key, float(value), names, beside=statistic)


def _residuals(values: Mapping[str, Any]) -> Iterator[Quote]:
    if "residual_quartiles" in values:
        for name, value in zip(
            ("min", "Q1", "median", "Q3", "max"), values["residual_quartiles"], strict=True
        ):
            yield Quote("residuals", float(value), (name,), group="residuals", row=name)
    if "df_residual" in values and "null_deviance" not in values:
        # A bare df may be that of the model, or of the null model.
        own, terms = float(values["df_residual"]), len(values.get("coefficients", ()))
        yield Quote("df_residual", own, _BOTH_DF[1][-2:], ("df",), (terms - 1, terms, own + terms - 1))


def _deviances(values: Mapping[str, Any]) -> Iterator[Quote]:
    for role, group, df in (("null_deviance", "null", "df_null"), ("deviance", "residual", "df_residual")):
        if "null_deviance" in values and isinstance(value := values.get(role), float):
            yield Quote(role, value, ("deviance",), group=group)
            yield from [Quote(df, float(values[df]), _DF, beside=value)] if df in values else ()


def _of_rows(fit: Fit, *, has_stars: bool) -> Iterator[Quote]:
    values = fit.everything
    main = values.get(fit.main[0]) if fit.main else None
    if not isinstance(main, pd.Series) or len(main) > _MOST_ROWS:
        return
    own = {
        role: column.to_numpy(float).tolist()
        for role in _OF_ROWS.keys() - {fit.main[0]}
        if isinstance(column := values.get(role), pd.Series) and column.index.equals(main.index)
    }
    opposite = {"differences": "differences", "conf_low": "conf_high", "conf_high": "conf_low"}
    for role in sorted(own):
        for i, (row, value) in enumerate(zip(main.index, own[role], strict=True)):
            quote = Quote(role, value, _OF_ROWS[role], row=str(row), beside=float(main.iloc[i]))
            if fit.form == "tukey":
                quote = replace(quote, turned=-own[opposite[role]][i])
            elif role in opposite and "hazard_ratios" in own and value > 0:
                # The port's limits may be those of the coefficient.
                quote = replace(quote, names=(), vague=quote.names, rivals=(math.log(value),))
            yield from [quote] * math.isfinite(value)
            if role in opposite and "hazard_ratios" in own:
                yield replace(quote, beside=own["hazard_ratios"][i])
            if role == "p_values" and has_stars:
                yield _stars(value, row, float(main.iloc[i]))


def _unordered(values: Mapping[str, Any]) -> Iterator[Quote]:
    """A port names groups and numbers clusters in its own way, so each of these may be any of R's."""
    if isinstance(table := values.get("var_corr"), pd.DataFrame):
        for column, name in (("vcov", "variance"), ("sdcor", "sd")):
            own = tuple(table[column])
            for group, value in zip(table["grp"], own, strict=True):
                yield Quote("variances", value, (), (name,), own)
                if (table["grp"] == group).sum() == 1:
                    yield Quote("variances", value, (name,), group=str(group), row=f"{name} {group}")
    for role in ("observed", "expected") if "observed" in values else ():
        counts = np.ravel(values[role]).astype(float).tolist()
        yield from (Quote(role, count, (), (role,), (*counts, sum(counts))) for count in counts)
    if "centers" in values and "sizes" in values:
        sizes = np.ravel(values["sizes"]).astype(float).tolist()
        yield from (Quote("sizes", size, (), ("sizes",), (*sizes, sum(sizes))) for size in sizes)


def _loadings(values: Mapping[str, Any]) -> Iterator[Quote]:
    """A component's sign is arbitrary, and some people scale its loadings by its standard deviation."""
    table = values.get("loadings")
    if isinstance(table, pd.DataFrame) and table.size <= _MOST_ROWS:
        for k, ((_, column), sdev) in enumerate(zip(table.items(), np.ravel(values["sdev"]), strict=True), 1):
            for row, value in column.items():
                rivals = (-value, value * sdev, -value * sdev)
                yield Quote("rotation", value, (), (f"PC{k}",), rivals, str(row), f"{row} PC{k}")


def _numbers(fit: Fit, role: str) -> list[float]:
    return np.ravel(fit.quantities.get(role, ())).astype(float).tolist()


def _statistic(fit: Fit) -> Iterator[Quote]:
    symbol, values = fit.conventions.get("statistic", ""), _numbers(fit, "statistic")
    if len(values) == 1 and symbol:
        symbols = _SYMBOLS.get(symbol, (symbol,))
        names = tuple(f"{each} {word}" for each in symbols for word in ("", "statistic", "value", "score"))
        # A z test gives either root of R's chi-squared.
        roots = (abs(values[0]) ** 0.5, -(abs(values[0]) ** 0.5)) * (symbol == "chi-squared")
        vague = ("statistic",) * (symbol not in HAS_RIVALS)
        yield Quote("statistic", values[0], names, vague, (*roots, *_numbers(fit, "estimate")))


def _degrees(fit: Fit) -> Iterator[Quote]:
    values = _numbers(fit, "df")
    # The parameter of an exact test is a count of trials or events.
    if fit.conventions.get("statistic") not in ("t", "F", "chi-squared"):
        return
    if len(values) == 1:
        yield Quote("df", values[0], _DF)
    elif len(values) == 2:
        yield Quote("df1", values[0], _BOTH_DF[0], _DF, (values[1],))
        yield Quote("df2", values[1], _BOTH_DF[1])


def _estimates(fit: Fit) -> Iterator[Quote]:
    labels, values = fit.conventions.get("estimate_names", "").splitlines(), _numbers(fit, "estimate")
    if len(labels) == len(values) == 1:
        # R calls a proportion p, which is the p-value to everyone else.
        own = [label for label in labels if label != "p"]
        yield Quote("estimate", values[0], (*own, *_ESTIMATES.get(labels[0], ()), "estimate"))
    elif len(labels) == len(values):
        for label, value in zip(labels, values, strict=True):
            kind, _, group = label.replace(" in group ", " ").replace(" of ", " ").partition(" ")
            quote = Quote(f"{kind} {group}", value, (kind,), group=group)
            yield quote
            # Under a name of the port's own, it is known by the other group's number beside it.
            for other in (other for other in values if other != value):
                yield replace(quote, names=(), vague=(kind,), rivals=(other,), group=ANY_GROUP, beside=other)


def _interval(fit: Fit) -> Iterator[Quote]:
    """The limits that follow an estimate, or the difference of two."""
    limits, estimates = _numbers(fit, "conf_int"), _numbers(fit, "estimate")
    if len(limits) == 2 and estimates:
        centre = estimates[0] - sum(estimates[1:])
        for role, limit in zip(("conf_low", "conf_high"), limits, strict=True):
            yield from [Quote(role, limit, _OF_ROWS[role], beside=centre)] * math.isfinite(limit)
