d <- read.csv("../study.csv")
a <- as.numeric(logLik(glm(count ~ x1, poisson, d)))
