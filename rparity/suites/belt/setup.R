# givitiR's fits and boundary sometimes end far from what they seek, without a word. A slow solver finds
# those cases, which are then set aside: they hold no reference to compare with.

library(givitiR)
if (!is.null(formula)) {
  fit <- glm(as.formula(formula), binomial(link), data)
  o <- unname(fit$y)
  e <- unname(fitted(fit))
}
test <- givitiCalibrationTest(o, e, devel, subset = subset, thres = thres, maxDeg = max_deg)
m <- length(test$estimate) - 1
used <- !is.na(o + e) & (if (is.null(subset)) TRUE else subset)
y <- o[used]
x <- qlogis(e[used])
powers <- function(degree) outer(x, 0:degree, "^")

optimum <- function(columns, offset = 0) {
  deviance <- function(beta) -2 * sum(plogis((2 * y - 1) * (offset + columns %*% beta), log.p = TRUE))
  solved <- function(...) {
    beta <- lm.wfit(columns, ..., tol = 1e-12)$coefficients
    ifelse(is.na(beta), 0, beta)
  }
  beta <- solved(rep(-offset, length(y)), rep(1, length(y)))
  for (round in 1:200) {
    eta <- drop(offset + columns %*% beta)
    weights <- dlogis(eta) + 1e-25
    step <- solved((2 * y - 1) * plogis((1 - 2 * y) * eta) / weights, weights)
    before <- deviance(beta)
    while (deviance(beta + step) > before * (1 + 1e-14)) step <- step / 2
    beta <- beta + step
    if (before - deviance(beta) < 1e-14) break
  }
  list(beta = unname(beta), deviance = deviance(beta))
}
best <- optimum(powers(m))
first <- degree <- if (devel == "internal") 2 else 1
while (degree < max_deg &&
       max(optimum(powers(degree))$deviance - optimum(powers(degree + 1))$deviance, 0) >= qchisq(thres, 1))
  degree <- degree + 1
distance <- max(abs(best$beta - test$estimate) / (1 + abs(best$beta)), na.rm = TRUE)
set_aside <- if (max(x[y == 0]) <= min(x[y == 1]) || max(x[y == 1]) <= min(x[y == 0])) {
  "separation that givitiR misses"
} else if (distance > 1e-4) {
  "givitiR's polynomial is not the best, or none is"
} else if (degree != m) {
  "a glm that breaks down misleads givitiR's selection"
}
