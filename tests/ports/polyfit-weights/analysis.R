d <- read.csv("../study.csv")
fit <- lm(y ~ x1, d, weights = w)
a <- coef(fit)[["x1"]]
b <- coef(fit)[[1]]
