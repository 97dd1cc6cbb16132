# Hmisc's summaryM with its tests.
made <- Hmisc::summaryM(as.formula(formula), data = data, overall = overall, continuous = continuous, test = TRUE)
made <- made$results[[1]]
tested <- function(part) unname(unlist(lapply(made$testresults, `[[`, part)))
list(
  n = made$n, group_freq = c(made$group.freq), labels = unname(unlist(lapply(made$stats, dimnames))),
  stats = lapply(made$stats, function(cells) unname(unclass(cells))),
  statistics = tested("stat"), df = as.vector(na.omit(tested("df"))), p_values = tested("P")
)
