d <- read.csv("../study.csv")
fit <- lm(y ~ site * x1 + g, d)
a <- unname(coef(fit))
