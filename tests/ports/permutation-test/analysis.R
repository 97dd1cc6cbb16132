d <- read.csv("../study.csv")
set.seed(1)
a <- mean(replicate(200, abs(cor(d$w, sample(d$y)))))
