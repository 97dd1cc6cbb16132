d <- read.csv("../study.csv")
fit <- glm(event ~ ordered(g) + x1, binomial, d)
a <- coef(fit)
b <- deviance(fit)
