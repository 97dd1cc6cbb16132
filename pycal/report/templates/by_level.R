LINE
against_the_rest <- function(chosen) {
  event <- as.numeric(y %in% chosen)
  risk <- rowSums(p[, chosen, drop = FALSE])
  risk <- ave(risk, round(qlogis(pmin(risk, 1)), 9))  # equal rows stay tied, however they were rounded
  if (var(event) == 0) return(c(sum(event), sum(risk), rep(NA, 10)))
  c(sum(event), sum(risk), pROC::ci.auc(event, risk, direction = "<", quiet = TRUE)[c(2, 1, 3)],
    t(intercept_and_slope(event, risk)),
    with(lowess(risk, event, iter = 0), mean(abs(y - x))))
}
t(sapply(EVENTS))
