d <- read.csv("../study.csv")
a <- coef(lm(cbind(y, cost, count) ~ x1 + x2, d))[-1, ]
