# Evaluates to a function that moves each double in `x` by about one rounding unit, another way in each round.
# Whole numbers carry no rounding error and stay, and equal values move together, so counts and ties survive.
local(envir = new.env(parent = baseenv()), {
  nudge <- function(x, round) {
    if (is.list(x)) {
      classes <- oldClass(x)
      x <- unclass(x)
      x[] <- lapply(x, nudge, round)
      oldClass(x) <- classes
    } else if (is.double(x) && is.numeric(x) && length(x) > 1L) {
      inexact <- which(is.finite(x) & x != trunc(x))
      values <- x[inexact]
      up <- sin(match(values, values)^2 + 10 * round) > 0
      x[inexact] <- values + ifelse(up, 1, -1) * 2^(floor(log2(abs(values))) - 52)
    }
    x
  }
})
