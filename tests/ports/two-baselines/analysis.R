d <- read.csv("../study.csv")
a <- coef(lm(y ~ g * site, d))
