# The results of rms under pycal's names. Its other matrices and data frames need no reader.

rms_contrasts <- function(x, ...) {
  letter <- if (length(x$df.residual)) "t" else "z"
  tests <- structure(
    x[c("Contrast", "SE", "Lower", "Upper", "Z", "Pvalue")],
    names = c("Contrast", "S.E.", "Lower", "Upper", chartr("z", "Z", letter), sprintf("Pr(>|%s|)", letter))
  )
  if (!is.null(fun <- x[["shown_by"]])) {
    tests[c("Contrast", "Lower", "Upper")] <- lapply(tests[c("Contrast", "Lower", "Upper")], fun)
    tests[["S.E."]] <- NULL
  }
  table <- plain(data.frame(lapply(present(c(x[seq_len(x$nvary)], tests)), unname), check.names = FALSE))
  if (is.null(x$jointstat)) table else list(table = table, joint = x$jointstat)
}

backward_selection <- function(x, ...) {
  quantities <- list(
    n_kept = length(x$names.kept), names_kept = x$names.kept, table = x$result,
    coefficients = attempt(drop(as.matrix(x$coefficients))), vcov = attempt(as.matrix(x$var))
  )
  known(quantities, setdiff(names(quantities), "vcov"))
}

penalty_trace <- function(x, ...) {
  table <- x$results.all
  rownames(table) <- NULL
  quantities <- list(penalty = unlist(x$penalty), df = x$df, objective = x$objective, table = table)
  known(quantities, c("penalty", "table"))
}

# A predictor's axis has its points by name. That of the linear predictor or of a function has them as x.
nomogram_axes <- function(x, ...) {
  lapply(unclass(x), function(axis) {
    if (is.null(axis[["points"]])) return(present(list(value = unname(axis[["x.real"]]), points = unname(axis[["x"]]))))
    list(value = unname(axis[[1L]]), points = unname(axis[["points"]]))
  })
}

# orm's covariance holds only the middle intercept, so the errors are those of the slopes.
ordinal_regression <- function(fit, ...) {
  slopes <- names(fit$coefficients)[-seq_len(fit$non.slopes)]
  quantities <- quantities_of(fit)[c("coefficients", "vcov", "deviance", "log_lik", "aic", "nobs")]
  quantities$slope_errors <- attempt(sqrt(diag(as.matrix(stats::vcov(fit))))[slopes])
  known(quantities, "coefficients", form = "lrm", iterative = TRUE)
}

table_of_tests <- function(x, ...) known(list(tests = unclass(x)), "tests", form = "rms tests")

# describe keeps its statistics as the text that it prints. It lists the values of a column that has few.
description <- function(x, ...) {
  each <- if (is.null(x[["counts"]])) unclass(x) else structure(list(x), names = x$descript)
  texts <- lapply(each, function(column) as.character(column$counts[names(column$counts) != "value"]))
  by_column <- function(value) Map(function(text, column) named(value(text), setdiff(names(column$counts), "value")), texts, each)
  is_listed <- vapply(each, function(column) length(column$values$value) %in% 1:20, NA)
  present(list(
    table = known(by_column(as.numeric), names(each), form = "described", shown = by_column(half_a_place)),
    frequencies = lapply(each[is_listed], function(column) named(column$values$frequency, column$values$value)),
    extremes = present(lapply(each[!is_listed], function(column) {
      unname(if (is.character(column$extremes)) trimws(column$extremes) else column$extremes)
    }))
  ))
}

group_summary <- function(x, ...) {
  if (length(x$results) != 1L) return(NULL)
  own <- x$results[[1L]]
  shown <- function(cells) if (is.table(cells) || !"SD" %in% colnames(cells)) unclass(cells) else
    cells[, c("0.250", "0.500", "0.750", "Mean", "SD"), drop = FALSE]
  tested <- function(part) vapply(own$testresults, function(test) as.numeric(test[[part]]), 0)
  present(list(
    stats = lapply(own$stats, function(cells) data.frame(shown(cells), check.names = FALSE)),
    n = named(own$n, names(own$stats)), group_freq = c(own$group.freq),
    tests = if (length(own$testresults)) data.frame(stat = tested("stat"), P = tested("P"))
  ))
}

rms_readers <- list(
  describe = description, summaryM = group_summary,
  varclus = function(x, ...) list(sim = x$sim, n = x$n, height = x$hclust$height),
  rcorr = function(x, ...) unclass(x)[c("r", "n", "P")],
  redun = function(x, ...) present(unclass(x)[c("In", "Out", "rsq1", "rsquared", "n")]),
  contrast.rms = rms_contrasts, fastbw = backward_selection, pentrace = penalty_trace, nomogram = nomogram_axes,
  orm = ordinal_regression,
  anova.rms = table_of_tests, biVar = table_of_tests,
  lrtest = function(x, ...) {
    known(list(p_value = x$stats[["P"]], statistic = x$stats[["L.R. Chisq"]]), "p_value", form = "rms tests")
  }
)
