# rms::val.prob with a group.
source("../_marks.R")

library(rms)
if (is.null(weights)) weights <- rep(1, length(y))
found <- val.prob(p, y, group = group, weights = weights, normwt = normwt)
parts <- if (isTRUE(group)) NULL else if (is.numeric(group)) cut2(group, g = 4) else factor(group)
known <- which(!is.na(p + y) & (if (is.null(parts)) TRUE else !is.na(parts)))
concordance <- sapply(c(if (nlevels(parts) > 1) split(known, parts[known]), list(known)), function(i) {
  pairs <- outer(weights[i] * y[i], weights[i] * (1 - y[i]))
  sum(pairs * (sign(outer(p[i], p[i], "-")) + 1) / 2) / sum(pairs)
})
plain <- unname(found$stats[, "C"])
marked(list(
  labels = rownames(found$stats), stats = unname(found$stats[, colnames(found$stats) != "C", drop = FALSE]),
  c = if (all(weights == 1)) plain else edited(unname(concordance), "R's C leaves the events' weights out of their mean rank", plain),
  quantiles = unname(found$quantiles), curve = found$cal.curves$Overall$y
))
