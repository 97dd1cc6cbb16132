# The choice of a LOESS span by an information criterion.

best_span <- function(x, y, criterion, w = rep(1, length(y))) {
  n <- length(y)
  score <- function(span) {
    if (span * n < 3) return(2e20)
    warned <- FALSE
    fit <- withCallingHandlers(
      loess(y ~ x, weights = w, degree = 1, span = span,
            trace.hat = if (n < 1000) "exact" else "approximate"),
      warning = function(condition) { warned <<- TRUE; invokeRestart("muffleWarning") })
    trace <- fit$trace.hat
    if (warned || trace >= n - 2 || !isTRUE(fit$s > 1e-10)) return(2e20)
    round(switch(criterion, gcv = (n * fit$s / (n - trace))^2,
                 aicc = 2 * log(fit$s) + 1 + 4 * (trace + 1) / (n - trace - 2)) / 1e-10)
  }
  best <- optimize(score, c(0.01, 0.99))
  if (best$objective < 2e20) best$minimum else 0.75
}
