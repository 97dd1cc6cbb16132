d <- read.csv("../study.csv")
d$total <- d$x1 + d$x2
fit <- lm(y ~ x1 + x2 + total, d)
a <- coef(fit)
b <- fitted(fit)
