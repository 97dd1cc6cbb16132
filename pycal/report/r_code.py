"""The R code that rebuilds a report's model, from which each section's own call goes on."""

import re
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import numpy as np

from pycal.adapters.source import Source
from pycal.calibration.resampling.subjects import as_lrm
from pycal.formula.arguments import CONSTANTS
from pycal.formula.contrasts import contrast_coding
from pycal.formula.labels import name_label
from pycal.formula.parser import parse_expression, parse_formula
from pycal.formula.syntax import Name
from pycal.formula.vectors import as_numbers
from pycal.models.linear.glm_nb import NegativeBinomialFit
from pycal.models.linear.irls import GlmProblem
from pycal.models.rms.newton import USUAL
from pycal.numerics.families import Family
from pycal.protocol.fit import Fit
from pycal.protocol.random_effects import RandomEffects
from pycal.report.r_literals import r_matrix, r_numbers, r_string, r_strings, r_value

_LIBRARIES = {
    "lme4": r"<- g?lmer",
    "glmmTMB": r"<- glmmTMB",
    "splines": r"(?<![\w.:])(ns|bs)\(",
    "rms": r"(?<![\w.:])(lrm|rcs|pol|lsp|scored|catg)\(|%ia%",
    "VGAM": r"(?<![\w.:])sm\.\w+\(",
    "emmeans": r"(?<![\w.:])inverse\(",
    "car": r"(?<![\w.:])contr\.[TSH][a-z]",
}
# The names under which R must be given what came as arrays.
_VECTORS = {"weights": "w", "offset": "o", "subset": "keep", "etastart": "eta0", "mustart": "mu0"}
_MOST_RUNS_WRITTEN = 500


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
    model = source.origin or source
    if model.library == "pycal":
        return "\n".join(_model_setup(model.fit) + _outcomes_and_predictions(source, model.fit))
    if model.library == "statsmodels":
        problem = source.solution.problem
        extras = ", weights = w" * _is_weighted(source) + ", offset = o" * (problem.offset is not None)
        return (
            "# X is the model's exog and y its endog; w are its weights and o its offset, if any\n"
            f"fit <- glm(y ~ 0 + X, {_family(source.family)}{extras}, epsilon = 1e-12, maxit = 100)\n"
            "y <- fit$y\np <- fitted(fit)"
        )
    return "# y is 1 for an event and 0 otherwise, and p is its predicted probability, without missing values"


def model_call(source: Source) -> str:
    """The table of coefficients."""
    if source.library == "pycal" and source.fit.kind.name == "glmm_tmb":
        return "AIC(fit)\ncoef(summary(fit))$cond"
    if not _is_lrm(source):
        return "AIC(fit)\n" * (source.library == "pycal") + "coef(summary(fit))"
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
    return f", weights = fit${'weights' if _is_lrm(source) else 'prior.weights'}" * _is_weighted(source)


def bootstrap_calls(source: Source, rounds: int, seed: int) -> str:
    """rms resamples only its own fits, and leaves out their offsets. Other models get a loop."""
    if source.names is None:
        return "# R cannot refit a scikit-learn classifier. The steps are those of rms::validate."
    problem = source.solution.problem
    columns = "X <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]"
    if as_lrm(source) and problem.offset is None:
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
            "rms::lrm.fit(fit$x[i, , drop = FALSE], y[i], offset = o[i], penalty.matrix = fit$penalty.matrix)"
        )
    template = files("pycal.report").joinpath("templates/bootstrap.R").read_text(encoding="utf-8")
    parts = {
        "COLUMNS": columns,
        "REFIT": refit,
        "INVERSE": inverse,
        "FINE": fine,
        "ROUNDS": rounds,
        "SEED": seed,
    }
    return re.sub("|".join(parts), lambda found: str(parts[found[0]]), template).strip()


def residual_calls(source: Source, simulations: int, seed: int) -> str:
    """DHARMa's residuals and tests. Without ``set.seed`` it skips a draw in a fresh process."""
    if source.names is None or _is_lrm(source):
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


def _is_lrm(source: Source) -> bool:
    return source.library == "pycal" and source.fit.kind.name == "lrm"


def _is_weighted(source: Source) -> bool:
    return bool((source.weights != 1).any())


def _model_setup(fit: Fit) -> list[str]:
    """The fit's own call, after the lines that it needs."""
    if fit.call is None:
        return ['stop("This model was refitted to a response that is not in its data.")']
    spec, response, options = fit.design.spec, fit.design.response, fit.call.options
    lines = ["# d is the data frame that the model was fitted to"]
    lines += [
        f"{name_label(name)} <- {r_value(value)}" for name, value in spec.memory.get(CONSTANTS, {}).items()
    ]
    if response and response.kind == "factor" and (name := outcome_column(fit.formula)) is not None:
        column = f"d[[{r_string(name)}]]"
        lines.append(f"{column} <- factor({column}, {r_strings(response.levels)})")
    by_row = {name: _by_row(fit, name, options[name], lines) for name in _VECTORS if name in options}
    function, settings = _function(fit)
    formula, offsets = fit.formula + _subtracted(fit), _offsets(fit)
    if function == "lrm" and "offset" in by_row:
        offsets.append(f"offset({by_row.pop('offset')})")
        formula += f" + {offsets[-1]}"
    arguments = [formula, "data = d", *settings, *(f"{name} = {value}" for name, value in by_row.items())]
    lines.append(call := f"fit <- {function}({', '.join(arguments)})")
    if function == "lrm" and offsets:
        lines += [
            "# rms leaves the offset out of its predictions",
            f"offset_of <- function(rows) with(rows, {' + '.join(offsets)})",
            "used <- match(names(fit$linear.predictors), rownames(d))",
            "fit$linear.predictors <- fit$linear.predictors + offset_of(d)[used]",
        ]
    return [*(f"library({name})" for name, used in _LIBRARIES.items() if re.search(used, call)), *lines]


def _subtracted(fit: Fit) -> str:
    """A dot is written out without the variables taken from it, though their gaps drop rows."""
    terms = fit.design.spec.parsed
    unused = set(range(1, len(terms.variables))) - {*terms.used, *terms.offsets}
    labels = (terms.variables[position].text for position in sorted(unused))
    return "".join(f" - {label}" for label in labels if fit.design.missing.get(label))


def _offsets(fit: Fit) -> list[str]:
    terms = fit.design.spec.parsed
    return [terms.variables[position].text for position in terms.offsets]


def _function(fit: Any) -> tuple[str, list[str]]:
    """R's function for a fit, and the arguments that do not go by row."""
    problem, options = fit.solution.problem, fit.call.options
    if fit.kind.name == "lrm":
        settings = ["x = TRUE", "y = TRUE", *["normwt = TRUE"] * bool(options.get("normwt"))]
        settings += [
            f"{name} = {options[name]!r}"
            for name, usual in USUAL._asdict().items()
            if options.get(name, usual) != usual
        ]
        if fit.penalty:
            factors = ", ".join(
                f"{name.replace('_', '.')} = {float(value)!r}" for name, value in fit.penalty.items()
            )
            settings.append(f"penalty = list({factors})")
        if "penalty_matrix" in options:
            settings.append(f"penalty.matrix = {r_matrix(np.atleast_2d(options['penalty_matrix']))}")
        return "lrm", settings
    settings = [f"contrasts = list({', '.join(_contrasts(fit))})"] if options.get("contrasts") else []
    if fit.kind.name == "lmer":
        return "lmer", [f"REML = {str(fit.reml).upper()}", *settings]
    if fit.kind.name == "glmer":
        family = [f"family = {_family(problem.family)}"] * ("family" in options)
        return "glmer" if family else "glmer.nb", [*family, f"nAGQ = {problem.nodes}", *settings]
    if fit.kind.name == "glmm_tmb":
        name = {"beta": "beta_family"}.get(problem.distribution.name, problem.distribution.name)
        settings += [f"ziformula = {fit.zero_design.spec.formula}"]
        settings += [f"dispformula = {fit.spread_design.spec.formula}"] * problem.distribution.has_dispersion
        return "glmmTMB", [f"family = {name}({r_string(problem.family.link.name)})", *settings]
    if isinstance(problem, GlmProblem):
        settings += [] if problem.start is None else [f"start = {r_numbers(problem.start)}"]
        if (problem.epsilon, problem.maxit) != (GlmProblem.epsilon, GlmProblem.maxit):
            settings.append(f"control = glm.control({problem.epsilon!r}, {problem.maxit})")
    if isinstance(fit, NegativeBinomialFit):
        settings += [f"init.theta = {float(options['init_theta'])!r}"] if "init_theta" in options else []
        return "MASS::glm.nb", [f"link = {problem.family.link.name}", *settings]
    return "glm", [f"family = {_family(problem.family)}", *settings]


def _by_row(fit: Fit, name: str, given: Any, lines: list[str]) -> str:
    """An argument that has a value for each row. An array is only named, unless it is a short subset."""
    table = fit.design.used_rows.table()
    if isinstance(given, str):
        return name_label(given) if given in table else parse_expression(given).text
    if name == "subset":
        rows = np.flatnonzero(as_numbers(table.lined_up(given, name), name, missing=True) == 1) + 1
        if len(runs := np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)) <= _MOST_RUNS_WRITTEN:
            written = ", ".join(f"{run[0]}:{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
            return f"seq_len(nrow(d)) %in% c({written})"
    vector = _VECTORS[name]
    lines.append(f"# {vector} is the vector that was given as {name}, in the order of the rows of d")
    if vector not in table:
        return vector
    # R would take the column of that name.
    lines.append(f".{vector} <- {vector}")
    return f".{vector}"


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
        return ["y <- fit$y", "p <- fitted(fit)"]
    typical = ", re.form = NA" * isinstance(fit.solution, RandomEffects)
    predictions = f'predict(fit, new, type = "response"{typical})'
    if is_lrm:
        predictions = f"plogis(predict(fit, new){' + offset_of(new)' * (fit.design.offset is not None)})"
    failure = (
        r_string(fit.levels[0])
        if fit.design.response and fit.design.response.kind == "factor"
        else fit.levels[0]
    )
    return [
        "# new is the data frame of other rows",
        f"y <- as.numeric(with(new, {spec.response_name}) != {failure})",
        f"p <- {predictions}",
        "known <- complete.cases(y, p); y <- y[known]; p <- p[known]",
    ]


def _contrasts(fit: Fit) -> Iterable[str]:
    spec = fit.design.spec
    for position, shape in zip(spec.parsed.used, spec.shapes, strict=True):
        if shape.contrast:
            node = spec.parsed.variables[position]
            coding = contrast_coding(shape.contrast, shape.labels, node.text)
            name = r_string(node.name if isinstance(node, Name) else node.text)
            yield f"{name} = {r_matrix(coding.dense(len(shape.labels)), coding.suffixes)}"


def _family(family: Family) -> str:
    name = family.link.name
    link = f"power({name[3:]})" if name.startswith("mu^") else r_string(name)
    if family.theta is not None:
        return f"MASS::negative.binomial({family.theta!r}, {link})"
    return f"{family.kind}({link}{f', {r_string(family.variance_name)}' * (family.kind == 'quasi')})"
