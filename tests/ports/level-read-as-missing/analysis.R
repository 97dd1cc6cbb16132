d <- read.csv("../study.csv")
fit <- lm(y ~ x1 + g, d)
a <- coef(fit)[["x1"]]
b <- deviance(fit)
