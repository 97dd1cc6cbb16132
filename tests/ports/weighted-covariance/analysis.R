d <- read.csv("../study.csv")
a <- cov.wt(d[c("x1", "y")], d$w)$cov
