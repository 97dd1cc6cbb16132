d <- read.csv("../study.csv")
fit <- lm(y ~ poly(x1, 2), d)
a <- coef(fit)
b <- fitted(fit)
