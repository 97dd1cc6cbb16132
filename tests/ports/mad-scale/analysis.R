d <- read.csv("../study.csv")
a <- mad(d$y)
