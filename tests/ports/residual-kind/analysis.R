d <- read.csv("../study.csv")
fit <- glm(event ~ x1, binomial, d)
a <- residuals(fit)
