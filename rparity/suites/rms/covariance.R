# What a fit with a new covariance goes on to give.
source("fit.R")

described <- function(restated) {
  tests <- unclass(anova(restated, tol = 0))
  list(std_errors = unname(sqrt(diag(as.matrix(restated$var)))), correlations = unname(cov2cor(as.matrix(restated$var))),
       anova = unname(tests[, colnames(tests) != "P"]), printout = unless_parted(printed_fit(restated)))
}
only_from <- function(covariance, reason) {
  list(std_errors = edited(unname(sqrt(diag(covariance))), reason), correlations = edited(unname(cov2cor(covariance)), reason))
}
