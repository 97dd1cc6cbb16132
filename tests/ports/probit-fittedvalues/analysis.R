d <- read.csv("../study.csv")
a <- fitted(glm(event ~ x1 + x2, binomial("probit"), d))
