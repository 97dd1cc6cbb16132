d <- read.csv("../study.csv")
fit <- glm(event ~ x1 + x2, binomial, d)
a <- confint(fit)
