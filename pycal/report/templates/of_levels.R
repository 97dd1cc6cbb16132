measures <- function(i, q = p) {
  score <- signif(drop(q[i, ] %*% seq_len(ncol(q))), 10)
  pairs <- apply(combn(sort(unique(y[i])), 2), 2, function(two) {
    both <- y[i] %in% two
    c(Hmisc::somers2(score[both], y[i][both] == two[2])[["C"]], prod(table(y[i][both])))
  })
  brier <- mean(rowSums((q[i, ] - diag(ncol(q))[y[i], ])^2))
  c(ordinal_c = mean(pairs[1, ]), concordance = weighted.mean(pairs[1, ], pairs[2, ]),
    brier = brier, scaled = 1 - brier / (1 - sum(prop.table(table(y[i]))^2)))[KEPT]
}
summary_of <- function(i) with_limits(measures, i)
