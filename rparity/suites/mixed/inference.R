# Likelihood ratio tests and intervals of mixed models, as R gives them but for finer profiles of the variances.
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
limits <- if (profiled) {
  fine <- quietly(profile(fit, "theta_", delta.cutoff = 1 / 24, maxpts = 300))
  rbind(confint(fine, level = level), quietly(confint(fit, "beta_", level)))
}
# Near zero a profile is a parabola in the deviation, which lme4's spline from zero to its next point misses.
is_beside_zero <- profiled && any(vapply(grep("^\\.sig[0-9]", names(fine), value = TRUE), function(name) {
  least <- head(sort(fine[fine$.par == name, name]), 3)
  least[1] < 1e-3 * least[3] && limits[name, 1] > 0 && limits[name, 1] < least[3]
}, NA))
if (profiled && method == "lmer" && !is.null(weights)) {
  limits <- edited(by_refits(limits), "with weights, lme4's profile of a coefficient can be far too narrow", limits)
}
marked(list(
  comparison = compared,
  drop1 = cells(quietly(drop1(fit, test = "Chisq"))),
  anova = cells(anova(fit)),
  wald = confint(fit, "beta_", level, method = "Wald"),
  profile = limits,
  doubtful = if (is_beside_zero) "a lower limit lies where lme4 interpolates from a deviation of zero"
))
