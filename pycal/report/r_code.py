"""The R code that gives a report's outcomes and predictions, and the calls that depend on the model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pycal.adapters.levels import EventProblem
from pycal.adapters.source import Source
from pycal.calibration.resampling.subjects import as_lrm
from pycal.formula.labels import name_label
from pycal.models.linear.glm_nb import NegativeBinomialFit
from pycal.models.linear.irls import GlmProblem
from pycal.protocol.fit import Fit
from pycal.protocol.random_effects import RandomEffects
from pycal.report.r_literals import r_numbers, r_string, r_strings, template
from pycal.report.r_model import RMS, family_call, model_setup
from pycal.report.request import Request


def columns_setup(
    observed: str, predicted: Sequence[str], outcomes: Sequence[str], weights: str | None
) -> str:
    """Defines ``y`` and ``p`` from a file's columns, which predict the ``outcomes``, one or several."""
    outcome = f"d[[{r_string(observed)}]]"
    if len(predicted) == 1:
        prediction, y = f"d[[{r_string(predicted[0])}]]", f"as.numeric({outcome} == {r_string(outcomes[0])})"
    else:
        prediction, y = f"as.matrix(d[{r_strings(predicted)}])", f"match({outcome}, {r_strings(outcomes)})"
    return "\n".join(
        [
            "# d is your data frame",
            f"d <- d[complete.cases({outcome}, {prediction}), ]",
            *_repeating("d", weights),
            f"y <- {y}",
            f"p <- {prediction}",
        ]
    )


def _repeating(frame: str, weights: str | None) -> list[str]:
    if weights is None:
        return []
    times = f"with({frame}, {name_label(weights)})" if weights else "frequencies"
    return [
        *["# frequencies is the vector that was given as weights"] * (not weights),
        f"{frame} <- {frame}[rep(seq_len(nrow({frame})), {times}), ]",
    ]


def setup(request: Request) -> str:
    """Defines the outcomes ``y`` and predictions ``p`` and, for a regression, ``fit``.

    Means have their weights in ``w``. A weighted binary model has its observations in ``each``.
    """
    source, lines = request.source, [_fit_and_rows(request.source)]
    if request.outcome == "means" or request.is_grouped:
        weights = curve_weights(source).removeprefix(", weights = ") or "rep(1, length(y))"
        lines.append(f"w <- {weights}" if request.outcome == "means" else template("each", WEIGHTS=weights))
    return "\n".join(lines)


def _fit_and_rows(source: Source) -> str:
    if source.whole and isinstance(problem := source.solution.problem, EventProblem):
        chosen = r_numbers(problem.chosen + 1)
        event = f"y <- as.numeric(y %in% {chosen}); p <- rowSums(p[, {chosen}, drop = FALSE])"
        return f"{_fit_and_rows(source.whole)}\n{event}\np <- ave(p, round(qlogis(pmin(p, 1)), 9))"
    model = source.model
    if model.library == "pycal":
        rows = (_levels_and_probabilities if model.has_levels else _outcomes_and_predictions)(
            source, model.fit
        )
        return "\n".join(model_setup(model.fit) + rows)
    if source.has_levels:
        return (
            f"# y is each observation's position among {r_strings(source.levels)}\n"
            "# p has a column of probabilities for each of those, and no missing values"
        )
    if model.library == "statsmodels" and model.names is not None:
        problem = source.solution.problem
        extras = ", weights = w" * _is_weighted(source) + ", offset = o" * (problem.offset is not None)
        return (
            "# X is the model's exog and y its endog; w are its weights and o its offset, if any\n"
            f"fit <- glm(y ~ 0 + X, {family_call(source.family)}{extras}, epsilon = 1e-12, maxit = 100)\n"
            "y <- fit$y\np <- fitted(fit)"
        )
    each = "\n# Each row is repeated as often as its weight" * (source.weighted_by is not None)
    return (
        "# y is 1 for an event and 0 otherwise, and p is its predicted probability, without missing values"
        + each
    )


def model_call(source: Source) -> str:
    """The table of coefficients."""
    if source.library == "pycal" and source.fit.kind.name == "glmm_tmb":
        return "AIC(fit)\ncoef(summary(fit))$cond"
    if not _is_lrm(source) and _kind(source) not in ("polr", "ols", "orm"):
        return "AIC(fit)\n" * (source.library == "pycal") + "coef(summary(fit))"
    if _kind(source) == "polr":
        return "AIC(fit)\ntable <- coef(summary(fit))\ncbind(table, 2 * pnorm(-abs(table[, 3])))"
    if _kind(source) != "lrm":
        every = ', intercepts = "all"' * (_kind(source) == "orm")
        tail = "pt(-abs(z), fit$df.residual)" if _kind(source) == "ols" else "pnorm(-abs(z))"
        return (
            f"AIC(fit)\nse <- sqrt(diag(as.matrix(vcov(fit{every}))))\nz <- coef(fit) / se\n"
            f"cbind(coef(fit), se, z, 2 * {tail})"
        )
    errors = "se <- sqrt(diag(vcov(fit)))\nz <- coef(fit) / se"
    return f"AIC(fit)\n{errors}\ncbind(coef(fit), se, z, 2 * pnorm(-abs(z)))"


def linear_predictor(source: Source) -> str:
    """On the rows of ``p``."""
    if isinstance(source.solution, RandomEffects):
        return "na.omit(predict(fit))"
    return "fit$linear.predictors" if source.names is not None else "qlogis(p)"


def curve_weights(source: Source) -> str:
    """The smoothers' argument for a model's weights, if it has any."""
    if isinstance(source.solution, RandomEffects):
        return ", weights = w_fit" * _is_weighted(source)
    return f", weights = fit${'weights' if _kind(source) in RMS else 'prior.weights'}" * _is_weighted(source)


def bootstrap_calls(request: Request) -> str:
    """rms resamples only its own fits, and leaves out their offsets. Other models get a loop."""
    source, rounds, seed = request.source, request.rounds, request.seed
    if source.names is None:
        return "# No R code is written for the refits of this model. The steps are those of rms::validate."
    problem = source.solution.problem
    columns = "X <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]"
    if as_lrm(source) and problem.offset is None and not request.is_grouped:
        stand_in = f"{columns}\nf <- rms::lrm(y ~ X[, apply(X, 2, sd) > 0], x = TRUE, y = TRUE)"
        return (
            f"{'f <- fit' if _is_lrm(source) else stand_in}\n"
            f"set.seed({seed}); plot(rms::calibrate(f, B = {rounds}))\n"
            f'set.seed({seed}); v <- rms::validate(f, B = {rounds})[, "index.corrected"]\n'
            'c((1 + v["Dxy"]) / 2, v["Slope"], v["B"])'
        )
    if isinstance(problem, GlmProblem):
        start = (
            ""
            if problem.start is None
            else f", start = {r_numbers(problem.start[~np.isnan(source.solution.estimates)])}"
        )
        refit = f"glm.fit(X[i, , drop = FALSE], y[i], offset = o[i], family = family(fit){start}, "
        refit += "control = fit$control)"
        inverse, fine = (
            "family(fit)$linkinv",
            "f$converged || f$deviance <= sum(family(fit)$dev.resids(y[i], p[i], 1))",
        )
    else:
        columns, inverse, fine = "X <- cbind(1, fit$x)", "plogis", "!f$fail"
        refit = (
            "rms::lrm.fit(X[i, -1, drop = FALSE], y[i], offset = o[i], penalty.matrix = fit$penalty.matrix)"
        )
    chosen = "rows" if request.is_grouped else "TRUE"
    parts = {"COLUMNS": columns, "ROWS": chosen, "REFIT": refit, "INVERSE": inverse, "FINE": fine}
    return template("bootstrap", **parts, ROUNDS=rounds, SEED=seed)


def residual_calls(source: Source, simulations: int, seed: int) -> str:
    """DHARMa's residuals and tests. Without ``set.seed`` it skips a draw in a fresh process."""
    if source.has_levels:
        lines = [template("ordinal_residuals", SEED=seed, ROUNDS=simulations)]
    elif _kind(source) == "ols":
        draws = 'rnorm(length(p), p, fit$stats[["Sigma"]] / sqrt(w))'
        lines = [
            f"set.seed({seed}); simulated <- replicate({simulations}, {draws})",
            "s <- DHARMa::createDHARMa(simulated, y, p, seed = NULL)",
        ]
    elif source.names is None or _is_lrm(source):
        trials, times, observed = "1", "", "y"
        if _is_weighted(source):
            observed = "y * fit$weights"
            trials, times = (
                ("1", " * fit$weights") if source.solution.problem.from_factor else ("fit$weights", "")
            )
        lines = [
            f"set.seed({seed}); simulated <- replicate({simulations}, rbinom(length(p), {trials}, p){times})",
            f"s <- DHARMa::createDHARMa(simulated, {observed}, p, integerResponse = TRUE, seed = NULL)",
        ]
    else:
        lines, options = [], f"n = {simulations}, seed = {seed}"
        if isinstance(source.solution, RandomEffects) and source.solution.has_random_effects:
            is_tmb = source.fit.kind.name == "glmm_tmb"
            lines = ["# For DHARMa 0.4.7. From 0.5 on, simulateResiduals keeps the random effects by itself"]
            lines += ['set_simcodes(fit$obj, "fix")'] * is_tmb
            options += ", re.form = NULL" * (not is_tmb)
        lines.append(f"set.seed({seed}); s <- DHARMa::simulateResiduals(fit, {options})")
    tests = "c(DHARMa::testUniformity(s, plot = FALSE)$p.value, d_test$statistic, d_test$p.value)"
    return "\n".join([*lines, "plot(s)", "d_test <- DHARMa::testDispersion(s, plot = FALSE)", tests])


def _kind(source: Source) -> str:
    return source.fit.kind.name if isinstance(source.fit, Fit) else ""


def _is_lrm(source: Source) -> bool:
    return _kind(source) == "lrm"


def estimates_theta(source: Source) -> bool:
    return isinstance(source.fit, NegativeBinomialFit)


def _is_weighted(source: Source) -> bool:
    return bool((source.weights != 1).any())


def _levels_and_probabilities(source: Source, fit: Any) -> list[str]:
    """Defines ``y``, ``p`` and the fit's ``rows``, for each observation of a model of several levels."""
    kind, is_new, lines = fit.kind.name, source.origin is not None, []
    names, response = r_strings(fit.levels), fit.design.spec.response_name
    if is_new:
        lines = ["# new is the data frame of other rows", *_repeating("new", source.weighted_by)]
        wanted = {"polr": "probs", "vglm": "response"}.get(kind, "fitted.ind")
        lines.append(f'p <- predict(fit, new, type = "{wanted}")')
        counts = f"with(new, {response})"
        if fit.design.response.kind != "matrix":
            counts = f'outer(as.character({counts}), {names}, "==")'
        lines.append(f"counts <- {counts} * complete.cases(p); counts[is.na(counts)] <- 0")
    elif kind == "vglm":
        lines = ["p <- fitted(fit)", 'counts <- depvar(fit) * c(weights(fit, type = "prior"))']
    elif kind == "polr":
        weights = " * model.weights(fit$model)" * _is_weighted(source)
        lines = ["p <- fitted(fit)", f"counts <- diag(ncol(p))[model.response(fit$model), ]{weights}"]
    else:
        offset = " + fit$offset" * (fit.design.offset is not None and kind == "orm")
        offset = offset or " + offset_of(d)[used]" * (fit.design.offset is not None)
        inverse = "plogis" if kind == "lrm" else "eval(fit$famfunctions[1])"
        lines = [
            "cuts <- seq_len(fit$non.slopes)",
            f'above <- {inverse}(outer(drop(fit$x %*% coef(fit)[-cuts]){offset}, coef(fit)[cuts], "+"))',
            "p <- cbind(1, above) - cbind(above, 0)",
            f"counts <- diag(ncol(p))[factor(fit$y), ]{' * fit$weights' * _is_weighted(source)}",
        ]
    return [*lines, template("observations")]


def _outcomes_and_predictions(source: Source, fit: Fit) -> list[str]:
    spec, is_lrm = fit.design.spec, fit.kind.name == "lrm"
    if source.origin is None:
        if is_lrm:
            return ["y <- as.numeric(factor(fit$y)) - 1", "p <- plogis(fit$linear.predictors)"]
        if isinstance(fit.solution, RandomEffects):
            return [
                "y <- model.response(model.frame(fit)); w_fit <- weights(fit)",
                "if (is.factor(y)) y <- as.numeric(y != levels(y)[1])",
                "if (is.matrix(y)) { w_fit <- rowSums(y); y <- y[, 1] / w_fit }",
                "p <- na.omit(fitted(fit))  # with the random effects",
            ]
        return ["y <- fit$y", "p <- fit$fitted.values" if fit.kind.name == "ols" else "p <- fitted(fit)"]
    typical = ", re.form = NA" * isinstance(fit.solution, RandomEffects)
    predictions = f'predict(fit, new, type = "response"{typical})'
    if fit.kind.name == "ols":
        predictions = "predict(fit, new)"
    if is_lrm:
        predictions = f"plogis(predict(fit, new){' + offset_of(new)' * (fit.design.offset is not None)})"
    outcome = f"with(new, {spec.response_name})"
    if source.family.is_binomial:
        is_factor = fit.design.response and fit.design.response.kind == "factor"
        outcome = f"as.numeric({outcome} != {r_string(fit.levels[0]) if is_factor else fit.levels[0]})"
    return [
        "# new is the data frame of other rows",
        *_repeating("new", source.weighted_by),
        f"y <- {outcome}",
        f"p <- {predictions}",
        "known <- complete.cases(y, p); y <- y[known]; p <- p[known]",
    ]
