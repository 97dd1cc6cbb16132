# stats::glm, with its predictions, residuals and summary.
source("../_glm_results.R")
source("model.R")

unless_diverged(glm_results())
