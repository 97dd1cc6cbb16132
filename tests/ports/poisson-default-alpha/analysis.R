d <- read.csv("../study.csv")
fit <- glm(count ~ x1 + x2, poisson, d)
a <- fitted(fit)
