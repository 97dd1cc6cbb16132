# The VGAM::vglm that the inputs describe.
source("../_marks.R")
source("../_categorical.R")

library(VGAM)
if (is.character(parallel)) parallel <- as.formula(parallel)
options <- list(link = link, parallel = parallel, reverse = reverse, refLevel = ref_level)
# Curves that are not parallel can meet at some step. Its weights reach 1e16, and its solution is noise.
met <- FALSE
note_meeting <- function(w) {
  if (family == "cumulative" && !isTRUE(parallel) && grepl("close to 0", w$message)) met <<- TRUE
}
fit_of <- function(formula) withCallingHandlers(warning = note_meeting, do.call(vglm, c(control, list(
  as.formula(formula), do.call(family, Filter(Negate(is.null), options)), data, weights = row_weights,
  subset = subset, contrasts = contrasts, na.action = paste0("na.", na_action)))))
overflow <- function(e) {
  if (family == "acat" && grepl("not finite|NaN/Inf in '|NAs in the working weights", e$message)) NULL else stop(e)
}
fit <- tryCatch(fit_of(formula), error = overflow)

# A suite's `results`, unless the fit is separated: that is held to six digits, in its main quantities.
# Once separation is complete, R's acat derivatives overflow, or cancel to within 1e-12 of nothing.
unless_separated <- function(results) {
  if (is.null(fit) || (family == "acat" && deviance(fit) < 1e-8 && max(fit@fitted.values) > 1 - 1e-10))
    list(set_aside = "complete separation in acat") else {
    complete <<- data[rownames(fit@x), ]
    link_scale <<- predict(fit, complete, se.fit = TRUE)
    errors <<- sqrt(diag(vcov(fit)))
    crossed <- min(fit@fitted.values) < 0  # weights of 1e16 then round the information's other terms away
    if (min(fit@fitted.values) <= 0 || max(link_scale$se.fit) > 100)
      list(separated_coefficients = coef(fit), separated_errors = if (!crossed) errors,
        separated_deviance = deviance(fit))
    else {
      answer <- if (!met) marked(results)
      if (met) list(set_aside = "cumulative curves met on the way") else answer
    }
  }
}
