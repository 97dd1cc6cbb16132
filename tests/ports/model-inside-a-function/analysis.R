d <- read.csv("../study.csv")
slopes <- function(formula) coef(lm(formula, d, weights = w))
a <- slopes(y ~ x1 + x2)
