d <- read.csv("../study.csv")
fit <- lm(y ~ x1 + g, d)
a <- coef(fit)
b <- fitted(fit)
