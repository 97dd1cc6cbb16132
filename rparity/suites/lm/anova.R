# anova and drop1 of a linear model.
source("../_regression.R")

fit <- fit_with(quote(lm), formula)
fits <- c(lapply(others, function(other) fit_with(quote(lm), other)), list(fit))
sequential <- anova(fit)
deletions <- if (is.null(scope)) drop1(fit, test = test, scale = scale, k = k) else
  drop1(fit, as.formula(scope), test = test, scale = scale, k = k)
comparison <- if (length(others)) do.call(anova, c(fits, list(test = test, scale = scale)))
marked(c(
  read_table("anova", sequential, "^Analysis"), read_table("drop1", deletions, " Df "),
  if (length(others)) read_table("comparison", comparison, "Res.Df")
))
