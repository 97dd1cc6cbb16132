d <- read.csv("../study.csv")
a <- signif(coef(lm(y ~ x1 + x2, d)), 3)
