d <- read.csv("../study.csv")
a <- BIC(lm(y ~ x1, d))
