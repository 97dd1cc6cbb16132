d <- read.csv("../study.csv")
a <- exp(coef(glm(event ~ x1 + x2, binomial, d)))
