"""polr: against R with a tightened optimiser, and against the exact root of R's own gradient."""

from collections.abc import Iterator

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._categorical import PRINTED, graded, with_gaps

METHODS = ("logistic", "probit", "loglog", "cloglog", "cauchit")

TIGHTENED_CODE = """
library(MASS)
model <- list(as.formula(formula), data, weights = if (!is.null(weights)) data[[weights]], method = method)
control <- list(reltol = 1e-16, maxit = 10000, ndeps = rep(1e-5, do.call(polr, model)$edf))
fit <- do.call(polr, c(model, list(Hess = TRUE, control = control)))
list(coefficients = coef(fit), zeta = fit$zeta, std_errors = sqrt(diag(vcov(fit))), deviance = fit$deviance)
"""

# MASS's own functions, in an environment where only the numerical work around its likelihood is sharper.
EXACT = """
library(MASS)
mass <- new.env(parent = asNamespace("MASS"))
for (name in c("polr", "polr.fit", "profile.polr", "summary.polr", "vcov.polr"))
  mass[[name]] <- `environment<-`(get(name, asNamespace("MASS")), mass)
polr <- mass$polr; mass$summary <- mass$summary.polr; mass$ginv <- function(h) solve(h, tol = 0)
mass$vcov <- function(fit) attr(fit$deviance, "vcov")
if (method == "cauchit") mass$pmin <- mass$pmax <- function(limit, z) z  # no clamp at 100
mass$glm.fit <- function(x, y, weights, ...) {  # start from zero where the middle split is separated
  fit <- tryCatch(suppressWarnings(glm.fit(x, y, weights, ...)), error = function(e) NULL)
  if (isTRUE(fit$converged && max(abs(fit$linear.predictors)) < if (method == "cauchit") 1e3 else 15))
    return(fit)
  list(converged = TRUE, coefficients = 0 * lm.wfit(x, y + 0, weights, tol = 1e-11)$coefficients)
}
mass$optim <- function(par, objective, gr, ...) {  # BFGS, then Newton steps on R's gradient
  fn <- function(par) tryCatch(objective(par), error = function(e) Inf)
  climb <- function(start) optim(start, fn, gr, method = "BFGS", control = list(reltol = 1e-14, maxit = 1000))
  plain <- with(parent.frame(), {  # slopes that cancel the offset, and evenly spaced cut points
    cancel <- lm.fit(cbind(1, x), offset)$coefficients
    unname(c(-cancel[-1], cancel[1] - 1, rep(log(2 / q), q - 1)))
  })
  usable <- function(start) length(start) && is.finite(fn(start))
  starts <- Filter(usable, list(par, plain, mass$latest[seq_along(par)]))
  if (!length(starts)) stop(errorCondition("no start values", class = "no_reference"))
  climbs <- lapply(if (method == "cauchit") starts else starts[1], climb)
  par <- climbs[[which.min(sapply(climbs, `[[`, "value"))]]$par
  if (method == "cauchit") {  # no reference if far starts find a higher maximum than the ordinary ones
    gaps <- seq_along(par) > ncol(parent.frame()$x) + 1
    steeper <- lapply(c(3, 10, 30), function(k) ifelse(gaps, par + log(k), k * par))
    scattered <- lapply(1:6, function(k) ifelse(gaps, 0, 2 * k * sin(k * seq_along(par)^2)))
    far <- Filter(usable, c(steeper, scattered))
    if (any(vapply(far, function(start) climb(start)$value, 0) < fn(par) - 1e-6))
      stop(errorCondition("cauchit has several maxima", class = "no_reference"))
  }
  differenced <- function(step) optimHess(par, fn, gr, control = list(ndeps = rep(step, length(par))))
  for (round in 1:3) {
    hessian <- (4 * differenced(1e-4) - differenced(2e-4)) / 3
    step <- tryCatch(if (min(eigen(hessian)$values) > 1e-8) solve(hessian, gr(par)) else NA,
      error = function(e) NA)
    if (!isTRUE(max(abs(step)) < 0.01)) stop(errorCondition("no finite maximum", class = "no_reference"))
    par <- par - step
  }
  mass$latest <- par
  list(par = par, value = fn(par), hessian = hessian, convergence = 0L, counts = c(0L, 0L))
}
unscaled_fit <- mass$polr.fit
mass$polr.fit <- function(x, y, wt, start, offset, method, ...) {  # on standardised columns
  x <- scale(x); slopes <- seq_len(ncol(x)); cuts <- ncol(x) + seq_len(nlevels(y) - 1)
  back <- diag(c(1 / attr(x, "scaled:scale"), rep(1, length(cuts))))
  back[cuts, slopes] <- rep(attr(x, "scaled:center") / attr(x, "scaled:scale"), each = length(cuts))
  start <- forwardsolve(back, start)
  fit <- unscaled_fit(x, y, wt, start, offset, method)
  covariance <- back %*% mass$vcov.polr(c(fit, list(Hessian = fit$res$hessian))) %*% t(back)
  estimates <- back %*% c(fit$coefficients, fit$zeta)
  fit$coefficients[] <- estimates[slopes]; fit$zeta[] <- estimates[cuts]
  attr(fit$deviance, "vcov") <- covariance
  fit
}
for (name in names(contrasts)) stats::contrasts(data[[name]]) <- contrasts[[name]]
fit_of <- function(formula) do.call("polr", list(as.formula(formula), data, weights = row_weights,
  method = method, subset = subset, na.action = paste0("na.", na_action)))
bare <- function(fit) replace(fit, "deviance", c(fit$deviance))
or_set_aside <- function(answer) tryCatch(answer, no_reference = function(e) list(set_aside = e$message))
"""

FIT_CODE = """
or_set_aside({
  fit <- fit_of(formula)
  report <- bare(mass$summary(fit)); covariance <- mass$vcov(fit); fit <- bare(fit)
  # R cannot predict after aliasing, and leaves the offset out for new data.
  columns <- colnames(model.matrix(fit$terms, fit$model))
  can_predict <- identical(columns[-1], names(coef(fit))) && is.null(model.offset(fit$model))
  margins <- apply(fit$fitted.values, 1, function(p) -diff(sort(p, decreasing = TRUE)[1:2]))
  list(labels = rownames(coef(report)), coefficients = if (length(coef(fit))) coef(fit), zeta = fit$zeta,
    std_errors = coef(report)[, "Std. Error"], correlations = unname(cov2cor(covariance)),
    deviance = fit$deviance, log_lik = c(logLik(fit)), aic = AIC(fit), bic = BIC(fit), nobs = nobs(fit),
    df_residual = fit$df.residual, fitted_values = first_rows(fitted(fit)),
    predictions = if (can_predict) first_rows(predict(fit, data[rownames(fit$model), ], "probs")),
    classes = if (min(margins) > 1e-4) as.character(head(predict(fit), 20)),  # R draws among near ties
    summary = printed(report, "oefficients"))
})
"""

INFERENCE_CODE = """
or_set_aside({
  fit <- fit_of(formula)
  # R cannot profile after aliasing, and its drop1 brings rows with missing values back in.
  limits <- if (ncol(model.matrix(fit)) == length(coef(fit)) + 1)
    matrix(confint(mass$profile.polr(fit, alpha = (1 - level) / 4), level = level), ncol = 2)
  deletions <- if (is.null(fit$na.action)) as.matrix(drop1(fit, test = "Chisq"))
  comparison <- anova(bare(fit), bare(fit_of(smaller)))
  list(confint = limits, drop1 = deletions, anova = as.matrix(comparison[-c(1, 4, 7)]),
    anova_labels = c(names(comparison), comparison$Model, comparison$Test),
    anova_p = with(comparison[2, ], if (`   Df` > 0) pchisq(`LR stat.`, `   Df`, lower.tail = FALSE)))
})
"""

_DEFAULTS = {"weights": None, "method": "logistic"}
_EXACT_DEFAULTS = {**_DEFAULTS, "subset": None, "contrasts": None, "na_action": "omit"}
_OPTIMISER = "R's optimiser and differenced Hessian reach about six digits"


def _real_models() -> Iterator[tuple[str, Inputs]]:
    yield "cheese", {"data": load("cheese"), "formula": "Taste ~ Cheese", "weights": "N"}
    yield "housing", {"data": load("housing"), "formula": "Sat ~ Infl + Type + Cont", "weights": "Freq"}


def tightened_cases() -> Iterator[Case]:
    for name, inputs in _real_models():
        for method in METHODS[:-1]:
            yield Case(f"{name}, {method}", {**inputs, "method": method})


def fit_cases() -> Iterator[Case]:
    for name, inputs in _real_models():
        for method in METHODS:
            yield Case(f"{name}, {method}", {**inputs, "method": method})
    yield Case("esoph, ordered predictor", {"data": load("esoph"), "formula": "tobgp ~ alcgp + ncontrols"})
    yield Case("mtcars", {"data": load("mtcars"), "formula": "ordered(gear) ~ mpg + hp"})
    yield Case("iris, near separation", {"data": load("iris"), "formula": "Species ~ Petal.Width"})
    data = graded(1)
    options: dict[str, Inputs] = {
        "interaction and polynomial": {"formula": "y ~ x * g + poly(z, 2)"},
        "fractional weights and offset": {
            "formula": "y ~ x + offset(o)",
            "weights": "w",
            "method": "cloglog",
        },
        "no slopes": {"formula": "y ~ 1"},
        "no intercept": {"formula": "y ~ 0 + g + x"},
        "aliased": {"formula": "y ~ x + I(2 * x) + z"},
        "unused predictor level": {"data": data.assign(g=data["g"].cat.set_categories(list("aubc")))},
        "sum contrasts": {"contrasts": {"g": "contr.sum"}},
        "subset": {"subset": (data["z"] > 1).to_numpy()},
        "missing values": {"data": with_gaps(data)},
        "missing values, excluded": {"data": with_gaps(data), "na_action": "exclude"},
        "twelve levels": {"data": graded(2, 300, 12), "method": "probit"},
        "scaled by 1e6": {"data": data.assign(z=data["z"] * 1e6)},
        "shifted by 2000": {"data": data.assign(z=data["z"] + 2000)},
        "nearly collinear": {"data": data.assign(z=data["x"] + data["z"] / 200)},
    }
    for seed in (283, 669):
        outlying = graded(seed, 40, 3).assign(x=lambda frame: (frame["x"] ** 3).round(3))
        options[f"two cauchit maxima, {seed}"] = {
            "data": outlying,
            "formula": "y ~ x + z",
            "method": "cauchit",
        }
    for name, inputs in options.items():
        yield Case(name, {"data": data, "formula": "y ~ x + z + g", **inputs})
    yield Case("numeric response", {"data": data, "formula": "z ~ x"}, refused=True)
    yield Case("two levels", {"data": graded(3, levels=2), "formula": "y ~ x"}, refused=True)


def inference_cases() -> Iterator[Case]:
    for (name, inputs), smaller in zip(_real_models(), ("Taste ~ 1", "Sat ~ Infl"), strict=True):
        yield Case(name, {**inputs, "smaller": smaller})
    inputs = {"data": graded(4, 80), "formula": "y ~ x * z + offset(o)", "smaller": "y ~ x + offset(o)"}
    for method, level in zip(METHODS[1:], (0.9, 0.99, 0.8, 0.95), strict=True):
        yield Case(method, {**inputs, "method": method, "level": level, "weights": "w"})


def _for_model(model: Model) -> Inputs | None:
    return {"data": model.data, "formula": model.formula} if model.response == "ordinal" else None


SUITES = (
    Suite(
        "polr",
        "Ordered regression, against the root of R's gradient",
        PRINTED + EXACT + FIT_CODE,
        (
            Quantity("labels"),
            Quantity("coefficients", floor=1e-3, atol=1e-14),
            Quantity("zeta", floor=1e-3),
            Quantity("std_errors", 7, reason="R differences its gradient"),
            Quantity("correlations", 7, floor=1, reason="R differences its gradient"),
            *map(Quantity, ("deviance", "log_lik", "aic", "bic", "nobs", "df_residual")),
            Quantity("fitted_values", floor=1e-5),
            Quantity("predictions", floor=1e-5),
            Quantity("classes"),
            Quantity("summary"),
        ),
        fit_cases,
        _EXACT_DEFAULTS,
        _for_model,
    ),
    Suite(
        "polr_tightened",
        "Ordered regression, against R at reltol = 1e-16",
        TIGHTENED_CODE,
        (
            Quantity("coefficients", 6, reason=_OPTIMISER, deviation=True),
            Quantity("zeta", 6, floor=0.1, reason=_OPTIMISER, deviation=True),
            Quantity("std_errors", 6, reason=_OPTIMISER, deviation=True),
            Quantity("deviance"),
        ),
        tightened_cases,
        _DEFAULTS,
    ),
    Suite(
        "polr_inference",
        "Profile intervals, anova and drop1 for ordered regression",
        PRINTED + EXACT + INFERENCE_CODE,
        (
            Quantity("confint", 7, floor=1e-3, reason="R's steps are multiples of its differenced errors"),
            Quantity("drop1", atol=1e-11),
            Quantity("anova", atol=1e-11),
            Quantity("anova_labels"),
            Quantity("anova_p"),
        ),
        inference_cases,
        {**_EXACT_DEFAULTS, "level": 0.95},
    ),
)
