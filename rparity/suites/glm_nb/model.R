# The negative binomial model that the inputs describe.
source("../_regression.R")

model <- function(formula) fit_with(
  quote(MASS::glm.nb), formula, link = as.name(link), init.theta = init_theta, maxit = maxit
)
