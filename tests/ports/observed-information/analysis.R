d <- read.csv("../study.csv")
fit <- glm(event ~ x1 + x2, binomial("probit"), d)
a <- coef(fit)
b <- sqrt(diag(vcov(fit)))
