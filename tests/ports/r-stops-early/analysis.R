d <- read.csv("../study.csv")
fit <- glm(event ~ x1 + x2, binomial("cloglog"), d, control = list(epsilon = 1e-4))
a <- coef(fit)
