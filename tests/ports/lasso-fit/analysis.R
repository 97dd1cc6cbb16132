d <- read.csv("../study.csv")
fit <- glm(event ~ x1 + x2 + w, binomial, d)
a <- coef(fit)
