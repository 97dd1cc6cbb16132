# What each row does to an rms fit, and the fit as a function of its predictors.
source("fit.R")

after_fitting(holds_others = TRUE, {
  kinds <- c("hat", "dfbeta", "dfbetas", "dffit", "dffits", if (fitter == "lrm" && fit$non.slopes == 1) "partial")
  first <- function(kind) drop(unname(head(na.omit(as.matrix(residuals(fit, kind))), 6)[, ]))
  rows <- lapply(which.influence(fit, options$cutoff), function(labels) {
    # For some fits they are row names, and for others positions in the subset.
    if (is.character(labels)) match(labels, rownames(data)) else seq_len(nrow(data))[if (is.null(subset)) TRUE else data[[subset]]][labels]
  })
  equation <- Function(fit, digits = 15)
  some <- lapply(data[head(kept), names(formals(equation))], as.vector)
  list(
    residuals = sapply(kinds, first, simplify = FALSE), n_terms = length(rows), influential = if (length(rows)) rows,
    at_rows = do.call(equation, some), at_typical = equation()
  )
})
