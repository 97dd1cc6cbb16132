# emmeans, and contrasts among its means. Nesting is not looked for.
source("../_fits.R")

options(width = 500)
numbers <- function(table) unname(as.matrix(table))
text_of <- function(table) {
  lines <- gsub(" Consider using$", "", printed(table, "."))
  # R does not know that a binary lrm has the logit link, and so does not say it.
  if (!model %in% c("polr", "lrm")) lines[!grepl("regrid", lines)]
}

after_fitting({
  options <- list(specs = unlist(specs), by = unlist(by), at = if (length(at)) lapply(at, unlist), type = type,
                  level = level, weights = averaging, mode = mode)
  grid <- do.call(emmeans::emmeans, c(list(quote(fit), nesting = NULL), Filter(Negate(is.null), options)))
  means <- summary(grid)
  keys <- seq_len(length(specs) + length(by))
  result <- list(columns = names(means), levels = do.call(paste, unname(as.list(means[keys]))),
                 means = numbers(as.data.frame(unclass(means))[-keys]), means_text = text_of(means))
  sizes <- abs(grid@linfct)
  if (any(sizes > 1e-14 & sizes < 1e-6 * apply(sizes, 1, max))) result$doubtful <- "R leaves a column on a tiny scale out of the errors"
  if (!is.null(method)) {
    own <- if (is.list(method)) lapply(method, unlist) else method
    differences <- do.call(emmeans::contrast, c(list(quote(grid), own), adjust = adjust))
    table <- summary(differences, infer = TRUE, level = level)
    plain <- as.data.frame(unclass(table))
    limits <- grep("CL$", names(plain))
    on_range <- any(grepl("tukey|dunnettx", attr(table, "mesg")))
    result <- c(result, list(
      contrast_columns = names(table), contrast_labels = as.character(table$contrast), contrasts_text = text_of(table),
      contrasts = numbers(plain[-c(seq_len(1 + length(by)), limits, ncol(plain))])
    ), setNames(list(table$p.value, numbers(plain[limits])), paste0(if (on_range) "range_", c("p_values", "limits"))))
    if (on_range && any(table$df < 6, na.rm = TRUE)) result$doubtful <- "on few degrees of freedom R's ptukey is rougher still"
  }
  result
})
