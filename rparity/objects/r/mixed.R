# lme4's and glmmTMB's fits, and the objects that scripts take out of them.

# The table that lme4 makes of a VarCorr, without the correlations that a diagonal term holds at zero.
tmb_components <- function(x, ...) {
  if (length(x$zi) || length(x$disp) || !length(x$cond)) return(NULL)
  table <- lme4_components(x$cond)
  diagonal <- vapply(x$cond, function(block) identical(names(attr(block, "blockCode")), "diag"), NA)
  table <- table[is.na(table$var2) | !diagonal[table$grp], ]
  row.names(table) <- NULL
  table
}
lme4_components <- function(x, ...) {
  loadNamespace("lme4")
  as.data.frame(structure(x, class = "VarCorr.merMod"))
}

# What a fit and its summary both tell of the random effects.
random_parts <- function(table) {
  own <- table$grp != "Residual"
  list(variances = table$vcov[own & is.na(table$var2)], correlations = table$sdcor[own & !is.na(table$var2)])
}
mixed_parts <- function(table, covariance, components, ..., extras = list()) {
  quantities <- c(table[1:2], list(vcov = attempt(as.matrix(covariance)), ...), random_parts(components))
  known(quantities, "coefficients", c(table[3:4], list(var_corr = components), extras), iterative = TRUE)
}

lme4_summary <- function(s, ...) {
  linear <- is.null(s$family)
  table <- tabled(s$coefficients)
  if (is.null(table$p_values)) table$p_values <- 2 * stats::pnorm(-abs(table$statistics))
  mixed_parts(
    table, s$vcov, lme4_components(s$varcor), sigma = if (linear) s$sigma, log_lik = as.vector(s$logLik),
    nobs = s$devcomp$dims[["n"]], extras = list(aic = stats::AIC(s$logLik), scale = if (linear) s$sigma^2)
  )
}
# lmerTest's summary would work out degrees of freedom, which can take long.
lme4_fit <- function(fit, ...) lme4_summary(from("lme4", "summary.merMod")(fit))

tmb_summary <- function(s, ...) {
  zi <- if (length(s$coefficients$zi)) tabled(s$coefficients$zi)
  has_sigma <- from("glmmTMB", "usesDispersion")(s$family) && is.null(s$coefficients$disp)
  mixed_parts(
    tabled(s$coefficients$cond), s$vcov$cond, tmb_components(list(cond = s$varcor$cond)),
    sigma = if (has_sigma) s$sigma, log_lik = as.vector(s$logLik), nobs = s$nobs,
    zi_coefficients = zi$coefficients, zi_std_errors = zi$std_errors,
    disp_coefficients = if (length(s$coefficients$disp)) tabled(s$coefficients$disp)$coefficients,
    extras = list(aic = stats::AIC(s$logLik))
  )
}

# A list with a place for each of the three formulas, of which most models use only the first.
by_formula <- function(x, ...) {
  used <- Filter(length, lapply(x, function(part) if (is.list(part)) unclass(part) else part))
  if (identical(names(used), "cond")) used$cond else used
}

mixed_readers <- list(
  lmerMod = lme4_fit, lmerModLmerTest = lme4_fit, glmerMod = lme4_fit,
  summary.merMod = lme4_summary, summary.lmerModLmerTest = lme4_summary, VarCorr.merMod = lme4_components,
  glmmTMB = function(fit, ...) tmb_summary(summary(fit)), summary.glmmTMB = tmb_summary,
  VarCorr.glmmTMB = tmb_components, ranef.glmmTMB = by_formula, coef.glmmTMB = by_formula,
  bootMer = function(x, ...) x$t
)
