# rms::lrm, with its statistics, predictions, residuals and pooled tests.
source("../_rms.R")

slopes_of <- function(fit) coef(fit)[-seq_len(fit$non.slopes)]

# rms fits the offset, and then leaves it out of its predictions and of the indexes that rest on them.
with_the_offset <- function(result, fit, some) {
  terms <- terms(as.formula(formula), data = data)
  if (is.null(attr(terms, "offset"))) return(result)
  offset_of <- function(rows) Reduce(`+`, lapply(attr(terms, "offset"), function(at) eval(attr(terms, "variables")[[at + 1]], rows)))
  intercepts <- coef(fit)[seq_len(fit$non.slopes)]
  lp <- unname(c(fit$linear.predictors)) + offset_of(data[rownames(fit$x), ])
  link <- result$link + offset_of(some)
  above <- unname(plogis(outer(link, intercepts - intercepts[1], "+")))
  y <- as.integer(factor(fit$y))
  w <- if (length(fit$weights)) fit$weights else rep(1, length(y))
  level <- max(sum(2 * cumsum(table(y)) < length(y)), 1)
  p <- plogis(lp + intercepts[[level]] - intercepts[[1]])
  stats <- replace(result$stats, c("Brier", "g", "gr", "gp"),
                   c(weighted.mean((p - (y > level))^2, w), GiniMd(lp), exp(GiniMd(lp)), GiniMd(p)))
  pairs <- survival::concordance(y ~ lp, weights = w, timefix = FALSE)$count
  lead <- pairs[["concordant"]] - pairs[["discordant"]]
  ranks <- c(C = (1 + lead / sum(pairs[1:3])) / 2, Dxy = lead / sum(pairs[1:3]), Gamma = lead / sum(pairs[1:2]),
             `Tau-a` = lead / sum(pairs))
  binary <- fit$non.slopes == 1
  mended <- list(linear_predictors = head(lp, 50), link = link, exceedance = drop(above), stats = stats,
                 probabilities = if (binary) drop(above) else cbind(1, above) - cbind(above, 0), rank_stats = ranks)
  for (name in names(mended)) result[[name]] <- edited(mended[[name]], "rms leaves out the offset")
  result
}

# rms takes the likelihood ratio and the effective degrees of freedom from the rows without their weights.
with_weights_in_the_penalised_test <- function(result, fit) {
  if (!any(unlist(penalty) > 0) || (all(fit$weights == 1) && length(fit$deviance) < 3)) return(result)
  slopes <- names(slopes_of(fit))
  if (!length(fit$penalty.matrix)) fit$penalty.matrix <- diag(0, length(slopes))
  ratio <- -diff(tail(fit$deviance, 2)) + drop(slopes_of(fit) %*% fit$penalty.matrix %*% slopes_of(fit))
  df <- length(slopes) - sum(fit$penalty.matrix * as.matrix(vcov(fit))[slopes, slopes])
  stats <- if (inherits(result$stats, "mark")) result$stats$value else result$stats
  reason <- "rms tests a penalised fit without its weights, and against a null model without its offset"
  result$stats <- edited(replace(stats, c("Model L.R.", "d.f."), c(ratio, df)), reason)
  result$p_value <- edited(pchisq(max(ratio, 0), df, lower.tail = FALSE), reason)
  result$aic <- edited(tail(fit$deviance, 1) + 2 * (fit$non.slopes + df), reason)
  result
}

after_fitting({
  stats <- fit$stats
  ranks <- c("C", "Dxy", "Gamma", "Tau-a")
  tests <- do.call(anova, c(list(quote(fit), tol = 0), anova_options))
  some <- data[head(which(complete.cases(data)), 20), ]
  link <- predict(fit, some, se.fit = TRUE)
  residual <- function(type) dropped_if(
    grepl("offset(", formula, fixed = TRUE), "rms leaves the offset out of its residuals",
    head(unname(na.omit(c(residuals(fit, type)))), 20)
  )
  errors <- sqrt(diag(as.matrix(vcov(fit))))
  result <- list(labels = names(coef(fit)), coefficients = coef(fit), std_errors = errors,
       correlations = unname(cov2cor(as.matrix(vcov(fit)))), deviances = fit$deviance, aic = AIC(fit),
       stats = stats[!names(stats) %in% c("Max Deriv", "P", ranks)], rank_stats = stats[ranks],
       p_value = stats[["P"]], linear_predictors = head(unname(c(fit$linear.predictors)), 50),
       link = unname(link$linear.predictors), link_std_errors = unname(link$se.fit),
       exceedance = unname(predict(fit, some, type = "fitted")),
       probabilities = unname(predict(fit, some, type = "fitted.ind")),
       li_shepherd_residuals = residual("li.shepherd"), ordinary_residuals = residual("ordinary"),
       anova_rows = rownames(tests), anova_statistics = unname(tests[, 1]), anova_df = unname(tests[, 2]),
       anova_p_values = unname(tests[, 3]))
  rows <- apply(fit$x, 1, function(row) paste(sprintf("%a", row), collapse = " "))
  parted <- tapply(c(fit$linear.predictors), rows, function(lp) diff(range(lp)))
  result$rank_stats <- dropped_if(
    any(parted > 0), "rounding in R's matrix product parts identical rows, and its ranks put them in order",
    result$rank_stats
  )
  result <- with_weights_in_the_penalised_test(with_the_offset(result, fit, some), fit)
  standardised <- errors * c(rep(1, fit$non.slopes), apply(fit$x, 2, sd))
  if (max(tail(standardised, ncol(fit$x))) > 1000) {
    result[c("std_errors", "correlations", "link_std_errors", "anova_statistics", "anova_p_values")] <- NULL
    result$separated_precisions <- 1 / standardised^2
  }
  result
})
