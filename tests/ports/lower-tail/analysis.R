d <- read.csv("../study.csv")
a <- pchisq(sum(d$x1[1:3]^2), 3, lower.tail = FALSE)
