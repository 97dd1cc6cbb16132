d <- read.csv("../study.csv")
fit <- VGAM::vglm(factor(g) ~ x1 + y, VGAM::multinomial(refLevel = 1), data = d)
a <- unname(t(VGAM::coef(fit, matrix = TRUE)[-1, ]))
