# The glm that the inputs describe.
source("../_regression.R")

maker <- if (family == "negative.binomial") MASS::negative.binomial else match.fun(family)
distribution <- do.call(maker, Filter(Negate(is.null), list(link = link, variance = variance, theta = theta)))
# Every refit passes through the inverse link. Where that flattens out, a step to 1e10 is lost to rounding.
diverged <- FALSE
inverse_link <- distribution$linkinv
distribution$linkinv <- function(eta) {
  if (distribution$link %in% c("logit", "probit", "cloglog", "cauchit") && any(abs(eta) > 1e10, na.rm = TRUE))
    diverged <<- TRUE
  inverse_link(eta)
}
unless_diverged <- function(results) c(results, if (diverged) list(doubtful = "a fit or refit diverges in R"))
column <- function(name) if (!is.null(name)) as.name(name)
model <- function(formula) fit_with(
  quote(glm), formula, family = quote(distribution), start = start, mustart = column(mustart),
  etastart = column(etastart), epsilon = epsilon, maxit = maxit
)
fit <- model(formula)
