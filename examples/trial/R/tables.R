source("R/prepare.R")
library(tidyr)

trial <- read_trial("data/pressure.csv")
dir.create("output", showWarnings = FALSE)

trial |>
  group_by(arm) |>
  summarise(
    patients = n(),
    completed = sum(!is.na(change)),
    mean_change = mean(change, na.rm = TRUE),
    sd_change = sd(change, na.rm = TRUE)
  ) |>
  write_csv("output/change_by_arm.csv")

trial |>
  group_by(arm, sex) |>
  summarise(age = median(age), .groups = "drop") |>
  pivot_wider(names_from = sex, values_from = age) |>
  write_csv("output/age_by_arm.csv")
