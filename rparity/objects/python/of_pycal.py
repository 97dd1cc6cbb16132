"""pycal's results, whose attributes are already in R's terms."""

import re
from collections.abc import Callable
from typing import Any

from rparity.objects.kinds import Fit
from rparity.objects.python.unfolding import attributes

_OF_MODELS = (
    *("coefficients", "zeta", "theta", "std_errors", "vcov", "fitted_values"),
    *("deviance", "log_lik", "aic", "nobs", "df_residual"),
)
_FOLLOWING = ("sigma", "r_squared", "adj_r_squared", "null_deviance", "p_values", "s")
_OF_TESTS = ("p_value", "statistic", "df", "estimate", "conf_int")
_OF_SMOOTHERS = ("fitted_values", "y", "enp", "s", "x", "bw")


def _named(value: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return attributes(value, **{name: name for name in names})


def read(value: Any) -> Any:
    if isinstance(value, str):
        return _summary(value)
    if reader := _BY_CLASS.get(type(value).__name__):
        return reader(value)
    if hasattr(value, "minimum"):
        return Fit(attributes(value, coefficients="minimum", objective="objective"))
    if getattr(value, "joint", None):
        return {"table": value.table, "joint": value.joint.chisq}
    if hasattr(value, "var_corr"):
        found = _named(value, _OF_MODELS) | _of_mixed(value.summary())
        return Fit(found, extras=_named(value, (*_FOLLOWING, "var_corr")))
    if hasattr(value, "coefficients"):
        found, extras = _named(value, _OF_MODELS), _named(value, _FOLLOWING)
        if type(value).__name__ == "OrmFit":
            extras["slope_errors"] = found["std_errors"].iloc[value.non_slopes :]
        return Fit(found, extras=extras)
    if hasattr(value, "p_value"):
        return Fit(_named(value, _OF_TESTS), main=("p_value",))
    if hasattr(value, "auc"):
        return Fit(_named(value, ("auc",)), main=("auc",))
    if hasattr(value, "scaled_residuals"):
        return Fit(_named(value, ("scaled_residuals", "observed_response")), main=("scaled_residuals",))
    if type(value).__name__ in ("LoessFit", "Density", "Lowess"):
        found = _named(value, _OF_SMOOTHERS)
        return Fit(found, main=tuple(found)[:1])
    return getattr(value, "table", None)


def _summary(text: Any) -> Fit | None:
    """A summary is R's text, with the numbers behind it as attributes."""
    table: Any = getattr(text, "coefficients", None)
    if getattr(table, "ndim", 0) != 2:
        return None
    roles = ("coefficients", "std_errors", "statistics", "p_values")
    found = {role: table[heading] for role, heading in zip(roles, table.columns, strict=False)}
    found |= _of_mixed(text) if hasattr(text, "var_corr") else {}
    return Fit(found, extras=_named(text, ("sigma", "r_squared", "adj_r_squared", "deviance")))


def _of_mixed(summary: Any) -> dict[str, Any]:
    random = summary.var_corr.query("grp != 'Residual'")
    is_pair = random["var2"].notna()
    found = {
        "variances": random["vcov"][~is_pair].to_numpy(),
        "correlations": random["sdcor"][is_pair].to_numpy(),
        "log_lik": summary.log_lik,
    }
    if hasattr(summary, "zi"):
        found["zi_coefficients"], found["zi_std_errors"] = summary.zi["Estimate"], summary.zi["Std. Error"]
        found["disp_coefficients"] = summary.disp["Estimate"]
    return found


def _selection(value: Any) -> Fit:
    found = _named(value, ("names_kept", "table", "coefficients", "vcov"))
    return Fit({"n_kept": len(value.names_kept)} | found)


def _axes(chart: Any) -> dict[str, Any]:
    axes = chart.axes | {"lp": chart.lp} | chart.functions
    marks = {
        name: {part: axis[part].tolist() for part in ("value", "points")}
        for name, axis in axes.items()
        if axis is not None
    }
    return marks | {"total.points": {"points": chart.total_points}}


def _equation(equation: Any) -> dict[str, Any]:
    written = re.findall(r"(?<![\w.\"])\d[\d.]*(?:e[-+]\d+)?", str(equation).partition("{")[2])
    return {"at_defaults": equation(), "constants": sorted({x for x in map(float, written) if x % 1})}


_BY_CLASS: dict[str, Callable[[Any], Any]] = {
    "BackwardSelection": _selection,
    "PenaltyTrace": lambda trace: Fit(
        _named(trace, ("penalty", "df", "objective", "table")), main=("penalty",)
    ),
    "Nomogram": _axes,
    "GofTest": lambda test: test.stats,
    "Description": lambda made: vars(made) | {"table": made.table.T},
    "Equation": _equation,
    "GroupSummary": vars,
    "VariableClusters": lambda tree: _named(tree, ("sim", "n", "height")),
    "BrantTest": lambda test: _named(test, ("statistic", "df", "p_value", "table")),
    "Bootstrap": lambda made: {"t0": made.t0.to_numpy(), "t": made.t.to_numpy()},
}
