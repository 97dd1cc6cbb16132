d <- read.csv("../study.csv")
fit <- lm(y ~ log(cost), d)
a <- unname(coef(fit))
