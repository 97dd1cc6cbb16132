d <- read.csv("../study.csv")
fit <- glm(count ~ x1 + x2 + offset(log(w)), poisson, d)
