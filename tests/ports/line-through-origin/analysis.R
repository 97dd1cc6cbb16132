d <- read.csv("../study.csv")
fit <- lm(y ~ x1 + x2, d)
a <- fitted(fit)
