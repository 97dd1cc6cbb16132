d <- read.csv("../study.csv")
fit <- MASS::polr(ordered(grade) ~ x1 + x2, data = d)
a <- coef(fit)
