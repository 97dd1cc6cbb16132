# pROC's roc, ci.auc, coords and roc.test.
library(pROC)
curve <- roc(y, x, direction = direction, quiet = TRUE)
best <- function(...) unname(as.matrix(coords(curve, "best", ...)))
results <- list(
  direction = curve$direction, auc = as.numeric(curve$auc), ci_auc = as.numeric(ci.auc(curve, conf.level = level)),
  thresholds = curve$thresholds, sensitivities = curve$sensitivities, specificities = curve$specificities,
  youden = best(), closest = best(best.method = "closest.topleft", best.weights = c(2, 0.3))
)
if (!is.null(other)) {
  second <- roc(if (is.null(other_y)) y else other_y, other, direction = direction, quiet = TRUE)
  is_single <- min(lengths(c(curve[c("cases", "controls")], second[c("cases", "controls")]))) == 1
  test <- tryCatch(roc.test(curve, second, method = "delong", alternative = alternative, conf.level = level),
                   error = function(problem) if (is_single) list(statistic = NaN) else stop(problem))
  results <- c(results, list(
    test = unname(c(test$estimate, test$statistic, test$parameter, test$conf.int)), p_value = test$p.value,
    doubtful = if (!is.finite(test$statistic) || abs(test$statistic) > 1e6) "the difference has no variance"
  ))
}
results
