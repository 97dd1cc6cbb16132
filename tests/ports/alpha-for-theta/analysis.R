d <- read.csv("../study.csv")
a <- MASS::glm.nb(count ~ x1 + x2, d)$theta
