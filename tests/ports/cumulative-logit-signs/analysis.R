d <- read.csv("../study.csv")
fit <- VGAM::vglm(ordered(grade) ~ x1 + x2, VGAM::cumulative(parallel = TRUE), data = d)
a <- VGAM::coef(fit)[c("x1", "x2")]
