d <- read.csv("../study.csv")
fit <- glm(count ~ x1, poisson, d)
a <- predict(fit, data.frame(x1 = c(0, 1, 2)))
