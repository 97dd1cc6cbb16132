# Fitted models and their summaries, under pycal's names.

quantities_of <- function(fit) {
  generic <- function(name) attempt(from(if (inherits(fit, "vglm")) "VGAM" else "stats", name)(fit))
  # Without a stored Hessian, vcov would fit polr again.
  covariance <- if (!inherits(fit, "polr") || !is.null(fit$Hessian)) generic("vcov")
  found <- list(
    coefficients = generic("coef"),
    zeta = if (inherits(fit, "polr")) fit$zeta,
    theta = if (inherits(fit, "negbin")) as.vector(fit$theta),
    std_errors = attempt(sqrt(diag(covariance))),
    vcov = covariance,
    fitted_values = generic("fitted"),
    deviance = unname(utils::tail(generic("deviance"), 1L)),
    log_lik = as.vector(generic("logLik")),
    aic = as.vector(generic("AIC")),
    nobs = unname(generic("nobs")),
    df_residual = generic("df.residual")
  )
  if (inherits(fit, "ols") || (inherits(fit, "lrm") && fit$non.slopes == 1L)) {
    # rms pads its predictions with NA for the rows that the fit dropped, which other models do not.
    padded <- if (inherits(fit, "ols")) found$fitted_values else attempt(stats::predict(fit, type = "fitted"))
    found$fitted_values <- padded[!is.na(padded)]
  }
  # The names of many rows cost more to send than the values, and only count the rows.
  if (length(found$fitted_values) > 1e4 && is.null(dim(found$fitted_values))) names(found$fitted_values) <- NULL
  found
}

# The columns of a summary's table of coefficients.
tabled <- function(table) {
  at <- function(pattern) column(table, grep(pattern, colnames(table)))
  list(
    coefficients = at("^(Estimate|Value|coef)$"),
    std_errors = or_else(at("^robust se$"), at("^(Std\\. ?Err|se\\(coef\\))")),
    statistics = at("^([tz][ -]value|z|Wald)$"),
    p_values = at("^(Pr\\(|p$|p-value)")
  )
}

overall <- function(s) {
  f <- s[["fstatistic"]]
  list(
    r_squared = s[["r.squared"]], adj_r_squared = s[["adj.r.squared"]], sigma = s[["sigma"]], f_statistic = f[[1L]],
    f_df = unname(f[2:3]),
    f_p_value = if (!is.null(f)) stats::pf(f[[1L]], f[[2L]], f[[3L]], lower.tail = FALSE)
  )
}

regression <- function(fit, refit) {
  s <- if (class(fit)[1L] %in% c("lm", "glm", "negbin")) attempt(summary(fit))
  extras <- if (!is.null(s)) c(tabled(s$coefficients)[3:4], overall(s), list(null_deviance = s[["null.deviance"]]))
  if (inherits(fit, "aov")) extras <- list(anova = attempt(plain(summary(fit)[[1L]])))
  known(
    quantities_of(fit), "coefficients", extras,
    form = if (isS4(fit)) fit@family@vfamily[1L] else class(fit)[1L],
    iterative = !class(fit)[1L] %in% c("lm", "aov", "ols"),
    converged = if (!is.null(refit)) attempt(converged(fit, refit)),
    design = if (!is.null(refit) && class(fit)[1L] %in% c("lm", "aov", "glm", "negbin")) attempt(design_of(fit)),
    weighted = !is.null((if (isS4(fit)) fit@call else fit$call)$weights)
  )
}

summarised <- function(s, ...) {
  table <- tabled(s$coefficients)
  if (inherits(s, "summary.lm")) {
    # The table leaves out the coefficients that could not be estimated.
    table$coefficients <- named(table$coefficients[names(s$aliased)], names(s$aliased))
    table[-1L] <- lapply(table[-1L], function(values) named(values[names(s$aliased)], names(s$aliased)))
    quoted <- list(
      nobs = length(s$residuals), df_residual = s$df[2L],
      residual_quartiles = if (is.null(s$weights)) stats::quantile(s$residuals, names = FALSE)
    )
    return(known(c(table, overall(s)), c("coefficients", "std_errors"), quoted))
  }
  others <- list(
    test = if (inherits(s, "summary.glm")) substr(colnames(s$coefficients)[3L], 1L, 1L),
    deviance = s[["deviance"]], sigma = s[["sigma"]],
    log_lik = as.vector(or_else(s[["logLik"]], utils::tail(s[["loglik"]], 1L)))
  )
  ratios <- if (inherits(s, "summary.coxph")) {
    list(hazard_ratios = exp(table$coefficients), conf_low = column(s$conf.int, 3L), conf_high = column(s$conf.int, 4L))
  }
  quoted <- list(
    aic = s[["aic"]], null_deviance = s[["null.deviance"]], df_null = s[["df.null"]],
    df_residual = s[["df.residual"]], theta = s[["theta"]], concordance = unname(s[["concordance"]][1L])
  )
  known(c(table[1:2], others), c("coefficients", "std_errors"), c(table[3:4], ratios, quoted), iterative = TRUE)
}

wald <- function(coefficients, covariance, ..., extras = list()) {
  covariance <- attempt(as.matrix(covariance))
  errors <- attempt(sqrt(diag(covariance)))
  z <- if (length(errors) == length(coefficients)) coefficients / errors
  known(
    list(coefficients = coefficients, std_errors = errors, vcov = covariance, ...), "coefficients",
    c(list(statistics = z, p_values = if (!is.null(z)) 2 * stats::pnorm(-abs(z))), extras), iterative = TRUE
  )
}

cox <- function(fit, ...) {
  wald(
    stats::coef(fit), stats::vcov(fit), log_lik = utils::tail(fit$loglik, 1L),
    extras = list(
      hazard_ratios = exp(stats::coef(fit)), concordance = fit$concordance[["concordance"]], n_events = fit$nevent
    )
  )
}

lme <- function(fit, ...) {
  wald(fit$coefficients$fixed, fit$varFix, sigma = fit$sigma, log_lik = fit$logLik, nobs = fit$dims$N)
}

arima <- function(fit, ...) {
  wald(fit$coef, fit$var.coef, log_lik = fit$loglik, extras = list(sigma2 = fit$sigma2, aic = fit$aic))
}

# nnet has a row for each outcome. vglm and statsmodels list the outcomes within each term.
multinomial <- function(fit, ...) {
  estimates <- rbind(stats::coef(fit))
  labels <- t(outer(fit$vcoefnames, seq_len(nrow(estimates)), paste, sep = ":"))
  if (nrow(estimates) == 1L) labels <- fit$vcoefnames
  quantities <- list(coefficients = named(estimates, labels), log_lik = -fit$value)
  known(quantities, "coefficients", list(aic = fit$AIC), form = "multinomial", iterative = TRUE)
}

least_squares <- function(fit, ...) {
  quantities <- quantities_of(fit)
  quantities$fitted_values <- as.vector(quantities$fitted_values)
  s <- attempt(summary(fit))
  known(quantities, "coefficients", c(tabled(s$coefficients)[3:4], list(sigma = s$sigma)), iterative = TRUE)
}

# A model of any other class is known by its coefficients alone, since its other methods may take long.
other_model <- function(fit) {
  estimates <- if (is.list(fit)) fit[["coefficients"]]
  if (is.matrix(estimates) && !is.null(tabled(estimates)$coefficients)) return(summarised(fit))
  if (is.numeric(estimates) && !is.null(fit[["call"]])) known(list(coefficients = estimates), "coefficients")
}

model_readers <- list(
  lm = regression, aov = regression, glm = regression, negbin = regression, polr = regression, lrm = regression,
  ols = regression, vglm = regression, coxph = cox, clogit = cox,
  rlm = function(fit, ...) wald(stats::coef(fit), stats::vcov(fit), s = fit$s),
  lme = lme, Arima = arima, forecast_ARIMA = arima, multinom = multinomial,
  nls = least_squares, summary.lm = summarised, summary.glm = summarised, summary.negbin = summarised,
  summary.coxph = summarised, summary.nls = summarised,
  summary.survreg = function(s, ...) summarised(list(coefficients = s$table, loglik = s$loglik)),
  summary.multinom = function(s, ...) {
    quantities <- list(coefficients = s$coefficients, std_errors = s$standard.errors)
    known(quantities, names(quantities), list(aic = s$AIC, deviance = s$deviance), iterative = TRUE)
  }
)
