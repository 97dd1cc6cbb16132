# Fits the inputs' model, of any kind, and reads tables off it. after_fitting gives its argument unless that
# fit is no reference.
source("_regression.R")

fitter <- switch(model, lm = quote(lm), glm = quote(glm), glm_nb = quote(MASS::glm.nb), polr = quote(MASS::polr),
                 vglm = quote(VGAM::vglm), lrm = quote(rms::lrm))
own <- switch(model, glm = list(family = str2lang(family)), vglm = list(family = str2lang(paste0("VGAM::", family))),
              polr = list(Hess = TRUE, control = list(reltol = 1e-15, maxit = 5000)))
if (model == "vglm") library(VGAM)
fit_model <- function() if (model == "lrm") rms::lrm(as.formula(formula), data) else
  do.call(fit_with, c(list(fitter, formula), own), quote = TRUE)
fit <- fit_model()

unsound <- function(fit) {
  if (!inherits(fit, "lm")) return(NULL)
  used <- if (is.null(weights(fit))) TRUE else weights(fit) > 0
  if (fit$df.residual < 2 || deviance(fit) < 1e-7) return("the fit is exact, or nearly so")
  if (!inherits(fit, "glm")) return(NULL)
  if (!fit$converged || fit$boundary || !is.null(fit$th.warn)) return("R's fit does not converge")
  if (isTRUE(fit$theta > 100)) return("the counts have too little overdispersion to determine theta")
  if (min(fit$family$variance(fitted(fit))[used]) < 1e-6) "the data are separated"
}
after_fitting <- function(results) {
  if (is.null(reason <- unsound(fit))) marked(results) else list(set_aside = reason)
}
# A table's statistics, its p-values and, from the line that matches `from`, its printout.
tabled <- function(name, table, from = NULL) {
  if (is.null(table)) return(NULL)
  cells <- if (is.data.frame(table)) as.matrix(as.data.frame(table), rownames.force = TRUE) else unclass(table)[, , drop = FALSE]
  is_p <- startsWith(colnames(cells), "Pr(")
  parts <- list(cells[, !is_p, drop = FALSE], if (any(is_p)) cells[, is_p, drop = FALSE],
                if (!is.null(from) && model != "polr") printed(table, from))
  setNames(parts, paste0(name, c("", "_p", "_text")))
}
