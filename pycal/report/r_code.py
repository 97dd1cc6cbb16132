"""The R code that rebuilds a report's model, from which each section's own call goes on."""

import re

from pycal.adapters.source import Source
from pycal.formula.parser import parse_formula
from pycal.formula.syntax import Name
from pycal.models.linear.glm_nb import NegativeBinomialFit

_LIBRARIES = {"splines": r"\b(ns|bs)\(", "rms": r"\b(rcs|pol)\("}
_OUTCOMES_AND_PREDICTIONS = ["y <- fit$y", "p <- fitted(fit)"]


def r_string(text: str) -> str:
    """Text as an R string, which stays one string on one line whatever it holds."""
    escaped = (
        "\\" + letter if letter in '\\"' else letter if letter.isprintable() else f"\\U{{{ord(letter):x}}}"
        for letter in text
    )
    return f'"{"".join(escaped)}"'


def outcome_column(formula: str) -> str | None:
    """The column on a formula's left, unless that side is an expression."""
    left, _ = parse_formula(formula)
    return left.name if isinstance(left, Name) else None


def columns_setup(observed: str, predicted: str, event: str) -> str:
    """Defines ``y`` and ``p`` from two columns of a file."""
    outcome, prediction = (f"d[[{r_string(name)}]]" for name in (observed, predicted))
    return "\n".join(
        [
            "# d is your data frame",
            f"d <- d[complete.cases({outcome}, {prediction}), ]",
            f"y <- as.numeric({outcome} == {r_string(event)})",
            f"p <- {prediction}",
        ]
    )


def setup(source: Source) -> str:
    """Defines the outcomes ``y`` and predictions ``p`` and, for a regression, ``fit``."""
    if source.origin is not None:
        outcome = f"with(new, {source.origin.fit.design.spec.response_name})"
        is_text = source.origin.fit.design.response.kind == "factor"
        lines = [
            "# new is the data frame of other rows, without the incomplete ones",
            f"y <- as.numeric({outcome} == {r_string(str(source.event)) if is_text else 1})",
            'p <- predict(fit, new, type = "response")',
        ]
        return "\n".join(_formula_setup(source.origin) + lines)
    if source.kind == "pycal":
        return "\n".join(_formula_setup(source) + _OUTCOMES_AND_PREDICTIONS)
    if source.kind == "statsmodels":
        heading = "# X is the model's exog and y its endog; w are its weights and o its offset, if any"
        fit = f"fit <- glm(y ~ 0 + X, {_family(source)}{_extras(source)})"
        return "\n".join([heading, fit, *_OUTCOMES_AND_PREDICTIONS])
    return "# y is 1 for an event and 0 otherwise, and p is its predicted probability, without missing values"


def curve_weights(source: Source) -> str:
    """The smoothers' argument for a model's weights, if it has any."""
    return ", weights = fit$prior.weights" * bool((source.weights != 1).any())


def bootstrap_calls(source: Source, rounds: int, seed: int) -> str:
    """rms resamples only its own fits, so it gives the same numbers where ``lrm`` can fit the model."""
    calls = [
        f"set.seed({seed}); plot(rms::calibrate(f, B = {rounds}))",
        f'set.seed({seed}); v <- rms::validate(f, B = {rounds})[, "index.corrected"]',
        'c((1 + v["Dxy"]) / 2, v["Slope"], v["B"])',
    ]
    if not _is_plain_logistic(source):
        return "\n".join(
            ["# lrm cannot stand in for this model. For an lrm fit f, the same steps are:", *calls]
        )
    columns = "X <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]"
    return "\n".join([columns, "f <- rms::lrm(y ~ X[, apply(X, 2, sd) > 0], x = TRUE, y = TRUE)", *calls])


def residual_calls(source: Source, simulations: int, seed: int) -> str:
    """DHARMa's residuals and tests. Without ``set.seed`` it skips a draw in a fresh process."""
    if source.coefficients is None:
        lines = [
            f"set.seed({seed}); simulated <- replicate({simulations}, rbinom(length(p), 1, p))",
            "s <- DHARMa::createDHARMa(simulated, y, p, integerResponse = TRUE, seed = NULL)",
        ]
    else:
        lines = [f"set.seed({seed}); s <- DHARMa::simulateResiduals(fit, n = {simulations}, seed = {seed})"]
    tests = "c(DHARMa::testUniformity(s, plot = FALSE)$p.value, d_test$statistic, d_test$p.value)"
    return "\n".join([*lines, "plot(s)", "d_test <- DHARMa::testDispersion(s, plot = FALSE)", tests])


def _is_plain_logistic(source: Source) -> bool:
    if source.coefficients is None or source.link != "logit" or source.offset.any() or _is_penalised(source):
        return False
    return bool((source.design_matrix == 1).all(axis=0).any())


def _is_penalised(source: Source) -> bool:
    return getattr(source.fit, "penalty_matrix", None) is not None


def _has_separate_offset(source: Source) -> bool:
    if source.kind != "pycal":
        return bool(source.offset.any())
    return bool(source.fit.design.spec.has_offset_array or source.fit.design.spec.offset_column)


def _formula_setup(source: Source) -> list[str]:
    fit, response = source.fit, source.fit.design.response
    lines = [f"library({name})" for name, call in _LIBRARIES.items() if re.search(call, fit.formula)]
    lines.append(
        "# d is the data frame that the model was fitted to" + ", with the weights w" * _is_weighted(source)
    )
    if _has_separate_offset(source):
        lines.append("# o is the offset that was given apart from the formula")
    if _is_penalised(source):
        lines.append("# The model was fitted by rms::lrm with a penalty, which this call leaves out")
    if response.kind == "factor" and (name := outcome_column(fit.formula)) is not None:
        column = f"d[[{r_string(name)}]]"
        lines.append(f"{column} <- factor({column}, c({', '.join(map(r_string, response.levels))}))")
    if isinstance(fit, NegativeBinomialFit):
        return [*lines, f"fit <- MASS::glm.nb({fit.formula}, d, link = {source.link}{_extras(source)})"]
    return [*lines, f"fit <- glm({fit.formula}, {_family(source)}, d{_extras(source)})"]


def _family(source: Source) -> str:
    link = f"power({source.link[3:]})" if source.link.startswith("mu^") else r_string(source.link)
    if source.theta is not None:
        return f"MASS::negative.binomial({source.theta!r}, {link})"
    return f"{source.family}({link})"


def _is_weighted(source: Source) -> bool:
    given = source.fit.design.weights if source.kind == "pycal" else source.weights
    return given is not None and bool((given != 1).any())


def _extras(source: Source) -> str:
    return ", weights = w" * _is_weighted(source) + ", offset = o" * _has_separate_offset(source)
