d <- read.csv("../study.csv")
a <- order(d$y)[1:10]
