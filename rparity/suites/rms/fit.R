# Fits the inputs' model with lrm, ols, orm or Glm, under the datadist of all the data.
source("../_marks.R")

library(rms)
options(contrasts = c("contr.treatment", "contr.treatment"), showprogress = FALSE, datadist = datadist(data), width = 80)
arguments <- list(as.formula(formula), data = data, x = TRUE, y = TRUE)
if (!is.null(weights)) arguments$weights <- data[[weights]]
if (!is.null(subset)) arguments$subset <- data[[subset]]
dotted <- function(values) if (is.list(values)) setNames(values, chartr("_", ".", names(values))) else values
arguments$penalty <- dotted(penalty)
refit <- function(...) {
  changes <- list(...)
  do.call(fitter, c(replace(arguments, names(changes), changes), fit_options))
}
fit <- refit()
failed <- isTRUE(fit$fail)
has_offset <- grepl("offset(", formula, fixed = TRUE)
kept <- match(rownames(fit$x), rownames(data))
on_kept <- function(name) data[[name]][kept]
offset <- if (has_offset) on_kept("o") else rep(0, length(kept))
slopes <- function(fit) tail(coef(fit), ncol(fit$x))

# rms codes a scored factor from the levels that new data happens to hold, and is wrong unless it holds all.
# The same model with a plain factor, under the same datadist, is its own correct reference.
is_scored <- any(fit$Design$assume.code == 7)
without_scores <- function() {
  stopifnot(is.null(penalty))
  plain <- lapply(data, function(column) if (is.ordered(column)) factor(column, ordered = FALSE) else column)
  do.call(fitter, c(list(as.formula(gsub("scored(", "catg(", formula, fixed = TRUE)), data = as.data.frame(plain)),
                    arguments[-(1:2)], fit_options))
}
if_scored <- function(value) if (is_scored && !is.null(value) && !inherits(value, "mark")) edited(value, "rms miscodes a scored factor in new data") else value

with_covariance <- function(kind, options) {
  for (name in intersect(names(options), c("cluster", "group"))) options[[name]] <- on_kept(options[[name]])
  do.call(kind, c(list(quote(fit)), options))
}
# An option that is None in Python is NA here, and a function is given by its name.
call_with <- function(what, options) {
  options <- lapply(options, function(value) if (is.null(value)) NA else value)
  if (!is.null(options$fun) && !identical(options$fun, "mean")) options$fun <- get(options$fun)
  if (!is.null(covariance)) fit <- with_covariance(covariance$kind, covariance[-1])
  do.call(what, c(list(quote(fit)), options))
}
printed <- function(result) sub("\\s+$", "", paste(grep("^$|^NULL$", capture.output(print(result)), value = TRUE, invert = TRUE), collapse = "\n"))
# The fit's own printout, less its call and the size of a gradient that is rounding noise.
printed_fit <- function(fit) {
  fit$call <- NULL
  if (!is.null(fit$clusterInfo)) fit$clusterInfo$name <- options$cluster
  sub("(max \\|deriv\\|) *\\S+", "\\1", printed(fit))
}
# survival's concordance takes linear predictors that differ by less than 1.5e-8 for ties, and other ranks do not.
is_parted <- function() fitter != "ols" && any((near <- diff(sort(fit$linear.predictors))) > 0 & near < 1e-12)
unless_parted <- function(value) dropped_if(!is.null(value) && is_parted(), "rounding parts identical rows", value)
numbers <- function(table) unname(matrix(as.numeric(as.matrix(table)), nrow(table)))

is_level <- function(name, code) !code %in% c(5, 7) || as.character(fit$Design$limits[[name]][2]) %in% fit$Design$parms[[name]]
after_fitting <- function(results, holds_others = FALSE) {
  stopifnot(!failed, !anyNA(coef(fit)))
  errors <- tryCatch(tail(sqrt(Matrix::diag(vcov(fit))), ncol(fit$x)), error = function(problem) {
    if (fitter != "ols" && diff(range(fit$linear.predictors, na.rm = TRUE)) > 50) Inf else stop(problem)
  })
  if (anyNA(errors)) {
    list(set_aside = "R's fit stops at a saddle point")
  } else if (fitter != "ols" && max(errors * apply(fit$x, 2, sd)) > 1000) {
    list(set_aside = "the outcomes are separated, so R's covariance is rounding noise")
  } else if (holds_others && !all(mapply(is_level, fit$Design$name, fit$Design$assume.code))) {
    list(set_aside = "a category of numbers has its median between two levels, where R stops")
  } else {
    marked(results)
  }
}
