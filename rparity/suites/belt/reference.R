# givitiR::givitiCalibrationBelt.
source("setup.R")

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
