d <- read.csv("../study.csv")
formula <- "y ~ g + scale(x1)"
fit <- lm(formula, d)
estimates <- coef(summary(fit))
terms <- anova(fit)
band <- predict(fit, interval = "confidence")
