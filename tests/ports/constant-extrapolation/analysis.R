d <- read.csv("../study.csv")
a <- approx(d$x1, d$y, c(-9, 0, 1, 2, 9), ties = mean)$y
