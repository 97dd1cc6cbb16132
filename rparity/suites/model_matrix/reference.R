# stats::model.frame and model.matrix, for the data and for new data.
source("../_marks.R")

ns <- splines::ns; bs <- splines::bs; delayedAssign("rcs", rms::rcs); delayedAssign("pol", rms::pol)
columns_of <- function(m) if (ncol(m)) lapply(seq_len(ncol(m)), function(j) unname(m[, j]))
rownames(data) <- NULL
# pandas marks a missing number with NaN, of which factor() would make a level.
with_na <- function(d) { d[] <- lapply(d, function(column) replace(column, is.na(column), NA)); d }
data <- with_na(data)
frame <- do.call(model.frame, list(as.formula(formula), data, subset = subset,
  na.action = paste0("na.", na_action), drop.unused.levels = drop_unused_levels))
model <- terms(frame)
chosen <- lapply(contrasts, function(given) if (is.data.frame(given)) as.matrix(given) else given)
matrix_of <- function(frame) model.matrix(model, frame, if (length(chosen)) chosen)
r_stops <- inherits(try(matrix_of(frame), silent = TRUE), "try-error")
used <- c(attr(model, "response"), attr(model, "offset"), which(rowSums(cbind(attr(model, "factors"))) > 0))
for (j in setdiff(seq_along(frame), used)) frame[[j]] <- numeric(nrow(frame))
# With knots beyond the upper boundary, R's bs jumps at that boundary.
beyond <- function(basis) inherits(basis, "bs") &&
  sum(attr(basis, "knots") >= attr(basis, "Boundary.knots")[2]) >
    if (is.null(newdata)) attr(basis, "degree") else 0
broken <- any(vapply(eval(attr(model, "variables"), data), beyond, NA))
m <- matrix_of(frame)
stopifnot(nrow(m) > 0, is.finite(m), is.finite(model.offset(frame)))  # as every fit demands
rebuilt <- if (!is.null(newdata)) {
  right <- delete.response(model)
  new_frame <- model.frame(right, with_na(newdata), na.action = na.pass, xlev = .getXlevels(model, frame))
  model.matrix(right, new_frame, attr(m, "contrasts"))
}
columns <- columns_of(m)
if (r_stops) columns <- edited(columns, "R checks the levels of a subtracted factor, which gives no column")
if (broken) list(set_aside = "bs knots beyond the boundary") else marked(list(
  labels = colnames(m), columns = columns, assign = attr(m, "assign"),
  term_labels = attr(model, "term.labels"), rows = as.integer(rownames(frame)),
  offset = as.vector(model.offset(frame)), new_columns = if (!is.null(rebuilt)) columns_of(rebuilt)
))
