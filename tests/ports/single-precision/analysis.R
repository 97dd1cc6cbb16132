d <- read.csv("../study.csv")
a <- unname(coef(lm(y ~ I(x1 + 10) + x2, d)))
