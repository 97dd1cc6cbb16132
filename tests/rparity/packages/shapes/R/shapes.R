trimmed.mean <- function(x, trim = 0.2, na.rm = FALSE) mean(x, trim = trim, na.rm = na.rm)

rollMax <- function(x, windowSize = 2) {
  if (windowSize < 1) stop("windowSize must be at least 1")
  vapply(seq_along(x), function(i) max(x[max(1, i - windowSize + 1):i]), 0)
}

total <- function(..., lambda = 1) lambda * sum(...)

label <- function(x, digits = 2) sprintf("%.*f (%d%%)", digits, x, as.integer(100 * x / sum(x)))

circle <- function(radius) structure(list(radius = radius, unit.name = "cm"), class = "circle")
area <- function(shape, ...) UseMethod("area")
area.circle <- function(shape, scale = 1, ...) pi * (scale * shape$radius)^2
area.default <- function(shape, ...) stop("not a shape")
summary.circle <- function(object, ...) c(diameter = 2 * object$radius, area = area(object))
print.circle <- function(x, ...) invisible(cat("A circle of radius", format(x$radius), "\n"))

boot_mean <- function(x, times = 5) vapply(seq_len(times), function(i) mean(sample(x, replace = TRUE)), 0)

noisy <- function(n, seed) {
  set.seed(seed)
  stats::runif(n)
}

by_group <- function(data) {
  means <- stats::aggregate(y ~ g, data, mean)
  means[order(-means$y), ]
}

days_between <- function(from, to) as.numeric(to - from)

grade <- function(score) ifelse(score >= 50, "pass", "fail")

rescale <- function(x, by = c("sd", "range", "none")) {
  switch(match.arg(by), sd = x / stats::sd(x), range = x / diff(range(x)), none = x)
}

check_positive <- function(x) if (any(x <= 0)) stop("not positive")

apply_twice <- function(f, x) f(f(x))
keep_rows <- function(data, condition) data[eval(substitute(condition), data), ]
ticket <- local({
  last <- 0
  function() last <<- last + 1
})
unused <- function(x) x

cube_root <- function(x) stats::uniroot(function(r) r^3 - x, c(0, 10))$root
money <- function(amount) structure(round(amount, 2), currency = "EUR", class = "money")
moments <- function(x) list(third = mean((x - mean(x))^3), tail = stats::pnorm(x, lower.tail = FALSE))
