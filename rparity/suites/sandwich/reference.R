# sandwich's vcovHC and vcovCL, and lmtest's coeftest, coefci, lrtest and waldtest.
source("../_fits.R")

robust <- function(fit) if (inherits(fit, "lm")) sandwich::vcovHC(fit, type = type) else sandwich::sandwich(fit)
weightless <- inherits(fit, "lm") && any(weights(fit) == 0)
if (weightless) {
  data <- data[rownames(model.frame(fit))[na.omit(weights(fit)) > 0], ]
  fit <- fit_model()
}

after_fitting({
  exact <- inherits(fit, "lm") && any(hatvalues(fit) > 1 - 1e-7)
  v <- if (model != "vglm" && !exact) robust(fit)
  result <- if (exact) list(set_aside = "a row is fitted exactly, so its residual is rounding noise") else c(
    if (!is.null(v)) list(hc_errors = sqrt(diag(v)), hc_correlations = unname(cov2cor(v))),
    tabled("coeftest", lmtest::coeftest(fit, vcov. = v), "test of"),
    list(coefci = lmtest::coefci(fit, level = level, vcov. = v))
  )
  if (!is.null(cluster) && !exact) {
    ways <- lapply(data[rownames(model.frame(fit)), unlist(cluster), drop = FALSE], as.character)
    clustered <- do.call(sandwich::vcovCL, c(list(quote(fit), cluster = ways), cl_options))
    result$cl_variances <- diag(clustered)
    result$cl_scaled <- unname(clustered / sqrt(abs(diag(clustered) %o% diag(clustered))))
  }
  if (!is.null(smaller) && !exact) {
    change <- if (grepl("~", smaller)) as.formula(smaller) else as.formula(paste(". ~ . -", smaller))
    small <- update(fit, change, data = data[if (model == "vglm") TRUE else rownames(model.frame(fit)), ])
    result <- c(result, tabled("lrtest", if (model != "vglm" && !is.na(logLik(fit))) lmtest::lrtest(small, fit), "#Df"))
    if (!is.null(result$lrtest)) result$lrtest_criteria <- unname(as.matrix(cbind(AIC(small, fit), BIC(small, fit))))
    if (!anyNA(coef(fit))) {
      wald <- do.call(lmtest::waldtest, c(list(quote(fit), quote(small)), vcov = if (!is.null(v)) robust, test = test))
      result <- c(result, tabled("waldtest", wald, "Res.Df"))
    }
    result$doubtful <- unsound(small)
  }
  if (weightless) {
    reason <- "sandwich counts rows of weight zero in one half of its formula, so R is given the other rows"
    measured <- !names(result) %in% c("set_aside", "doubtful") & lengths(result) > 0
    result[measured] <- lapply(result[measured], edited, reason)
    # A Gaussian glm with such a row has no finite likelihood, and a glm's profile of theta counts it.
    if (model != "lm") result[grep("^lrtest", names(result))] <- NULL
  }
  result
})
