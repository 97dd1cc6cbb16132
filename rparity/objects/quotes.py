"""The single numbers that people quote from a test or model, and the names under which they do."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np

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
    "common odds ratio": ("odds ratio",),
    "mean of x": ("mean",),
    "mean difference": ("difference", "difference in means"),
    "p": ("proportion", "p hat"),
    "probability of success": ("proportion", "p hat"),
    "ratio of variances": ("ratio",),
}
_OF_MODELS = {
    "sigma": ("sigma", "residual se", "resid se", "residual sd", "resid sd", "RSE"),
    "f_statistic": ("F", "F statistic", "F value"),
    "deviance": ("deviance",),
    "null_deviance": ("null deviance", "deviance null"),
    "theta": ("theta",),
    "concordance": ("concordance", "C index"),
    "nobs": ("observations",),
}
# Libraries define these in their own ways, so they count only where R's printout has the word.
_IF_PRINTED = {"aic": ("AIC", ("AIC",)), "log_lik": ("lik", ("log likelihood", "loglik", "log lik", "llf"))}


@dataclass(frozen=True)
class Quote:
    """``key`` tells it from the object's others. A ``group``'s mean or share has that group's name too.

    ``vague`` names may also stand for any of the ``rivals``, as SciPy's statistic is a correlation.
    """

    role: str
    key: str
    value: float
    names: tuple[str, ...]
    group: str = ""
    vague: tuple[str, ...] = ()
    rivals: tuple[float, ...] = ()


def quotes_of(fit: Fit, printed: str = "") -> list[Quote]:
    """``printed`` is R's printout of the object, if it has one."""
    if fit.main == ("p_value",):
        return [*_statistic(fit), *_degrees(fit), *_estimates(fit)]
    names = _OF_MODELS | {role: own for role, (word, own) in _IF_PRINTED.items() if word in printed}
    values = fit.everything
    return [
        Quote(role, role, float(values[role]), own)
        for role, own in names.items()
        if isinstance(values.get(role), Real) and role not in fit.main
    ]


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
        yield Quote(
            "statistic", "statistic", values[0], names, "", vague, (*roots, *_numbers(fit, "estimate"))
        )


def _degrees(fit: Fit) -> Iterator[Quote]:
    values = _numbers(fit, "df")
    # The parameter of an exact test is a count of trials or events.
    if fit.conventions.get("statistic") not in ("t", "F", "chi-squared"):
        return
    if len(values) == 1:
        yield Quote("df", "df", values[0], _DF)
    elif len(values) == 2:
        yield Quote("df", "df1", values[0], _BOTH_DF[0], "", _DF, (values[1],))
        yield Quote("df", "df2", values[1], _BOTH_DF[1])


def _estimates(fit: Fit) -> Iterator[Quote]:
    labels, values = fit.conventions.get("estimate_names", "").splitlines(), _numbers(fit, "estimate")
    if len(labels) == len(values) == 1:
        # R calls a proportion p, which is the p-value to everyone else.
        own = [label for label in labels if label != "p"]
        yield Quote("estimate", "estimate", values[0], (*own, *_ESTIMATES.get(labels[0], ()), "estimate"))
    elif len(labels) == len(values):
        for label, value in zip(labels, values, strict=True):
            kind, _, group = label.replace(" in group ", " ").replace(" of ", " ").partition(" ")
            yield Quote("estimate", f"{kind} {group}", value, (kind,), group)
