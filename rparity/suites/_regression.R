# What lm, glm and glm.nb share: the call, and ways to read results off a fit.
source("_marks.R")

library(splines)
fit_with <- function(method, formula, ...) {
  formula <- as.formula(formula, env = parent.frame())
  response <- deparse(formula[[2]])
  if (is.character(data[[response]])) data[[response]] <- factor(data[[response]])
  columns <- lapply(c(weights = weights, offset = offset, subset = subset), as.name)
  options <- list(data = quote(data), na.action = paste0("na.", na_action), contrasts = contrasts, ...)
  eval(as.call(c(method, formula, columns, Filter(Negate(is.null), options))))
}
thin <- function(values) {
  if (is.null(values)) return(NULL)
  rows <- seq(1, NROW(values), stride)
  if (!is.matrix(values)) return(as.vector(values)[rows])
  if (ncol(values)) lapply(asplit(values[rows, , drop = FALSE], 2), as.vector)
}
influence_of <- function(measure) {
  plain <- measure(fit)
  edited(thin(replace(plain, !is.na(plain) & hatvalues(fit) > 1 - 1e-10, NaN)), plain = thin(plain),
         "where the leverage is one but for rounding, R's influence measures are a ratio of rounding errors")
}
studentised <- function() {
  dropped_if(fit$df.residual == 1, "without one row, R's residual scale is rounding noise",
             influence_of(rstudent))
}
predicted <- function(fit, ...) if (is.null(newdata)) predict(fit, ...) else predict(fit, newdata, ...)
printed <- function(object, from) {
  lines <- capture.output(print(object))
  trimws(lines[cumsum(grepl(from, lines)) > 0 & nzchar(trimws(lines))], "right")
}
read_table <- function(name, table, from) {
  cells <- as.matrix(as.data.frame(table), rownames.force = TRUE)
  is_p <- startsWith(colnames(cells), "Pr(")
  legible <- any(cells[, "Df"] != 0, na.rm = TRUE) && !any(is.nan(cells)) && fit$df.residual > 0
  text <- dropped_if(!legible, "the printout shows rounding noise, or NaN for want of degrees of freedom",
                     printed(table, from))
  parts <- list(cells[, !is_p, drop = FALSE], if (any(is_p)) cells[, is_p, drop = FALSE], text)
  setNames(parts, paste0(name, c("", "_p", "_text")))
}
