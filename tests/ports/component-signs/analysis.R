d <- read.csv("../study.csv")
a <- unname(prcomp(d[c("x1", "x2", "y")])$rotation)
a <- sweep(a, 2, sign(a[1, ]), "*")
