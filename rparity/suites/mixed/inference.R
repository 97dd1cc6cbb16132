# Likelihood ratio tests and intervals of mixed models, as R gives them but for a finer profile.
source("fitting.R")

fit <- fit_of(formula)
cells <- function(table) as.matrix(as.data.frame(table), rownames.force = TRUE)
compared <- cells(quietly(anova(fit_of(smaller), fit)))
rownames(compared) <- c("MODEL1", "MODEL2")
environment(attr(fit@frame, "formula")) <- environment()
# With weights, lme4's profile of a coefficient can come out far too narrow. These limits are found by refits.
by_refits <- function(limits) {
  x <- getME(fit, "X")
  least <- deviance(refitML(fit))
  rise <- function(value, j) {
    held <- data[rownames(x), ]
    held$rest <- x[, -j, drop = FALSE]
    held$known <- value * x[, j]
    bars <- sprintf("(%s)", vapply(quietly(findbars(as.formula(formula))), deparse1, ""))
    model <- reformulate(c("0", "rest", "offset(known)", bars), as.formula(formula)[[2]])
    deviance(quietly(do.call(lmer, list(model, held, REML = FALSE, weights = held[[weights]])))) - least - qchisq(level, 1)
  }
  for (j in seq_len(ncol(x))) limits[colnames(x)[j], ] <- vapply(c(-1, 1), function(side) {
    uniroot(rise, sort(fixef(fit)[j] + side * c(0.1, 6) * sqrt(vcov(fit)[j, j])), j = j, tol = 1e-7)$root
  }, 0)
  limits
}
limits <- if (profiled) quietly(confint(fit, level = level, delta.cutoff = 1 / 40, maxpts = 500))
if (profiled && method == "lmer" && !is.null(weights)) {
  limits <- edited(by_refits(limits), "with weights, lme4's profile of a coefficient can be far too narrow", limits)
}
marked(list(
  comparison = compared,
  drop1 = cells(quietly(drop1(fit, test = "Chisq"))),
  anova = cells(anova(fit)),
  wald = confint(fit, "beta_", level, method = "Wald"),
  profile = limits
))
