d <- read.csv("../study.csv")
fit <- glm(count ~ x1 + x2, quasipoisson, d)
