# The estimates of lmer, glmer, glmer.nb and glmmTMB, with what is read off them.
source("fitting.R")

thin <- function(values) as.vector(values)[seq(1, length(values), stride)]
lines_of <- function(fit) {
  if (!is_tmb) fit@optinfo$optimizer <- "thorough"
  if (is_tmb) fit$call$control <- NULL else fit@call$control <- NULL
  lines <- trimws(quietly(capture.output(print(summary(fit)))), "right")
  lines[nzchar(lines) & !grepl("^ *(Data|Weights|Offset|Subset|Control):|^optimizer", lines)]
}
# glmmTMB withholds the likelihood where its Hessian is not positive definite.
log_lik_of <- function(fit) if (is_tmb) -fit$fit$objective else c(logLik(fit))
results_of <- function(fit) {
  own <- function(parts) if (is_tmb) parts$cond else parts
  tables <- quietly(coef(summary(fit)))
  random <- length(own(VarCorr(fit))) > 0
  variances <- if (random) as.data.frame(structure(own(VarCorr(fit)), class = "VarCorr.merMod"))
  effects <- if (random) as.data.frame(quietly(ranef(fit)))
  if (is_tmb && random) variances <- variances[is.na(variances$var2) | !diagonal[variances$grp], ]
  known <- function(values) if (!anyNA(values)) values
  predicted <- function(...) quietly(predict(fit, newdata, allow.new.levels = TRUE, ...))
  list(
    labels = names(own(fixef(fit))), coefficients = own(fixef(fit)), std_errors = own(tables)[, 2],
    log_lik = log_lik_of(fit), aic = known(AIC(fit)), bic = known(BIC(fit)),
    df_residual = df.residual(fit),
    sigma = if (!is.na(sigma(fit))) sigma(fit), theta = if (method == "glmer.nb") getME(fit, "glmer.nb.theta"),
    zi = if (is_tmb && length(tables$zi)) unname(c(tables$zi[, 1:2])),
    disp = if (is_tmb && length(tables$disp)) unname(c(tables$disp[, 1:2])),
    groups = if (random) paste(variances$grp, variances$var1, variances$var2), variances = variances$vcov,
    levels = if (random) thin(paste(effects$grpvar, effects$term, effects$grp)),
    ranef = if (random) thin(effects$condval), ranef_sd = if (random) thin(effects$condsd),
    fitted_values = thin(fitted(fit)), residuals = thin(residuals(fit)),
    pearson_residuals = thin(quietly(residuals(fit, "pearson"))),
    predictions = thin(predicted(type = "response")), population = thin(predicted(re.form = NA))
  )
}

unless_lme4_gives_up({
  plain <- fit_of(formula)
  fit <- tightened(formula, plain)
  if (is_tmb) diagonal <- vapply(VarCorr(fit)$cond, function(block) names(attr(block, "blockCode")) == "diag", NA)
  results <- results_of(fit)
  results$std_errors <- unname(results$std_errors)
  shown <- c("coefficients", "std_errors", "log_lik")
  results[shown] <- Map(beside_plain, results[shown], results_of(plain)[shown])
  results$std_errors <- dropped_if(beside_a_jump && method != "lmer", JUMP, results$std_errors)
  if (isTRUE(log_lik_of(fit) - log_lik_of(plain) > 1e-4)) results$log_lik <- edited(
    log_lik_of(fit), "R's default optimiser stops at a worse optimum", log_lik_of(plain)
  )
  marked(c(results, list(summary = if (printout) lines_of(fit), doubtful = doubt_about(fit))))
})
