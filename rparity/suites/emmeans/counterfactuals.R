# emmeans' standardised means, and their differences.
source("../_fits.R")

after_fitting(if (anyNA(coef(fit))) list(set_aside = "a column is aliased") else {
  factors <- unlist(factors)
  v <- if (robust) sandwich::vcovHC(fit, "HC1") else vcov(fit)
  grid <- emmeans::emmeans(fit, factors, counterfactuals = factors, vcov. = v, nesting = NULL)
  means <- as.data.frame(unclass(summary(grid)))
  differences <- as.data.frame(unclass(summary(pairs(grid, adjust = "none"))))
  list(columns = names(means), means = unname(as.matrix(means[-seq_along(factors)])),
       contrast_labels = as.character(differences$contrast),
       contrasts = unname(as.matrix(differences[-c(1, ncol(differences))])), p_values = differences$p.value)
})
