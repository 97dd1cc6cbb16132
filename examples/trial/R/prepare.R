library(dplyr)
library(readr)

read_trial <- function(path) {
  read_csv(path, show_col_types = FALSE) |>
    mutate(arm = factor(arm, c("Placebo", "Low", "High")), change = week12 - baseline)
}
