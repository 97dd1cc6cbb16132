"""The R code of the givitiR suites.

givitiR's fits and boundary sometimes end far from what they seek, without a word. A slow solver in R finds
those cases, which are then set aside: they hold no reference to compare with.
"""

_SETUP = """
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
"""

TEST = (
    _SETUP
    + """
if (length(set_aside)) list(set_aside = set_aside) else
list(m = m, statistic = unname(test$statistic), p_value = test$p.value,
     estimate = test$estimate * 0 + best$beta)
"""
)

BELT = (
    _SETUP
    + """
belt <- if (is.null(set_aside)) tryCatch(
  givitiCalibrationBelt(o, e, devel, subset = subset, confLevels = conf_levels, thres = thres,
                        maxDeg = max_deg, nPoints = n_points),
  error = function(problem) { set_aside <<- "givitiR's search for the boundary fails"; NULL })

# Whether the true boundary at log odds g, on the side -1 or 1, lies within 0.009 of givitiR's.
is_near <- function(g, bound, side, allowance) {
  centre <- plogis(sum(best$beta * g^(0:m)))
  is_inside <- function(p) p > 0 && p < 1 &&
    optimum((x - g) * powers(m - 1), qlogis(p))$deviance < best$deviance + allowance
  inner <- bound - side * 0.009
  outer <- bound + side * 0.009
  (side * (inner - centre) < 0 || is_inside(inner)) && side * (outer - centre) > 0 && !is_inside(outer)
}
is_sound <- function(band, level) {
  least <- (m - first) * qchisq(thres, 1)
  allowance <- uniroot(function(t) givitiStatCdf(t, m, devel, thres) - level, least + c(1e-3, 40))$root
  g <- qlogis(belt$seqP)
  all(mapply(is_near, g, band$L, -1, allowance), mapply(is_near, g, band$U, 1, allowance))
}

if (is.null(belt)) list(set_aside = set_aside) else {
  side <- function(name) unlist(lapply(belt$cbBoundByConfLevel, `[[`, name))
  ranges <- function(name) lapply(belt$intersByConfLevel, function(found) as.numeric(unlist(found[[name]])))
  c(list(m = belt$m, statistic = unname(belt$statistic), p_value = belt$p.value),
    list(n = belt$n, grid = belt$seqP),
    if (all(mapply(is_sound, belt$cbBoundByConfLevel, belt$confLevels)))
      list(lower = side("L"), upper = side("U"),
           over = ranges("overBisector"), under = ranges("underBisector"))
    else list(set_aside = "givitiR's boundary is over 0.009 from the true one"))
}
"""
)
