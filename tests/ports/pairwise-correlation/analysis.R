d <- read.csv("../study.csv")
a <- cor(d[c("x1", "y", "age")], use = "complete.obs")
