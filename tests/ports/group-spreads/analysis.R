d <- read.csv("../study.csv")
a <- tapply(d$y, d$g, sd)
