"""Which causes a piece of code makes possible. A pattern in the numbers is offered only for those."""

import re

_MODEL = (
    r"\b(lm|glm\w*|ols|wls|logit|probit|polr|vglm|lrm|multinom|coxph|phreg|g?lmer|mixedlm|nls|lstsq|polyfit"
    r"|curve_fit|coef\w*|params|fit)\b|regress"
)
_SIGNS = {
    "ddof": r"ddof|bias|\b(nan)?(sd|std|var|cov|sem|sigma|scale|zscore|mse)\b|scaler|\*\* ?2",
    "penalised": r"LogisticRegression|(Poisson|Gamma|Tweedie|GeneralizedLinear|SGD)Regressor|ridge|lasso"
    r"|elastic|regulari[sz]|penal|glmnet",
    "weights-meaning": r"weight|\bw ?=",
    "covariance-type": r"vcov|cov_\w+|\bbse\b|std[_. ]*err|standard_errors|summary|conf_?int|hess",
    "convergence": r"\b(glm\w*|logit|probit|polr|vglm|lrm|multinom|cox\w+|phreg|g?lmer|mixedlm|nls"
    r"|\w*arima\w*|opti\w+|minimize\w*|uniroot|brentq|curve_fit|OrderedModel|\w*Regress(or|ion)"
    r"|NegativeBinomial)\b|iter|tol",
    "rounded": r"round|signif|float32|format|sprintf",
    "random-stream": r"random|seed|rng|sample|\br(norm|unif|binom)",
    "rows-dropped": r"drop_?na|na\.(rm|omit|action)|complete|is\.?na|not_?na|null|\bnan|read_csv"
    r"|filter|subset|merge|join",
    **dict.fromkeys(("event-level", "reference-level", "missing-intercept", "aliased"), _MODEL),
    "parameterisation": _MODEL,
}


def is_possible(tag: str, code: str) -> bool:
    """A tag that only describes the numbers, such as a constant factor, is always possible.

    >>> is_possible("penalised", "ttest_ind(a, b)"), is_possible("ddof", "np.std(x)")
    (False, True)
    """
    return tag not in _SIGNS or bool(re.search(_SIGNS[tag], code, re.IGNORECASE))
