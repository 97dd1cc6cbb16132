# update, add1, step and MASS::stepAIC.
source("../_fits.R")

written <- function(fit) paste(trimws(deparse(formula(fit), 500)), collapse = " ")
search_from <- function(fit) {
  scope <- Filter(Negate(is.null), list(lower = lower, upper = upper))
  options <- list(scope = if (length(scope)) lapply(scope, as.formula), direction = direction, k = k, scale = scale)
  searcher <- switch(search, step = if (model == "vglm") quote(step4vglm) else quote(step), step_aic = quote(MASS::stepAIC))
  if (model == "vglm") options$scale <- NULL
  eval(as.call(c(searcher, quote(fit), Filter(Negate(is.null), options))))
}

after_fitting({
  result <- list()
  if (!is.null(change)) {
    again <- update(fit, as.formula(change))
    result <- list(updated_formula = written(again), updated = coef(again))
  }
  if (!is.null(added)) {
    scope <- if (grepl("~", added[[1]])) as.formula(added) else unlist(added)
    table <- if (model == "vglm") add1(fit, scope, test = test, k = k) else add1(fit, scope, test = test, k = k, scale = scale)
    result <- c(result, tabled("add1", table, " Df "))
    if (inherits(fit, "lm")) result$doubtful <- unsound(update(fit, paste("~ . +", paste(rownames(table)[-1], collapse = "+"))))
  }
  if (!is.null(search)) {
    trace <- capture.output(chosen <- search_from(fit))
    path <- if (model == "vglm") chosen@post$anova else chosen$anova
    result <- c(result, list(
      chosen_formula = written(chosen), chosen = if (length(coef(chosen))) coef(chosen), moves = as.character(path$Step),
      path = as.matrix(as.data.frame(path)[-1], rownames.force = TRUE),
      # R breaks a long formula over lines, and MASS and VGAM lay out their tables in other ways.
      trace = if (search == "step" && inherits(fit, "lm")) trimws(grep("^([-+] |<none>|Start|Step)", trace, value = TRUE), "right")
    ))
    if (identical(AIC(fit), Inf)) result$set_aside <- "every AIC is infinite, so R's search means nothing"
    if (is.null(result$doubtful)) result$doubtful <- unsound(chosen)
    if (length(coef(chosen)) == 1 && isTRUE(abs(coef(chosen)) < 1e-15)) result$doubtful <- "the only coefficient is zero but for rounding"
  }
  result
})
