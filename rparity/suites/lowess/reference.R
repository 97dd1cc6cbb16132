# stats::lowess.
source("../_options.R")

call_with(lowess, x, y)
