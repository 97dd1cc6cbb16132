d <- read.csv("../study.csv")
a <- table(d$g, d$site)
