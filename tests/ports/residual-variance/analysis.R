d <- read.csv("../study.csv")
a <- summary(lm(y ~ x1 + x2, d))$sigma
