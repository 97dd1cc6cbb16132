d <- read.csv("../study.csv")
a <- coef(glm(event ~ x1 + x2, binomial, d))[-1]
