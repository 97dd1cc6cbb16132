d <- read.csv("../study.csv")
fit <- lm(y ~ x1 + g, d)
a <- unname(coef(fit))
b <- unname(fitted(fit))
