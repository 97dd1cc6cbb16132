# givitiR::givitiCalibrationTest.
source("../_marks.R")
source("setup.R")

if (length(set_aside)) list(set_aside = set_aside) else marked(list(
  m = m, statistic = unname(test$statistic), p_value = test$p.value,
  estimate = edited(test$estimate * 0 + best$beta, plain = test$estimate,
                    "givitiR's glm stops short, so its polynomial is fitted on to the optimum")
))
