d <- read.csv("../study.csv")
m <- VGAM::vglm(ordered(grade) ~ x1 + x2, VGAM::cumulative(parallel = TRUE), data = d)
a <- -VGAM::coef(m)[c("x1", "x2")]
b <- sqrt(diag(VGAM::vcov(m)))[c("x1", "x2")]
