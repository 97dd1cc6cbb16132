# rms::val.prob with a group.
source("../_marks.R")

library(rms)
if (is.null(weights)) weights <- rep(1, length(y))
parts <- if (isTRUE(group)) NULL else if (is.numeric(group)) cut2(group, g = 4) else factor(group)
known <- which(!is.na(p + y) & (if (is.null(parts)) TRUE else !is.na(parts)))
found <- tryCatch(val.prob(p, y, group = group, weights = weights, normwt = normwt), error = function(problem) {
  is_uniform <- any(tapply(y[known], parts[known], function(own) all(own == own[1])), na.rm = TRUE)
  if (conditionMessage(problem) != "zero non-NA points" || !is_uniform) stop(problem)
})
concordance <- sapply(c(if (nlevels(parts) > 1) split(known, parts[known]), list(known)), function(i) {
  pairs <- outer(weights[i] * y[i], weights[i] * (1 - y[i]))
  sum(pairs * (sign(outer(p[i], p[i], "-")) + 1) / 2) / sum(pairs)
})
plain <- unname(found$stats[, "C"])
if (is.null(found)) list(set_aside = "a group has one outcome, so R's logits are all infinite and it stops") else marked(list(
  labels = rownames(found$stats), stats = unname(found$stats[, colnames(found$stats) != "C", drop = FALSE]),
  c = if (all(weights == 1)) plain else edited(unname(concordance), "R's C leaves the events' weights out of their mean rank", plain),
  quantiles = unname(found$quantiles), curve = found$cal.curves$Overall$y
))
