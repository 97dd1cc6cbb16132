d <- read.csv("../study.csv")
fit <- lm(y ~ x1 * g + I(x2^2) + log(cost), d)
fitted.values <- model.matrix(fit) %*% coef(fit)
total <- 0
for (i in 1:3) total <- total + d$y[i]
quartiles <- quantile(d$y, c(0.25, 0.75))
