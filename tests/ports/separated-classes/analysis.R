d <- read.csv("../study.csv")
fit <- glm(x1 > 1 ~ x1, binomial, d)
a <- unname(coef(fit))
