d <- read.csv("../study.csv")
m <- MASS::polr(ordered(grade) ~ x1 + x2, data = d)
a <- coef(m)
b <- unname(m$zeta)
