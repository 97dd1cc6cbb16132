d <- read.csv("../study.csv")
d$grade <- factor(d$grade)
fit <- glm(cost ~ age + grade, Gamma("log"), d)
