d <- read.csv("../study.csv")
a <- t.test(d$y[d$g == "a"], d$y[d$g == "b"])$p.value
b <- t.test(d$y[d$g == "a"], d$y[d$g == "b"])$statistic[[1]]
