# One complete outcome y and prediction p for each observation.
if (!is.null(formula)) {
  fit <- glm(as.formula(formula), binomial, data)
  y <- unname(fit$y)
  p <- unname(fitted(fit))
}
stopifnot(length(y) == length(p))
rows <- rep(seq_along(y), if (is.null(weights)) 1 else weights)
rows <- rows[!is.na(y + p)[rows]]
y <- y[rows]
p <- p[rows]
