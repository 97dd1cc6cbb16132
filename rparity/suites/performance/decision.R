# Net benefit by its definition (Vickers and Elkin, 2006).
source("rows.R")

stopifnot(length(unique(y)) == 2)
benefit <- function(treated, threshold) mean(treated & y == 1) - mean(treated & y == 0) * threshold / (1 - threshold)
model <- sapply(thresholds, function(threshold) benefit(p >= threshold, threshold)) - harm
everyone <- sapply(thresholds, function(threshold) benefit(TRUE, threshold))
list(net_benefit = model, treat_all = everyone, avoided = (model - everyone) * (1 - thresholds) / thresholds)
