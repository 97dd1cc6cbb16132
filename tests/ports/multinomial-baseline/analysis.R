d <- read.csv("../study.csv")
fit <- VGAM::vglm(factor(grade) ~ x1 + x2, VGAM::multinomial, data = d)
