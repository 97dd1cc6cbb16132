d <- read.csv("../study.csv")
a <- mean((d$y - mean(d$y))^4) / mean((d$y - mean(d$y))^2)^2
