d <- read.csv("../study.csv")
a <- unname(residuals(lm(y ~ age, d, na.action = na.exclude)))
