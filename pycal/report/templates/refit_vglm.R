used <- seq_along(y)
X <- model.matrix(fit, type = "lm")
rules <- constraints(fit, type = "lm")
slopes <- colnames(X) != "(Intercept)"
e <- data.frame(level = ordered(y), unname(X[rows, slopes, drop = FALSE]))
names(rules)[slopes] <- names(e)[-1]
refit <- function(i) {
  stopifnot(table(e$level[i]) > 0)
  model <- reformulate(c("1", names(e)[-1]), "level", intercept = !all(slopes))
  predict(vglm(model, FAMILY, e[i, ], constraints = rules), e, type = "response")
}
