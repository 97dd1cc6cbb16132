d <- read.csv("../study.csv")
a <- unname(coef(lm(y ~ x1 + I(x1^2), d)))
