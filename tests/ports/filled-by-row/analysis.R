d <- read.csv("../study.csv")
a <- matrix(d$y[1:12], 3, 4)
