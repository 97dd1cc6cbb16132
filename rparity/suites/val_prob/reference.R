# rms::val.prob.
source("../_marks.R")

library(rms)
if (!is.null(formula)) {
  fit <- glm(as.formula(formula), binomial, data)
  y <- unname(fit$y)
  p <- unname(fitted(fit))
}
stats <- if (is.null(logit)) val.prob(p, y, pl = FALSE) else val.prob(logit = logit, y = y, pl = FALSE)
stopifnot(is.finite(stats[["Intercept"]]), is.null(p) || any(p > 0 & p < 1, na.rm = TRUE))
plain <- stats
if (length(stats) == 19) stats <- setNames(stats[c(1:13, 16, 16, 16, 18, 19)], names(stats)[1:18])
tails <- c("D:p", "U:p")
mended <- function(part) edited(
  part(stats), plain = part(plain),
  "for constant predictions R has one value too many, and gives Emax and E90 as 0 although they equal Eavg"
)
marked(list(
  labels = mended(names), stats = mended(function(x) x[!names(x) %in% tails]), p_values = stats[tails]
))
