# R's mantelhaen.test.
found <- mantelhaen.test(x, y, z, alternative, correct, conf.level = conf_level)
if (is.nan(found$statistic)) list(set_aside = "no stratum varies in both, so R divides zero by zero") else list(
  statistic = unname(found$statistic), df = unname(found$parameter), p_value = found$p.value,
  estimate = unname(found$estimate), conf_int = as.vector(found$conf.int)
)
