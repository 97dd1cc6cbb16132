# anova, drop1 and profile intervals of MASS::glm.nb.
source("model.R")

fit <- model(formula)
both <- anova(fit, model(smaller))
marked(c(
  read_table("anova", anova(fit), "^Analysis"), read_table("drop1", drop1(fit, test = "LRT"), " Df "),
  list(ratio_test = as.matrix(both[c(2:4, 6:7)], rownames.force = TRUE), ratio_test_p = both[2, 8]),
  list(confint = suppressMessages(confint(fit, level = level)))
))
