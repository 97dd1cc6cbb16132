# anova and drop1 of a glm.
source("model.R")

fits <- c(lapply(others, model), list(fit))
sequential <- anova(fit, test = test, dispersion = dispersion)
deletion_test <- if (is.null(test) || test == "Cp") "none" else test
settings <- list(test = deletion_test, scale = max(dispersion, 0), k = k)
deletions <- do.call(drop1, c(list(fit), if (!is.null(scope)) as.formula(scope), settings))
comparison <- if (length(others)) do.call(anova, c(fits, list(test = test, dispersion = dispersion)))
unless_diverged(marked(c(
  read_table("anova", sequential, "^Analysis"), read_table("drop1", deletions, " Df "),
  if (length(others)) read_table("comparison", comparison, "Resid. Df")
)))
