# Mixed models as they come, and again with an optimiser that stops only at the optimum.
source("../_marks.R")

quietly <- function(value) suppressWarnings(suppressMessages(value))
quietly(library(lme4))
is_tmb <- method == "glmmTMB"
if (is_tmb) quietly(library(glmmTMB))

slope_of <- function(f, x, h) vapply(seq_along(x), function(j) {
  step <- replace(0 * x, j, h[j])
  (8 * (f(x + step) - f(x - step)) - f(x + 2 * step) + f(x - 2 * step)) / (12 * h[j])
}, 0)
# Newton steps in the parameters that are off their bounds, for as long as they do no harm.
polished <- function(f, x, gradient, curvature, free = rep(TRUE, length(x))) {
  inverse <- tryCatch(chol2inv(chol(curvature[free, free])), error = function(e) NULL)
  if (!is.null(inverse)) for (round in 1:3) {
    moved <- replace(x, free, x[free] - inverse %*% gradient(x)[free])
    if (!isTRUE(tryCatch(f(moved) <= f(x) + 1e-10, error = function(e) FALSE))) break
    x <- moved
  }
  x
}
beside_a_jump <- stopped_short <- FALSE
# For lme4: its own objective, from R's answer and from the usual start.
thorough <- function(fn, par, lower, upper, control) {
  f <- function(x) tryCatch(fn(x), error = function(e) 1e10)
  starts <- list(par, ifelse(is.finite(lower), pmax(par, 0.1) / 2, par))
  # Where a variance is zero, a correlation of the wrong sign can hold the search there.
  covariances <- which(!is.finite(lower[seq_len(max(which(is.finite(lower))))]))
  if (length(covariances)) starts <- c(starts, list(replace(starts[[2]], covariances, -par[covariances])))
  runs <- lapply(starts, function(start) {
    start <- nlminb(start, f, lower = lower)$par
    minqa::bobyqa(start, f, lower, control = list(rhobeg = 1e-3, rhoend = 1e-9, maxfun = 2e4))
  })
  if (length(control$known) == length(par)) runs <- c(runs, list(
    minqa::bobyqa(control$known, f, lower, control = list(rhobeg = 1e-4, rhoend = 1e-9, maxfun = 2e4))
  ))
  x <- runs[[which.min(vapply(runs, `[[`, 0, "fval"))]]$par
  x[x - lower < 1e-6] <- 0
  curvature <- lme4:::deriv12(f, x)$Hessian
  sizes <- sqrt(abs(diag(curvature))) + 0.1
  beside_a_jump <<- max(abs(lme4:::deriv12(f, x, 5e-5)$Hessian - curvature) / outer(sizes, sizes)) > 3e-3
  steps <- 3e-3 / sqrt(pmax(diag(curvature), 1))
  x <- polished(f, x, function(x) slope_of(f, x, steps), curvature, x > lower)
  free <- x > lower
  slope <- slope_of(f, x, steps)[free]
  stopped_short <<- isTRUE(tryCatch(abs(sum(slope * solve(curvature[free, free], slope))) > 1e-9, error = function(e) FALSE))
  list(par = pmax(x, lower), fval = fn(pmax(x, lower)), conv = 0, message = "")
}
# For glmmTMB, which has an exact gradient.
thorough_tmb <- function(par, fn, gr, control) {
  limits <- list(iter.max = 1000, eval.max = 2000, rel.tol = 1e-14)
  # A search that runs on towards a variance of zero can leave the numbers that a double holds.
  further <- function(x) tryCatch(nlminb(x, fn, gr, control = limits), error = function(e) nlminb(x, fn, gr))$par
  x <- further(further(par))
  x <- polished(fn, x, function(x) c(gr(x)), optimHess(x, fn, gr))
  list(par = x, objective = c(fn(x)), convergence = 0, message = "")
}

fit_of <- function(formula, control = NULL) {
  options <- list(data = quote(data), na.action = as.name(paste0("na.", na_action)), control = control)
  if (method == "lmer") options$REML <- reml
  if (method %in% c("glmer", "glmer.nb")) options$nAGQ <- n_agq
  if (method %in% c("glmer", "glmmTMB")) options$family <- str2lang(family)
  if (is_tmb) options[c("ziformula", "dispformula")] <- lapply(c(ziformula, dispformula), str2lang)
  columns <- lapply(c(weights = weights, offset = offset, subset = subset), as.name)
  call <- as.call(c(as.name(method), str2lang(formula), columns, Filter(Negate(is.null), options)))
  quietly(eval(call, parent.env(environment())))
}
tightened <- function(formula, plain = fit_of(formula)) {
  if (is_tmb) return(fit_of(formula, glmmTMBControl(optimizer = thorough_tmb, optCtrl = list(none = 0))))
  known <- list(known = unname(c(getME(plain, "theta"), if (method != "lmer" && n_agq > 0) fixef(plain))))
  if (method == "lmer") return(fit_of(formula, lmerControl(optimizer = thorough, optCtrl = known)))
  # glmer.nb refits, and a refit takes its optimiser by name.
  if (method == "glmer.nb") return(fit_of(formula, glmerControl("bobyqa", optCtrl = list(rhoend = 1e-9))))
  fit_of(formula, glmerControl(optimizer = c(thorough, thorough), optCtrl = known))
}

JUMP <- "lme4's optimum lies where its inner iteration takes one step more, and its Hessian spans that jump"
# lme4 gives up where a trial step takes its inner iteration too far, although the optimum is regular.
unless_lme4_gives_up <- function(results) tryCatch(results, error = function(problem) {
  if (!grepl("pwrssUpdate did not converge|step-halvings failed", conditionMessage(problem))) stop(problem)
  list(set_aside = "lme4's inner iteration fails at a trial step")
})
# Why R's numbers may mean little, if there is a reason.
doubt_about <- function(fit) {
  if (is_tmb) {
    errors <- sqrt(diag(fit$sdr$cov.fixed))
    is_poisson <- isTRUE(switch(family(fit)$family, nbinom2 = sigma(fit) > 1e6, nbinom1 = sigma(fit) < 1e-6))
    if (!fit$sdr$pdHess || any(errors > 30 & names(errors) != "beta") || any(errors > 300) || is_poisson) {
      "a parameter has no finite estimate, so glmmTMB's search stops where it happens to"
    }
  } else if (method != "lmer") {
    if (beside_a_jump) return(JUMP)
    if (stopped_short) return("even the tightened search stops where lme4's objective still falls")
    if (any(abs(predict(fit)) > 15, na.rm = TRUE)) return("a predictor separates the response")
    if (method == "glmer.nb" && getME(fit, "glmer.nb.theta") > 100) "the negative binomial shape is unbounded"
  }
}
