# Hmisc's redun.
library(Hmisc)
found <- redun(as.formula(formula), data = data, r2 = r2, type = type, nk = nk, tlinear = tlinear)
list(
  kept = found$In, n = found$n, rsq1 = found$rsq1, rsquared = if (length(found$Out)) found$rsquared,
  doubtful = if (anyDuplicated(signif(found$rsq1, 10))) "rounding decides which of two equals is removed"
)
