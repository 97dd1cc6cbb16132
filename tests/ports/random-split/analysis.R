d <- read.csv("../study.csv")
set.seed(1)
fit <- lm(y ~ x1 + x2, d[sample(nrow(d), 60), ])
a <- coef(fit)
