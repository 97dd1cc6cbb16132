d <- read.csv("../study.csv")
a <- colMeans(d[c("x1", "y", "age")])
