# Each level against the rest and each cut, from plain calls of pROC, glm, confint and lowess.
stopifnot(abs(rowSums(p) - 1) < 1e-3, y %in% seq_len(ncol(p)))
rows <- rep(seq_along(y), if (is.null(weights)) 1 else weights)
y <- y[rows]
p <- p[rows, ]
last <- function(fit) c(tail(coef(fit), 1), tail(matrix(suppressMessages(confint(fit)), ncol = 2), 1))
against_the_rest <- function(chosen) {
  event <- as.numeric(y %in% chosen)
  risk <- Reduce(`+`, lapply(chosen, function(level) p[, level]))
  if (var(event) == 0) return(c(sum(event), sum(risk), rep(NaN, 10)))
  x <- qlogis(risk)
  overlap <- min(x[event == 1]) < max(x[event == 0]) && min(x[event == 0]) < max(x[event == 1])
  area <- pROC::roc(event, risk, direction = "<", quiet = TRUE)
  smooth <- lowess(risk, event, iter = 0)
  unname(c(
    sum(event), sum(risk), area$auc, as.numeric(pROC::ci.auc(area))[-2], last(glm(event ~ 1 + offset(x), binomial)),
    if (overlap) last(glm(event ~ x, binomial)) else rep(NaN, 3), mean(abs(smooth$y - smooth$x))
  ))
}
score <- signif(drop(p %*% seq_len(ncol(p))), 13)
overall <- function(i) {
  pairs <- apply(combn(sort(unique(y[i])), 2), 2, function(levels) {
    right <- (sign(outer(score[i][y[i] == levels[2]], score[i][y[i] == levels[1]], "-")) + 1) / 2
    c(sum(right), length(right))
  })
  brier <- mean(rowSums((p[i, ] - diag(ncol(p))[y[i], ])^2))
  c(mean(pairs[1, ] / pairs[2, ]), sum(pairs[1, ]) / sum(pairs[2, ]), brier, 1 - brier / (1 - sum(prop.table(table(y[i]))^2)))
}
set.seed(seed)
limits <- apply(replicate(B, overall(sample(length(y), replace = TRUE))), 1, quantile, c(0.025, 0.975))
list(
  levels = t(sapply(seq_len(ncol(p)), against_the_rest)),
  cuts = t(sapply(2:ncol(p), function(level) against_the_rest(level:ncol(p)))),
  overall = unname(cbind(overall(seq_along(y)), t(limits)))
)
