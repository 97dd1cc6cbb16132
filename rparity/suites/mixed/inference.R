# Likelihood ratio tests and intervals of mixed models, as R gives them.
source("fitting.R")

fit <- fit_of(formula)
cells <- function(table) as.matrix(as.data.frame(table), rownames.force = TRUE)
compared <- cells(quietly(anova(fit_of(smaller), fit)))
rownames(compared) <- c("MODEL1", "MODEL2")
environment(attr(fit@frame, "formula")) <- environment()
list(
  comparison = compared,
  drop1 = cells(quietly(drop1(fit, test = "Chisq"))),
  anova = cells(anova(fit)),
  wald = confint(fit, "beta_", level, method = "Wald"),
  profile = if (profiled) quietly(confint(fit, level = level))
)
